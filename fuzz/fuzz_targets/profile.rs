//! A profile, and the spec of an object before and after an update.

#![no_main]

use std::sync::Arc;

use capiwasm_fuzz::{parts, show_all};
use capiwasm_manifest::first_document;
use capiwasm_profile::{Kind, Names, Profile, Profiles, Sides, Stage, Update};
use serde_json::Value;

const NAMES: Names = Names {
    namespace: "prod",
    name: "shop-abcde",
    cluster: "shop",
};

libfuzzer_sys::fuzz_target!(|input: &str| {
    let [text, old, new] = parts(input);
    let profile = match Profile::parse("profile.yaml", text) {
        Ok(profile) => Arc::new(profile),
        Err(error) => return show_all(&error),
    };
    let old: Value = serde_json::from_str(old).unwrap_or_default();
    let new: Value = serde_json::from_str(new).unwrap_or_default();
    let profiles = Profiles::bundled().with_users(profile.clone());
    let document = first_document(text).unwrap_or_default();
    for (index, (kind, versions)) in profile.kinds().enumerate() {
        let group = document["kinds"][index]["group"]
            .as_str()
            .unwrap_or_default();
        for version in versions {
            if let Ok(kind) = profiles.find(&format!("{group}/{version}"), kind) {
                judges(
                    &kind,
                    Sides {
                        old: &old,
                        new: &new,
                    },
                );
            }
        }
    }
});

fn judges(kind: &Kind, specs: Sides<&Value>) {
    for stage in [Stage::Template, Stage::Object, Stage::Comparison] {
        let mut filled = specs.new.clone();
        kind.fill(&mut filled, stage, &NAMES);
        kind.violations(&filled, &NAMES);
    }
    for update in [Update::Object, Update::Rotation, Update::Edit] {
        for (difference, _) in kind.judge_specs(specs, update, &NAMES) {
            assert_ne!(difference.old, difference.new, "{}", difference.path);
        }
    }
}
