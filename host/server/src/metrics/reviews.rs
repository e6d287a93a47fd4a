//! What `admit` counts. The names and labels are a public interface.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::time::Duration;

use super::text::{Histogram, Page};
use super::{Counts, Metrics};
use crate::{Decision, Ruling, Unreviewed, Violation, Webhook, lock};

/// 0.2 is the aim for a Cluster. A review stops at 8 for a Cluster, and at 20 for a class.
const SECONDS: &[f64] = &[
    0.01, 0.025, 0.05, 0.1, 0.2, 0.5, 1.0, 2.5, 5.0, 8.0, 15.0, 20.0,
];

/// Every series that an alert may read starts at zero, since `increase` cannot see a first value.
pub(super) struct ReviewCounts {
    webhooks: BTreeMap<Webhook, WebhookCounts>,
    violations: BTreeMap<(String, Violation), u64>,
    late_clusters: u64,
}

struct WebhookCounts {
    rulings: BTreeMap<Ruling, u64>,
    /// By verdict, and by whether the write was a dry run.
    verdicts: BTreeMap<(String, bool), u64>,
    failures: BTreeMap<Unreviewed, u64>,
    seconds: Histogram,
}

impl Metrics {
    pub fn of_reviews() -> Self {
        let webhooks = Webhook::ALL.map(|webhook| (webhook, WebhookCounts::new()));
        Self(Mutex::new(Counts {
            reviews: Some(ReviewCounts {
                webhooks: webhooks.into(),
                violations: BTreeMap::new(),
                late_clusters: 0,
            }),
            ..Counts::default()
        }))
    }

    /// Follows a new set of policies. Those that stay keep their counts.
    pub fn follow_policies(&self, policies: &[String]) {
        let Some(counts) = &mut lock(&self.0).reviews else {
            return;
        };
        let violations = &mut counts.violations;
        violations.retain(|(policy, _), _| policies.contains(policy));
        for policy in policies {
            for result in Violation::ALL {
                violations.entry((policy.clone(), result)).or_default();
            }
        }
    }

    pub fn reviewed(
        &self,
        webhook: Webhook,
        elapsed: Duration,
        decided: &Result<Decision, Unreviewed>,
    ) {
        let Some(counts) = &mut lock(&self.0).reviews else {
            return;
        };
        if let Some(own) = counts.webhooks.get_mut(&webhook) {
            own.add(elapsed, decided);
        }
        let Ok(decision) = decided else { return };
        counts.late_clusters += decision.late_clusters as u64;
        for violation in &decision.violations {
            if let Some(count) = counts.violations.get_mut(violation) {
                *count += 1;
            }
        }
    }
}

impl WebhookCounts {
    fn new() -> Self {
        Self {
            rulings: Ruling::ALL.map(|ruling| (ruling, 0)).into(),
            verdicts: BTreeMap::new(),
            failures: Unreviewed::ALL.map(|cause| (cause, 0)).into(),
            seconds: Histogram::new(SECONDS),
        }
    }

    fn add(&mut self, elapsed: Duration, decided: &Result<Decision, Unreviewed>) {
        self.seconds.observe(elapsed.as_secs_f64());
        let failure = match decided {
            Ok(decision) => decision.failure,
            Err(cause) => Some(*cause),
        };
        if let Some(cause) = failure {
            *self.failures.entry(cause).or_default() += 1;
        }
        let Ok(decision) = decided else { return };
        *self.rulings.entry(decision.ruling).or_default() += 1;
        if let Some(verdict) = &decision.verdict {
            let series = (verdict.clone(), decision.is_dry_run);
            *self.verdicts.entry(series).or_default() += 1;
        }
    }
}

impl ReviewCounts {
    pub fn write(&self, page: &mut Page) {
        let help = "Writes that were answered, by decision.";
        page.family("capiwasm_admission_decisions_total", "counter", help);
        for (webhook, counts) in self.labelled() {
            for (ruling, count) in &counts.rulings {
                page.sample(&[webhook, ("decision", ruling.label())], count);
            }
        }
        let help = "Writes that were reviewed, by their most serious verdict.";
        page.family("capiwasm_admission_verdicts_total", "counter", help);
        for (webhook, counts) in self.labelled() {
            for ((verdict, is_dry_run), count) in &counts.verdicts {
                let dry_run = is_dry_run.to_string();
                page.sample(
                    &[webhook, ("verdict", verdict), ("dry_run", &dry_run)],
                    count,
                );
            }
        }
        let help = "Writes that could not be reviewed, by cause.";
        page.family("capiwasm_admission_failures_total", "counter", help);
        for (webhook, counts) in self.labelled() {
            for (cause, count) in &counts.failures {
                page.sample(&[webhook, ("cause", cause.label())], count);
            }
        }
        let help = "From a request's headers to its answer.";
        page.family("capiwasm_admission_duration_seconds", "histogram", help);
        for (webhook, counts) in self.labelled() {
            page.histogram(&[webhook], &counts.seconds);
        }
        let help = "Writes that violated a policy, by result.";
        page.family("capiwasm_admission_violations_total", "counter", help);
        for ((policy, result), count) in &self.violations {
            page.sample(&[("policy", policy), ("result", result.label())], count);
        }
        let help = "Clusters that a review did not reach in time.";
        page.family("capiwasm_admission_late_clusters_total", "counter", help)
            .sample(&[], self.late_clusters);
    }

    fn labelled(&self) -> impl Iterator<Item = ((&str, &str), &WebhookCounts)> {
        let webhooks = self.webhooks.iter();
        webhooks.map(|(webhook, counts)| (("webhook", webhook.name()), counts))
    }
}
