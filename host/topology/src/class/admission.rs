//! The webhook's checks of a class, other than those of its patches, variables and naming.

use super::pools_of;
use crate::Report;
use crate::api::{Field, machines, version};

pub fn check(spec: &Field, report: &mut Report) {
    let control_plane = spec.get("controlPlane");
    check_reference(&spec.get("infrastructure"), report);
    check_reference(&control_plane, report);
    machines::check(&control_plane, report);
    match control_plane.find("machineInfrastructure") {
        Some(holder) => check_reference(&holder, report),
        // A control plane without a machine template has no Machines to check.
        None if machines::has_health_check(control_plane.value) => {
            report.add(
                control_plane
                    .get("healthCheck")
                    .error("a health check needs spec.controlPlane.machineInfrastructure"),
            );
        }
        None => {}
    }
    for (_, pool) in pools_of(spec) {
        check_reference(&pool.get("bootstrap"), report);
        check_reference(&pool.get("infrastructure"), report);
        machines::check(&pool, report);
    }
    check_versions(&spec.get("kubernetesVersions"), report);
}

fn check_reference(holder: &Field, report: &mut Report) {
    let reference = holder.get("templateRef");
    if ["apiVersion", "kind", "name"]
        .iter()
        .any(|key| reference.text(key).is_empty())
    {
        return report.add(reference.error("must name a template by apiVersion, kind and name"));
    }
    let kind = reference.text("kind");
    if kind.strip_suffix("Template").is_none_or(str::is_empty) {
        let problem = reference
            .get("kind")
            .error("a template's kind must have the form <name>Template");
        report.add(problem.help(format!("did you mean `{kind}Template`?")));
    }
}

/// See `validateKubernetesVersions`. An upgrade steps through the list, so it must rise one minor version at a time.
fn check_versions(versions: &Field, report: &mut Report) {
    let mut last = None;
    for field in versions.items() {
        let Some(version) = version::parse_version(field.as_str()) else {
            report.add(field.error("must be a semantic version"));
            continue;
        };
        match last.replace(version.clone()) {
            Some(previous) if !version::follows(&version, &previous) => {
                report.add(field.error(format_args!("must be greater than v{previous}")));
            }
            Some(previous)
                if version::minors_ahead(&version, &previous).is_none_or(|step| step > 1) =>
            {
                report.add(field.error(format_args!(
                    "the list cannot skip a minor version after v{previous}"
                )));
            }
            _ => {}
        }
    }
}
