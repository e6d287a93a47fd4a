//! Policies in `render`, `test` and `diff`, over copies of the starter policies and their fleet.

mod batches;
mod blame;
mod configs;
mod loading;
mod merged;
mod overrides;
mod plugins;
mod reuse;
mod secrets;
mod selection;
mod starters;
mod suites;
mod violations;

use std::fs;

use serde_json::Value;

use crate::support::{Finished, Folder, checkout};

const SHOP: &str = "fleet/shop.yaml";
const STAGING: &str = "fleet/staging.yaml";
const CLASS: &str = "fleet/class.yaml";
const TEMPLATES: &str = "fleet/templates.yaml";
const CONFIG: &str = "capiwasm.yaml";

/// The sides that an edit is made on.
const OLD: &[&str] = &["old"];
const NEW: &[&str] = &["new"];
const BOTH: &[&str] = &["old", "new"];

/// The folders `old` and `new`, which start as copies of `examples/policies`.
struct Sides(Folder);

impl Sides {
    fn new() -> Self {
        let sides = Self(Folder::new());
        for side in BOTH {
            let mut copy = sides.0.program("cp");
            copy.arg("-R").arg(checkout("examples/policies")).arg(side);
            Finished::of(&mut copy, "").expect(0, &[]);
        }
        sides
    }

    fn shell(&self, script: &str) -> &Self {
        Finished::of(self.0.program("sh").args(["-ec", script]), "").expect(0, &[]);
        self
    }

    fn write(&self, sides: &[&str], file: &str, content: impl AsRef<[u8]>) -> &Self {
        for side in sides {
            self.0.write(&format!("{side}/{file}"), &content);
        }
        self
    }

    /// Replaces the first occurrence of `from`.
    #[track_caller]
    fn edit(&self, sides: &[&str], file: &str, from: &str, to: &str) -> &Self {
        for side in sides {
            let text = fs::read_to_string(self.0.path().join(side).join(file)).unwrap();
            assert!(text.contains(from), "no {from:?} in {side}/{file}");
            self.write(&[side], file, text.replacen(from, to, 1));
        }
        self
    }

    /// Annotates the first object of a file.
    fn annotate(&self, sides: &[&str], file: &str, key: &str, value: &str) -> &Self {
        let metadata = format!("metadata:\n  annotations: {{{key}: {value:?}}}\n");
        self.edit(sides, file, "metadata:\n", &metadata)
    }

    /// Lists one more entry under `policies`.
    fn list(&self, sides: &[&str], entry: &str) -> &Self {
        self.edit(
            sides,
            CONFIG,
            "policies:\n",
            &format!("policies:\n  - {entry}\n"),
        )
    }

    /// Adds the policy `extra`. `rest` has the keys of its spec after `matchConstraints`.
    fn policy(&self, sides: &[&str], resource: &str, operations: &str, rest: &str) -> &Self {
        self.write(
            sides,
            "extra.yaml",
            policy("extra", resource, operations, rest),
        );
        self.list(sides, "source: extra.yaml")
    }

    /// Replaces all 54 workers of the fleet, which is over the budget.
    fn replace_workers(&self) -> &Self {
        self.edit(NEW, TEMPLATES, "sysctl --system", "sysctl -p")
    }

    fn diff(&self, flags: &[&str]) -> Finished {
        self.0.run(&[&["diff", "old", "new"], flags].concat())
    }

    /// The findings of policies: those of the fleet, the Clusters and the classes.
    #[track_caller]
    fn findings(&self, status: i32) -> Vec<Value> {
        let report = self.diff(&["-o", "json"]).expect(status, &[]).json();
        let owners = ["clusters", "classes"]
            .into_iter()
            .flat_map(|key| report[key].as_array().unwrap());
        let all = [&report]
            .into_iter()
            .chain(owners)
            .flat_map(|owner| owner["findings"].as_array().unwrap());
        all.filter(|finding| finding["policy"].is_string())
            .cloned()
            .collect()
    }

    /// The line of text that the first finding of a failing diff points at, with its file.
    #[track_caller]
    fn blamed(&self) -> String {
        let findings = self.findings(1);
        let place = &findings
            .iter()
            .find(|found| found["level"] == "error")
            .unwrap()["locations"][0];
        let file = place["file"].as_str().unwrap();
        let text = fs::read_to_string(self.0.path().join(file)).unwrap();
        let line = text
            .lines()
            .nth(place["line"].as_u64().unwrap() as usize - 1);
        format!("{file}: {}", line.unwrap().trim())
    }
}

/// `resource` is `RESOURCE.GROUP`.
fn policy(name: &str, resource: &str, operations: &str, rest: &str) -> String {
    let (resource, group) = resource.split_once('.').unwrap();
    format!(
        "apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {{name: {name}}}
spec:
  matchConstraints:
    resourceRules: [{{apiGroups: [{group}], apiVersions: ['*'], operations: [{operations}], resources: [{resource}]}}]
  {rest}
"
    )
}

#[track_caller]
fn assert_shows(run: &Finished, status: i32, words: &[&str]) {
    run.expect(status, &[]);
    for word in words {
        assert!(run.stdout.contains(word), "no {word:?} in:\n{}", run.stdout);
    }
}
