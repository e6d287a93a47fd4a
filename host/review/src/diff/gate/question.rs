//! What a plugin policy is asked about one Cluster, and the violations in its answers.

use capiwasm_fields::Sides;
use capiwasm_policy::PolicyPlugin;
use capiwasm_protocol::{Answer, Cause, Request, Role};

use super::Applied;
use super::violation::{About, Violation};

/// It is the same for all plugins.
pub struct Question<'a> {
    /// The templates of each side that has a render.
    pub requests: Sides<Option<Request<'a>>>,
    /// Whether a side has the Cluster, but no render.
    pub is_unrendered: Sides<bool>,
    /// The JSON of the `clusterchanges` object, unless nothing changes.
    pub cost: Option<String>,
}

impl Question<'_> {
    /// The same question, which no longer needs the renders.
    pub fn to_static(&self) -> Question<'static> {
        Question {
            requests: self
                .requests
                .clone()
                .map(|side| side.map(Request::into_owned)),
            is_unrendered: self.is_unrendered,
            cost: self.cost.clone(),
        }
    }

    pub fn ask<'p>(&self, applied: Applied<'p>, plugin: &dyn PolicyPlugin) -> Vec<Violation<'p>> {
        let mut found = Vec::new();
        let Sides { old, new } = &self.requests;
        if let Some(new) = new {
            take(applied, &plugin.validate(new), about_a_field, &mut found);
        }
        if let Some(cost) = &self.cost {
            // A side that cannot be rendered must not pass for one that lacks the Cluster. The cost still tells.
            let before = old
                .as_ref()
                .or(new.as_ref().filter(|_| self.is_unrendered.old));
            let after = new
                .as_ref()
                .or(old.as_ref().filter(|_| self.is_unrendered.new));
            let answer = plugin.review(before, after, cost);
            take(applied, &answer, |_, _| About::Change, &mut found);
        }
        found
    }
}

fn about_a_field(role: Option<&Role>, field: &str) -> About {
    About::Field(role.cloned(), field.to_owned())
}

/// Adds the violations in a plugin's answer. A refusal only repeats the findings, if there are any.
fn take<'p>(
    applied: Applied<'p>,
    answer: &Answer<()>,
    about: fn(Option<&Role>, &str) -> About,
    found: &mut Vec<Violation<'p>>,
) {
    for finding in &answer.findings {
        let about = about(finding.role.as_ref(), &finding.field);
        found.push(Violation::of_plugin(applied, finding, about));
    }
    if let Err(failure) = &answer.result
        && (failure.cause != Cause::Refused || answer.findings.is_empty())
    {
        found.push(Violation::of_plugin_failure(
            applied,
            failure,
            about(None, ""),
        ));
    }
}
