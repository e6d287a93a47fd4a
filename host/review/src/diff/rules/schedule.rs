//! Rollouts that the clock starts. We never read the clock, so that a diff has one result.

use capiwasm_fields::Difference;
use capiwasm_protocol::Role;
use chrono::{DateTime, FixedOffset};
use serde_json::Value;

use super::Judgement;

/// `ShouldRolloutAfter` and `FindNewAndOldMachineSets` compare the time with each machine's age,
/// never with the time that was set before.
pub fn rollout_after(role: &Role, difference: &Difference) -> Judgement {
    let old = time(&difference.old);
    let new = time(&difference.new);
    // `None` is less than any time, so a time that is newly set counts as a later one.
    if new.is_none() || new == old {
        Judgement::in_place()
    } else if new > old {
        Judgement::rollout()
    } else {
        Judgement::possible_rollout(format!(
            "{role}: rollout.after moves earlier, which brings the rollout forward unless it has happened already"
        ))
    }
}

fn time(value: &Option<Value>) -> Option<DateTime<FixedOffset>> {
    DateTime::parse_from_rfc3339(value.as_ref()?.as_str()?).ok()
}

/// `ShouldRolloutBefore` replaces a machine whose certificates expire within so many days.
pub fn rollout_before(difference: &Difference) -> Judgement {
    let old = difference.old.as_ref().and_then(Value::as_u64);
    let new = difference.new.as_ref().and_then(Value::as_u64);
    if new <= old {
        return Judgement::in_place();
    }
    Judgement::possible_rollout(
        "control-plane: machines are replaced if their certificates expire within the new number of days",
    )
}
