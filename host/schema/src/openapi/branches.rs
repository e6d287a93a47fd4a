//! `allOf`, `anyOf`, `oneOf` and `not`.

use capiwasm_gostd::strconv;
use serde_json::Value;

use super::Outcome;
use crate::Violation;
use crate::path::Trail;
use crate::schema::Schema;

impl Outcome {
    /// See `schemaPropsValidator`. Besides its own complaint, each keyword shows those of the branch that came closest.
    pub(super) fn check_branches(&mut self, schema: &Schema, value: &Value, at: &Trail<'_>) {
        if !schema.any_of.is_empty() {
            let (passed, failed) = self.try_each(&schema.any_of, value, at);
            if passed.is_empty() {
                self.complain(at, "validate at least one schema (anyOf)");
            }
            self.adopt(passed.into_iter().next().or_else(|| furthest(failed)));
        }
        if !schema.one_of.is_empty() {
            let (passed, failed) = self.try_each(&schema.one_of, value, at);
            let only_one = "validate one and only one schema (oneOf)";
            match passed.len() {
                0 => {
                    self.complain(at, &format!("{only_one}. Found none valid"));
                    self.adopt(furthest(failed));
                }
                1 => self.adopt(passed),
                count => {
                    self.complain(at, &format!("{only_one}. Found {count} valid alternatives"))
                }
            }
        }
        let (passed, failed) = self.try_each(&schema.all_of, value, at);
        if !failed.is_empty() {
            let none = if passed.is_empty() {
                ". None validated"
            } else {
                ""
            };
            self.complain(at, &format!("validate all the schemas (allOf){none}"));
        }
        self.adopt(passed.into_iter().chain(failed));
        if !self.try_each(schema.not.as_deref(), value, at).0.is_empty() {
            self.complain(at, "not validate the schema (not)");
        }
    }

    fn complain(&mut self, at: &Trail<'_>, complaint: &str) {
        let detail = format!("{} must {complaint}", strconv::quoted(&self.name(at)));
        self.found.push(Violation::invalid(at, "", detail));
    }

    /// The outcomes of the branches that pass, and of those that fail.
    fn try_each<'s>(
        &mut self,
        branches: impl IntoIterator<Item = &'s Schema>,
        value: &Value,
        at: &Trail<'_>,
    ) -> (Vec<Self>, Vec<Self>) {
        let outcomes = branches.into_iter().map(|branch| {
            let mut outcome = Self {
                name_prefix: self.name_prefix,
                ..Self::default()
            };
            outcome.check(branch, value, None, at);
            self.unchecked.append(&mut outcome.unchecked);
            outcome
        });
        outcomes.partition(|outcome| outcome.found.is_empty())
    }

    fn adopt(&mut self, branches: impl IntoIterator<Item = Self>) {
        for branch in branches {
            self.found.extend(branch.found);
            self.progress += branch.progress;
        }
    }
}

/// Of branches that got equally far, the first.
fn furthest(failed: Vec<Outcome>) -> Option<Outcome> {
    failed
        .into_iter()
        .rev()
        .max_by_key(|branch| branch.progress)
}
