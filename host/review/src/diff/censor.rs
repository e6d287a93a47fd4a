//! The last step of a Cluster's diff: every change and finding goes through the masks of both sides.

use std::collections::HashSet;

use capiwasm_fields::Sides;
use capiwasm_topology::{Refusal, RenderOptions, Rendered, Report};
use serde_json::Value;

use super::{Change, ClassDiff, ClusterDiff, Finding, plugins};
use crate::secrets::{HIDDEN, Mask, Outcome, Secrets, Side, is_always_visible};
use crate::step::Step;

/// Hides what is sensitive in the diff of one Cluster. The default hides nothing.
#[derive(Default)]
pub(crate) struct Censor<'a> {
    secrets: Option<&'a Secrets<'a>>,
    /// The Cluster on each side that has it.
    sides: Sides<Option<Side<'a>>>,
}

impl<'a> Censor<'a> {
    pub fn new(
        secrets: Option<&'a Secrets<'a>>,
        old: Option<Side<'a>>,
        new: Option<Side<'a>>,
    ) -> Self {
        let sides = Sides { old, new };
        Self { secrets, sides }
    }

    /// `outcomes` are the renders that `diff` was made from.
    pub(super) fn apply(&self, diff: &mut ClusterDiff, outcomes: Sides<Outcome>) {
        let is_empty = diff.changes.is_empty() && diff.findings.is_empty();
        let Some(secrets) = self.secrets.filter(|_| !is_empty) else {
            return;
        };
        let masks = secrets.masks(self.sides, outcomes);
        for change in &mut diff.changes {
            let field = change.path.pattern();
            censor_change(change, &masks);
            hide_field(&mut diff.findings, &field, &change.path.pattern());
        }
        let harmless = if diff
            .findings
            .iter()
            .any(|found| is_unvouched(found, &masks))
        {
            harmless_plugin_messages(&masks)
        } else {
            HashSet::new()
        };
        for finding in &mut diff.findings {
            if is_unvouched(finding, &masks) && !harmless.contains(&finding.message) {
                finding.withhold(masks.new.subject_of(&finding.message));
            }
            censor_finding(finding, &masks.new);
            censor_finding(finding, &masks.old);
        }
    }

    pub(super) fn hides_secrets(&self) -> bool {
        self.secrets.is_some()
    }

    /// For differences between two states of the old side's Cluster.
    pub(super) fn apply_to_old_side(&self, changes: &mut [Change], states: Sides<&Rendered>) {
        let Some((secrets, old)) = self
            .secrets
            .zip(self.sides.old)
            .filter(|_| !changes.is_empty())
        else {
            return;
        };
        let masks = states.map(|state| secrets.mask(old, self.sides.new, Outcome::Rendered(state)));
        for change in changes {
            censor_change(change, &masks);
        }
    }

    /// For a diff that compares no objects, and so has only findings.
    pub(super) fn apply_without_plan(&self, diff: &mut ClusterDiff) {
        if diff.findings.is_empty() {
            return;
        }
        let Sides { old, new } = self.sides;
        let results = Sides {
            old: self.render_if_sensitive(old, new),
            new: self.render_if_sensitive(new, old),
        };
        let outcomes = Sides {
            old: Outcome::from(&results.old),
            new: Outcome::from(&results.new),
        };
        self.apply(diff, outcomes);
    }

    /// A mask has no use for the render of a side without secrets.
    fn render_if_sensitive(
        &self,
        side: Option<Side>,
        other: Option<Side>,
    ) -> Result<Rendered, Refusal> {
        match self.secrets.zip(side) {
            Some((secrets, side)) if secrets.are_in(side, other) => {
                let cluster = side.fleet.read(side.cluster)?;
                side.fleet.render(&cluster, RenderOptions::default())
            }
            _ => Err(Refusal {
                report: Report::default(),
            }),
        }
    }
}

