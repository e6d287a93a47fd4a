//! The response of an AdmissionReview, and the log's entry for it.

use capiwasm_manifest::terminal_safe;
use capiwasm_project::AdmissionMode;
use capiwasm_server::{Decision, Ruling};
use serde_json::json;
use tracing::{error, info};

use crate::Failure;
use crate::review::Found;
use crate::summary::Summary;
use crate::write::{API_VERSION, Write};

/// Past 4,096 characters in all, the API server cuts each warning to 256 and then drops the rest.
/// See `pkg/endpoints/filters/warning.go` in k8s.io/apiserver.
const MAX_LINES: usize = 10;
const MAX_CHARACTERS: usize = 256;

/// On 409 and 422, `kubectl apply --force` and Flux's `force` delete the object and create it again.
const FORBIDDEN: u16 = 403;

/// Flux does the same on "is immutable" and "immutable field", whatever the code. See
/// `ssa/errors/immutable.go` in fluxcd/pkg.
const FORCE_WORD: &str = "immutable";
const HARMLESS_WORD: &str = "unchangeable";

pub struct Answer<'a> {
    write: &'a Write,
    mode: AdmissionMode,
}

impl<'a> Answer<'a> {
    pub fn to(write: &'a Write, mode: AdmissionMode) -> Self {
        Self { write, mode }
    }

    pub fn let_through(&self) -> Decision {
        self.decide(Vec::new(), Vec::new(), Vec::new())
    }

    pub fn unreviewed(&self, failure: &Failure) -> Decision {
        let line = format!(
            "capiwasm could not review this write, because {}",
            failure.summary
        );
        let decision = self.decide(Vec::new(), vec![line], Vec::new());
        error!(
            kind = self.write.object().kind(),
            object = %terminal_safe(&self.write.name.to_string()),
            decision = decision.ruling.label(),
            cause = failure.cause.label(),
            error = failure.detail,
            "write not reviewed"
        );
        Decision {
            failure: Some(failure.cause),
            ..decision
        }
    }

    pub fn reviewed(&self, found: Found) -> Decision {
        let late_clusters = found.late_clusters;
        let clusters = found.clusters.len();
        let mut summary = Summary::of(found, self.write);
        if self.mode == AdmissionMode::Enforce {
            summary.errors.extend(summary.advice);
        }
        let decision = self.decide(summary.costs, summary.errors, summary.warnings);
        let violations = summary.violations.iter();
        let violations: Vec<_> = violations
            .map(|(policy, result)| format!("{policy}={}", result.label()))
            .collect();
        // GitOps tools may not show warnings. Messages stay out, since they may quote a value.
        info!(
            operation = self.write.operation,
            kind = self.write.object().kind(),
            object = %terminal_safe(&self.write.name.to_string()),
            user = self.write.user,
            dryRun = self.write.is_dry_run,
            decision = decision.ruling.label(),
            verdict = %summary.verdict,
            clusters,
            lateClusters = late_clusters,
            replaced = summary.totals.replaced.min,
            deleted = summary.totals.deleted.min,
            unknown = summary.totals.unknown.min,
            violations = violations.join(" "),
            "write reviewed"
        );
        Decision {
            verdict: Some(summary.verdict.to_string()),
            late_clusters,
            violations: summary.violations.into_iter().collect(),
            ..decision
        }
    }

    fn decide(&self, costs: Vec<String>, errors: Vec<String>, remarks: Vec<String>) -> Decision {
        let is_denied = self.mode == AdmissionMode::Enforce && !errors.is_empty();
        let mut response = json!({"uid": self.write.uid, "allowed": !is_denied});
        let mut warnings = costs;
        if is_denied {
            let message = lines(errors).join("; ");
            response["status"] =
                json!({"code": FORBIDDEN, "reason": "Forbidden", "message": message});
        } else {
            warnings.extend(errors);
        }
        warnings.extend(remarks);
        let ruling = if is_denied {
            Ruling::Denied
        } else if warnings.is_empty() {
            Ruling::Allowed
        } else {
            Ruling::Warned
        };
        if !warnings.is_empty() {
            response["warnings"] = lines(warnings).into();
        }
        let review =
            json!({"apiVersion": API_VERSION, "kind": "AdmissionReview", "response": response});
        Decision {
            response: review.to_string().into_bytes(),
            ruling,
            verdict: None,
            is_dry_run: self.write.is_dry_run,
            failure: None,
            late_clusters: 0,
            violations: Vec::new(),
        }
    }
}

fn lines(mut texts: Vec<String>) -> Vec<String> {
    if texts.len() > MAX_LINES {
        let left_out = texts.drain(MAX_LINES - 1..).count();
        texts.push(format!("and {left_out} more, which `capiwasm diff` shows"));
    }
    texts.iter().map(|text| line(text)).collect()
}

/// The API server drops a warning that has a control character.
fn line(text: &str) -> String {
    let line = without_force_word(&terminal_safe(text));
    if line.chars().count() <= MAX_CHARACTERS {
        return line;
    }
    line.chars().take(MAX_CHARACTERS - 3).collect::<String>() + "..."
}

fn without_force_word(text: &str) -> String {
    let lower = text.to_ascii_lowercase();
    let mut reworded = String::new();
    let mut start = 0;
    for (at, _) in lower.match_indices(FORCE_WORD) {
        reworded += &text[start..at];
        reworded += HARMLESS_WORD;
        start = at + FORCE_WORD.len();
    }
    reworded + &text[start..]
}
