//! The distribution API of one repository.
//!
//! This is not built on `oci-client`, which reads manifests and tokens of any size, follows a
//! manifest's foreign URLs, sends a password to a token service in plain HTTP, has no identity
//! tokens, and puts a server's words into its errors.

use reqwest::blocking::{RequestBuilder, Response};
use reqwest::header::{ACCEPT, CONTENT_LENGTH, CONTENT_TYPE, LINK, LOCATION};
use reqwest::{Method, StatusCode};
use serde_json::Value;
use url::Url;

use crate::artifact::{ACCEPTED_TYPES, MANIFEST_TYPE};
use crate::login::{Authorization, Scope};
use crate::transport::Transport;
use crate::{Client, Digest, Error, Peer, Reference, credentials};

/// What the distribution specification asks registries to take.
const MAX_MANIFEST_BYTES: usize = 4 << 20;
const MAX_ERROR_BYTES: usize = 64 << 10;
const MAX_REDIRECTS: usize = 10;

/// Those of the specification. Nothing else of an error's body is shown.
const ERROR_CODES: [&str; 14] = [
    "BLOB_UNKNOWN",
    "BLOB_UPLOAD_INVALID",
    "BLOB_UPLOAD_UNKNOWN",
    "DIGEST_INVALID",
    "MANIFEST_BLOB_UNKNOWN",
    "MANIFEST_INVALID",
    "MANIFEST_UNKNOWN",
    "NAME_INVALID",
    "NAME_UNKNOWN",
    "SIZE_INVALID",
    "UNAUTHORIZED",
    "DENIED",
    "UNSUPPORTED",
    "TOOMANYREQUESTS",
];

const UNSUPPORTED: [StatusCode; 4] = [
    StatusCode::BAD_REQUEST,
    StatusCode::METHOD_NOT_ALLOWED,
    StatusCode::NOT_ACCEPTABLE,
    StatusCode::NOT_IMPLEMENTED,
];

/// Some of a manifest's referrers.
pub(crate) struct Page {
    pub index: Vec<u8>,
    /// Always in the same registry.
    pub next: Option<Url>,
}

/// Only the registry's own origin (scheme, host and port) is sent the login or may ask for it.
/// Redirects and upload locations that lead elsewhere are followed without it.
pub(crate) struct Repository<'a> {
    client: &'a Client,
    reference: &'a Reference,
    transport: Transport<'a>,
    root: Url,
    scope: Scope,
    authorization: Option<Authorization>,
    has_credential: bool,
}

