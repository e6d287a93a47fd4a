//! `capiwasm test`. Most of these show that a test which checks nothing does not pass.

mod checks;
mod format;
mod messages;
mod reports;
mod running;
mod sharing;
mod snapshots;

use std::fs;

use crate::support::{Finished, Folder, checkout};

const SUITE: &str = "a.test.yaml";
const BOOTSTRAP: &str = "role: MachineDeployment/general/bootstrap";
const ACCEPTED: &str = "expect: [refused: false]";

/// The example fleet, with a config that lists its inputs.
fn fleet() -> Folder {
    let folder = Folder::new();
    let files = checkout("examples/fleet/after/.");
    Finished::of(folder.program("cp").arg("-R").arg(files).arg("."), "").expect(0, &[]);
    folder
}

/// Each test is given in flow style, less its name. The first is on line 4.
fn suite(tests: &[impl AsRef<str>]) -> String {
    let line = |(index, test): (usize, &str)| format!("  - {{name: t{index}, {test}}}\n");
    let tests: String = tests
        .iter()
        .map(AsRef::as_ref)
        .enumerate()
        .map(line)
        .collect();
    format!("version: 1\ncluster: shop-eu\ntests:\n{tests}")
}

impl Folder {
    fn test(&self, tests: &[impl AsRef<str>], flags: &[&str]) -> Finished {
        self.write(SUITE, suite(tests))
            .run(&[&["test"], flags].concat())
    }

    fn text(&self, name: &str) -> String {
        fs::read_to_string(self.path().join(name)).unwrap()
    }

    fn edit(&self, name: &str, from: &str, to: &str) -> &Self {
        let text = self.text(name);
        assert!(text.contains(from), "no {from:?} in {name}");
        self.write(name, text.replace(from, to))
    }

    /// Runs the tests as one suite. Each must fail at its line with these words, or with none pass.
    #[track_caller]
    fn assert_outcomes(&self, rows: &[(impl AsRef<str>, &str)]) {
        let tests: Vec<_> = rows.iter().map(|(test, _)| test.as_ref()).collect();
        let run = self.test(&tests, &["-o", "json"]);
        let all_pass = rows.iter().all(|(_, words)| words.is_empty());
        let report = run.expect((!all_pass).into(), &[]).json();
        for (index, (_, words)) in rows.iter().enumerate() {
            let (test, result) = (tests[index], &report["suites"][0]["tests"][index]);
            assert_eq!(result["passed"], words.is_empty(), "{test}\n{result:#}");
            if !words.is_empty() {
                let failure = &result["failures"][0];
                assert!(failure.to_string().contains(words), "{test}\n{failure:#}");
                assert_eq!(failure["locations"][0]["line"], index + 4, "{test}");
            }
        }
    }
}

#[track_caller]
fn assert_shows(run: &Finished, status: i32, words: &[&str]) {
    run.expect(status, &[]);
    for word in words {
        assert!(run.stdout.contains(word), "no {word:?} in:\n{}", run.stdout);
    }
}

#[test]
fn every_bundled_plugin_has_a_suite_that_passes_and_makes_it_fire() {
    for (name, version, _) in capiwasm_bundled::PLUGINS {
        let folder = crate::bundled::folder_of(name, *version);
        let example = checkout(&format!("policies/{folder}/example"));
        let run = Folder::new().run(&[
            "test",
            "--coverage",
            "-o",
            "json",
            example.to_str().unwrap(),
        ]);
        let report = run.expect(0, &[]).json();
        let items = report["coverage"]["items"].as_array().unwrap();
        let fired = |kind: &str, key: &str| {
            items
                .iter()
                .any(|item| item["type"] == kind && item[key] == *name && item["fired"] == true)
        };
        assert!(fired("patch", "patch") && fired("rule", "plugin"), "{name}");
    }
}

#[test]
fn the_examples_pass() {
    let examples = checkout("examples");
    Folder::new()
        .run(&["test", examples.to_str().unwrap()])
        .expect(0, &[]);
}
