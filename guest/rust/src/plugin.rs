use std::rc::Rc;

use crate::host::Host;
use crate::{Kind, Result, Rule, Template, Topology, Variable, Variables};

/// A plugin. Implement the hooks that it needs and name it in [`export!`](crate::export).
///
/// Each call runs in a fresh sandbox, so a plugin has no state. An error fails the hook, and then
/// none of its edits apply.
#[allow(unused_variables, reason = "the names document the hooks")]
pub trait Plugin {
    /// The variables that it adds to a class.
    const VARIABLES: &[Variable] = &[];

    /// The rules that it may report.
    const RULES: &[Rule] = &[];

    /// The kinds whose provider updates them in place and replaces no machine, once
    /// [`compare`](Self::compare) accepts the change. For any other kind that a provider manages,
    /// `capiwasm diff` says that the effect of a change is unknown.
    const UPDATED_IN_PLACE: &[Kind] = &[];

    /// Edits the templates; the patches are derived from the edits. Any other output for the same
    /// input replaces machines in running clusters.
    fn generate(topology: &mut Topology, variables: &Variables) -> Result {
        Ok(())
    }

    /// Checks the templates after every patch of the class. Cluster API does not send this hook
    /// the plugin's variables, so check those in [`generate`](Self::generate).
    fn validate(topology: &Topology) -> Result {
        Ok(())
    }

    /// Reports what a provider would refuse to update, what [replaces](Rule::replaces) machines or,
    /// in a policy, what [costs](Topology::cost) too much. Cluster API never calls it.
    fn compare(before: &Topology, after: &Topology) -> Result {
        Ok(())
    }
}

/// Runs [`Plugin::generate`] and hands the host its patches.
pub(crate) fn generate<P: Plugin>(host: Rc<dyn Host>, topology: &mut Topology) -> Result {
    P::generate(topology, &Variables::new(host, P::VARIABLES))?;
    topology.templates().try_for_each(Template::send_patch)
}
