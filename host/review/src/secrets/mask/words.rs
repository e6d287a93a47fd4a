//! The part of a [`Mask`] that is for messages, logs and reports.

use capiwasm_manifest::Diagnostic;
use capiwasm_topology::{Outcome as PatchOutcome, Report};

use crate::secrets::HIDDEN;
use crate::secrets::evidence::Evidence;
use crate::secrets::messages::{DETAILS_HIDDEN, Messages, subject};

use super::Mask;

impl Mask<'_> {
    /// A message about the Cluster, whoever wrote it.
    pub fn message(&self, message: &str) -> String {
        let Some(evidence) = &self.evidence else {
            return message.into();
        };
        let shown = self.messages(evidence).shown(message);
        match evidence.conceal_text(&shown) {
            concealed if concealed == HIDDEN && subject(&shown) != shown => {
                evidence.conceal_text(subject(&shown)) + " " + DETAILS_HIDDEN
            }
            concealed => concealed,
        }
    }

    /// An error or a warning, with its notes, help and excerpts.
    pub fn diagnostic(&self, real: &Diagnostic) -> Diagnostic {
        let mut shown = real.clone();
        shown.message = self.message(&real.message);
        shown.notes = real
            .notes
            .iter()
            .filter_map(|note| self.remark(note))
            .collect();
        shown.help = self.help(real.help.as_deref(), &real.message, &shown.message);
        for label in &mut shown.locations {
            label.text = label.text.as_ref().map(|text| self.message(text));
        }
        self.drop_excerpts(&mut shown);
        shown
    }

    /// Leaves out each excerpt that may have a sensitive value.
    pub fn drop_excerpts(&self, diagnostic: &mut Diagnostic) {
        let Some(evidence) = &self.evidence else {
            return;
        };
        for label in &mut diagnostic.locations {
            label.location.drop_excerpt_if(|line| {
                self.messages(evidence).is_exposed_by(line) || evidence.conceal_text(line) != line
            });
        }
    }

    /// Whether `message` is one of the render's, which [`message`](Self::message) can judge.
    pub fn is_of_render(&self, message: &str) -> bool {
        self.evidence
            .as_ref()
            .is_some_and(|evidence| self.messages(evidence).knows(message))
    }

    /// What may be shown of a message that nothing vouches for: what it is about.
    pub fn subject_of(&self, message: &str) -> String {
        self.message(subject(message)) + " " + DETAILS_HIDDEN
    }

    /// The help of a message, given the message as it is and as it is shown.
    pub fn help(&self, help: Option<&str>, real: &str, shown: &str) -> Option<String> {
        if shown.ends_with(DETAILS_HIDDEN) {
            return Some("the details may contain a secret; --show-values shows them".into());
        }
        // A suggestion gives away no more than its message does.
        let help = help?;
        self.remark(help)
            .or_else(|| (shown == real).then(|| self.message(help)))
    }

    /// A note. `None` if it is the render's and may depend on a secret.
    pub fn remark(&self, text: &str) -> Option<String> {
        let is_withheld = self.evidence.as_ref().is_some_and(|evidence| {
            evidence.shadow.is_some() && self.messages(evidence).withholds_remark(text)
        });
        (!is_withheld).then(|| self.message(text))
    }

    /// The render's report: its messages, what plugins found and logged, and what `enabledIf` gave.
    pub fn report(&self, real: &Report) -> Report {
        let mut report = real.clone();
        let Some(evidence) = &self.evidence else {
            return report;
        };
        for diagnostic in &mut report.diagnostics {
            *diagnostic = self.diagnostic(diagnostic);
        }
        for call in &mut report.calls {
            for finding in &mut call.findings {
                if evidence.shadow.is_some() {
                    *finding = self.messages(evidence).finding(finding);
                }
                finding.field = evidence.conceal_text(&finding.field);
                finding.message = evidence.conceal_text(&finding.message);
            }
            for line in &mut call.logs {
                line.message = self.computed_text(evidence, &line.message);
            }
        }
        for effect in report
            .patches
            .iter_mut()
            .flat_map(|patch| &mut patch.effects)
        {
            // That the patch is off says as much as `false` does.
            if let PatchOutcome::Disabled { gave } = &mut effect.outcome
                && !gave.is_null()
                && *gave != false
                && self.computed_text(evidence, &gave.to_string()) != gave.to_string().as_str()
            {
                *gave = HIDDEN.into();
            }
        }
        report
    }

    fn computed_text(&self, evidence: &Evidence, text: &str) -> String {
        let confirmed = match evidence.shadow {
            Some(_) => self.messages(evidence).confirmed(text),
            None => Some(text),
        };
        evidence.conceal_text(confirmed.unwrap_or(HIDDEN))
    }

    fn messages(&self, evidence: &Evidence) -> &Messages {
        self.messages.get_or_init(|| {
            let rendered = evidence.real.rendered().filter(|_| self.has_secrets());
            let roles = rendered
                .into_iter()
                .flat_map(|rendered| rendered.objects.keys());
            let views: Vec<_> = roles.filter_map(|role| self.view(role)).collect();
            Messages::new(evidence, views.iter().flat_map(|view| view.hidden_texts()))
        })
    }
}
