//! Classes that no Cluster uses, and that no Cluster's diff would therefore report.

use capiwasm_topology::{ClassName, Report};

use crate::diff::admission;
use crate::diff::censor::censor_finding;
use crate::diff::{ClassDiff, Finding, Severity, Verdict};

use super::Update;

impl Update<'_> {
    /// The classes that the update breaks, of those that no Cluster of the new side uses.
    pub fn unused_classes(&self) -> Vec<ClassDiff> {
        let used = self.new.used_classes();
        self.new
            .class_names()
            .filter(|name| !used.contains(name))
            .filter_map(|name| self.broken_class(name))
            .collect()
    }

    /// A class that was refused before the update too is not this update's doing.
    fn broken_class(&self, name: &ClassName) -> Option<ClassDiff> {
        let mut findings = match (self.old.class(name), self.new.class(name)?) {
            (_, Ok(class)) => admission::check_class(self.old, self.new, &class),
            (Some(Err(_)), Err(_)) => return None,
            (_, Err(refusal)) => Finding::of_report(&refusal.report, None),
        };
        findings.retain(|finding| finding.level == Severity::Error);
        self.censor_class(name, &mut findings);
        (!findings.is_empty()).then(|| ClassDiff {
            name: name.clone(),
            verdict: Verdict::Refused,
            findings,
        })
    }

    fn censor_class(&self, name: &ClassName, findings: &mut [Finding]) {
        let Some(secrets) = self.secrets.filter(|_| !findings.is_empty()) else {
            return;
        };
        let refusal = self.new.class(name).and_then(Result::err);
        let report = refusal.map_or_else(Report::default, |refusal| refusal.report);
        let mask = secrets.class_mask(self.new, name, &report);
        findings
            .iter_mut()
            .for_each(|finding| censor_finding(finding, &mask));
    }
}
