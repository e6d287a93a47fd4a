//! What Cluster API and the API server refuse of an update, though they would take its result as new.

use capiwasm_fields::Sides;
use capiwasm_manifest::{Diagnostic, FieldPath, Location, json};
use capiwasm_protocol::Role;
use capiwasm_schema::Reason;
use capiwasm_topology::{
    Class, ClassName, Cluster, Crds, Environment, Fleet, Rendered, parse_version,
};
use serde_json::Value;

use super::stored::by_its_crd;
use super::{Finding, kubeadm, profiles};

pub const SKIP_VERSION_CHECK: &str =
    "unsafe.topology.cluster.x-k8s.io/disable-update-version-check";

/// The update of a class and of its templates, whichever Clusters use it.
pub fn check_class(old: &Fleet, new: &Fleet, class: &Class) -> Vec<Finding> {
    let mut findings = match old.class(class.name()) {
        Some(Ok(live)) => check_kinds(&live, class),
        _ => Vec::new(),
    };
    for template in class.templates() {
        if let Some((live, edited)) = old.template_like(template).zip(new.template_like(template))
            && live.value.get("spec") != edited.value.get("spec")
        {
            let at = edited.locate(&FieldPath::keys(["metadata", "name"]));
            let found = check_template(&live.value, &edited.value, class, new.environment());
            findings.extend(found.into_iter().map(|finding| finding.at(at.clone())));
        }
    }
    findings
}

/// A template that keeps its name and gets another `spec`.
fn check_template(
    live: &Value,
    edited: &Value,
    class: &Class,
    environment: &Environment,
) -> Vec<Finding> {
    let name = format!(
        "{} {}",
        json::text(edited, "kind"),
        json::text(edited, "metadata.name")
    );
    let help = "give the edited template a new name, and refer to that in the class";
    let findings = match environment.kubeadm_kind(edited) {
        Some(kubeadm::Kind::ControlPlaneTemplate) if kubeadm::template_is_edited(live, edited) => {
            vec![Finding::error(format!(
                "{name}: spec.template.spec is immutable"
            ))]
        }
        Some(_) => return Vec::new(),
        None => {
            let refusals = check_transition(&name, live, edited, &environment.crds);
            // Across API versions, only the provider's conversion can tell whether anything is edited.
            if !refusals.is_empty() || live["apiVersion"] != edited["apiVersion"] {
                return refusals;
            }
            check_edit(
                &name,
                Sides {
                    old: live,
                    new: edited,
                },
                class,
            )
        }
    };
    findings.into_iter().map(|found| found.help(help)).collect()
}

fn check_edit(name: &str, templates: Sides<&Value>, class: &Class) -> Vec<Finding> {
    let profile = class.profile_of(templates.new).ok();
    let findings = profile.and_then(|kind| profiles::check_edit(&kind, name, templates));
    findings.unwrap_or_else(|| {
        vec![Finding::warning(format!(
            "{name} is edited in place, which the webhooks of most providers refuse"
        ))]
    })
}

/// The rules of a CRD that use `oldSelf`.
fn check_transition(name: &str, live: &Value, new: &Value, crds: &Crds) -> Vec<Finding> {
    let same_version = live["apiVersion"] == new["apiVersion"];
    let Some(schema) = crds.schema_of(new).filter(|_| same_version) else {
        return Vec::new();
    };
    let live = by_its_crd(live.clone(), crds);
    let new = by_its_crd(new.clone(), crds);
    let mut violations = schema.validate(&new, Some(&live));
    // The render has spoken of these two.
    violations.retain(|found| !matches!(found.reason, Reason::Required | Reason::Unchecked));
    let refusal = Finding::error(format!("the CRD of {name} refuses the update"));
    violations
        .iter()
        .map(|found| refusal.clone().relaying(found))
        .collect()
}

/// A class is applied before its Clusters, so it must also fit each of them as it still is.
pub fn check_class_in_use(live: &Cluster, new: &Fleet) -> Vec<Finding> {
    let name = live.class_name();
    let Some(Ok(class)) = new.class(name) else {
        return Vec::new();
    };
    let conflicts = live.conflicts_with(&class);
    conflicts
        .iter()
        .map(|conflict| still_needed(name, conflict))
        .collect()
}

fn still_needed(name: &ClassName, conflict: &Diagnostic) -> Finding {
    Finding::error(format!(
        "ClusterClass {name} is refused, because it drops something that the live Cluster still needs"
    ))
    .quoting(&conflict.message)
    .at(conflict.location().cloned())
    .help("change the Cluster first, and the class in a later update")
}

