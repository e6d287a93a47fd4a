//! The signature of a function, and Go's rules for what may be passed to it.

use std::rc::Rc;

use super::{FLOAT_HELP, Time, Version};
use crate::context::Context;
use crate::error::{Fault, Result, fail, refuse};
use crate::format;
use crate::syntax::{Number, Term};
use crate::value::{Dict, List, Value, utf8};

#[derive(Clone, Copy, Debug)]
pub struct Function {
    /// In a table, several names with spaces between them.
    pub name: &'static str,
    pub(super) parameters: &'static [Parameter],
    /// The type of any further arguments.
    pub(super) rest: Option<Parameter>,
    pub body: Body,
}

#[derive(Clone, Copy, Debug)]
pub enum Body {
    Run(Run),
    /// `and` and `or`: the first argument of this truth, or else the last. No later one is evaluated.
    FirstThatIs(bool),
    /// Parses, but does not run, for this reason.
    Refused(&'static str),
}

type Run = fn(&Call) -> Result<Value>;

pub const fn fixed(name: &'static str, parameters: &'static [Parameter], run: Run) -> Function {
    Function {
        name,
        parameters,
        rest: None,
        body: Body::Run(run),
    }
}

pub const fn variadic(
    name: &'static str,
    parameters: &'static [Parameter],
    rest: Parameter,
    run: Run,
) -> Function {
    Function {
        name,
        parameters,
        rest: Some(rest),
        body: Body::Run(run),
    }
}

pub const fn refused(name: &'static str, reason: &'static str) -> Function {
    Function {
        name,
        parameters: &[],
        rest: None,
        body: Body::Refused(reason),
    }
}

impl Function {
    /// `count` is the `written` arguments and the piped one.
    pub fn check_call(&self, written: usize, count: usize) -> Result<()> {
        let (name, wanted) = (self.name, self.parameters.len());
        match (self.body, self.rest) {
            (Body::Refused(reason), _) => refuse(format!("`{name}`: {reason}")),
            (_, Some(_)) if count < wanted => fail(format!(
                "wrong number of args for {name}: want at least {wanted} got {written}"
            )),
            (_, None) if count != wanted => fail(format!(
                "wrong number of args for {name}: want {wanted} got {count}"
            )),
            _ => Ok(()),
        }
    }

    pub fn parameter(&self, index: usize) -> Parameter {
        self.parameters
            .get(index)
            .copied()
            .or(self.rest)
            .unwrap_or(Parameter::Any)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Parameter {
    Any,
    Bool,
    Int,
    Uint32,
    Float,
    Text,
    Map,
    Semver,
    Date,
}

impl Parameter {
    fn type_name(self) -> &'static str {
        match self {
            Self::Any => "interface {}",
            Self::Bool => "bool",
            Self::Int => "int",
            Self::Uint32 => "uint32",
            Self::Float => "float64",
            Self::Text => "string",
            Self::Map => "map[string]interface {}",
            Self::Semver => "*semver.Version",
            Self::Date => "time.Time",
        }
    }

    /// Checks a computed value. Go converts nothing: an `int64` is no `int`.
    pub fn admit(self, value: Value) -> Result<Value> {
        let wanted = self.type_name();
        match (self, &value) {
            (Self::Any | Self::Semver, Value::Missing) => Ok(Value::Nil),
            (Self::Map, Value::Missing) => Ok(Dict::nil().into()),
            (_, Value::Missing) => Err(Fault::execute(format!("invalid value; expected {wanted}"))
                .help("the value is missing or null: give it a `default`, or test it with `if`")),
            (Self::Any, _) => Ok(value),
            (_, given) if given.type_name() == wanted => Ok(value),
            _ => {
                let got = if value.is_nil() {
                    Self::Any.type_name()
                } else {
                    value.type_name()
                };
                let fault = Fault::execute(format!(
                    "wrong type for value; expected {wanted}; got {got}"
                ));
                Err(match (self, value) {
                    (Self::Int, Value::Float(_)) => fault.help(FLOAT_HELP),
                    (Self::Int, Value::Int64(_)) => fault.help("convert it with `int`"),
                    (Self::Text, _) => fault.help("convert it with `toString`"),
                    _ => fault,
                })
            }
        }
    }

    /// Gives the literal `term`, which is spelled `source`, this type.
    pub fn literal(self, term: &Term, source: &str) -> Result<Value> {
        // As in Go source, a constant such as `2.0` or `1e3` can be an integer.
        let whole = match *term {
            Term::Number(Number::Integer(integer)) => Some(integer),
            Term::Number(Number::Float(float)) if float.fract() == 0.0 => Some(float as i128),
            _ => None,
        };

        match (self, term) {
            (_, Term::Number(Number::Complex)) => refuse("complex numbers"),
            (Self::Any | Self::Map | Self::Semver, Term::Nil) => self.admit(Value::Missing),
            (_, Term::Nil) => fail(format!("cannot assign nil to {}", self.type_name())),
            (Self::Any | Self::Bool, Term::Bool(truth)) => Ok((*truth).into()),
            (Self::Any | Self::Text, Term::String(bytes)) => Ok(bytes.as_slice().into()),
            (Self::Any | Self::Float, Term::Number(Number::Float(float))) => Ok((*float).into()),
            (Self::Any, Term::Number(Number::Integer(integer))) => i64::try_from(*integer)
                .map(Value::Int)
                .or_else(|_| fail(format!("{source} overflows int"))),
            (Self::Float, _) => whole
                .map(|whole| Value::Float(whole as f64))
                .ok_or_else(|| expected("float", source)),
            (Self::Int, _) => whole
                .and_then(|whole| whole.try_into().ok())
                .map(Value::Int)
                .ok_or_else(|| expected("integer", source)),
            (Self::Uint32, _) => {
                let unsigned = whole.and_then(|whole| u64::try_from(whole).ok());
                unsigned
                    .map(|unsigned| Value::Int((unsigned as u32).into()))
                    .ok_or_else(|| expected("unsigned integer", source))
            }
            (Self::Bool | Self::Text, _) => Err(expected(self.type_name(), source)),
            _ => fail(format!(
                "can't handle {source} for arg of type {}",
                self.type_name()
            )),
        }
    }
}

/// One call. Its arguments have been checked against the function's parameters, and an accessor
/// panics if the parameter is of another type.
pub struct Call<'a> {
    pub context: &'a Context<'a>,
    /// Where in the source it is.
    pub offset: usize,
    pub arguments: &'a [Value],
}

impl std::ops::Index<usize> for Call<'_> {
    type Output = Value;

