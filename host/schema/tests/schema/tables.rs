//! The tables are written by `tests/interop/schema`.

use capiwasm_schema::{CrdSchema, Variable, Violation, as_printed};
use serde::Deserialize;
use serde_json::{Value, json};

/// A field path and a message.
type Fault = (String, String);

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Row {
    name: Option<String>,
    rule: String,
    schema: Value,
    values: Vec<Value>,
    updates: Vec<(Value, Value)>,
    /// A known difference, which must still be one.
    differs: bool,
    discovered: String,
    conflict: bool,
    undecodable: bool,
    refused: Vec<Fault>,
    faults: Vec<Fault>,
    default: Option<Value>,
    outcomes: Vec<Outcome>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Outcome {
    result: Option<Value>,
    pruned: Vec<String>,
    faults: Vec<Fault>,
}

fn rows(name: &str) -> Vec<Row> {
    let table = std::fs::read_to_string(format!("tests/tables/{name}.jsonl")).unwrap();
    table
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

impl Row {
    /// Each old value, new value and outcome.
    fn cases(&self) -> impl Iterator<Item = (Option<&Value>, &Value, &Outcome)> {
        assert_eq!(self.values.len() + self.updates.len(), self.outcomes.len());
        let updates = self.updates.iter().map(|(old, new)| (Some(old), new));
        let inputs = self.values.iter().map(|value| (None, value)).chain(updates);
        inputs
            .zip(&self.outcomes)
            .map(|((old, new), outcome)| (old, new, outcome))
    }
}

/// On each of these, all our words are our own.
const OWN_WORDS_ON: [&str; 2] = ["Syntax error", "cost limit"];

/// After each of these, our words are our own. `docs/reference/schemas.md` lists them.
const OWN_WORDS_AFTER: [&str; 9] = [
    "invalid matches argument",
    "error parsing regexp",
    "exceeds budget",
    "uncorrelatable portion",
    "parse error",
    "invalid data",
    "formatted string",
    "too many arguments",
    "could not parse formatting clause",
];

/// Faults that Kubernetes reports at the root or at the variable, and we where they are.
const PLACED_BETTER: [&str; 4] = [
    "must validate",
    "must not validate",
    "value must be of type",
    "are not specified in",
];

fn comparable(faults: impl Iterator<Item = Fault>) -> Vec<Fault> {
    let normalize = |(path, mut message): Fault| {
        if let Some(topic) = OWN_WORDS_ON.iter().find(|topic| message.contains(**topic)) {
            message = (*topic).to_owned();
        }
        if let Some(end) = OWN_WORDS_AFTER
            .iter()
            .find_map(|words| Some(message.find(words)? + words.len()))
        {
            message.truncate(end);
        }
        // Kubernetes writes some keys as `[key]`.
        let path = path
            .replace('[', ".")
            .replace(']', "")
            .replace("..", ".")
            .trim_start_matches('.')
            .to_owned();
        let is_moved = PLACED_BETTER.iter().any(|words| message.contains(words));
        (if is_moved { String::new() } else { path }, message)
    };
    let adds_nothing = |(_, message): &Fault| message.contains("contributed to estimated");
    let mut faults: Vec<_> = faults
        .filter(|fault| !adds_nothing(fault))
        .map(normalize)
        .collect();
    faults.sort();
    faults
}

/// Collects the rows that differ, so that one run shows them all.
#[derive(Default)]
struct Mismatches(Vec<String>);

impl Mismatches {
    fn compare<T: PartialEq + std::fmt::Debug>(&mut self, input: &str, ours: T, theirs: T) {
        if ours != theirs {
            self.0
                .push(format!("{input}\n    ours: {ours:?}\n  theirs: {theirs:?}"));
        }
    }

    fn faults(&mut self, input: &str, ours: &[Violation], theirs: &[Fault]) {
        let ours = ours
            .iter()
            .map(|violation| (as_printed(&violation.path), violation.message()));
        self.compare(input, comparable(ours), comparable(theirs.iter().cloned()));
    }

    fn variable_faults(&mut self, input: &str, mut ours: Vec<Violation>, theirs: &[Fault]) {
        ours.iter_mut().for_each(|violation| violation.value = None);
        self.faults(input, &ours, theirs);
    }

    /// Ends a row whose mismatches start at `start`.
    fn end_row(&mut self, input: &str, start: usize, differs: bool) {
        if differs && self.0.split_off(start).is_empty() {
            self.0.push(format!("{input} no longer differs"));
        }
    }

    fn assert_none(self) {
        assert!(
            self.0.is_empty(),
            "{} differ:\n{}",
            self.0.len(),
            self.0.join("\n")
        );
    }
}

#[test]
fn variables_fare_as_in_cluster_api() {
    let mut mismatches = Mismatches::default();
    for row in rows("variables") {
        let (input, start) = (row.schema.to_string(), mismatches.0.len());
        let name = row.name.as_deref().unwrap_or("v");
        let variable =
            Variable::compile(&json!({"name": name, "schema": {"openAPIV3Schema": row.schema}}));
        match variable {
            Err(refusal) if row.undecodable => super::assert_says(&refusal, "must be of type"),
            Err(refusal) => mismatches.faults(&input, &refusal, &row.refused),
            Ok(_) if row.undecodable || !row.refused.is_empty() => {
                mismatches.compare(&input, None, Some(&row.refused))
            }
            Ok(variable) => {
                mismatches.compare(&input, &variable.default_value(), &row.default);
                for (old, given, outcome) in row.cases() {
                    let (input, mut value) = (format!("{input} on {given}"), given.clone());
                    variable.apply_defaults(&mut value);
                    mismatches.compare(&input, &value, outcome.result.as_ref().unwrap_or(given));
                    mismatches.variable_faults(
                        &input,
                        variable.validate(&value, old),
                        &outcome.faults,
                    );
                }
            }
        }
        mismatches.end_row(&input, start, row.differs);
    }
    mismatches.assert_none();
}

#[test]
fn rules_fare_as_in_cluster_api() {
    let mut mismatches = Mismatches::default();
    let rows = rows("rules");
    let (subject, rules) = rows.split_first().unwrap();
    for row in rules {
        let (mut schema, start) = (subject.schema.clone(), mismatches.0.len());
        schema["x-kubernetes-validations"] = json!([{"rule": row.rule, "message": "no"}]);
        match super::compile(schema) {
            Err(refusal) => mismatches.faults(&row.rule, &refusal, &row.refused),
            Ok(_) if !row.refused.is_empty() => mismatches.faults(&row.rule, &[], &row.refused),
            Ok(variable) => mismatches.variable_faults(
                &row.rule,
                variable.validate(&subject.values[0], None),
                &row.faults,
            ),
        }
        mismatches.end_row(&row.rule, start, row.differs);
    }
    mismatches.assert_none();
}

#[test]
fn definitions_conflict_as_in_cluster_api() {
    let definition = |schema: &Value| json!({"name": "v", "schema": {"openAPIV3Schema": schema}});
    let mut mismatches = Mismatches::default();
    for row in rows("conflicts") {
        let start = mismatches.0.len();
        let inline = Variable::compile(&definition(&row.schema)).unwrap();
        let discovered = definition(&serde_json::from_str(&row.discovered).unwrap());
        let discovered = Variable::compile_discovered(&discovered).unwrap();
        let conflict = inline.canonical() != discovered.canonical();
        mismatches.compare(&row.discovered, conflict, row.conflict);
        mismatches.end_row(&row.discovered, start, row.differs);
    }
    mismatches.assert_none();
}

#[test]
fn resources_fare_as_in_the_api_server() {
    let resource =
        |spec: &Value| json!({"apiVersion": "example.com/v1", "kind": "Sample", "spec": spec});
    let mut mismatches = Mismatches::default();
    for row in rows("resources") {
        let schema =
            CrdSchema::compile(&json!({"type": "object", "properties": {"spec": row.schema}}))
                .unwrap();
        for (old, given, outcome) in row.cases() {
            let (input, mut object) = (format!("{given} after {old:?}"), resource(given));
            let pruned: Vec<_> = schema.prune(&mut object).iter().map(as_printed).collect();
            mismatches.compare(&input, &pruned, &outcome.pruned);
            schema.apply_defaults(&mut object);
            mismatches.compare(
                &input,
                &object["spec"],
                outcome.result.as_ref().unwrap_or(given),
            );
            mismatches.faults(
                &input,
                &schema.validate(&object, old.map(resource).as_ref()),
                &outcome.faults,
            );
        }
    }
    mismatches.assert_none();
}
