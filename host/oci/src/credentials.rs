//! Logins, from Docker's config and its credential helpers.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use capiwasm_manifest::read_text;
use docker_credential::{
    CredentialRetrievalError as Problem, DockerCredential, get_credential_from_reader,
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{Error, Host};

/// How a helper says that it has no login for a registry.
const NOT_FOUND: &str = "credentials not found in native keychain";

/// What Docker's config says of logins. For Docker an empty string is the same as no value.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Config {
    cred_helpers: Option<BTreeMap<String, String>>,
    auths: Option<BTreeMap<String, Entry>>,
    creds_store: Option<String>,
}

#[derive(Deserialize, Serialize)]
struct Entry {
    #[serde(skip_serializing_if = "is_absent")]
    identitytoken: Option<String>,
    #[serde(skip_serializing_if = "is_absent")]
    auth: Option<String>,
    #[serde(skip_serializing_if = "is_absent")]
    username: Option<String>,
    #[serde(skip_serializing_if = "is_absent")]
    password: Option<String>,
}

/// The one place that has a registry's login, as a config with nothing else in it.
///
/// Given the whole file, `docker_credential` takes an empty string for a login, misses Docker Hub's
/// other names, and picks at random among entries that match.
struct Source {
    key: String,
    config: Value,
}

impl Config {
    fn source(&self, host: &Host) -> Option<Source> {
        let keys = host.login_keys();
        keys.iter()
            .find_map(|key| self.helper(key))
            .or_else(|| keys.iter().find_map(|key| self.entry(key)))
            .or_else(|| self.store(keys[0]))
    }

    fn helper(&self, key: &str) -> Option<Source> {
        let helper = self.cred_helpers.as_ref()?.get(key)?;
        (!helper.is_empty()).then(|| Source::new(key, json!({"credHelpers": {key: helper}})))
    }

    /// The entry with this key, or else one whose key is a URL on this host.
    fn entry(&self, key: &str) -> Option<Source> {
        let auths = self.auths.as_ref()?;
        let by_url = auths
            .iter()
            .filter(|(url, _)| host_of(url) == Some(key))
            .map(|(_, entry)| entry);
        let mut entries = auths.get(key).into_iter().chain(by_url);
        let entry = entries.find(|entry| entry.has_login())?;
        Some(Source::new(key, json!({"auths": {key: entry}})))
    }

    fn store(&self, key: &str) -> Option<Source> {
        let store = self.creds_store.as_ref()?;
        (!store.is_empty()).then(|| Source::new(key, json!({"credsStore": store})))
    }
}

impl Entry {
    fn has_login(&self) -> bool {
        let has_password = !is_absent(&self.username) && !is_absent(&self.password);
        has_password || !is_absent(&self.auth) || !is_absent(&self.identitytoken)
    }
}

impl Source {
    fn new(key: &str, config: Value) -> Self {
        let key = key.to_owned();
        Self { key, config }
    }

    fn read(&self) -> Result<DockerCredential, Problem> {
        get_credential_from_reader(self.config.to_string().as_bytes(), &self.key)
    }
}

fn is_absent(value: &Option<String>) -> bool {
    value.as_deref().is_none_or(str::is_empty)
}

fn host_of(url: &str) -> Option<&str> {
    let rest = url
        .strip_prefix("https://")
        .or_else(|| url.strip_prefix("http://"))?;
    rest.split('/').next()
}

fn read_login(config: &str, host: &Host) -> Result<DockerCredential, Problem> {
    let config: Config = serde_json::from_str(config).map_err(|_| Problem::ConfigReadError)?;
    let source = config.source(host).ok_or(Problem::NoCredentialConfigured)?;
    source.read()
}

/// The login for a registry, if there is one.
pub(crate) fn find(
    file: &Path,
    host: &Host,
    patience: Duration,
) -> Result<Option<DockerCredential>, Error> {
    if !file.exists() {
        return Ok(None);
    }
    let config = read_text(file).map_err(|error| Error::Setup(error.to_string()))?;
    if config.trim().is_empty() {
        return Ok(None);
    }
    let (sender, receiver) = mpsc::channel();
    let registry = host.clone();
    // A helper may wait for ever, on a locked keychain for one.
    thread::spawn(move || sender.send(read_login(&config, &registry)));
    // The library's own messages quote what a helper printed.
    let problem = match receiver.recv_timeout(patience) {
        Ok(Ok(
            DockerCredential::UsernamePassword(_, secret) | DockerCredential::IdentityToken(secret),
        )) if secret.is_empty() => {
            return Ok(None);
        }
        Ok(Ok(credential)) => return Ok(Some(credential)),
        Ok(Err(Problem::NoCredentialConfigured)) => return Ok(None),
        Ok(Err(Problem::HelperFailure { stdout, .. })) if stdout.trim() == NOT_FOUND => {
            return Ok(None);
        }
        Ok(Err(Problem::HelperFailure { helper, .. })) => {
            format!("{helper} failed; run it by hand to see why")
        }
        Ok(Err(Problem::HelperCommunicationError)) => {
            "its credential helper cannot be run; is it on PATH?".into()
        }
        Ok(Err(Problem::MalformedHelperResponse)) => "its credential helper gave no login".into(),
        Ok(Err(Problem::CredentialDecodingError)) => "`auth` is not USER:PASSWORD in base64".into(),
        Ok(Err(Problem::CredentialMismatchError)) => {
            "`auth` differs from `username` and `password`".into()
        }
        Ok(Err(Problem::ConfigNotFound | Problem::ConfigReadError)) => {
            "the file is not a Docker config in JSON".into()
        }
        Err(_) => "its credential helper does not answer".into(),
    };
    Err(Error::Setup(format!(
        "the login for {host} in {} cannot be used: {problem}",
        file.display()
    )))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn login(config: Value, host: &str) -> Result<DockerCredential, Problem> {
        read_login(&config.to_string(), &host.parse().unwrap())
    }

    fn token(text: &str) -> Result<DockerCredential, Problem> {
        Ok(DockerCredential::IdentityToken(text.into()))
    }

    #[test]
    fn docker_hub_has_one_login_under_all_its_names() {
        let names = ["docker.io", "index.docker.io", "registry-1.docker.io"];
        let urls = [
            "https://index.docker.io/v1/",
            "https://index.docker.io/v2/",
            "https://docker.io",
        ];
        for key in names.into_iter().chain(urls) {
            let config = json!({"auths": {key: {"identitytoken": "hub"}}});
            for host in names {
                assert_eq!(
                    login(config.clone(), host),
                    token("hub"),
                    "{key} for {host}"
                );
            }
            assert_eq!(
                login(config, "docker.io.example.com"),
                Err(Problem::NoCredentialConfigured)
            );
        }
    }

    #[test]
    fn dockers_own_key_comes_first_and_a_helper_before_it() {
        let mut config = json!({"auths": {
            "docker.io": {"identitytoken": "other"},
            "https://index.docker.io/v1/": {"identitytoken": "own"},
        }});
        assert_eq!(login(config.clone(), "docker.io"), token("own"));
        config["credHelpers"] = json!({"docker.io": "absent"});
        assert_eq!(
            login(config, "index.docker.io"),
            Err(Problem::HelperCommunicationError)
        );
    }
}
