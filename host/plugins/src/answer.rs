//! From what a call left behind to the hook's answer.

use std::fmt::Write;

use capiwasm_manifest::terminal_safe;
use capiwasm_protocol::{Answer, Cause, ClusterName, Failure, Finding, Level, Role};
use capiwasm_sandbox::{CallError, Exceeded, Outcome, Report};

use crate::LoadedPlugin;

/// A failure's message becomes part of a condition, which holds 32 KiB.
const MAX_MESSAGE_BYTES: usize = 8 << 10;

/// The answer of a hook that may fail before its plugin is called.
pub(crate) fn flatten<T>(answer: Result<Answer<T>, Failure>) -> Answer<T> {
    answer.unwrap_or_else(|failure| Err(failure).into())
}

impl LoadedPlugin {
    /// `roles` are those of the call's templates. `accept` checks what a successful call returned,
    /// and its error follows the plugin's name.
    pub(crate) fn answer<Returned, T>(
        &self,
        outcome: Outcome<Returned>,
        roles: &[&Role],
        cluster: impl FnOnce() -> Option<ClusterName>,
        accept: impl FnOnce(Returned, &mut Vec<Report>) -> Result<T, String>,
    ) -> Answer<T> {
        let mut reports = outcome.output.reports;
        let mut result = match outcome.result {
            Ok(returned) => accept(returned, &mut reports)
                .map_err(|problem| self.failure(Cause::BadOutput, &problem)),
            Err(error) => Err(self.call_failure(&error)),
        };
        let cluster = if reports.is_empty() { None } else { cluster() };
        let mut findings = Vec::with_capacity(reports.len());
        for Report {
            rule,
            template,
            field,
            message,
        } in reports
        {
            match self
                .policy
                .treatment(&rule)
                .map(|treatment| treatment.level(cluster.as_ref()))
            {
                Some(Some(level)) => {
                    let role = template.map(|position| roles[position].clone());
                    findings.push(Finding {
                        level,
                        plugin: self.name.clone(),
                        rule,
                        role,
                        field,
                        message,
                    });
                }
                None if result.is_ok() => {
                    result = Err(self.failure(
                        Cause::BadOutput,
                        &format!("reported the rule {rule}, which it does not declare"),
                    ));
                }
                _ => {}
            }
        }
        findings.sort();
        findings.dedup();
        let errors = &findings[..findings.partition_point(|finding| finding.level == Level::Error)];
        if result.is_ok() && !errors.is_empty() {
            result = Err(self.refusal(errors));
        }
        Answer {
            result,
            findings,
            usage: Some(outcome.usage),
            logs: outcome.logs,
        }
    }

    fn call_failure(&self, error: &CallError) -> Failure {
        let cause = match error {
            CallError::Returned(message) => {
                return self.failure(Cause::Error, &format!("failed: {message}"));
            }
            CallError::Trap(_) => Cause::Trap,
            CallError::Limit(Exceeded::Deadline(_)) | CallError::CallerTimeout => Cause::Timeout,
            CallError::Limit(_) => Cause::Limit,
        };
        self.failure(cause, &error.to_string())
    }

    fn refusal(&self, errors: &[Finding]) -> Failure {
        let mut message = String::from("refused the topology: ");
        for (shown, finding) in errors.iter().enumerate() {
            if message.len() > MAX_MESSAGE_BYTES / 2 {
                _ = write!(message, "; and {} more", errors.len() - shown);
                break;
            }
            _ = write!(message, "{}{finding}", if shown == 0 { "" } else { "; " });
        }
        self.failure(Cause::Refused, &message)
    }

    fn failure(&self, cause: Cause, problem: &str) -> Failure {
        let problem = terminal_safe(problem);
        let kept = &problem[..problem.floor_char_boundary(MAX_MESSAGE_BYTES)];
        let cut = if kept.len() < problem.len() {
            "..."
        } else {
            ""
        };
        Failure {
            cause,
            message: format!(
                "plugin {} {} {kept}{cut}",
                self.name, self.description.version
            ),
        }
    }
}
