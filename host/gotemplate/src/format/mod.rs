//! Go's `fmt` package, for the values that a template can hold.

mod printf;
mod verbs;

pub use printf::printf;

use crate::ArtifactKind;
use crate::context::Context;
use crate::error::Result;
use crate::limits::append;
use crate::value::Value;
use verbs::Printer;

/// The flags, width and precision of one verb.
#[derive(Clone, Copy, Default)]
struct Spec {
    plus: bool,
    minus: bool,
    sharp: bool,
    space: bool,
    zero: bool,
    /// `%#v`.
    go_syntax: bool,
    /// `%+v`.
    field_names: bool,
    width: Option<usize>,
    precision: Option<usize>,
}

impl Spec {
    fn sign(self, negative: bool) -> &'static str {
        if negative {
            "-"
        } else if self.plus {
            "+"
        } else if self.space {
            " "
        } else {
            ""
        }
    }

    /// The width to which a number is filled with zeros after its sign.
    fn zero_width(self, sign: &str) -> usize {
        self.width
            .filter(|_| self.zero && !self.minus)
            .unwrap_or(0)
            .saturating_sub(sign.len())
    }
}

/// `digits` after as many zeros as make it `width` long. `format!` cannot pad as widely as Go.
fn zero_filled(digits: &str, width: usize) -> String {
    "0".repeat(width.saturating_sub(digits.len())) + digits
}

/// Appends `value` as `%v` does.
pub fn print_value(context: &Context, output: &mut Vec<u8>, value: &Value) -> Result<()> {
    Printer {
        context,
        output,
        spec: Spec::default(),
    }
    .argument(value, 'v')
}

/// `value` as `%v` shows it.
pub fn to_bytes(context: &Context, value: &Value) -> Result<Vec<u8>> {
    let mut output = Vec::new();
    print_value(context, &mut output, value)?;
    Ok(output)
}

/// `Sprint`: a space goes between two values if neither is a string.
pub fn print(context: &Context, values: &[Value]) -> Result<Vec<u8>> {
    let mut output = Vec::new();
    let mut follows_string = true;
    for value in values {
        let is_string = matches!(value, Value::String(_));
        if !is_string && !follows_string {
            append(&mut output, " ")?;
        }
        print_value(context, &mut output, value)?;
        follows_string = is_string;
    }
    Ok(output)
}

/// Each of `values` as `%v` shows it, with `separator` between them.
pub fn join<'v>(
    context: &Context,
    values: impl IntoIterator<Item = &'v Value>,
    separator: &[u8],
) -> Result<Vec<u8>> {
    let mut output = Vec::new();
    for (index, value) in values.into_iter().enumerate() {
        if index > 0 {
            append(&mut output, separator)?;
        }
        print_value(context, &mut output, value)?;
    }
    Ok(output)
}

/// What a template prints in place of `value`.
pub fn or_no_value(context: &Context, value: Value) -> Value {
    const NO_VALUE: &str = "<no value>";
    if value.is_nil() {
        context.artifacts.note(ArtifactKind::MissingValue, NO_VALUE);
        NO_VALUE.into()
    } else {
        value
    }
}
