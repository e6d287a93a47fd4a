//! Results as JUnit XML, which CI systems read.

use std::io;

use capiwasm_manifest::{Diagnostic, terminal_safe};
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::{Failure, Results, TestResult};

const NAME: &str = "capiwasm";

impl Results {
    /// The errors of a suite, or of the run, are one test with an error.
    pub fn to_junit(&self) -> io::Result<String> {
        let mut report = Report::new(NAME);
        for suite in &self.suites {
            report.add_test_suite(test_suite(
                &suite.file,
                "the suite",
                &suite.errors,
                &suite.tests,
            ));
        }
        if !self.errors.is_empty() {
            report.add_test_suite(test_suite(NAME, "the run", &self.errors, &[]));
        }
        report.to_string().map_err(io::Error::other)
    }
}

/// `whole` names the test that stands for the errors.
fn test_suite(name: &str, whole: &str, errors: &[Diagnostic], tests: &[TestResult]) -> TestSuite {
    let class = xml_safe(&terminal_safe(name));
    let mut suite = TestSuite::new(&class);
    if !errors.is_empty() {
        let errors: Vec<_> = errors.iter().cloned().map(Failure::from).collect();
        suite.add_test_case(test_case(&class, whole, NonSuccessKind::Error, &errors));
    }
    for test in tests {
        let mut case = test_case(&class, &test.name, NonSuccessKind::Failure, &test.failures);
        case.set_time(test.time);
        suite.add_test_case(case);
    }
    suite
}

/// It has passed if it has no `failures`, and is else of this `kind`.
fn test_case(class: &str, name: &str, kind: NonSuccessKind, failures: &[Failure]) -> TestCase {
    let mut status = TestCaseStatus::success();
    if let Some(first) = failures.first() {
        let all: Vec<_> = failures.iter().map(Failure::to_string).collect();
        status = TestCaseStatus::non_success(kind);
        status
            .set_message(xml_safe(&first.problem.to_string()))
            .set_description(xml_safe(&all.join("\n")));
    }
    let mut case = TestCase::new(xml_safe(&terminal_safe(name)), status);
    case.set_classname(class);
    case
}

/// Beside control characters, XML has no way to write these two.
fn xml_safe(text: &str) -> String {
    text.replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}
