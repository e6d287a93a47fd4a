//! A worker's EC2 instance.

use capiwasm_sdk::prelude::*;

use crate::variable::Node;
use crate::{MACHINE, unsupported};

pub const ROOT_VOLUME: Rule = Rule::error("EKS09b", "A root volume has at least 8 GiB.");

pub fn apply(node: &Node, template: &mut Template) -> Result {
    let fields = [
        ("instanceType", json!(node.instance_type)),
        ("iamInstanceProfile", json!(node.iam_instance_profile)),
        ("ami.id", json!(node.ami_id)),
        ("rootVolume.size", json!(node.root_volume_gib)),
        (
            "instanceMetadataOptions.httpTokens",
            json!(node.require_imdsv2.map(http_tokens)),
        ),
    ];
    for (path, value) in fields {
        if !value.is_null() && !template.is(MACHINE)? {
            return Err(unsupported(template, path, "an AWSMachineTemplate"));
        }
        template.set(path, value)?;
    }
    Ok(())
}

/// EC2 has no switch named IMDSv2: requiring session tokens is what turns version 1 off.
fn http_tokens(requires_imdsv2: bool) -> &'static str {
    if requires_imdsv2 {
        "required"
    } else {
        "optional"
    }
}

pub fn validate(machine: &Template) -> Result {
    let volume = machine.at("rootVolume")?;
    let size: i64 = volume.get("size")?.unwrap_or_default();
    if volume.has("")? && size < 8 {
        volume.report(
            ROOT_VOLUME,
            "size",
            format_args!("is {size} GiB; it must be at least 8"),
        );
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tests::*;

    #[test]
    fn neighbouring_fields_stay() -> Result {
        let machine = json!({"rootVolume": {"size": 20, "encrypted": true}, "instanceMetadataOptions": {"httpPutResponseHopLimit": 2}});
        let node = json!({"rootVolumeGiB": 80, "requireIMDSv2": false});
        let outcome = settle(&with_machine(machine).variable_for(POOL, "eksNode", node))?;
        let spec = outcome.spec(MACHINE_ROLE);
        assert_eq!(spec["rootVolume"], json!({"size": 80, "encrypted": true}));
        assert_eq!(
            spec["instanceMetadataOptions"],
            json!({"httpPutResponseHopLimit": 2, "httpTokens": "optional"})
        );
        Ok(())
    }

    #[test]
    fn another_kind_of_machine_is_not_skipped_in_silence() -> Result {
        let fixture =
            cluster(json!({})).template(MACHINE_ROLE, "example.com/v1", "Metal", json!({}));
        let with = |node| settle(&fixture.clone().variable("eksNode", node));
        assert_fails(
            with(json!({"amiID": "ami-1"})),
            "needs an AWSMachineTemplate, not Metal",
        );
        assert_eq!(with(json!({"labels": {"a": "b"}}))?.patches.len(), 1);
        Ok(())
    }

    #[test]
    fn rules() {
        let volume = |fields| with_machine(json!({"rootVolume": fields}));
        assert_rule(
            ROOT_VOLUME,
            volume(json!({"size": 7})),
            volume(json!({"size": 8})),
        );
        assert_rule(
            ROOT_VOLUME,
            volume(json!({"encrypted": true})),
            volume(Value::Null),
        );
    }
}
