//! The webhook's checks of a new Cluster, other than those of its variables.

use capiwasm_gostd::{names, net};
use capiwasm_protocol::{CapiVersion, Role, WorkerKind};
use serde_json::Value;

use crate::api::{AUTOSCALER_SIZES, Field, machines, syntax, version};
use crate::{Class, Cluster, Report};

const UPGRADE_CONCURRENCY: &str = "topology.cluster.x-k8s.io/upgrade-concurrency";

/// The checks that need no class.
pub fn check(cluster: &Cluster, capi: CapiVersion, report: &mut Report) {
    let resource = &cluster.resource;
    if cluster.topology().value.is_null() {
        return report.add(cluster.topology().error("is required"));
    }
    // Every object of the Cluster has its name in a label.
    if !names::is_label_value(&cluster.name().name) {
        let rule = syntax::LABEL_VALUE_RULE;
        report.add(resource.field("metadata.name").error(format_args!(
            "a Cluster's name must be a label value: {rule}"
        )));
    }
    for network in [
        "spec.clusterNetwork.pods.cidrBlocks",
        "spec.clusterNetwork.services.cidrBlocks",
    ] {
        for block in resource
            .field(network)
            .items()
            .filter(|block| !net::is_cidr(block.as_str()))
        {
            report.add(block.error(format_args!("{} is not a CIDR block", block.value)));
        }
    }
    if !version::is_valid(cluster.version(), capi) {
        let problem = format!(
            "{:?} is not a semantic version, such as v1.33.1",
            cluster.version()
        );
        report.add(cluster.topology().get("version").error(problem));
    }
    let concurrency = resource.at(capiwasm_manifest::FieldPath::keys([
        "metadata",
        "annotations",
        UPGRADE_CONCURRENCY,
    ]));
    if !concurrency.value.is_null()
        && !concurrency
            .as_str()
            .parse::<i64>()
            .is_ok_and(|count| count >= 1)
    {
        report.add(concurrency.error("must be an integer of at least 1"));
    }
    for (_, group) in cluster.groups() {
        machines::check(&group, report);
    }
}

/// The checks against its class.
pub fn check_against(cluster: &Cluster, class: &Class, report: &mut Report) {
    let versions: Vec<_> = class
        .resource
        .field("spec.kubernetesVersions")
        .items()
        .map(|item| item.as_str())
        .collect();
    if !versions.is_empty() && !versions.contains(&cluster.version()) {
        let problem = format!(
            "{} is not among the class's kubernetesVersions",
            cluster.version()
        );
        report.add(
            cluster
                .topology()
                .get("version")
                .error(problem)
                .help(format!("use one of {}", versions.join(", "))),
        );
    }
    for (role, group) in cluster.groups() {
        let Role::Worker(kind, ..) = role else {
            if machines::has_health_check(group.value) && class.control_plane_machine.is_none() {
                report.add(group.get("healthCheck").error(
                    "a health check needs spec.controlPlane.machineInfrastructure in the class",
                ));
            }
            check_health_is_defined(&group, &class.value()["spec"]["controlPlane"], report);
            continue;
        };
        let name = group.text("class");
        let Some(pool_class) = class.pool(kind, name) else {
            let known: Vec<_> = class
                .pools
                .iter()
                .filter(|pool| pool.kind == kind)
                .map(|pool| pool.name.as_str())
                .collect();
            let problem = format!(
                "ClusterClass {} has no {} class {name:?}",
                class.name(),
                kind.name()
            );
            let mut problem = group.get("class").error(problem);
            if !known.is_empty() {
                problem = problem
                    .help(format!("use one of {}", known.join(", ")))
                    .suggest(name, known);
            }
            report.add(problem);
            continue;
        };
        if kind == WorkerKind::MachineDeployment {
            let pool_class = class.resource.at(pool_class.path.clone());
            check_health_is_defined(&group, pool_class.value, report);
            check_autoscaling(&group, &pool_class, report);
        }
    }
}

/// See `validateMachineHealthChecks`. `enabled: true` asserts that there is a health check.
fn check_health_is_defined(group: &Field, class: &Value, report: &mut Report) {
    if group.value["healthCheck"]["enabled"] == true
        && ![group.value, class]
            .into_iter()
            .any(machines::has_health_check)
    {
        report.add(
            group
                .get("healthCheck.enabled")
                .error("neither the Cluster nor its class defines this health check"),
        );
    }
}

/// See `validateAutoscalerAnnotationsForCluster`: the controller would keep undoing the autoscaler's work.
fn check_autoscaling(pool: &Field, class: &Field, report: &mut Report) {
    if let Some(annotated) = [pool, class]
        .into_iter()
        .find(|field| is_autoscaled(field.value))
        && let Some(replicas) = pool.find("replicas")
    {
        let problem =
            replicas.error("cannot be set for a MachineDeployment with autoscaler annotations");
        report.add(problem.label(
            annotated.get("metadata.annotations").location(),
            "the annotations",
        ));
    }
}

fn is_autoscaled(pool: &Value) -> bool {
    let annotations = &pool["metadata"]["annotations"];
    AUTOSCALER_SIZES
        .iter()
        .any(|size| annotations.get(size).is_some())
}
