//! What the controller demands of a plan. See `DefaultAndValidateUpgradePlans` in Cluster API.

use capiwasm_protocol::{UpgradePlan, UpgradeRequest};
use semver::Version;

use crate::api::version::{Order, compare, follows, minors_ahead, parse_version};

/// How many minor versions Kubernetes lets a kubelet be behind the API server.
const MAX_SKEW: u64 = 3;

pub fn parse(text: &str) -> Result<Version, String> {
    parse_version(text).ok_or_else(|| format!("{text:?} is not a version"))
}

/// Whether the control plane and the pools have arrived, in which case no plan is asked for.
pub fn is_done(request: UpgradeRequest) -> Result<bool, String> {
    let target = parse(request.target)?;
    let workers = request.workers.unwrap_or(request.target);
    Ok(parse(request.control_plane)? == target && parse(workers)? == target)
}

/// The plan with the pools' versions filled in, or why the controller refuses it.
pub fn complete(mut plan: UpgradePlan, request: UpgradeRequest) -> Result<UpgradePlan, String> {
    check_control_plane(&plan.control_plane, request)?;
    let target = parse(request.target)?;
    let workers = request.workers.map(parse).transpose()?;
    let Some(workers) = workers.filter(|workers| compare(workers, &target) != Order::Equal) else {
        if !plan.workers.is_empty() {
            return Err("the plan has steps for workers, but no pool needs one".into());
        }
        return Ok(plan);
    };
    // Where the control plane is at each moment, which is where the pools may stop.
    let stops: Vec<_> = [request.control_plane]
        .into_iter()
        .chain(plan.control_plane.iter().map(String::as_str))
        .collect();
    if plan.workers.is_empty() {
        plan.workers = fewest_steps(&workers, &stops, request.target)?;
    } else if !plan.control_plane.is_empty()
        && let Some(stray) = plan
            .workers
            .iter()
            .find(|step| !stops.contains(&step.as_str()))
    {
        return Err(format!(
            "the plan takes workers to {stray}, which is not one of the control plane's versions"
        ));
    }
    check_workers(&plan.workers, workers, &target, &stops)?;
    Ok(plan)
}

fn check_control_plane(steps: &[String], request: UpgradeRequest) -> Result<(), String> {
    let mut current = parse(request.control_plane)?;
    let target = parse(request.target)?;
    if compare(&current, &target) == Order::Equal && !steps.is_empty() {
        return Err(format!(
            "the plan has steps for a control plane that is at v{target} already"
        ));
    }
    for step in steps {
        let next = parse(step)?;
        if !follows(&next, &current) {
            return Err(format!(
                "the control plane cannot go from v{current} to v{next}, which is not higher"
            ));
        }
        if minors_ahead(&next, &current).is_none_or(|gap| gap > 1) {
            return Err(format!(
                "the control plane cannot go from v{current} to v{next}, which skips a minor version"
            ));
        }
        current = next;
    }
    check_end("the control plane", &current, &target)
}

/// The pools stop at every third minor version, and at the target.
fn fewest_steps(workers: &Version, stops: &[&str], target: &str) -> Result<Vec<String>, String> {
    let mut steps = Vec::new();
    let mut minor = workers.minor.saturating_add(MAX_SKEW);
    while minor < parse(target)?.minor {
        let stop = stops
            .iter()
            .rfind(|stop| parse_version(stop).is_some_and(|stop| stop.minor == minor))
            .ok_or_else(|| format!("the plan has no version of minor {minor} for the workers"))?;
        steps.push((*stop).to_owned());
        minor = minor.saturating_add(MAX_SKEW);
    }
    steps.push(target.to_owned());
    Ok(steps)
}

fn check_workers(
    steps: &[String],
    mut current: Version,
    target: &Version,
    stops: &[&str],
) -> Result<(), String> {
    for step in steps {
        let next = parse(step)?;
        let is_later = match compare(&next, &current) {
            Order::Less | Order::Equal => false,
            Order::Greater => true,
            Order::OtherBuild => comes_later(step, &format!("v{current}"), stops),
        };
        if !is_later {
            return Err(format!(
                "workers cannot go from v{current} to v{next}, which is not higher"
            ));
        }
        if minors_ahead(&next, &current).is_none_or(|gap| gap > MAX_SKEW) {
            return Err(format!(
                "workers cannot go from v{current} to v{next}, which is more than {MAX_SKEW} minor versions"
            ));
        }
        current = next;
    }
    check_end("the workers", &current, target)
}

/// Builds with other names have no order of their own, so they take that of the control plane's steps.
fn comes_later(version: &str, other: &str, stops: &[&str]) -> bool {
    let [position, other_position] =
        [version, other].map(|version| stops.iter().rposition(|stop| *stop == version));
    position
        .zip(other_position)
        .is_some_and(|(later, earlier)| later >= earlier)
}

fn check_end(who: &str, last: &Version, target: &Version) -> Result<(), String> {
    if compare(last, target) != Order::Equal {
        return Err(format!("the plan leaves {who} at v{last}, not v{target}"));
    }
    Ok(())
}
