//! The ten policies of `../policies.yaml`. The setting `check` picks one, so that the benchmark can
//! load ten small plugins from one build.
//!
//! A plugin sees neither the class nor the whole fleet. So `named-patches` checks the class's name,
//! and `budget` holds for each Cluster.

use capiwasm_sdk::prelude::*;

const BROKEN: Rule = Rule::error("BEN01", "The configured check holds");

#[derive(Deserialize)]
struct Settings {
    check: Check,
    /// It also objects to each Cluster whose name ends so, to measure what findings cost.
    #[serde(rename = "objectsTo")]
    objects_to: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Check {
    Budget,
    NoDeletion,
    LeastVersion,
    OddControlPlane,
    NamedPatches,
    PoolSize,
    Images,
    FileModes,
    NoAnonymous,
    ShortNames,
}

struct Policy;
export!(Policy);

impl Plugin for Policy {
    const RULES: &[Rule] = &[BROKEN];

    fn validate(topology: &Topology) -> Result {
        let settings: Settings = topology.settings()?;
        if let Some(end) = &settings.objects_to {
            report_unless(!topology.cluster()?.name.ends_with(end), topology);
        }
        let holds = match settings.check {
            Check::LeastVersion => has_least_version(topology)?,
            Check::OddControlPlane => replicas(topology, "control-plane")? % 2 == 1,
            Check::NamedPatches => has_plain_class_name(topology)?,
            Check::Images => has_kind_images(topology)?,
            Check::FileModes => has_no_open_file(topology)?,
            Check::NoAnonymous => has_no_anonymous_flag(topology)?,
            Check::ShortNames => has_short_names(topology)?,
            Check::Budget | Check::NoDeletion | Check::PoolSize => true,
        };
        report_unless(holds, topology);
        Ok(())
    }

    fn compare(before: &Topology, after: &Topology) -> Result {
        let holds = match after.settings::<Settings>()?.check {
            Check::Budget => after
                .cost()?
                .is_none_or(|cost| cost.at_risk.min <= 1_000_000),
            Check::NoDeletion => after.cost()?.is_none_or(|cost| cost.removed.is_empty()),
            Check::PoolSize => at_most_doubles(before, after)?,
            _ => true,
        };
        report_unless(holds, after);
        Ok(())
    }
}

fn report_unless(holds: bool, topology: &Topology) {
    if !holds {
        topology.report(BROKEN, "", "the check does not hold");
    }
}

fn replicas(topology: &Topology, role: &str) -> Result<i64> {
    let Some(template) = topology.template(role) else {
        return Ok(1);
    };
    let machines = template.machines()?;
    Ok(machines.and_then(|machines| machines.replicas).unwrap_or(1))
}

fn has_least_version(topology: &Topology) -> Result<bool> {
    let version: Version = topology.cluster()?.topology.version.parse()?;
    Ok(version >= Version::new(1, 28, 0))
}

fn has_plain_class_name(topology: &Topology) -> Result<bool> {
    let cluster = topology.cluster()?;
    let mut letters = cluster.topology.class_ref.name.bytes();
    Ok(letters.all(|letter| letter.is_ascii_alphabetic() || letter == b'-'))
}

fn at_most_doubles(before: &Topology, after: &Topology) -> Result<bool> {
    for template in after.select(&[kubeadm::WORKER])? {
        let role = template.role();
        if before.template(role).is_some() && replicas(after, role)? > 2 * replicas(before, role)? {
            return Ok(false);
        }
    }
    Ok(true)
}

fn has_kind_images(topology: &Topology) -> Result<bool> {
    for template in topology.templates() {
        if template.api_version().starts_with("infrastructure.")
            && let Some(image) = template.get::<&str>("customImage")?
            && !image.starts_with("kindest/")
        {
            return Ok(false);
        }
    }
    Ok(true)
}

fn has_no_open_file(topology: &Topology) -> Result<bool> {
    for template in topology.select(&[kubeadm::WORKER])? {
        for file in template.items("files")? {
            if file.text("permissions")? == Some("0777") {
                return Ok(false);
            }
        }
    }
    Ok(true)
}

fn has_no_anonymous_flag(topology: &Topology) -> Result<bool> {
    for template in topology.select(&[kubeadm::CONTROL_PLANE])? {
        let flags = kubeadm::args(template, "clusterConfiguration.apiServer.extraArgs")?;
        if flags.contains_key("anonymous-auth") {
            return Ok(false);
        }
    }
    Ok(true)
}

fn has_short_names(topology: &Topology) -> Result<bool> {
    for template in topology.templates() {
        if template
            .machines()?
            .is_some_and(|machines| machines.name.len() > 63)
        {
            return Ok(false);
        }
    }
    Ok(topology.cluster()?.name.len() <= 63)
}
