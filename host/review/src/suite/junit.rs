//! Results as JUnit XML, which CI systems read.

use std::io;

use capiwasm_manifest::terminal_safe;
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::{Failure, Results, SuiteResult};

impl Results {
    /// A suite that could not be run is one test with an error, and so is `shortfall`: why the run
    /// fails apart from its tests.
    pub fn to_junit(&self, shortfall: Option<&str>) -> io::Result<String> {
        let mut report = Report::new("capiwasm");
        report.add_test_suites(self.suites.iter().map(test_suite));
        if let Some(shortfall) = shortfall {
            let mut status = TestCaseStatus::non_success(NonSuccessKind::Error);
            status.set_message(xml_safe(&terminal_safe(shortfall)));
            let mut suite = TestSuite::new("capiwasm");
            suite.add_test_case(TestCase::new("the run", status));
            report.add_test_suite(suite);
        }
        report.to_string().map_err(io::Error::other)
    }
}

fn test_suite(result: &SuiteResult) -> TestSuite {
    let file = xml_safe(&terminal_safe(&result.file));
    let case = |name: &str, kind, failures: &[Failure]| {
        let mut status = TestCaseStatus::success();
        if let Some(first) = failures.first() {
            let all: Vec<_> = failures.iter().map(Failure::to_string).collect();
            status = TestCaseStatus::non_success(kind);
            status
                .set_message(xml_safe(&first.problem.to_string()))
                .set_description(xml_safe(&all.join("\n")));
        }
        let mut case = TestCase::new(xml_safe(&terminal_safe(name)), status);
        case.set_classname(&file);
        case
    };
    let mut suite = TestSuite::new(&file);
    if !result.errors.is_empty() {
        let errors: Vec<_> = result.errors.iter().cloned().map(Failure::from).collect();
        suite.add_test_case(case("the suite", NonSuccessKind::Error, &errors));
    }
    for test in &result.tests {
        let mut case = case(&test.name, NonSuccessKind::Failure, &test.failures);
        case.set_time(test.time);
        suite.add_test_case(case);
    }
    suite
}

/// Beside control characters, XML has no way to write these two.
fn xml_safe(text: &str) -> String {
    text.replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}