fn censor_change(change: &mut Change, masks: &Sides<Mask>) {
    if is_plain(change, &change.before, &masks.old) && is_plain(change, &change.after, &masks.new) {
        return;
    }
    let role = &change.role;
    let name = change.path.field_name().to_owned();
    let real = Sides {
        old: change.before.clone(),
        new: change.after.clone(),
    };
    match (&mut change.before, &mut change.after) {
        (Some(before), Some(after)) => masks.old.change(&masks.new, role, &name, before, after),
        (Some(before), None) => *before = masks.old.value(role, &name, before),
        (None, Some(after)) => *after = masks.new.value(role, &name, after),
        (None, None) => {}
    }
    // A value that one side shows may be a credential of the other.
    if !is_always_visible(&change.path.keys().collect::<Vec<_>>()) {
        change
            .before
            .iter_mut()
            .for_each(|before| masks.new.conceal(before));
        change
            .after
            .iter_mut()
            .for_each(|after| masks.old.conceal(after));
    }
    change.hidden = real.old != change.before || real.new != change.after;

    // The path has users' text too: the keys of maps and the names of items.
    let own_masks = [(&change.before, &masks.old), (&change.after, &masks.new)];
    for (_, mask) in own_masks.into_iter().filter(|(value, _)| value.is_some()) {
        for step in &mut change.path.steps {
            match step {
                Step::Key(key) => *key = mask.key(role, key),
                Step::Item { key, value } => *value = mask.item_name(role, key, value),
                Step::Index(_) => {}
            }
        }
    }
}

/// A profile's finding names its field, whose keys may be hidden.
fn hide_field(findings: &mut [Finding], real: &str, shown: &str) {
    if real != shown {
        for finding in findings {
            finding.message = finding.message.replace(real, shown);
        }
    }
}

/// Most changes are, and their objects then need no walk.
fn is_plain(change: &Change, value: &Option<Value>, mask: &Mask) -> bool {
    let names = change.path.keys().chain(change.path.items());
    mask.is_plain(names, value.as_ref().unwrap_or(&Value::Null))
}

/// Whether a template or a plugin may have worded it from a secret, in a render that has no shadow:
/// an upgrade's plan or one of its steps, or a plugin's or a CRD's check of the update.
fn is_unvouched(finding: &Finding, masks: &Sides<Mask>) -> bool {
    finding.is_relayed()
        && (masks.old.has_secrets() || masks.new.has_secrets())
        && !masks.new.is_of_render(&finding.message)
}

/// What plugins say of the same update when it has no secrets.
fn harmless_plugin_messages(masks: &Sides<Mask>) -> HashSet<String> {
    let renders = masks.old.harmless_render().zip(masks.new.harmless_render());
    let findings = renders
        .into_iter()
        .flat_map(|(live, after)| plugins::check(live, after).findings);
    findings.map(|finding| finding.message).collect()
}

pub(super) fn censor_finding(finding: &mut Finding, mask: &Mask) {
    let shown = mask.message(&finding.message);
    finding.help = mask.help(finding.help.as_deref(), &finding.message, &shown);
    finding.message = shown;
    finding.notes = finding
        .notes
        .iter()
        .filter_map(|note| mask.remark(note))
        .collect();
}

impl ClusterDiff {
    /// Leaves only names of things: no value of a field, and no message that could quote one.
    pub fn hide_values(&mut self) {
        let drift = self.live.iter_mut().flat_map(|live| &mut live.drift);
        for change in self.changes.iter_mut().chain(drift) {
            for value in change.before.iter_mut().chain(&mut change.after) {
                *value = Value::from(HIDDEN);
                change.hidden = true;
            }
            for step in &mut change.path.steps {
                if let Step::Item { value, .. } = step {
                    *value = HIDDEN.into();
                }
            }
        }
        self.findings.iter_mut().for_each(Finding::hide_values);
    }
}

impl ClassDiff {
    /// See [`ClusterDiff::hide_values`].
    pub fn hide_values(&mut self) {
        self.findings.iter_mut().for_each(Finding::hide_values);
    }
}
