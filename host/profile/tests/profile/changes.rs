//! `changes`, `otherwise`, `lists`, `edit` and `edits`.

use capiwasm_profile::{Profiles, Sides, Update};
use serde_json::{Value, json};

use crate::{NAMES, kind, pinned, profiles};

/// Each difference and its effect, or `-` where the profile does not say.
fn effects(profiles: &Profiles, update: Update, old: Value, new: Value) -> String {
    let sent = Sides {
        old: &old,
        new: &new,
    };
    let mut words = Vec::new();
    for (difference, answer) in kind(profiles).judge_specs(sent, update, &NAMES) {
        let effect = answer.map_or("-".into(), |answer| format!("{:?}", answer.effect));
        words.push(format!("{} {effect}", difference.path));
    }
    words.join(", ")
}

const RULES: &str = "\
lists: {disks: [id], zones: set, resources: [kind, metadata.name]}
defaults: [{path: size, value: 1}]
changes:
  - {paths: [vpc.id], when: before != null, effect: refused}
  - {paths: [vpc], effect: ignored}
  - {paths: ['disks[*].type'], when: oldItem.boot, effect: refused}
  - {paths: [disks.*.type], effect: restarted}
  - {paths: [resources.*], when: after == null, effect: removed}
  - {paths: ['@version'], when: after.startsWith('v2'), effect: replaced}
  - {paths: [size], when: new.size > old.size, effect: inPlace}";

#[test]
fn the_first_rule_that_matches_decides() {
    let profiles = profiles(RULES);
    let disk = |id, boot, kind| json!({"id": id, "boot": boot, "type": kind});
    let resource = |kind| json!({"resources": [{"kind": kind, "metadata": {"name": "a"}}]});
    for (old, new, wanted) in [
        (json!({}), json!({"size": 1, "vpc": null}), ""),
        (json!({}), json!({"size": 2}), "size InPlace"),
        (json!({}), json!({"size": 0}), "size -"),
        (json!({}), json!({"size": "big"}), "size Unknown"),
        (json!({}), json!({"vpc": {"id": "a"}}), "vpc.id Ignored"),
        (
            json!({"vpc": {"id": "a", "x": 1}}),
            json!({}),
            "vpc.id Refused, vpc.x Ignored",
        ),
        (
            json!({"version": "v1"}),
            json!({"version": "v2"}),
            "version Replaced",
        ),
        (json!({"zones": [1, 2]}), json!({"zones": [2, 1]}), ""),
        (
            json!({"zones": [1, 2]}),
            json!({"zones": [2, 1, 3]}),
            "zones[2] -",
        ),
        (
            json!({"other": [1, 2]}),
            json!({"other": [1, 3]}),
            "other[1] -",
        ),
        (
            json!({"disks": [disk("a", true, 1), disk("b", false, 1)]}),
            json!({"disks": [disk("c", true, 1), disk("b", false, 2), disk("a", true, 2)]}),
            "disks[id=a].type Refused, disks[id=b].type Restarted, disks[id=c] -",
        ),
        (
            resource("A"),
            resource("B"),
            "resources[0] Removed, resources[0] -",
        ),
    ] {
        assert_eq!(effects(&profiles, Update::Object, old, new), wanted);
    }
}

#[test]
fn a_template_rotates_or_is_edited_as_its_entry_says() {
    let changes = "changes: [{paths: [a], effect: refused}, {paths: [b], effect: inPlace}]";
    for (lines, update, wanted) in [
        ("", Update::Object, "a Refused, b InPlace, c -"),
        (
            "otherwise: ignored",
            Update::Object,
            "a Refused, b InPlace, c Ignored",
        ),
        ("", Update::Rotation, "a Refused, b Replaced, c Replaced"),
        (
            "otherwise: refused",
            Update::Rotation,
            "a Refused, b Replaced, c Refused",
        ),
        ("", Update::Edit, "a -, b -, c -"),
        (
            "edit: allowed",
            Update::Edit,
            "a InPlace, b InPlace, c InPlace",
        ),
        (
            "edit: likeObject",
            Update::Edit,
            "a Refused, b InPlace, c InPlace",
        ),
        (
            "edit: refused\nedits: [{paths: [c], effect: inPlace}]",
            Update::Edit,
            "a Refused, b Refused, c InPlace",
        ),
    ] {
        let profiles = profiles(&format!("{changes}\n{lines}"));
        let new = json!({"a": 1, "b": 1, "c": 1});
        assert_eq!(
            effects(&profiles, update, json!({}), new),
            wanted,
            "{lines}"
        );
    }
}

#[test]
fn what_depends_on_the_release_is_unknown_without_a_pin() {
    let unpinned = profiles(
        "defaults: [{path: b, value: 1, versions: '>=2.0.0'}, {path: c, value: 2, versions: '>=2.0.0'}]\n\
         changes: [{paths: [a], effect: refused, versions: '<2.0.0'}]\n\
         otherwise: replaced",
    );
    for (profiles, wanted) in [
        (unpinned.clone(), "a Unknown, b Unknown, c Replaced"),
        (
            pinned(unpinned.clone(), "v1.0.0"),
            "a Refused, b Replaced, c Replaced",
        ),
        (pinned(unpinned, "v2.0.0"), "a Replaced, c Replaced"),
    ] {
        let new = json!({"a": 1, "b": 1, "c": 1});
        assert_eq!(effects(&profiles, Update::Object, json!({}), new), wanted);
    }
}
