//! JSON as Go's `encoding/json` reads and writes it.

use capiwasm_gostd::float::Digits;
use capiwasm_gostd::unicode::runes;
use serde::de::IgnoredAny;

use super::call::Parameter::{Any, Text};
use super::call::{Call, Function, fixed};
use crate::context::Context;
use crate::error::{Result, fail, refuse, swallow};
use crate::limits::{append, deeper};
use crate::value::Value;

pub const FUNCTIONS: &[Function] = &[
    fixed("fromJson", &[Text], |call| {
        Ok(swallow(read(call))?.unwrap_or(Value::Nil))
    }),
    fixed("mustFromJson", &[Text], read),
    fixed("toJson", &[Any], |call| {
        Ok(swallow(write(call, Style::Compact))?.unwrap_or_else(|| "".into()))
    }),
    fixed("mustToJson", &[Any], |call| write(call, Style::Compact)),
    fixed("toPrettyJson", &[Any], |call| {
        Ok(swallow(write(call, Style::Pretty))?.unwrap_or_else(|| "".into()))
    }),
    fixed("mustToPrettyJson", &[Any], |call| {
        write(call, Style::Pretty)
    }),
    fixed("toRawJson mustToRawJson", &[Any], |call| {
        write(call, Style::Raw)
    }),
];

fn read(call: &Call) -> Result<Value> {
    let text = call.text(0)?;
    match serde_json::from_str(text) {
        Ok(json) => call.context.import(&json, 0),
        // A lone surrogate, a number beyond float64 or great depth: Go makes something of each.
        Err(error) if serde_json::from_str::<IgnoredAny>(text).is_ok() => {
            refuse(format!("how Go reads this JSON: {error}"))
        }
        Err(error) => fail(format!("invalid JSON: {error}")),
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Style {
    Compact,
    Pretty,
    /// Compact, and leaves `<`, `>` and `&` as they are.
    Raw,
}

fn write(call: &Call, style: Style) -> Result<Value> {
    let mut writer = Writer {
        context: call.context,
        style,
        output: Vec::new(),
    };
    writer.value(&call[0], 0)?;
    Ok(writer.output.into())
}

struct Writer<'a> {
    context: &'a Context<'a>,
    style: Style,
    output: Vec<u8>,
}

impl Writer<'_> {
    fn write(&mut self, text: &str) -> Result<()> {
        self.context.budget.spend_bytes(text.len())?;
        append(&mut self.output, text)
    }

    fn value(&mut self, value: &Value, depth: usize) -> Result<()> {
        self.context.budget.spend(1)?;
        match value {
            Value::List(list) if !list.is_nil => self.members(
                ["[", "]"],
                list.items().iter().map(|item| (None, item)),
                depth,
            ),
            Value::Dict(dict) if !dict.is_nil => self.members(
                ["{", "}"],
                dict.entries()
                    .iter()
                    .map(|(key, item)| (Some(&**key), item)),
                depth,
            ),
            Value::Certificate(certificate) => {
                let fields = certificate.fields();
                let members = fields.iter().map(|(name, field)| (Some(*name), field));
                self.members(["{", "}"], members, depth)
            }
            Value::Bool(truth) => self.write(&truth.to_string()),
            Value::Float(number) => self.write(&float(*number)?),
            Value::String(bytes) => self.string(bytes),
            Value::VersionPointer(version) | Value::Version(version) => {
                self.string(version.to_string().as_bytes())
            }
            Value::Time(time) => self.string(time.json()?.as_bytes()),
            _ => self.write(
                &value
                    .integer()
                    .map_or("null".into(), |number| number.to_string()),
            ),
        }
    }

    fn members<'v>(
        &mut self,
        [open, close]: [&str; 2],
        members: impl ExactSizeIterator<Item = (Option<&'v str>, &'v Value)>,
        depth: usize,
    ) -> Result<()> {
        let (inner, is_empty) = (deeper(depth)?, members.len() == 0);
        self.write(open)?;
        for (index, (key, member)) in members.enumerate() {
            if index > 0 {
                self.write(",")?;
            }
            self.new_line(inner)?;
            if let Some(key) = key {
                self.string(key.as_bytes())?;
                self.write(if self.style == Style::Pretty {
                    ": "
                } else {
                    ":"
                })?;
            }
            self.value(member, inner)?;
        }
        if !is_empty {
            self.new_line(depth)?;
        }
        self.write(close)
    }

    fn new_line(&mut self, depth: usize) -> Result<()> {
        if self.style == Style::Pretty {
            self.write(&format!("\n{}", "  ".repeat(depth)))
        } else {
            Ok(())
        }
    }

    fn string(&mut self, bytes: &[u8]) -> Result<()> {
        let mut quoted = String::from('"');
        for rune in runes(bytes) {
            match rune {
                Ok(c @ ('"' | '\\')) => quoted.extend(['\\', c]),
                Ok('\x08') => quoted += "\\b",
                Ok('\x0c') => quoted += "\\f",
                Ok('\n') => quoted += "\\n",
                Ok('\r') => quoted += "\\r",
                Ok('\t') => quoted += "\\t",
                Ok(c @ ('<' | '>' | '&')) if self.style == Style::Raw => quoted.push(c),
                Ok(c @ (..' ' | '<' | '>' | '&' | '\u{2028}' | '\u{2029}')) => {
                    quoted += &format!("\\u{:04x}", u32::from(c))
                }
                Ok(c) => quoted.push(c),
                Err(_) => quoted += "\\ufffd",
            }
        }
        self.write(&(quoted + "\""))
    }
}

fn float(number: f64) -> Result<String> {
    if !number.is_finite() {
        return fail("json: unsupported value");
    }
    let sign = if number.is_sign_negative() { "-" } else { "" };
    let digits = Digits::shortest(number.abs());
    Ok(sign.to_owned()
        + &if (-6..21).contains(&digits.exponent) {
            digits.plain()
        } else {
            digits.scientific(1)
        })
}
