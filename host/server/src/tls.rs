//! The server's certificate, and the CAs of its callers.

use std::fs;
use std::io::Write;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use arc_swap::ArcSwap;
use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DnType, ExtendedKeyUsagePurpose, IsCa,
    KeyPair, KeyUsagePurpose,
};
use rustls::crypto::aws_lc_rs::default_provider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::server::WebPkiClientVerifier;
use rustls::server::danger::ClientCertVerifier;
use rustls::{RootCertStore, ServerConfig};
use tempfile::{NamedTempFile, TempPath};

use crate::reload::{Reloadable, Subject};
use crate::validity::Validity;
use crate::{Error, Identity, Options, Watch};

type Chain = Vec<CertificateDer<'static>>;

/// The TLS settings for new connections, and where they come from.
pub(crate) struct Tls {
    pub current: Arc<ArcSwap<ServerConfig>>,
    source: Source,
    /// Of the chain that is being served.
    validities: Vec<Validity>,
}

/// Settings that have been read, and the dates of their chain.
pub(crate) struct Loaded {
    config: ServerConfig,
    validities: Vec<Validity>,
}

struct Source {
    key: KeySource,
    client_ca: Option<PathBuf>,
}

enum KeySource {
    Folder(PathBuf),
    Made(Chain, PrivateKeyDer<'static>),
}

/// The CA of a self-signed certificate. A temporary file is removed when this is dropped.
pub(crate) enum CaFile {
    Chosen(PathBuf),
    Temporary(TempPath),
}

impl Tls {
    pub fn load(options: &Options, watch: &mut Watch) -> Result<(Self, Option<CaFile>), Error> {
        let (key, ca_file) = match &options.identity {
            Identity::Folder(folder) => (KeySource::Folder(folder.clone()), None),
            Identity::SelfSigned { ca_file } => {
                let (ca, key) = self_signed(options.listen)
                    .map_err(|error| Error::SelfSigned(error.to_string()))?;
                (key, Some(CaFile::write(ca_file.as_deref(), &ca)?))
            }
        };
        let source = Source {
            key,
            client_ca: options.client_ca.clone(),
        };
        let Loaded { config, validities } = source.read(watch)?;
        let tls = Self {
            current: Arc::new(ArcSwap::from_pointee(config)),
            source,
            validities,
        };
        Ok((tls, ca_file))
    }
}

impl Reloadable for Tls {
    const SUBJECT: Subject = Subject::Certificates;
    type Loaded = Loaded;

    /// A chain that has an expired issuer, or is not valid yet, may still work for some callers.
    /// So it is held back only while the one that is being served has no such problem.
    fn load(&mut self, watch: &mut Watch) -> Result<Loaded, String> {
        let loaded = self.source.read(watch).map_err(|error| error.to_string())?;
        match first_problem(&loaded.validities) {
            Some(problem) if first_problem(&self.validities).is_none() => {
                Err(format!("a certificate in tls.crt {problem}"))
            }
            _ => Ok(loaded),
        }
    }

