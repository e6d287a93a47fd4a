use std::time::Duration;

use reqwest::StatusCode;

use crate::{Digest, Host};

/// Why a pull or a push failed.
///
/// The text reaches Cluster API's conditions, so it is the same for the same fault. It holds no URL
/// and none of a server's or a credential helper's own words, since those can hold secrets.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "each message says it")]
pub enum Error {
    #[error("it is not in the cache, and --offline forbids a download")]
    Offline,
    #[error("{0} cannot be reached")]
    Unreachable(Peer),
    #[error("{0} has a certificate that is not trusted, has expired, or is for another name")]
    Untrusted(Peer),
    #[error("{0} does not speak HTTPS")]
    NotHttps(Peer),
    #[error("the transfer did not finish within {0:?} (--registry-timeout)")]
    Timeout(Duration),
    #[error("the registry redirects too many times")]
    Redirects,
    #[error("{0} answered {1}{code}", code = .2.map(|code| format!(" ({code})")).unwrap_or_default())]
    Status(Peer, StatusCode, Option<&'static str>),
    #[error("{0} sent {1}")]
    Malformed(Peer, &'static str),
    #[error("{0} wants a login, and Docker's config has none for it")]
    LoginNeeded(Host),
    #[error("{0} refused the login, or the login has no access to this repository")]
    LoginRefused(Host),
    #[error("{0}")]
    Setup(String),
    #[error("the registry has no such repository, tag or digest")]
    NotFound,
    #[error("the download was cut short")]
    Cut,
    #[error("the registry sent bytes that do not have the digest {0}")]
    WrongBytes(Digest),
    #[error("the component is too large")]
    TooLarge,
    #[error("it is no Wasm artifact: {0}")]
    NotWasm(&'static str),
    #[error("it has the digest {found}, but is pinned to {pin}")]
    WrongPin { pin: Digest, found: Digest },
    #[error("its sha256 is the digest of a manifest, not of a component")]
    ManifestPinned { component: Digest },
    #[error("its manifest {0} has no cosign signature")]
    Unsigned(Digest),
    #[error("its manifest {0} is signed, but not by any of the trusted keys")]
    WrongSigner(Digest),
    #[error("the cache has no signature of it by a trusted key, and --offline forbids a download")]
    SignatureOffline,
    #[error("its signatures cannot be read: {0}")]
    SignatureUnreadable(Box<Self>),
    #[error("none of the first {0} downloads was a signature by a trusted key")]
    TooManySignatures(usize),
    #[error("a push goes to a tag, not to a digest")]
    PushToDigest,
    #[error("--offline forbids an upload")]
    PushOffline,
}

/// A host by its part. The name of one that the registry chose may differ from one try to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "each message says it")]
pub enum Peer {
    #[error("the registry")]
    Registry,
    #[error("the registry's token service")]
    Tokens,
    #[error("the host that the registry redirects to")]
    Storage,
}

impl Error {
    /// What to do about it.
    pub fn help(&self) -> Option<String> {
        Some(match self {
            Self::Offline | Self::SignatureOffline => {
                "run `capiwasm pull` where the registry can be reached".into()
            }
            Self::Untrusted(_) => "name a private CA with --registry-ca".into(),
            Self::NotHttps(_) => "allow plain HTTP with --plain-http HOST:PORT".into(),
            Self::LoginNeeded(host) | Self::LoginRefused(host) => {
                format!("run `docker login {host}`, or in a cluster check the registry Secret")
            }
            Self::Status(_, StatusCode::TOO_MANY_REQUESTS, _) => {
                "try again later, or allow a longer wait with --registry-timeout".into()
            }
            Self::NotWasm(_) => "publish plugins with `capiwasm push`".into(),
            Self::ManifestPinned { component } => format!("write `sha256: {}`", component.hex()),
            Self::Unsigned(manifest) | Self::WrongSigner(manifest) => format!(
                "check the key; if the plugin is yours, run `cosign sign --key cosign.key REGISTRY/REPOSITORY@{manifest}`"
            ),
            Self::SignatureUnreadable(cause) => return cause.help(),
            Self::TooManySignatures(_) => "delete the signatures that are no longer needed".into(),
            _ => return None,
        })
    }
}
