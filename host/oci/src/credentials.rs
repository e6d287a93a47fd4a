//! Logins, from Docker's config and its credential helpers.

use std::path::Path;
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use capiwasm_manifest::read_text;
use docker_credential::{
    CredentialRetrievalError as Problem, DockerCredential, get_credential_from_reader,
};

use crate::{Error, Host};

/// How a helper says that it has no login for a registry.
const NOT_FOUND: &str = "credentials not found in native keychain";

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
    let key = host.login_key().to_owned();
    // A helper may wait for ever, on a locked keychain for one.
    thread::spawn(move || sender.send(get_credential_from_reader(config.as_bytes(), &key)));
    // The library's own messages quote what a helper printed.
    let problem = match receiver.recv_timeout(patience) {
        Ok(Ok(DockerCredential::UsernamePassword(_, password))) if password.is_empty() => {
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