    fn install(&mut self, loaded: Loaded) {
        self.current.store(Arc::new(loaded.config));
        self.validities = loaded.validities;
    }
}

impl Source {
    fn read(&self, watch: &mut Watch) -> Result<Loaded, Error> {
        let verifier = match &self.client_ca {
            Some(path) => client_verifier(path, watch)?,
            None => WebPkiClientVerifier::no_client_auth(),
        };
        let builder = ServerConfig::builder_with_provider(default_provider().into())
            .with_safe_default_protocol_versions()
            .expect("the default provider has the default versions")
            .with_client_cert_verifier(verifier);
        let mut validities = Vec::new();
        let mut config = match &self.key {
            KeySource::Made(chain, key) => builder
                .with_single_cert(chain.clone(), key.clone_key())
                .map_err(|error| Error::SelfSigned(error.to_string()))?,
            KeySource::Folder(folder) => {
                let chain_file = folder.join("tls.crt");
                let chain = read_certificates(&chain_file, watch)?;
                let key = read_key(&folder.join("tls.key"), watch)?;
                check_not_expired(&chain[0], &chain_file)?;
                validities.extend(
                    chain
                        .iter()
                        .filter_map(|certificate| Validity::of(certificate)),
                );
                builder
                    .with_single_cert(chain, key)
                    .map_err(|error| match error {
                        rustls::Error::InconsistentKeys(_) => Error::file(
                            folder,
                            "tls.key is not the key of the first certificate in tls.crt",
                        ),
                        other => Error::file(folder, other),
                    })?
            }
        };
        config.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
        Ok(Loaded { config, validities })
    }
}

/// Also at start, or a new Pod that no caller accepts would become ready and replace a good one.
fn check_not_expired(certificate: &CertificateDer, file: &Path) -> Result<(), Error> {
    let expired = Validity::of(certificate).filter(|validity| validity.has_expired());
    match expired.and_then(Validity::problem) {
        Some(problem) => Err(Error::file(
            file,
            format!("its certificate {problem}; renew it"),
        )),
        None => Ok(()),
    }
}

fn first_problem(chain: &[Validity]) -> Option<String> {
    chain.iter().find_map(|validity| validity.problem())
}

/// Checks that a file holds CAs in PEM, as [`Options::client_ca`] must.
pub fn check_authorities(path: &Path) -> Result<(), Error> {
    client_verifier(path, &mut Watch::default()).map(drop)
}

fn client_verifier(path: &Path, watch: &mut Watch) -> Result<Arc<dyn ClientCertVerifier>, Error> {
    let mut roots = RootCertStore::empty();
    for certificate in read_certificates(path, watch)? {
        roots
            .add(certificate)
            .map_err(|error| Error::file(path, error))?;
    }
    WebPkiClientVerifier::builder_with_provider(roots.into(), default_provider().into())
        .build()
        .map_err(|error| Error::file(path, error))
}

/// Behind a byte order mark, the parser would pass over the first certificate in silence.
fn read(path: &Path, watch: &mut Watch) -> Result<Vec<u8>, Error> {
    watch.add(path);
    let pem = fs::read(path).map_err(|error| Error::file(path, error))?;
    Ok(pem
        .strip_prefix("\u{feff}".as_bytes())
        .unwrap_or(&pem)
        .into())
}

fn read_certificates(path: &Path, watch: &mut Watch) -> Result<Chain, Error> {
    CertificateDer::pem_slice_iter(&read(path, watch)?)
        .collect::<Result<Chain, _>>()
        .ok()
        .filter(|chain| !chain.is_empty())
        .ok_or_else(|| Error::file(path, "it is not one or more whole certificates in PEM"))
}

/// The parser's own error could quote a line of the key.
fn read_key(path: &Path, watch: &mut Watch) -> Result<PrivateKeyDer<'static>, Error> {
    PrivateKeyDer::from_pem_slice(&read(path, watch)?)
        .map_err(|_| Error::file(path, "it is not an unencrypted private key in PEM"))
}

/// A CA in PEM, and a certificate from it. The CA's key is thrown away.
fn self_signed(address: SocketAddr) -> Result<(String, KeySource), rcgen::Error> {
    let mut ca = CertificateParams::default();
    ca.distinguished_name
        .push(DnType::CommonName, "capiwasm loopback CA");
    ca.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
    ca.key_usages = vec![KeyUsagePurpose::KeyCertSign];
    let ca = CertifiedIssuer::self_signed(ca, KeyPair::generate()?)?;

    let mut leaf = CertificateParams::new(["localhost".to_owned(), address.ip().to_string()])?;
    leaf.distinguished_name.push(DnType::CommonName, "capiwasm");
    leaf.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
    leaf.use_authority_key_identifier_extension = true;
    let key = KeyPair::generate()?;
    let chain = vec![leaf.signed_by(&key, &ca)?.into()];
    Ok((ca.pem(), KeySource::Made(chain, key.into())))
}

impl CaFile {
    fn write(chosen: Option<&Path>, pem: &str) -> Result<Self, Error> {
        match chosen {
            Some(path) => fs::write(path, pem)
                .map(|()| Self::Chosen(path.to_owned()))
                .map_err(|error| Error::file(path, error)),
            None => NamedTempFile::with_suffix("-capiwasm-ca.crt")
                .and_then(|mut file| file.write_all(pem.as_bytes()).map(|()| file))
                .map(|file| Self::Temporary(file.into_temp_path()))
                .map_err(|error| Error::file(&std::env::temp_dir(), error)),
        }
    }

    pub fn path(&self) -> &Path {
        match self {
            Self::Chosen(path) => path,
            Self::Temporary(path) => path,
        }
    }
}
