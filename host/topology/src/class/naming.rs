//! The names of a Cluster's objects.

use capiwasm_gostd::names;
use capiwasm_gotemplate::{self as gotemplate, Dialect, Template};
use capiwasm_protocol::{ClusterName, Role, WorkerKind};
use serde_json::{Map, json};
use sha2::{Digest, Sha256};

use super::expression::with_excerpt;
use crate::Report;
use crate::api::{self, Field, syntax};

/// The name must fit into a label's value.
const MAX_LENGTH: usize = names::MAX_LABEL_LENGTH;
const RANDOM_LENGTH: usize = 5;
const RANDOM_ALPHABET: &[u8] = b"bcdfghjklmnpqrstvwxz2456789";

/// A class's naming template, or the default names.
#[derive(Debug, Default)]
pub struct Naming(Option<Template>);

impl Naming {
    /// Reads `naming.template` and, like the webhook, tries it on a sample.
    pub fn read(holder: &Field, kind: Option<WorkerKind>, report: &mut Report) -> Option<Self> {
        let Some(field) = holder.find("naming.template") else {
            return Some(Self::default());
        };
        let cluster = ClusterName {
            namespace: String::new(),
            name: "cluster".into(),
        };
        let role = match kind {
            Some(kind @ WorkerKind::MachineDeployment) => {
                Role::Worker(kind, "mdtopology".into(), None)
            }
            Some(kind @ WorkerKind::MachinePool) => Role::Worker(kind, "mptopology".into(), None),
            None => Role::Infrastructure,
        };
        let tried = Template::parse(field.as_str(), Dialect::Name).and_then(|template| {
            let naming = Self(Some(template));
            Ok((naming.name(&cluster, &role)?, naming))
        });
        match tried {
            Ok((sample, naming)) if names::is_dns_subdomain(&sample) => return Some(naming),
            Ok((sample, _)) => report.add(field.error(format_args!(
                "generates names like {sample:?}, but a name must be {}",
                syntax::SUBDOMAIN_RULE
            ))),
            Err(error) => report.add(with_excerpt(field.error(&error.message), &field, error)),
        }
        None
    }

    /// The name that the controller would draw, with a random part that depends on Cluster and role.
    pub fn name(&self, cluster: &ClusterName, role: &Role) -> Result<String, gotemplate::Error> {
        let digest = Sha256::digest(format!("{cluster}/{role}"));
        let random = random_text(&digest[..RANDOM_LENGTH]);
        let name = match (&self.0, role) {
            (None, Role::Worker(_, pool, _)) => format!("{}-{pool}-{random}", cluster.name),
            (None, _) => format!("{}-{random}", cluster.name),
            (Some(template), _) => {
                let mut data = Map::new();
                data.insert("cluster".into(), json!({"name": cluster.name}));
                data.insert("random".into(), random.into());
                if let Role::Worker(kind, pool, _) = role {
                    data.insert(api::pool_key(*kind).into(), json!({"topologyName": pool}));
                }
                template.render(&data)?.text
            }
        };
        Ok(shortened(name, || {
            random_text(&digest[RANDOM_LENGTH..][..RANDOM_LENGTH])
        }))
    }
}

/// The name that KubeadmControlPlane's webhook makes to try a template for machines' names.
pub fn sample_machine_name(template: &str) -> Result<String, gotemplate::Error> {
    const RANDOM: &str = "bcdfg";
    let mut data = Map::new();
    data.insert("cluster".into(), json!({"name": "cluster"}));
    data.insert("random".into(), RANDOM.into());
    data.insert(
        "kubeadmControlPlane".into(),
        json!({"name": "kubeadmcontrolplane"}),
    );
    let name = Template::parse(template, Dialect::Name)?
        .render(&data)?
        .text;
    Ok(shortened(name, || RANDOM.into()))
}

/// One character for each byte, from the alphabet of Kubernetes' `rand.String`, which has no vowels.
fn random_text(bytes: &[u8]) -> String {
    let indexes = bytes
        .iter()
        .map(|byte| usize::from(*byte) % RANDOM_ALPHABET.len());
    indexes
        .map(|index| char::from(RANDOM_ALPHABET[index]))
        .collect()
}

/// A name that is too long gets a new random end. See `GenerateName` in Cluster API's `names`.
fn shortened(mut name: String, random: impl FnOnce() -> String) -> String {
    if name.len() > MAX_LENGTH {
        name.truncate(name.floor_char_boundary(MAX_LENGTH - RANDOM_LENGTH));
        name.push_str(&random());
    }
    name
}

/// Stands in for the `uid` that the API server gives a new Cluster.
pub fn stand_in_uid(cluster: &ClusterName) -> String {
    let digest = Sha256::digest(cluster.to_string());
    let hex: String = digest[..16]
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect();
    format!(
        "{}-{}-4{}-8{}-{}",
        &hex[..8],
        &hex[8..12],
        &hex[13..16],
        &hex[17..20],
        &hex[20..]
    )
}
