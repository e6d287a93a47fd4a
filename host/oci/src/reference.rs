use std::fmt;
use std::str::FromStr;

use url::Url;

use crate::Digest;

const DOCKER_HUB: [&str; 3] = ["docker.io", "index.docker.io", "registry-1.docker.io"];

/// `HOST` or `HOST:PORT`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Host(String);

/// `HOST/REPOSITORY[:TAG][@DIGEST]`. It is shown as an `oci://` source, and read with or without that.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reference {
    pub(crate) host: Host,
    repository: String,
    tag: Option<String>,
    /// Of the manifest.
    pub(crate) digest: Option<Digest>,
}

impl Host {
    /// The root of the host that answers for this name.
    pub(crate) fn url(&self, scheme: &str) -> Url {
        let host = if self.is_docker_hub() {
            "registry-1.docker.io"
        } else {
            &self.0
        };
        Url::parse(&format!("{scheme}://{host}")).expect("checked when it was parsed")
    }

    /// The keys under which Docker's config may have the login. `docker login` writes the first.
    pub(crate) fn login_keys(&self) -> Vec<&str> {
        if self.is_docker_hub() {
            [&["https://index.docker.io/v1/"][..], &DOCKER_HUB].concat()
        } else {
            vec![&self.0]
        }
    }

    fn is_docker_hub(&self) -> bool {
        DOCKER_HUB.contains(&self.0.as_str())
    }
}

impl FromStr for Host {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if text.contains('@') {
            Err("a registry is named with no login: that comes from `docker login`")
        } else if is_made_of(text, b".-:[]") && Url::parse(&format!("https://{text}")).is_ok() {
            Ok(Self(text.to_ascii_lowercase()))
        } else {
            Err("a registry is HOST or HOST:PORT, with no scheme")
        }
    }
}

impl fmt::Display for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl Reference {
    /// The registry.
    pub fn host(&self) -> &Host {
        &self.host
    }

    /// Whether it names a manifest by digest.
    pub fn has_digest(&self) -> bool {
        self.digest.is_some()
    }

    /// The last part of the repository.
    pub fn name(&self) -> &str {
        self.repository.rsplit('/').next().unwrap_or_default()
    }

    /// The repository, as the registry's API names it.
    pub(crate) fn repository(&self) -> String {
        let official = self.host.is_docker_hub() && !self.repository.contains('/');
        format!(
            "{}{}",
            if official { "library/" } else { "" },
            self.repository
        )
    }

    pub(crate) fn tag(&self) -> &str {
        self.tag.as_deref().unwrap_or("latest")
    }

    /// The same for every spelling of one tag.
    pub(crate) fn tag_key(&self) -> String {
        format!(
            "{}{}:{}",
            self.host.url("https"),
            self.repository(),
            self.tag()
        )
    }
}

impl FromStr for Reference {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.strip_prefix("oci://").unwrap_or(text);
        // Docker would take any other first part for an account on Docker Hub, and a typing mistake
        // must not send a plugin there or fetch a stranger's.
        let (host, rest) = text
            .split_once('/')
            .filter(|(host, _)| host.contains(['.', ':']) || *host == "localhost")
            .filter(|(host, _)| !host.starts_with('.') && !host.ends_with(':'))
            .ok_or("an OCI reference starts with its registry, as in oci://registry.example.com/platform/naming:1.0.0")?;
        let host = host.parse()?;
        let (rest, digest) = split(rest, '@');
        let (repository, tag) = split(rest, ':');
        if repository.len() > 255 || !repository.split('/').all(is_repository_part) {
            return Err("a repository is at most 255 of a-z and 0-9, with inner . _ - and /");
        }
        let is_tag =
            |tag: &str| tag.len() <= 128 && is_made_of(tag, b"._-") && !tag.starts_with(['.', '-']);
        if !tag.is_none_or(is_tag) {
            return Err(
                "a tag is 1 to 128 letters, digits and . _ -, and starts with neither . nor -",
            );
        }
        Ok(Self {
            host,
            repository: repository.to_owned(),
            tag: tag.map(str::to_owned),
            digest: digest.map(str::parse).transpose()?,
        })
    }
}

impl fmt::Display for Reference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "oci://{}/{}", self.host, self.repository)?;
        self.tag.iter().try_for_each(|tag| write!(f, ":{tag}"))?;
        self.digest
            .iter()
            .try_for_each(|digest| write!(f, "@{digest}"))
    }
}

fn split(text: &str, separator: char) -> (&str, Option<&str>) {
    text.split_once(separator)
        .map_or((text, None), |(before, after)| (before, Some(after)))
}

fn is_made_of(text: &str, punctuation: &[u8]) -> bool {
    !text.is_empty()
        && text
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || punctuation.contains(&byte))
}

fn is_repository_part(part: &str) -> bool {
    let is_plain = |letter: char| letter.is_ascii_lowercase() || letter.is_ascii_digit();
    let is_separator =
        |run: &str| matches!(run, "." | "_" | "__") || run.bytes().all(|byte| byte == b'-');
    part.starts_with(is_plain) && part.ends_with(is_plain) && part.split(is_plain).all(is_separator)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reference_names_one_place() {
        for (text, key) in [
            (
                "registry.example.com/a/b-c__d.e:V1.0_x",
                "https://registry.example.com/a/b-c__d.e:V1.0_x",
            ),
            ("localhost/a", "https://localhost/a:latest"),
            ("[::1]:5000/a:1", "https://[::1]:5000/a:1"),
            ("docker.io/a:1", "https://registry-1.docker.io/library/a:1"),
            (
                "index.docker.io/a/b:1",
                "https://registry-1.docker.io/a/b:1",
            ),
        ] {
            let reference: Reference = text.parse().unwrap();
            assert_eq!(reference.tag_key(), key);
            assert_eq!(reference.to_string(), format!("oci://{text}"));
        }
    }

    #[test]
    fn each_mistake_is_named() {
        for (text, words) in [
            ("", "starts with its registry"),
            ("naming:1", "starts with its registry"),
            ("platform/naming:1", "starts with its registry"),
            ("./naming.wasm", "starts with its registry"),
            ("https://example.com/a", "starts with its registry"),
            ("me:secret@example.com/a", "no login"),
            ("example.com:99999/a", "HOST:PORT"),
            ("example.com/", "a repository"),
            ("example.com/A", "a repository"),
            ("example.com/a/../b", "a repository"),
            ("example.com/a?b", "a repository"),
            ("example.com/a:", "a tag"),
            ("example.com/a:..", "a tag"),
            ("example.com/a:1.0+build", "a tag"),
            ("example.com/a@sha256:abc", "a digest"),
        ] {
            let problem = text.parse::<Reference>().unwrap_err();
            assert!(problem.contains(words), "{text}: {problem}");
        }
    }
}
