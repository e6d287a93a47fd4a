//! From a reference and a pin to a component, with as little of the network as they allow.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use capiwasm_progress::Task;

use crate::artifact::Layer;
use crate::cache::Cache;
use crate::repository::Repository;
use crate::signature::search;
use crate::{Client, Digest, Error, PublicKeys, Reference};

/// The manifest that each tag had when this process first asked. Were it to ask twice, the two sides
/// of a diff could get different plugins from one source.
static RESOLVED: Mutex<BTreeMap<String, Vec<u8>>> = Mutex::new(BTreeMap::new());

const COMPONENT_PREAMBLE: &[u8] = b"\0asm\x0d\0\x01\0";

struct Pull<'a> {
    client: &'a Client,
    reference: &'a Reference,
    cache: Cache<'a>,
    most: usize,
    /// Opened at the first cache miss.
    repository: Option<Repository<'a>>,
}

impl Client {
    /// The component, verified against its digest. No more than `most` bytes of it are downloaded.
    ///
    /// `pin` is the component's digest. With it a tag is only a label: the component is asked for by
    /// digest, so a tag that has moved or gone changes nothing.
    ///
    /// With `keys`, one of them must have signed the reference's manifest. The component is then
    /// always that manifest's, and is not downloaded before the signature is verified.
    pub fn pull(
        &self,
        reference: &Reference,
        pin: Option<Digest>,
        keys: Option<&PublicKeys>,
        most: usize,
    ) -> Result<Vec<u8>, Error> {
        let _task = Task::start(format!("Pulling {reference}"));
        let mut pull = Pull::new(self, reference, most);
        match (pin, keys) {
            (Some(pin), None) if reference.digest.is_none() => pull.by_pin(pin),
            _ => pull.by_manifest(pin, keys),
        }
    }

    /// The reference with the digest of its manifest: the same that a pull in this process reads.
    pub fn resolve(&self, reference: &Reference) -> Result<Reference, Error> {
        let mut resolved = reference.clone();
        if resolved.digest.is_none() {
            let manifest = Pull::new(self, reference, 0).tagged_manifest()?;
            resolved.digest = Some(Digest::of(&manifest));
        }
        Ok(resolved)
    }
}

impl<'a> Pull<'a> {
    fn new(client: &'a Client, reference: &'a Reference, most: usize) -> Self {
        let cache = Cache {
            folder: client.cache.as_deref(),
            warn: client.warn,
        };
        Self {
            client,
            reference,
            cache,
            most,
            repository: None,
        }
    }

    fn by_pin(&mut self, pin: Digest) -> Result<Vec<u8>, Error> {
        let manifest = match self.component(pin, None) {
            // The cache, like some registries, keeps manifests among its blobs.
            Ok(bytes) if Layer::of(&bytes).is_ok() => bytes,
            Err(Error::NotFound) => match self.repository()?.manifest(Some(pin)) {
                Err(Error::NotFound) => self.repository()?.manifest(None)?,
                found => found?,
            },
            result => return result,
        };
        // The pin is wrong, and the manifest can say how, unless the registry has lost the blob.
        checked_layer(&manifest, Some(pin)).and(Err(Error::NotFound))
    }

    fn by_manifest(
        &mut self,
        pin: Option<Digest>,
        keys: Option<&PublicKeys>,
    ) -> Result<Vec<u8>, Error> {
        let manifest = match self.reference.digest {
            Some(digest) => self.manifest(digest)?,
            None => self.tagged_manifest()?,
        };
        let layer = checked_layer(&manifest, pin)?;
        if let Some(keys) = keys {
            self.verify(Digest::of(&manifest), keys)?;
        }
        let component = self.component(layer.digest, Some(layer.size))?;
        // In this order, so that whatever the cache names is there.
        if component.starts_with(COMPONENT_PREAMBLE) {
            self.cache.put_blob(&manifest);
            if self.reference.digest.is_none() {
                self.cache.put_tag(self.reference, Digest::of(&manifest));
            }
        }
        Ok(component)
    }

    fn verify(&mut self, manifest: Digest, keys: &PublicKeys) -> Result<(), Error> {
        if keys
            .iter()
            .any(|key| self.cache.has_signature(manifest, key))
        {
            return Ok(());
        }
        if self.client.offline {
            return Err(Error::SignatureOffline);
        }
        if self.repository.is_none() {
            self.announce()?;
        }
        let (signature, key) = search::find(self.repository()?, manifest, keys)?;
        self.cache.put_signature(manifest, key, &signature);
        Ok(())
    }

    fn tagged_manifest(&mut self) -> Result<Vec<u8>, Error> {
        let resolved = || RESOLVED.lock().unwrap_or_else(PoisonError::into_inner);
        let key = self.reference.tag_key();
        if let Some(manifest) = resolved().get(&key) {
            return Ok(manifest.clone());
        }
        let manifest = if self.client.offline {
            self.manifest(self.cache.tag(self.reference).ok_or(Error::Offline)?)?
        } else {
            self.repository()?.manifest(None)?
        };
        Ok(resolved().entry(key).or_insert(manifest).clone())
    }

    fn manifest(&mut self, digest: Digest) -> Result<Vec<u8>, Error> {
        match self.cache.blob(digest) {
            Some(manifest) => Ok(manifest),
            None => self.repository()?.manifest(Some(digest)),
        }
    }

    /// What is no component is not kept. It is returned, since the sandbox says best what it is.
    fn component(&mut self, digest: Digest, size: Option<usize>) -> Result<Vec<u8>, Error> {
        if let Some(component) = self.cache.blob(digest) {
            return Ok(component);
        }
        if self.repository.is_none() {
            self.announce()?;
        }
        let most = self.most;
        let component = self.repository()?.blob(digest, size, most)?;
        if component.starts_with(COMPONENT_PREAMBLE) {
            self.cache.put_blob(&component);
        }
        Ok(component)
    }

    /// Asks for the manifest although the component's digest is known: a mirror that syncs on
    /// demand, such as zot, has no blob until then. What the registry answers does not matter.
    fn announce(&mut self) -> Result<(), Error> {
        let digest = self.reference.digest;
        match self.repository()?.manifest(digest) {
            Ok(_)
            | Err(
                Error::NotFound | Error::Status(..) | Error::Malformed(..) | Error::WrongBytes(_),
            ) => Ok(()),
            Err(error) => Err(error),
        }
    }

    fn repository(&mut self) -> Result<&mut Repository<'a>, Error> {
        let repository = match self.repository.take() {
            Some(repository) => repository,
            None => Repository::open(self.client, self.reference, &["pull"])?,
        };
        Ok(self.repository.insert(repository))
    }
}

fn checked_layer(manifest: &[u8], pin: Option<Digest>) -> Result<Layer, Error> {
    let layer = Layer::of(manifest)?;
    match pin {
        Some(pin) if pin == Digest::of(manifest) => Err(Error::ManifestPinned {
            component: layer.digest,
        }),
        Some(pin) if pin != layer.digest => Err(Error::WrongPin {
            pin,
            found: layer.digest,
        }),
        _ => Ok(layer),
    }
}
