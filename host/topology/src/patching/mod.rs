//! Runs a class's patches over a Cluster's templates, and copies the result to its objects.

mod assumed;
mod builtin;
mod copy_back;
mod editor;
mod external;
mod inline;
mod items;
mod lookup;
mod mistakes;
mod recording;
mod sent;

use capiwasm_manifest::Diagnostic;
use capiwasm_protocol::Role;

pub use items::Templates;
pub use mistakes::braced_names;

use self::copy_back::Carried;
use self::mistakes::Finished;
use crate::class::patch::Body;
use crate::desired::Drafts;
use crate::render::Context;
use crate::{Effect, Outcome, PatchReport, Report};

/// The patched templates, or `None` once the report has an error.
pub fn apply(context: &Context, drafts: &mut Drafts, report: &mut Report) -> Option<Templates> {
    let mut templates = Templates::new(context, drafts);
    let patches = context.class.patches();
    let mut inline_data = inline::Data::default();
    for (index, patch) in patches.iter().enumerate() {
        let known = report.diagnostics.len();
        if context.traced {
            report.patches.push(PatchReport {
                name: patch.name.clone(),
                effects: Vec::new(),
            });
        }
        let mut run = Run {
            context,
            patch,
            index,
            report,
        };
        let result = match &patch.body {
            Body::Inline(inline) => run.inline(inline, &mut templates, &mut inline_data),
            Body::External(external) => run.generate(external, &mut templates),
        };
        report.diagnostics.extend(result.err());
        // A trial goes on past an inline patch that fails. An extension's failure still ends it.
        if patch.external().is_none() {
            context.strictness.excuse(report);
        }
        if report.has_errors_after(known) {
            return None;
        }
    }
    // Validators see the templates only once every patch has run.
    for (index, patch) in patches.iter().enumerate() {
        Run {
            context,
            patch,
            index,
            report,
        }
        .validate(&templates);
    }
    // For a class without patches the controller skips this step, and keeps the objects as they are.
    if !patches.is_empty() {
        for item in &templates.items {
            let draft = drafts
                .get_mut(&item.role)
                .expect("each item was made from a draft");
            let carried = Carried::of(&item.role, draft, context.environment.capi_version);
            carried.copy_back(item, draft, &mut report.patches);
            let finished = Finished {
                class: context.class,
                item,
                pool_class: &templates.scopes[item.scope].pool_class,
                carried: &carried,
                object: &draft.value,
            };
            report.diagnostics.extend(finished.mistakes());
        }
    }
    context.strictness.excuse(report);
    report.proceed().map(|()| templates)
}

/// One patch, applied to one Cluster.
struct Run<'a> {
    context: &'a Context<'a>,
    patch: &'a crate::Patch,
    /// The patch's position in the class.
    index: usize,
    report: &'a mut Report,
}

/// Identifies an [`Effect`] in a report.
#[derive(Clone, Copy, Debug)]
pub struct EffectId {
    /// The index in the report's patches.
    patch: usize,
    /// The index in that patch's effects.
    position: usize,
}

impl Run<'_> {
    /// Notes an effect of this patch, if effects are recorded.
    fn effect(
        &mut self,
        definition: Option<usize>,
        role: Option<&Role>,
        outcome: impl FnOnce() -> Outcome,
    ) -> Option<EffectId> {
        let patch = self.report.patches.len().checked_sub(1)?;
        let effects = &mut self.report.patches[patch].effects;
        effects.push(Effect {
            definition,
            role: role.cloned(),
            outcome: outcome(),
        });
        Some(EffectId {
            patch,
            position: effects.len() - 1,
        })
    }

    fn failure(&self, item: &items::Item, problem: impl std::fmt::Display) -> Diagnostic {
        let kind = crate::json::text(&item.template, "kind");
        Diagnostic::error(format!(
            "patch {:?} fails for {} ({kind}): {problem}",
            self.patch.name, item.role
        ))
    }
}
