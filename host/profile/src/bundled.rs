//! The profiles of `profiles/`, as the build script embeds them.

use std::sync::{Arc, LazyLock, OnceLock};

use crate::profile::Held;
use crate::{Origin, Profile};

struct Embedded {
    /// The profile with no kinds, as JSON.
    header: &'static str,
    /// Each kind, and its entry as JSON.
    entries: &'static [(&'static str, &'static str)],
}

const EMBEDDED: &[Embedded] = include!(concat!(env!("OUT_DIR"), "/bundled.rs"));

pub static BUNDLED: LazyLock<Vec<Arc<Profile>>> =
    LazyLock::new(|| EMBEDDED.iter().map(profile).map(Arc::new).collect());

fn profile(embedded: &Embedded) -> Profile {
    let header = serde_json::from_str(embedded.header).expect("a bundled profile is valid");
    let entries = embedded.entries.iter().map(|&(kind, json)| Held::Embedded {
        kind,
        json,
        read: OnceLock::new(),
    });
    Profile {
        entries: entries.collect(),
        ..Profile::of(header, Origin::Bundled)
    }
}
