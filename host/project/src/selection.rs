//! `--cluster` and `--selector`.

use capiwasm_manifest::{Diagnostic, Error};
use capiwasm_policy::Selector;
use capiwasm_protocol::ClusterName;
use capiwasm_topology::Fleet;

/// The Clusters that were asked for. A Cluster must meet both the names and the selector.
#[derive(Clone, Debug)]
pub struct Selection {
    /// Each `NAME` or `NAMESPACE/NAME`. None means all.
    names: Vec<String>,
    selector: Option<Selector>,
}

impl Selection {
    /// Of the Clusters that have one of these names, and labels that meet the selector.
    pub fn new(names: &[String], selector: Option<Selector>) -> Self {
        Self {
            names: names.to_vec(),
            selector,
        }
    }

    /// Whether this Cluster is among them. Its labels in any of the `fleets` count, so that an update
    /// cannot hide a Cluster by changing them.
    pub fn includes(&self, cluster: &ClusterName, fleets: &[&Fleet]) -> bool {
        let mut documents = fleets
            .iter()
            .flat_map(|fleet| fleet.cluster_documents(cluster));
        (self.names.is_empty() || self.names.iter().any(|wanted| cluster.is_named(wanted)))
            && self
                .selector
                .as_ref()
                .is_none_or(|selector| documents.any(|found| selector.selects(&found.value)))
    }

    /// The flags that narrow it, as the subject and verb of a sentence.
    pub fn leaves_out(&self) -> &'static str {
        match (&self.names[..], &self.selector) {
            (_, None) => "--cluster leaves out",
            ([], Some(_)) => "--selector leaves out",
            (_, Some(_)) => "--cluster and --selector leave out",
        }
    }

    /// Fails if a name that was asked for is not among `names`, or the selector selects none of them.
    pub fn check(&self, names: &[&ClusterName], fleets: &[&Fleet]) -> Result<(), Error> {
        let mut wanted = self.names.iter();
        if let Some(missing) = wanted.find(|wanted| !names.iter().any(|name| name.is_named(wanted)))
        {
            let known = names
                .iter()
                .flat_map(|name| [name.name.clone(), name.to_string()]);
            let problem = Diagnostic::error(format!(
                "the inputs contain no Cluster {missing:?} with a topology"
            ));
            return Err(Error::refused(problem.suggest(missing, known)));
        }
        match &self.selector {
            Some(selector) if !names.iter().any(|name| self.includes(name, fleets)) => {
                Err(Error::refused(Diagnostic::error(format!(
                    "the selector {selector} matches no Cluster"
                ))))
            }
            _ => Ok(()),
        }
    }

    /// The error for inputs that have no Cluster, which must not pass for a clean result.
    pub fn nothing_to_select() -> Error {
        let problem = Diagnostic::error("the inputs contain no Cluster with a topology");
        Error::refused(problem.help("add a file with a Cluster that has spec.topology"))
    }
}
