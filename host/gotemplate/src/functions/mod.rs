//! Every function that a template can call: Go's own, and the hermetic set of Sprig 3.3.0.

mod builtin;
mod call;
mod case;
mod certificate;
mod compare;
mod constraint;
mod crypto;
mod decimal;
mod dicts;
mod duration;
mod encoding;
mod json;
pub mod layout;
mod lists;
mod logic;
mod math;
mod paths;
mod refused;
mod regex;
mod strings;
mod time;
pub mod url;
mod version;

use std::collections::BTreeMap;
use std::sync::LazyLock;

pub use call::{Body, Call, Function, Parameter};
pub use certificate::Certificate;
pub use encoding::decode_base64;
pub use time::Time;
pub use version::Version;

use crate::Dialect;
use crate::error::{Fault, Result};
use crate::value::Value;
use capiwasm_gostd::strconv::quoted;
use capiwasm_gostd::suggest::did_you_mean;

pub const FLOAT_HELP: &str =
    "every number in a variable is a float64: convert it, as in `(int .replicas)`";

const GO: &[&[Function]] = &[builtin::FUNCTIONS, compare::FUNCTIONS];
const SPRIG: &[&[Function]] = &[
    case::FUNCTIONS,
    certificate::FUNCTIONS,
    crypto::FUNCTIONS,
    dicts::FUNCTIONS,
    duration::FUNCTIONS,
    encoding::FUNCTIONS,
    json::FUNCTIONS,
    lists::FUNCTIONS,
    logic::FUNCTIONS,
    math::FUNCTIONS,
    paths::FUNCTIONS,
    refused::FUNCTIONS,
    regex::FUNCTIONS,
    strings::FUNCTIONS,
    time::FUNCTIONS,
    url::FUNCTIONS,
    version::FUNCTIONS,
];

type Table = BTreeMap<&'static str, Function>;

/// Of two functions with one name, the later wins.
fn table(groups: &[&[Function]]) -> Table {
    let functions = groups.iter().copied().flatten();
    functions
        .flat_map(|function| {
            function
                .name
                .split(' ')
                .map(|name| (name, Function { name, ..*function }))
        })
        .collect()
}

static PATCH: LazyLock<Table> = LazyLock::new(|| table(&[GO, SPRIG].concat()));
static NAME: LazyLock<Table> = LazyLock::new(|| table(GO));

pub fn find(name: &str, dialect: Dialect) -> Result<&'static Function> {
    let table: &Table = if dialect == Dialect::Patch {
        &PATCH
    } else {
        &NAME
    };
    table.get(name).ok_or_else(|| {
        let fault = Fault::parse(format!("function {} not defined", quoted(name)));
        match advice(name, table) {
            Some(advice) => fault.help(advice),
            None => fault,
        }
    })
}

fn advice(name: &str, table: &Table) -> Option<String> {
    if PATCH.contains_key(name) {
        return Some("naming templates have Go's own functions only, not Sprig's".into());
    }
    refused::why_absent(name).or_else(|| {
        did_you_mean(name, table.keys()).map(|meant| format!("did you mean `{meant}`?"))
    })
}

/// The method of `receiver` called `name`. It takes the receiver as its first argument.
pub fn method(receiver: &Value, name: &str) -> Result<Option<&'static Function>> {
    let groups = match receiver {
        Value::VersionPointer(_) => [version::METHODS, version::POINTER_METHODS],
        Value::Version(_) => [version::METHODS, &[]],
        Value::Time(_) => [time::METHODS, &[]],
        _ => return Ok(None),
    };
    let found = groups
        .into_iter()
        .flatten()
        .find(|method| method.name.split(' ').any(|known| known == name));
    match found {
        Some(Function {
            body: Body::Refused(_),
            ..
        }) => Err(Fault::unsupported(format!(
            "the method {name} of {}",
            receiver.type_name()
        ))),
        found => Ok(found),
    }
}
