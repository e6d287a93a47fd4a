//! Real objects that are not what the stored Cluster and class give.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use capiwasm_fields::Sides;
use capiwasm_manifest::json;
use capiwasm_protocol::{Part, Role};
use capiwasm_topology::{LiveCluster, Rendered};
use serde_json::Value;

use super::progress::is_behind;
use crate::diff::censor::Censor;
use crate::diff::comparison::Judged;
use crate::diff::doubts::{is_paused, skipped_extensions};
use crate::diff::machines::Size;
use crate::diff::plan::Plan;
use crate::diff::rules::waiting::deferred_pools;
use crate::diff::{Change, Effect, Finding};
use crate::secrets::{HIDDEN, is_always_visible};

/// The render with each object that has drifted as it really is. `None` if none has.
pub struct Drift(Option<Rendered>);

impl Drift {
    pub fn find(real: &LiveCluster, rendered: &Rendered) -> Self {
        // Without an extension's patches, every field that it sets would seem to have drifted.
        if skipped_extensions(rendered).next().is_some() {
            return Self(None);
        }
        let current = rendered
            .objects
            .iter()
            .filter(|(role, _)| !waits(role, rendered));
        let drifted: Vec<_> = current
            .filter_map(|(role, wanted)| {
                let found = as_managed(real, role, rendered, &[wanted])?;
                (found != *wanted).then(|| (role.clone(), found))
            })
            .collect();
        Self((!drifted.is_empty()).then(|| {
            let mut state = rendered.clone();
            state.objects.extend(drifted);
            state
        }))
    }

    /// The drifted fields, each with what the controller's correction does. It adds a doubt to the
    /// plan where the update may be what brings that correction about.
    pub fn weigh(
        &self,
        rendered: &Rendered,
        is_failing: bool,
        plan: &mut Plan,
        censor: &Censor,
    ) -> Vec<Change> {
        let Some(real) = &self.0 else {
            return Vec::new();
        };
        let sides = Sides {
            old: real,
            new: rendered,
        };
        let drifted = plan.judge_between(sides);
        if let Some(why) = why_it_may_roll(rendered, is_failing, plan) {
            doubt_what_remains(real, &drifted, &why, plan);
        }
        let mut changes: Vec<_> = drifted.into_iter().map(change_of).collect();
        censor.apply_to_old_side(&mut changes, sides);
        if censor.hides_secrets() {
            conceal_user_data(&mut changes, rendered);
        }
        changes
    }
}

/// The controller writes nothing of a pool that waits for an upgrade, and until the control plane
/// has its last version, any patch may give what it gives for another.
fn waits(role: &Role, rendered: &Rendered) -> bool {
    is_behind(&Role::ControlPlane(None), rendered) || is_behind(&role.owner(), rendered)
}

/// The real object, less the fields that none of `renders` has. The first of them is the old side's.
fn as_managed(
    real: &LiveCluster,
    role: &Role,
    rendered: &Rendered,
    renders: &[&Value],
) -> Option<Value> {
    let mut found = real.as_managed(role, renders)?;
    // A provider that scales a pool writes its own number over the controller's.
    if matches!(role, Role::Worker(_, _, None))
        && matches!(Size::of(role, &rendered.objects), Size::External(_))
        && let Some(Value::Object(spec)) = found.get_mut("spec")
    {
        spec.remove("replicas");
        let written = renders[0]["spec"].get("replicas");
        spec.extend(written.map(|replicas| ("replicas".to_owned(), replicas.clone())));
    }
    Some(found)
}

/// Drift is corrected with or without an update, but for these cases.
fn why_it_may_roll(rendered: &Rendered, is_failing: bool, plan: &Plan) -> Option<Finding> {
    // While it stays paused nothing happens, and the end of the pause is judged from the real objects.
    if is_paused(rendered) {
        return None;
    }
    let mut patches = rendered.class().patches().iter();
    if patches.any(|patch| patch.external().is_some()) {
        let why = Finding::unknown(
            "the live objects differ from what the config's plugins and extensions produce. The management cluster may run other versions, so deploying these may replace machines",
        );
        return Some(why.help(
            "compare with the revision that is deployed, to see what a change of plugin does",
        ));
    }
    let after = plan.after.as_ref()?;
    let is_edited = !plan.judged.is_empty() || after.class().value() != rendered.class().value();
    (is_failing && is_edited).then(|| {
        Finding::unknown(
            "the controller fails to reconcile the Cluster, and if this update lets it go on, it also corrects the drift",
        )
    })
}