    fn index(&self, index: usize) -> &Value {
        &self.arguments[index]
    }
}

impl Call<'_> {
    fn mismatch(&self, index: usize) -> ! {
        unreachable!(
            "argument {index} is a {}, against the function's signature",
            self[index].type_name()
        )
    }

    pub fn int(&self, index: usize) -> i64 {
        let Value::Int(number) = self[index] else {
            self.mismatch(index)
        };
        number
    }

    pub fn bytes(&self, index: usize) -> &[u8] {
        let Value::String(bytes) = &self[index] else {
            self.mismatch(index)
        };
        bytes
    }

    pub fn text(&self, index: usize) -> Result<&str> {
        utf8(self.bytes(index))
    }

    pub fn dict(&self, index: usize) -> &Dict {
        let Value::Dict(dict) = &self[index] else {
            self.mismatch(index)
        };
        dict
    }

    pub fn time(&self, index: usize) -> Time {
        let Value::Time(time) = self[index] else {
            self.mismatch(index)
        };
        time
    }

    pub fn version(&self, index: usize) -> Result<&Rc<Version>> {
        match &self[index] {
            Value::VersionPointer(version) | Value::Version(version) => Ok(version),
            _ => nil_dereference(),
        }
    }

    /// An argument of any type that has to be a list. Sprig's `complaint` has `%s` for its kind.
    pub fn list(&self, index: usize, complaint: &str) -> Result<&List> {
        match &self[index] {
            Value::List(list) => Ok(list),
            Value::Nil => nil_dereference(),
            other => fail(complaint.replace("%s", other.kind())),
        }
    }

    /// The indexes of the arguments from `first` on.
    pub fn indexes(&self, first: usize) -> std::ops::Range<usize> {
        first..self.arguments.len()
    }

    /// Any value as a string, as `toString` gives it.
    pub fn show(&self, value: &Value) -> Result<Vec<u8>> {
        format::to_bytes(self.context, value)
    }
}

/// The panic of a Sprig function that was given nil.
pub fn nil_dereference<T>() -> Result<T> {
    Err(
        Fault::execute("runtime error: invalid memory address or nil pointer dereference")
            .help("an argument is missing or null: give it a `default`, or test it with `if`"),
    )
}

/// The error for a literal, spelled `source`, that cannot have a parameter's type.
fn expected(what: &str, source: &str) -> Fault {
    Fault::execute(format!("expected {what}; found {source}"))
}
