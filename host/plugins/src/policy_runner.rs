//! Runs a plugin that is listed under `policies`, on Clusters whose classes need not name it.

use capiwasm_protocol::{Answer, Failure, Request};
use capiwasm_sandbox::{Call, Interface, Memo};
use serde_json::Value;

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
    /// The JSON of its settings. No class names it, so it has only those of the config.
    settings: String,
    memo: Memo,
}

impl PolicyRunner {
    /// One that remembers nothing yet.
    pub fn new(plugin: LoadedPlugin) -> Self {
        Self {
            settings: Value::Object(plugin.settings.clone()).to_string(),
            plugin,
            memo: Memo::default(),
        }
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

    fn call(&self, request: &Request, cost: Option<&str>) -> Call {
        Call {
            settings: self.settings.clone(),
            cost: cost.map(str::to_owned),
            deadline: request.deadline,
        }
    }

    fn try_validate(&self, cluster: &Request) -> Result<Answer<()>, Failure> {
        let loaded = &self.plugin;
        let items = Items::of_rendered(cluster)?;
        let call = self.call(cluster, None);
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
        let call = self.call(after, Some(cost));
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
        variables: other.variables.clone(),
        deadline: other.deadline,
        ..Request::default()
    })
}
