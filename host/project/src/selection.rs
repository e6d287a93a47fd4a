//! `--cluster`.

use capiwasm_manifest::{Diagnostic, Error};
use capiwasm_protocol::ClusterName;

/// The Clusters that were asked for, each as `NAME` or `NAMESPACE/NAME`. None means all.
#[derive(Clone, Debug)]
pub struct Selection(Vec<String>);

impl Selection {
    /// Of these Clusters.
    pub fn new(wanted: &[String]) -> Self {
        Self(wanted.to_vec())
    }

    /// Whether this Cluster is among them.
    pub fn includes(&self, cluster: &ClusterName) -> bool {
        self.0.is_empty() || self.0.iter().any(|wanted| is_named(cluster, wanted))
    }

    /// Fails if one that was asked for is not among `names`.
    pub fn check(&self, names: &[&ClusterName]) -> Result<(), Error> {
        let mut wanted = self.0.iter();
        let Some(missing) = wanted.find(|wanted| !names.iter().any(|name| is_named(name, wanted)))
        else {
            return Ok(());
        };
        let known = names
            .iter()
            .flat_map(|name| [name.name.clone(), name.to_string()]);
        let problem = Diagnostic::error(format!(
            "the inputs hold no Cluster {missing:?} with a topology"
        ));
        Err(Error::refused(problem.suggest(missing, known)))
    }

    /// The error for inputs that have no Cluster, which must not pass for a clean result.
    pub fn nothing_to_select() -> Error {
        let problem = Diagnostic::error("the inputs hold no Cluster with a topology");
        Error::refused(problem.help("add a file with a Cluster that has spec.topology"))
    }
}

fn is_named(cluster: &ClusterName, wanted: &str) -> bool {
    cluster.name == wanted || cluster.to_string() == wanted
}
