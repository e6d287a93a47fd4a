//! The profiles that are part of capiwasm.

use std::fs;
use std::path::Path;

use capiwasm_manifest::parse_own_format;
use capiwasm_profile::{Profile, Profiles};
use serde_json::Value;

#[test]
fn each_is_valid_and_is_embedded_as_a_users_copy_is_read() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../profiles");
    let bundled = Profiles::bundled();
    assert!(bundled.iter().count() > 0);
    for embedded in bundled.iter() {
        let name = format!("{}.yaml", embedded.about().provider);
        let text = fs::read_to_string(folder.join(&name)).unwrap();
        let read = Profile::parse(&name, &text).unwrap_or_else(|error| panic!("{error}"));
        assert!(read.kinds().eq(embedded.kinds()), "{name}");
        assert!(read.about().versions.is_some(), "{name}");
        assert!(read.about().source.is_some(), "{name}");
        assert_eq!(
            parse_own_format::<Value>(&name, &text).unwrap(),
            capiwasm_embed::read_yaml(&folder.join(&name)).unwrap(),
            "{name}"
        );
    }
}