/// A class cannot give a running Cluster another kind of template. See `ClusterClassesAreCompatible`
/// in Cluster API.
pub fn check_kinds(live: &Class, new: &Class) -> Vec<Finding> {
    let mut findings = Vec::new();
    for holder in holders_of_fixed_kinds(live, new) {
        let from = template_kind(live, &holder.old);
        let to = template_kind(new, &holder.new);
        if from != to {
            let message = format!(
                "{}: the template's kind cannot change from {from} to {to}",
                holder.new
            );
            let at = new.locate(&holder.new.key("templateRef").key("kind"));
            findings.push(Finding::error(message).at(at));
        }
    }
    findings
}

/// Where each class has a `templateRef` whose kind must stay. Pool classes are paired by name, and
/// `MachineDeploymentClassesAreCompatible` lets their bootstrap templates change kind.
fn holders_of_fixed_kinds(live: &Class, new: &Class) -> Vec<Sides<FieldPath>> {
    let own = [
        "spec.infrastructure",
        "spec.controlPlane",
        "spec.controlPlane.machineInfrastructure",
    ];
    let mut holders = Vec::from(own.map(|path| {
        Sides {
            old: path,
            new: path,
        }
        .map(json::field_path)
    }));
    for list in [
        "spec.workers.machineDeployments",
        "spec.workers.machinePools",
    ] {
        let before = json::items(live.value(), list);
        for (index, pool) in json::items(new.value(), list).iter().enumerate() {
            if let Some(earlier) = before
                .iter()
                .position(|other| other["class"] == pool["class"])
            {
                let indexes = Sides {
                    old: earlier,
                    new: index,
                };
                holders.push(
                    indexes.map(|index| json::field_path(list).index(index).key("infrastructure")),
                );
            }
        }
    }
    holders
}

fn template_kind(class: &Class, holder: &FieldPath) -> String {
    match holder.get(class.value()) {
        Some(holder) => group_kind(&holder["templateRef"]),
        None => "none".into(),
    }
}

fn group_kind(object: &Value) -> String {
    format!("{}.{}", json::text(object, "kind"), json::group(object))
}

/// See `validateTopologyVersionUpdate` in Cluster API's source.
pub fn check_version(live: &Cluster, new: &Cluster, class: &Class) -> Option<Finding> {
    let from = release_of(live)?;
    let to = release_of(new)?;
    let (major, minor, _) = from;
    let spec = &class.value()["spec"];
    let has_plan = !json::items(spec, "kubernetesVersions").is_empty()
        || !json::text(spec, "upgrade.external.generateUpgradePlanExtension").is_empty();
    let problem = if to < from {
        "cannot be decreased"
    } else if !has_plan && to >= (major, minor.saturating_add(2), 0) {
        "cannot skip a minor version, unless the class lists kubernetesVersions"
    } else {
        return None;
    };
    // The controller's own check of the plan then has the last word.
    if json::annotation(new.value(), SKIP_VERSION_CHECK).is_some() {
        return None;
    }
    let finding = Finding::error(format!("spec.topology.version {problem}"));
    let at = place_of_version(new);
    Some(
        finding
            .quoting(format_args!("{} to {}", live.version(), new.version()))
            .at(at),
    )
}

pub fn place_of_version(cluster: &Cluster) -> Location {
    cluster.locate(&json::field_path("spec.topology.version"))
}

/// Major, minor and patch. The webhook compares versions `WithoutPreReleases`.
fn release_of(cluster: &Cluster) -> Option<(u64, u64, u64)> {
    let version = parse_version(cluster.version())?;
    Some((version.major, version.minor, version.patch))
}

/// What stops the topology controller when it applies each object. Without `live` all are new.
pub fn check_objects(
    live: Option<&Rendered>,
    after: &Rendered,
    environment: &Environment,
) -> Vec<Finding> {
    let crds = &environment.crds;
    let release = environment.capi_version;
    let mut findings = kubeadm::flags::check(live, after);
    for (role, new) in after
        .objects
        .iter()
        .filter(|(role, _)| **role != Role::Cluster)
    {
        let old = live.and_then(|live| live.objects.get(role));
        if old == Some(new) {
            continue;
        }
        findings.extend(profiles::check_regenerated(after.class(), role, new));
        let is_kubeadm = after.kubeadm_kind(role).is_some();
        if is_kubeadm {
            findings.extend(kubeadm::machines::check(role, old, new, environment));
        }
        let Some(old) = old else { continue };
        if is_kubeadm {
            findings.extend(kubeadm::check(role, old, new));
            findings.extend(kubeadm::coredns::check(old, new, release));
        }
        let (from, to) = (group_kind(old), group_kind(new));
        if from == to {
            // Even a template that is rotated is first tried as an update.
            if old["spec"] != new["spec"] {
                findings.extend(check_transition(&role.to_string(), old, new, crds));
            }
        } else {
            // The class's webhook lets a bootstrap template's kind change, but the controller then
            // fails for ever: it tries the new kind under the old object's uid.
            findings.push(Finding::error(format!(
                "{role}: its kind cannot change from {from} to {to}"
            )));
        }
    }
    findings
}
