//! The `tested` profiles against what the providers' webhooks were seen to do.
//!
//! `tests/interop/providers` records that, and `tests/providers/README.md` describes the tables.

mod page;
mod replay;
mod table;

use std::fs;
use std::path::{Path, PathBuf};

use capiwasm_profile::{Evidence, Profile, Profiles};

fn checkout(path: &str) -> PathBuf {
    let top = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    top.join(path)
}

fn read_profile(provider: &str) -> Profile {
    let name = format!("profiles/{provider}.yaml");
    let text = fs::read_to_string(checkout(&name)).unwrap();
    Profile::parse(&name, &text).unwrap_or_else(|error| panic!("{error}"))
}

#[test]
fn a_profile_is_tested_if_each_of_its_kinds_has_a_table_of_its_release() {
    for profile in Profiles::bundled().iter() {
        let about = profile.about();
        let tables = table::of_provider(&about.provider);
        let is_tested = about.evidence == Evidence::Tested;
        assert_eq!(is_tested, !tables.is_empty(), "{}", about.provider);
        for table in &tables {
            let release = format!("@{}", table.header.release);
            let source = about.source.as_deref().unwrap_or_default();
            assert!(source.ends_with(&release), "{source} is not {release}");
        }
        for (kind, versions) in profile.kinds().filter(|_| is_tested) {
            for version in versions {
                let name = format!("{kind}Template.{version}");
                let is_recorded = tables.iter().any(|table| table.name() == name);
                assert!(is_recorded, "{name} has no table");
            }
        }
    }
}