/// Doubts each control plane or pool whose machines a correction that is still due may replace.
fn doubt_what_remains(real: &Rendered, drifted: &[Judged], why: &Finding, plan: &mut Plan) {
    let Some(after) = &plan.after else { return };
    // A drifted field that the update brings in line with the real object needs no correction.
    let due = plan.judge_between(Sides {
        old: real,
        new: after,
    });
    let drifted: HashSet<_> = drifted
        .iter()
        .map(|one| (&one.role, &one.difference.path))
        .collect();
    let owners: BTreeSet<_> = due
        .iter()
        .filter(|one| one.effect >= Effect::Unknown)
        .filter(|one| drifted.contains(&(&one.role, &one.difference.path)))
        .map(|one| one.role.owner())
        .collect();
    for owner in owners {
        match owner {
            Role::Infrastructure => {
                plan.doubts.of_infrastructure = true;
                plan.doubts.findings.push(why.clone());
            }
            _ => plan.doubts.about(owner, why.clone()),
        }
    }
}

fn change_of(judged: Judged) -> Change {
    Change {
        role: judged.role,
        path: judged.difference.path,
        before: judged.difference.old,
        after: judged.difference.new,
        hidden: false,
        effect: judged.effect,
        reaches: judged.reaches,
        causes: Vec::new(),
    }
}

/// The objects of `rendered` to replace before it is compared with `after`.
pub fn baseline(
    real: &LiveCluster,
    rendered: &Rendered,
    after: &Rendered,
) -> BTreeMap<Role, Value> {
    let is_unpaused =
        is_paused(rendered) && !is_paused(after) && !is_behind(&Role::ControlPlane(None), rendered);
    let released = &deferred_pools(rendered.cluster()) - &deferred_pools(after.cluster());
    let mut replaced = BTreeMap::new();
    for (role, old) in &rendered.objects {
        let Some(new) = after.objects.get(role) else {
            continue;
        };
        let owner = role.owner();
        let is_set_loose = is_unpaused || released.contains(&owner) && is_behind(&owner, rendered);
        // What waited rolls out now, so all of the real object counts. Otherwise only the fields that the
        // update changes do, since drift in the others is corrected with or without it.
        let found = if is_set_loose {
            as_managed(real, role, rendered, &[old, new])
        } else if old != new && !waits(role, rendered) {
            as_managed(real, role, rendered, &[old, new]).map(|found| settled(old, new, &found))
        } else {
            None
        };
        replaced.extend(
            found
                .filter(|found| found != old)
                .map(|found| (role.clone(), found)),
        );
    }
    replaced
}

/// `old` with each of `new`'s fields that the real object has already: a default that is now
/// spelled out, or the value from before a change that never took effect.
fn settled(old: &Value, new: &Value, real: &Value) -> Value {
    if real == new {
        return new.clone();
    }
    let (Value::Object(old), Value::Object(new), Value::Object(real)) = (old, new, real) else {
        return old.clone();
    };
    let mut members = old.clone();
    members.retain(|key, _| new.contains_key(key) || real.contains_key(key));
    for (key, wanted) in new {
        match (old.get(key), real.get(key)) {
            (Some(had), Some(found)) => {
                _ = members.insert(key.clone(), settled(had, wanted, found))
            }
            (None, Some(found)) if found == wanted => {
                _ = members.insert(key.clone(), found.clone())
            }
            _ => {}
        }
    }
    members.into()
}

/// Hides each text of a real object's user data that the render lacks. The masks know what a render
/// computed from a secret, but nothing is known of where such a text came from.
pub fn conceal_user_data(changes: &mut [Change], rendered: &Rendered) {
    for change in changes {
        let has_user_data =
            change.role == Role::ControlPlane(None) || change.role.part() == Some(Part::Bootstrap);
        let is_visible = is_always_visible(&change.path.keys().collect::<Vec<_>>());
        if let (Some(before), Some(object)) =
            (&mut change.before, rendered.objects.get(&change.role))
            && has_user_data
            && !is_visible
            && !change.hidden
            && json::any_text(before, &mut |text| {
                !json::any_text(object, &mut |known| known == text)
            })
        {
            *before = HIDDEN.into();
            change.hidden = true;
        }
    }
}
