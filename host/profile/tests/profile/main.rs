//! The format and its engine, through the crate's public interface.

mod bundled;
mod changes;
mod choice;
mod defaults;
mod errors;

use std::sync::Arc;

use capiwasm_profile::{Kind, Names, Profile, Profiles};

const NAMES: Names = Names {
    namespace: "fleet",
    name: "one",
    cluster: "shop",
};

/// A profile whose one entry, for Box, has these further lines.
fn text(lines: &str) -> String {
    let entry: String = lines.lines().map(|line| format!("    {line}\n")).collect();
    format!(
        "version: 1\nprovider: acme\nkinds:\n  - kind: Box\n    group: example.com\n    apiVersions: [v1]\n{entry}"
    )
}

fn parsed(text: &str) -> Arc<Profile> {
    Arc::new(Profile::parse("acme.yaml", text).unwrap_or_else(|error| panic!("{error}")))
}

fn profiles(lines: &str) -> Profiles {
    Profiles::default().with_users(parsed(&text(lines)))
}

fn pinned(profiles: Profiles, release: &str) -> Profiles {
    profiles.pinned([("acme".to_owned(), release.parse().unwrap())].into())
}

fn kind(profiles: &Profiles) -> Kind<'_> {
    profiles.find("example.com/v1", "Box").unwrap()
}
