//! cel-go's words for a value of the wrong type, which only `dyn` lets through to run time.

use crate::library::to_text;
use crate::{Failure, Value};

/// Adds to a bare "no such overload" what cel-go says of this call. Any other failure stays as it is.
pub(crate) fn of_call(failure: Failure, name: &str, args: &[Value]) -> Failure {
    if !matches!(&failure, Failure::Error(words) if words == Failure::NO_OVERLOAD) {
        return failure;
    }
    let call = match (name, args.first()) {
        ("!_" | "@in" | "contains" | "startsWith" | "endsWith", _) | (_, None) => return failure,
        // These have one implementation, which hands the call to an operand that has the operator.
        (_, Some(first)) if name == "size" || name.ends_with('_') => {
            if takes_the_call(name, first) {
                return failure;
            }
            name.to_owned()
        }
        _ => {
            let types: Vec<_> = args.iter().map(Value::type_name).collect();
            format!("{name}({})", types.join(", "))
        }
    };
    Failure::Error(format!("{}: {call}", Failure::NO_OVERLOAD))
}

/// Whether the value has the operator's trait, or receives calls of any name.
fn takes_the_call(operator: &str, value: &Value) -> bool {
    match value {
        Value::String(_) | Value::Duration(_) | Value::Timestamp(_) => true,
        Value::Int(_) => operator != "size",
        Value::Uint(_) => !matches!(operator, "size" | "-_"),
        Value::Double(_) => !matches!(operator, "size" | "_%_"),
        Value::Bool(_) => matches!(operator, "_<_" | "_<=_" | "_>_" | "_>=_" | "-_"),
        Value::Bytes(_) => matches!(operator, "_<_" | "_<=_" | "_>_" | "_>=_" | "_+_"),
        Value::List(_) => operator == "_+_",
        _ => false,
    }
}

pub(crate) fn of_index(index: &Value) -> Failure {
    Failure::Error(match (index, to_text(index)) {
        (Value::Double(_), Ok(number)) => format!("unsupported index value {number} in list"),
        _ => format!("unsupported index type '{}' in list", index.type_name()),
    })
}

/// For the range of a loop.
pub(crate) fn of_range(range: &Value) -> Failure {
    let go_type = match range {
        Value::Null => "Null",
        Value::Bool(_) => "Bool",
        Value::Int(_) => "Int",
        Value::Uint(_) => "Uint",
        Value::Double(_) => "Double",
        Value::String(_) => "String",
        _ => return Failure::no_overload(),
    };
    Failure::Error(format!("got 'types.{go_type}', expected iterable type"))
}
