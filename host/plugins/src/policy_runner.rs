//! Runs a plugin that is listed under `policies`, on Clusters whose classes need not name it.

use capiwasm_protocol::{Answer, Failure, Request};
use capiwasm_sandbox::{Call, Interface, Memo};

use crate::LoadedPlugin;
use crate::answer::flatten;
use crate::input::Items;
use crate::loaded::roles;

/// A plugin as a policy. It is asked about every Cluster of a fleet, so it [remembers](Memo) calls.
/// Levels and exceptions apply to each answer afresh.
///
/// In the requests that it is given, each item's uid must be its role.
pub struct PolicyRunner {
    /// The plugin.
    pub plugin: LoadedPlugin,
    memo: Memo,
}

impl PolicyRunner {
    /// One that remembers nothing yet.
    pub fn new(plugin: LoadedPlugin) -> Self {
        let memo = Memo::default();
        Self { plugin, memo }
    }

    /// Runs `validation`.
    pub fn validate(&self, cluster: &Request) -> Answer<()> {
        if !self.plugin.plugin.exports(Interface::Validation) {
            return Ok(()).into();
        }
        flatten(self.try_validate(cluster))
    }

    /// Runs `changes`, which may read `cost`, the JSON of the update's `clusterchanges` object.
    /// A new Cluster has no `before`, and a deleted one no `after`.
    pub fn review(
        &self,
        before: Option<&Request>,
        after: Option<&Request>,
        cost: &str,
    ) -> Answer<()> {
        if !self.plugin.plugin.exports(Interface::Changes) {
            return Ok(()).into();
        }
        if let (Some(before), Some(after)) = (before, after) {
            return flatten(self.try_review(before, after, cost));
        }
        let absent = without_templates(after.or(before));
        flatten(self.try_review(before.unwrap_or(&absent), after.unwrap_or(&absent), cost))
    }

    fn try_validate(&self, cluster: &Request) -> Result<Answer<()>, Failure> {
        let loaded = &self.plugin;
        let items = Items::of_rendered(cluster)?;
        let call = loaded.call(cluster);
        let outcome = self
            .memo
            .validate(&loaded.plugin, &call, items.topology(cluster));
        Ok(loaded.answer(
            outcome,
            &roles(&[&items]),
            || cluster.cluster(),
            |(), _| Ok(()),
        ))
    }

    fn try_review(
        &self,
        before: &Request,
        after: &Request,
        cost: &str,
    ) -> Result<Answer<()>, Failure> {
        let loaded = &self.plugin;
        let old = Items::of_rendered(before)?;
        let new = Items::of_rendered(after)?;
        let call = Call {
            cost: Some(cost.to_owned()),
            ..loaded.call(after)
        };
        let outcome = self.memo.compare(
            &loaded.plugin,
            &call,
            old.topology(before),
            new.topology(after),
        );
        Ok(loaded.answer(
            outcome,
            &roles(&[&old, &new]),
            || after.cluster(),
            |(), _| Ok(()),
        ))
    }
}

/// The side on which a Cluster does not exist. It keeps the other side's builtin variables, so that
/// a policy can read the Cluster's name and labels from either, and its exceptions apply.
fn without_templates<'a>(other: Option<&Request<'a>>) -> Request<'a> {
    other.map_or_else(Request::default, |other| Request {
        settings: other.settings.clone(),
        variables: other.variables.clone(),
        deadline: other.deadline,
        ..Request::default()
    })
}
