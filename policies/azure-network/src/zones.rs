//! The availability zones of the control plane. `failureDomains` can only exclude them.

use std::collections::BTreeMap;

use capiwasm_sdk::prelude::*;

use crate::variable::Config;

pub const NO_EFFECT: Rule = Rule::warning(
    "AZN11a",
    "No failure domain has `controlPlane: true`, which does nothing: every zone of the location is used unless it is excluded.",
);
pub const IMPLICIT: Rule = Rule::warning(
    "AZN11b",
    "Each failure domain states `controlPlane`, because one that does not is excluded.",
);
pub const NONE_LEFT: Rule = Rule::warning(
    "AZN11c",
    "At least one of the zones 1, 2 and 3 is left for the control plane.",
);

const PATH: &str = "failureDomains";

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
struct Domain {
    control_plane: Option<bool>,
}

impl Domain {
    /// The provider reads a `controlPlane` that is left out as false.
    fn is_excluded(&self) -> bool {
        self.control_plane != Some(true)
    }
}

pub fn apply(config: &Config, template: &mut Template) -> Result {
    let mut domains = BTreeMap::new();
    for zone in &config.exclude_control_plane_zones {
        domains.insert(
            zone,
            Domain {
                control_plane: Some(false),
            },
        );
    }
    template.merge(PATH, domains)
}

pub fn validate(spec: &Field) -> Result {
    let domains: BTreeMap<&str, Domain> = spec.get(PATH)?.unwrap_or_default();
    for (zone, domain) in &domains {
        let (rule, why) = match domain.control_plane {
            Some(false) => continue,
            Some(true) => (
                NO_EFFECT,
                "has controlPlane true, which does nothing; list only the zones to exclude",
            ),
            None => (
                IMPLICIT,
                "is excluded from the control plane; write controlPlane: false, or remove it",
            ),
        };
        spec.report(rule, PATH, format_args!("the zone {zone:?} {why}"));
    }
    if ["1", "2", "3"]
        .into_iter()
        .all(|zone| domains.get(zone).is_some_and(Domain::is_excluded))
    {
        let why = "the zones 1, 2 and 3 are all excluded; leave one for the control plane";
        spec.report(NONE_LEFT, PATH, why);
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tests::*;

    #[test]
    fn an_excluded_zone_keeps_its_attributes() {
        let domain = |on| json!({"1": {"controlPlane": on, "attributes": {"a": "b"}}});
        let fixture = cluster(json!({PATH: domain(true)})).variable(
            "azureNetwork",
            json!({"excludeControlPlaneZones": ["1", "1"]}),
        );
        assert_eq!(settle(&fixture).spec(INFRASTRUCTURE)[PATH], domain(false));
    }

    #[test]
    fn rules() {
        let with = |on: Option<bool>| cluster(json!({PATH: {"1": {"controlPlane": on}}}));
        assert_trips(NO_EFFECT, &with(Some(true)), &with(Some(false)));
        assert_trips(IMPLICIT, &with(None), &with(Some(false)));
        let without = |zones: [&str; 3]| variable(json!({"excludeControlPlaneZones": zones}));
        assert_trips(
            NONE_LEFT,
            &without(["1", "2", "3"]),
            &without(["1", "2", "4"]),
        );
    }
}