impl<'a> Repository<'a> {
    /// `actions` are those that a token must allow.
    pub fn open(
        client: &'a Client,
        reference: &'a Reference,
        actions: &'static [&'static str],
    ) -> Result<Self, Error> {
        if client.offline {
            return Err(Error::Offline);
        }
        let host = &reference.host;
        let transport = Transport::new(client, host)?;
        // As Docker does, try HTTPS first on this machine. A bad certificate is no reason to go without.
        let lacks_tls = || {
            let mut url = host.url("https");
            url.set_path("/v2/");
            let probe = transport.send(Peer::Registry, Method::GET, &url, |request| request);
            matches!(probe, Err(Error::NotHttps(_) | Error::Unreachable(_)))
        };
        let plain = client.plain_http.contains(host) || transport.local && lacks_tls();
        Ok(Self {
            client,
            reference,
            root: host.url(if plain { "http" } else { "https" }),
            transport,
            scope: Scope {
                repository: reference.repository(),
                actions,
            },
            authorization: None,
            has_credential: false,
        })
    }

    /// The manifest with this digest, or else the one that the reference's tag has now.
    pub fn manifest(&mut self, digest: Option<Digest>) -> Result<Vec<u8>, Error> {
        let name = digest.map_or_else(|| self.reference.tag().to_owned(), String::from);
        self.named_manifest(&name, digest)
    }

    /// The manifest that another tag of the repository has now.
    pub fn tagged_manifest(&mut self, tag: &str) -> Result<Vec<u8>, Error> {
        self.named_manifest(tag, None)
    }

    /// The first page of the artifacts whose subject is this manifest.
    pub fn referrers(&mut self, manifest: Digest) -> Result<Page, Error> {
        match self.page(self.url(&format!("referrers/{manifest}"))) {
            // Not every registry that lacks this API answers 404, as the specification asks.
            Err(Error::Status(_, status, _)) if UNSUPPORTED.contains(&status) => {
                Err(Error::NotFound)
            }
            result => result,
        }
    }

    /// A page of referrers.
    pub fn page(&mut self, url: Url) -> Result<Page, Error> {
        let response = self.send(Method::GET, url, |request| {
            request.header(ACCEPT, ACCEPTED_TYPES)
        })?;
        let next = next_page(&response).filter(|next| next.origin() == self.root.origin());
        let index = self.transport.body(response, MAX_MANIFEST_BYTES)?;
        let index = index.ok_or(Error::Malformed(
            Peer::Registry,
            "a list of referrers of more than 4 MiB",
        ))?;
        Ok(Page { index, next })
    }

    fn named_manifest(&mut self, name: &str, digest: Option<Digest>) -> Result<Vec<u8>, Error> {
        let url = self.url(&format!("manifests/{name}"));
        let response = self.send(Method::GET, url, |request| {
            request.header(ACCEPT, ACCEPTED_TYPES)
        })?;
        let stated = response
            .headers()
            .get("docker-content-digest")
            .and_then(|value| value.to_str().ok()?.parse().ok());
        let manifest = self.transport.body(response, MAX_MANIFEST_BYTES)?;
        let manifest = manifest.ok_or(Error::Malformed(
            Peer::Registry,
            "a manifest of more than 4 MiB",
        ))?;
        match digest.or(stated) {
            Some(digest) if digest != Digest::of(&manifest) => Err(Error::WrongBytes(digest)),
            _ => Ok(manifest),
        }
    }

    /// The blob with this digest. `size` is the one that its manifest states.
    pub fn blob(
        &mut self,
        digest: Digest,
        size: Option<usize>,
        most: usize,
    ) -> Result<Vec<u8>, Error> {
        if size.is_some_and(|size| size > most) {
            return Err(Error::TooLarge);
        }
        let response = self.send(
            Method::GET,
            self.url(&format!("blobs/{digest}")),
            |request| request,
        )?;
        let blob = self
            .transport
            .body(response, most)?
            .ok_or(Error::TooLarge)?;
        if Digest::of(&blob) == digest {
            Ok(blob)
        } else if size.is_some_and(|size| blob.len() < size) {
            Err(Error::Cut)
        } else {
            Err(Error::WrongBytes(digest))
        }
    }

    /// Uploads a blob, unless the repository has it.
    pub fn put_blob(&mut self, blob: &[u8]) -> Result<(), Error> {
        let digest = Digest::of(blob);
        match self.send(
            Method::HEAD,
            self.url(&format!("blobs/{digest}")),
            |request| request,
        ) {
            Ok(_) => return Ok(()),
            // Some registries answer with another status until the repository exists.
            Err(Error::NotFound | Error::Status(..)) => {}
            Err(error) => return Err(error),
        }
        let started = self.send(Method::POST, self.url("blobs/uploads/"), |request| {
            request.header(CONTENT_LENGTH, 0)
        })?;
        let mut upload = location(&started)?;
        upload
            .query_pairs_mut()
            .append_pair("digest", &digest.to_string());
        self.put(upload, "application/octet-stream", blob)
    }

    /// Moves the reference's tag to this manifest.
    pub fn put_manifest(&mut self, manifest: &[u8]) -> Result<(), Error> {
        self.put(
            self.url(&format!("manifests/{}", self.reference.tag())),
            MANIFEST_TYPE,
            manifest,
        )
    }

    fn put(&mut self, url: Url, media_type: &str, body: &[u8]) -> Result<(), Error> {
        self.send(Method::PUT, url, |request| {
            request.header(CONTENT_TYPE, media_type).body(body.to_vec())
        })
        .map(drop)
    }

    fn url(&self, path: &str) -> Url {
        let mut url = self.root.clone();
        url.set_path(&format!("/v2/{}/{path}", self.reference.repository()));
        url
    }

    /// Follows redirects and logs in, until the answer is a success or a failure.
    fn send(
        &mut self,
        method: Method,
        mut url: Url,
        complete: impl Fn(RequestBuilder) -> RequestBuilder,
    ) -> Result<Response, Error> {
        // Once for each request, since a token may expire between two.
        let mut logged_in = false;
        for _ in 0..=MAX_REDIRECTS {
            let own = url.origin() == self.root.origin();
            let peer = if own { Peer::Registry } else { Peer::Storage };
            let response =
                self.transport.send(peer, method.clone(), &url, |request| {
                    match &self.authorization {
                        Some(authorization) if own => authorization.add_to(complete(request)),
                        _ => complete(request),
                    }
                })?;
            match response.status() {
                status if status.is_success() => return Ok(response),
                status if status.is_redirection() => url = location(&response)?,
                StatusCode::UNAUTHORIZED if own && !logged_in => {
                    self.log_in(&response)?;
                    logged_in = true;
                }
                StatusCode::UNAUTHORIZED if own => return Err(self.refusal()),
                StatusCode::FORBIDDEN if own && self.authorization.is_some() => {
                    return Err(self.refusal());
                }
                StatusCode::NOT_FOUND if own => return Err(Error::NotFound),
                status => return Err(Error::Status(peer, status, self.error_code(response))),
            }
        }
        Err(Error::Redirects)
    }

    fn log_in(&mut self, challenge: &Response) -> Result<(), Error> {
        let credential = match &self.client.docker_config {
            Some(file) => credentials::find(file, &self.reference.host, self.transport.patience())?,
            None => None,
        };
        self.has_credential = credential.is_some();
        let answer = Authorization::answering(
            challenge.headers(),
            credential.as_ref(),
            &self.scope,
            &self.transport,
        )?;
        self.authorization = Some(answer.ok_or_else(|| self.refusal())?);
        Ok(())
    }

    fn refusal(&self) -> Error {
        let host = self.reference.host.clone();
        if self.has_credential {
            Error::LoginRefused(host)
        } else {
            Error::LoginNeeded(host)
        }
    }

    fn error_code(&self, response: Response) -> Option<&'static str> {
        let body = self.transport.body(response, MAX_ERROR_BYTES).ok()??;
        let body: Value = serde_json::from_slice(&body).ok()?;
        ERROR_CODES
            .into_iter()
            .find(|code| body["errors"][0]["code"] == *code)
    }
}

fn location(response: &Response) -> Result<Url, Error> {
    let location = response.headers().get(LOCATION);
    location
        .and_then(|location| response.url().join(location.to_str().ok()?).ok())
        .ok_or(Error::Malformed(Peer::Registry, "no usable Location"))
}

/// The distribution specification has one form of the header: `<URL>; rel="next"`.
fn next_page(response: &Response) -> Option<Url> {
    let link = response.headers().get(LINK)?.to_str().ok()?;
    let (target, _) = link.strip_prefix('<')?.split_once('>')?;
    response.url().join(target).ok()
}
