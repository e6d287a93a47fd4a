//! What a request's URL asks for.

use std::time::Duration;

use capiwasm_protocol::wire::TIMEOUT_SECONDS;
use capiwasm_protocol::{API_VERSION, Hook};

/// The longest that Cluster API lets a handler take.
pub(crate) const MAX_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Route<'a> {
    Discovery,
    Handler(Hook, &'a str),
}

impl<'a> Route<'a> {
    pub fn of(path: &'a str) -> Option<Self> {
        let (rest, last) = path.rsplit_once('/')?;
        if last == "discovery" && is_base(rest) {
            return Some(Self::Discovery);
        }
        let (base, name) = rest.rsplit_once('/')?;
        let hook = Hook::ALL
            .into_iter()
            .find(|hook| hook.name().eq_ignore_ascii_case(name))?;
        is_base(base).then_some(Self::Handler(hook, last))
    }
}

/// Whatever precedes the API group is the ExtensionConfig's own prefix, and is ignored.
fn is_base(path: &str) -> bool {
    path.strip_suffix(API_VERSION)
        .is_some_and(|prefix| prefix.ends_with('/'))
}

/// How long the caller will wait. Cluster API's parameter follows any in the ExtensionConfig's URL.
pub(crate) fn timeout(query: Option<&str>) -> Duration {
    query
        .unwrap_or_default()
        .rsplit('&')
        .find_map(|pair| humantime::parse_duration(pair.strip_prefix("timeout=")?).ok())
        .filter(|timeout| !timeout.is_zero())
        .unwrap_or(Duration::from_secs(TIMEOUT_SECONDS))
        .min(MAX_TIMEOUT)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths() {
        let handler = |name| Some(Route::Handler(Hook::GeneratePatches, name));
        for (path, route) in [
            ("/API/discovery", Some(Route::Discovery)),
            ("/a/b/API/discovery", Some(Route::Discovery)),
            ("/API/generatepatches/a-generate", handler("a-generate")),
            ("/API/API/generatepatches/discovery", handler("discovery")),
            ("/API/generatepatches", None),
            ("/API/generatepatches/a/b", None),
            ("/API/beforeclustercreate/a", None),
            ("/xAPI/discovery", None),
            ("/", None),
            ("*", None),
        ] {
            let path = path.replace("API", API_VERSION);
            assert_eq!(Route::of(&path), route, "{path}");
        }
    }

    #[test]
    fn timeouts_as_go_writes_them() {
        for (query, milliseconds) in [
            (None, 10_000),
            (Some("timeout=3s"), 3_000),
            (Some("timeout=1.5s"), 1_500),
            (Some("a=b&timeout=9s&timeout=250ms"), 250),
            (Some("timeout=1m0s"), 30_000),
            (Some("timeout=0s"), 10_000),
            (Some("timeout=soon"), 10_000),
        ] {
            assert_eq!(timeout(query).as_millis(), milliseconds, "{query:?}");
        }
    }
}
