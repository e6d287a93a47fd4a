//! Which entry applies to an object.

use capiwasm_profile::{Absence, Profiles};

use crate::{parsed, pinned, profiles, text};

fn from(source: &str, versions: &str) -> String {
    format!("source: {source}\nversions: {versions:?}\n{}", text(""))
}

fn source(profiles: &Profiles) -> Result<&str, Absence> {
    let kind = profiles.find("example.com/v1", "BoxTemplate")?;
    Ok(kind.about().source.as_deref().unwrap())
}

#[test]
fn an_entry_is_for_its_group_and_api_versions() {
    let profiles = profiles("");
    let absence = |api_version, kind| profiles.find(api_version, kind).err();
    assert_eq!(absence("example.com/v1", "Box"), None);
    assert_eq!(absence("example.org/v1", "Box"), Some(Absence::OfKind));
    assert_eq!(absence("example.com/v1", "Bag"), Some(Absence::OfKind));
    assert_eq!(
        absence("example.com/v2", "Box"),
        Some(Absence::OfApiVersion("acme".into()))
    );
}

#[test]
fn the_pin_chooses_and_without_one_the_newest_applies() {
    let both = Profiles::default()
        .with_users(parsed(&from("new", ">=1.10.0 <1.11.0")))
        .with_users(parsed(&from("old", ">=v1.2 <1.10")));
    assert_eq!(source(&both), Ok("new"));
    assert_eq!(source(&pinned(both.clone(), "v1.9.7")), Ok("old"));
    assert_eq!(source(&pinned(both.clone(), "1.10.0-rc.1")), Ok("new"));
    assert_eq!(
        source(&pinned(both, "v1.11.0")),
        Err(Absence::OfRelease(
            "acme".into(),
            "v1.11.0".parse().unwrap()
        ))
    );
}

#[test]
fn an_entry_for_some_releases_needs_a_pin() {
    let profiles = profiles("versions: '>=2.0.0'");
    let absence = profiles.find("example.com/v1", "Box").err();
    assert_eq!(absence, Some(Absence::OfPin("acme".into())));
    assert!(
        pinned(profiles, "v2.0.0")
            .find("example.com/v1", "Box")
            .is_ok()
    );
}

#[test]
fn the_user_wins_over_a_plugin_and_a_plugin_over_the_bundle() {
    let rke2 = |source| {
        let text = from(source, ">=0.1.0").replace("kind: Box", "kind: RKE2Config");
        let text = text.replace("example.com", "bootstrap.cluster.x-k8s.io");
        parsed(&text.replace("[v1]", "[v1beta2]"))
    };
    let source = |profiles: &Profiles| {
        let kind = profiles.find("bootstrap.cluster.x-k8s.io/v1beta2", "RKE2Config");
        kind.unwrap().about().source.clone().unwrap()
    };
    assert!(source(&Profiles::bundled()).starts_with("rancher/"));
    let carried = Profiles::bundled().with_carried(rke2("plugin"));
    assert_eq!(source(&carried), "plugin");
    let own = Profiles::bundled().with_users(rke2("user"));
    assert_eq!(source(&own.with_carried(rke2("plugin"))), "user");
}
