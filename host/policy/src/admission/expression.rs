//! A policy's CEL expressions, and their errors in Kubernetes' words.

use capiwasm_cel::{CompileError, Environment, Failure, Output, Program};
use capiwasm_manifest::{Diagnostic, Location};

use super::field::{Field, Read, needs_a_server};
use super::request;

/// What Kubernetes declares and we do not: how the type checker misses each, and its name.
const UNAVAILABLE: [(&str, &str); 6] = [
    (
        "undeclared reference to 'namespaceObject'",
        "`namespaceObject`",
    ),
    ("undeclared reference to 'authorizer'", "`authorizer`"),
    ("undeclared reference to 'params'", "`params`"),
    ("undefined field 'userInfo'", "`request.userInfo`"),
    ("undefined field 'dryRun'", "`request.dryRun`"),
    ("undefined field 'options'", "`request.options`"),
];

pub struct Expression {
    source: String,
    pub program: Program,
    pub location: Location,
}

/// What a policy's expressions can read, before its `variables` are added.
pub fn environment() -> Environment {
    let mut environment = Environment::new(["object", "oldObject"]);
    environment.declare("request", &request::SHAPE);
    environment
}

/// Adds the expression in `field` as `variables.NAME`.
pub fn define(environment: &mut Environment, name: &str, field: &Field) -> Read<()> {
    let source = field.required_text()?;
    environment
        .define(name, source)
        .map_err(|error| refusal(field, error))
}

impl Expression {
    pub fn compile(field: &Field, environment: &Environment, output: Output) -> Read<Self> {
        let source = field.required_text()?;
        let program = environment.compile(source, output);
        Ok(Self {
            source: source.to_owned(),
            program: program.map_err(|error| refusal(field, error))?,
            location: field.location(),
        })
    }

    pub fn explain(&self, failure: &Failure) -> String {
        format!("expression '{}' resulted in error: {failure}", self.source)
    }
}

fn refusal(field: &Field, error: CompileError) -> Diagnostic {
    let mut unavailable = UNAVAILABLE.into_iter();
    if let Some((_, what)) = unavailable.find(|(words, _)| error.message.starts_with(words)) {
        return needs_a_server(field, what)
            .help("leave this check to a policy that is installed in the cluster");
    }
    let help = match (&error.suggestion, error.message.as_str()) {
        (Some(meant), _) => Some(format!("did you mean `{meant}`?")),
        (None, "must evaluate to bool but got dyn") => {
            Some("compare the field: `… == true`".into())
        }
        (None, "must evaluate to string but got dyn") => {
            Some("convert the field: `string(…)`".into())
        }
        (None, _) => None,
    };
    Diagnostic {
        help,
        ..field.error(error)
    }
}
