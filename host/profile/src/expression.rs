//! A profile's CEL, compiled when it is first needed.

use std::sync::{LazyLock, OnceLock};

use capiwasm_cel::{CompileError, Environment, Output, Program, Value};
use capiwasm_manifest::Placed;
use schemars::JsonSchema;
use serde::Deserialize;

/// The variables that an expression can read.
pub struct Variables {
    names: &'static [&'static str],
    environment: LazyLock<Environment>,
}

const SPEC_NAMES: [&str; 5] = ["self", "name", "cluster", "item", "index"];
const CHANGE_NAMES: [&str; 8] = [
    "old", "new", "before", "after", "oldItem", "newItem", "name", "cluster",
];

/// Those of `defaults` and `checks`.
pub static OF_SPEC: Variables = Variables {
    names: &SPEC_NAMES,
    environment: LazyLock::new(|| Environment::new(SPEC_NAMES)),
};

/// Those of `changes` and `edits`.
pub static OF_CHANGE: Variables = Variables {
    names: &CHANGE_NAMES,
    environment: LazyLock::new(|| Environment::new(CHANGE_NAMES)),
};

/// An expression in CEL.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Expression {
    pub source: Placed<String>,
    #[serde(skip)]
    program: OnceLock<Result<Program, CompileError>>,
}

impl Expression {
    /// Its place in a profile decides its variables, so they are the same in every call.
    pub fn compile(&self, variables: &Variables) -> Result<&Program, &CompileError> {
        let program = self
            .program
            .get_or_init(|| variables.environment.compile(&self.source, Output::Any));
        program.as_ref()
    }

    /// `None` if it fails. CEL's message is dropped, since it may quote a secret.
    ///
    /// `value_of` is asked only for the variables that the expression names.
    pub fn evaluate(
        &self,
        variables: &Variables,
        value_of: impl Fn(&str) -> Value,
    ) -> Option<Value> {
        let program = self.compile(variables).ok()?;
        let values = variables.names.iter().map(|name| {
            if program.reads(name) {
                value_of(name)
            } else {
                Value::Null
            }
        });
        variables.environment.run(values).eval(program).ok()
    }
}

/// Whether a `when` holds, as an absent one does. `None` if it fails.
pub fn holds(
    when: Option<&Expression>,
    variables: &Variables,
    value_of: impl Fn(&str) -> Value,
) -> Option<bool> {
    when.map_or(Some(true), |when| {
        when.evaluate(variables, value_of)?.as_bool().ok()
    })
}
