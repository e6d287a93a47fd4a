//! What each verb makes of each type.

use capiwasm_gostd::float;
use capiwasm_gostd::strconv::quote;
use capiwasm_gostd::unicode::{is_printable, runes};

use super::{Spec, zero_filled};
use crate::ArtifactKind::{self, BadVerb, MissingValue};
use crate::context::Context;
use crate::error::{Result, refuse};
use crate::limits::{append, deeper};
use crate::value::Value;

pub struct Printer<'a> {
    pub context: &'a Context<'a>,
    pub output: &'a mut Vec<u8>,
    pub(super) spec: Spec,
}

impl Printer<'_> {
    pub fn write(&mut self, text: impl AsRef<[u8]>) -> Result<()> {
        self.context.budget.spend_bytes(text.as_ref().len())?;
        append(self.output, text)
    }

    /// Writes text that stands where a value should be.
    pub fn write_artifact(&mut self, kind: ArtifactKind, text: &str) -> Result<()> {
        self.context.artifacts.note(kind, text);
        self.write(text)
    }

    fn pad(&mut self, text: impl AsRef<[u8]>) -> Result<()> {
        self.pad_with(if self.spec.zero { "0" } else { " " }, text)
    }

    fn pad_with(&mut self, filler: &str, text: impl AsRef<[u8]>) -> Result<()> {
        let missing = self.spec.width.map_or(0, |width| {
            width.saturating_sub(runes(text.as_ref()).count())
        });
        if self.spec.minus {
            self.write(text)?;
            self.write(" ".repeat(missing))
        } else {
            self.write(filler.repeat(missing))?;
            self.write(text)
        }
    }

    pub fn argument(&mut self, value: &Value, verb: char) -> Result<()> {
        if value.is_nil() {
            return self.nil(verb);
        }
        match verb {
            'T' => self.pad(self.truncated(value.type_name().as_bytes())),
            'p' | 'w' => refuse(format!("the verb %{verb}")),
            _ => self.value(value, verb, 0),
        }
    }

    /// See `printArg`. Only `%T` is a deliberate way to print nil, so the other verbs leave an artifact.
    fn nil(&mut self, verb: char) -> Result<()> {
        match verb {
            'T' => self.pad("<nil>"),
            'v' => {
                self.context.artifacts.note(MissingValue, "<nil>");
                self.pad("<nil>")
            }
            _ => self.write_artifact(MissingValue, &format!("%!{verb}(<nil>)")),
        }
    }

    fn value(&mut self, value: &Value, verb: char, depth: usize) -> Result<()> {
        self.context.budget.spend(1)?;
        match (value, verb) {
            (Value::Missing | Value::Nil, _) => {
                let text = if self.spec.go_syntax {
                    "interface {}(nil)"
                } else {
                    "<nil>"
                };
                self.write_artifact(MissingValue, text)
            }
            (Value::Bool(truth), 't' | 'v') => self.pad(truth.to_string()),
            (Value::Float(number), 'v' | 'b' | 'e' | 'E' | 'f' | 'F' | 'g' | 'G' | 'x' | 'X') => {
                self.float(*number, verb)
            }
            (Value::String(bytes), 'v' | 's' | 'q' | 'x' | 'X') => self.string(bytes, verb),
            (Value::List(list), _) => {
                let items = list.items();
                self.members(
                    value,
                    list.is_nil,
                    items.iter().map(|item| (None, item)),
                    verb,
                    depth,
                )
            }
            (Value::Dict(dict), _) => {
                self.context.artifacts.note(ArtifactKind::Dict, "map[");
                let entries = dict.entries();
                self.members(
                    value,
                    dict.is_nil,
                    entries.iter().map(|(key, item)| (Some(&**key), item)),
                    verb,
                    depth,
                )
            }
            (Value::VersionPointer(version) | Value::Version(version), _) => {
                self.stringer(value, &version.to_string(), verb)
            }
            (Value::Certificate(certificate), _) => self.fields(value, &certificate.fields(), verb),
            (Value::Time(time), _) => self.stringer(value, &time.text()?, verb),
            (Value::Uint8(_) | Value::Uint64(_), 'v') if self.spec.go_syntax => {
                let spec = Spec {
                    sharp: true,
                    ..self.spec
                };
                Printer {
                    context: self.context,
                    output: self.output,
                    spec,
                }
                .value(value, 'x', depth)
            }
            _ => match (value.integer(), verb) {
                (Some(number), 'v' | 'd' | 'b' | 'o' | 'O' | 'x' | 'X') => {
                    self.integer(number, verb)
                }
                (Some(number), 'c' | 'q' | 'U') => self.character(number as u64, verb),
                _ => {
                    self.write_artifact(BadVerb, &format!("%!{verb}({}=", value.type_name()))?;
                    self.value(value, 'v', depth)?;
                    self.write(")")
                }
            },
        }
    }

    fn members<'v>(
        &mut self,
        whole: &Value,
        is_nil: bool,
        members: impl Iterator<Item = (Option<&'v str>, &'v Value)>,
        verb: char,
        depth: usize,
    ) -> Result<()> {
        let depth = deeper(depth)?;
        let (name, open, separator, close) = if self.spec.go_syntax && is_nil {
            (whole.type_name(), "(nil", "", ")")
        } else if self.spec.go_syntax {
            (whole.type_name(), "{", ", ", "}")
        } else if matches!(whole, Value::Dict(_)) {
            ("map", "[", " ", "]")
        } else {
            ("", "[", " ", "]")
        };
        self.write(name)?;
        self.write(open)?;
        for (index, (key, member)) in members.enumerate() {
            if index > 0 {
                self.write(separator)?;
            }
            if let Some(key) = key {
                self.value(&key.into(), verb, depth)?;
                self.write(":")?;
            }
            self.value(member, verb, depth)?;
        }
        self.write(close)
    }

    fn fields(&mut self, whole: &Value, fields: &[(&str, Value)], verb: char) -> Result<()> {
        let (name, separator) = if self.spec.go_syntax {
            (whole.type_name(), ", ")
        } else {
            ("", " ")
        };
        self.write(name)?;
        for (index, (name, field)) in fields.iter().enumerate() {
            self.write(if index == 0 { "{" } else { separator })?;
            if self.spec.go_syntax || self.spec.field_names {
                self.write([name, ":"].concat())?;
            }
            self.value(field, verb, 0)?;
        }
        self.write("}")
    }

    /// With any other verb, Go shows the private fields of the struct.
    fn stringer(&mut self, value: &Value, text: &str, verb: char) -> Result<()> {
        if self.spec.go_syntax || !"vsqxX".contains(verb) {
            return refuse(format!(
                "the fields of a {} under %{verb}",
                value.type_name()
            ));
        }
        self.string(text.as_bytes(), verb)
    }

    fn truncated<'b>(&self, bytes: &'b [u8]) -> &'b [u8] {
        let Some(precision) = self.spec.precision else {
            return bytes;
        };
        &bytes[..runes(bytes)
            .take(precision)
            .map(|rune| rune.map_or(1, char::len_utf8))
            .sum()]
    }

    fn string(&mut self, bytes: &[u8], verb: char) -> Result<()> {
        let Spec {
            sharp,
            space,
            plus,
            go_syntax,
            precision,
            ..
        } = self.spec;
        if verb == 'x' || verb == 'X' {
            let prefix = if sharp { "0x" } else { "" };
            let mut text = String::new();
            for byte in bytes.iter().take(precision.unwrap_or(usize::MAX)) {
                // With the space flag, each byte gets a prefix of its own.
                if text.is_empty() {
                    text += prefix;
                } else if space {
                    text.extend([" ", prefix]);
                }
                text += &hex::encode([*byte]);
            }
            return self.pad(if verb == 'X' {
                text.to_uppercase()
            } else {
                text
            });
        }
        let bytes = self.truncated(bytes);
        if verb == 'q' && sharp && fits_backquotes(bytes) {
            self.pad([b"`", bytes, b"`"].concat())
        } else if verb == 'q' || go_syntax {
            self.pad(quote(bytes, '"', plus))
        } else {
            self.pad(bytes)
        }
    }

    fn integer(&mut self, number: i128, verb: char) -> Result<()> {
        let spec = self.spec;
        if number == 0 && spec.precision == Some(0) {
            return self.pad_with(" ", "");
        }
        let magnitude = number.unsigned_abs();
        let (prefix, digits) = match verb {
            'b' => ("0b", format!("{magnitude:b}")),
            'o' | 'O' => ("0", format!("{magnitude:o}")),
            'x' => ("0x", format!("{magnitude:x}")),
            'X' => ("0X", format!("{magnitude:X}")),
            _ => ("", magnitude.to_string()),
        };
        let sign = spec.sign(number < 0);
        let digits = zero_filled(&digits, spec.precision.unwrap_or(spec.zero_width(sign)));
        let prefix = if spec.sharp && !digits.starts_with(prefix) {
            prefix
        } else {
            ""
        };
        self.pad_with(
            " ",
            [sign, if verb == 'O' { "0o" } else { "" }, prefix, &digits].concat(),
        )
    }

    fn character(&mut self, code: u64, verb: char) -> Result<()> {
        let c = u32::try_from(code).ok().and_then(char::from_u32);
        let text = c.unwrap_or(char::REPLACEMENT_CHARACTER).to_string();
        match verb {
            'c' => self.pad(text),
            'q' => self.pad(quote(text.as_bytes(), '\'', self.spec.plus)),
            _ => {
                let digits = zero_filled(&format!("{code:04X}"), self.spec.precision.unwrap_or(0));
                let shown = if self.spec.sharp && c.is_some_and(is_printable) {
                    format!(" '{text}'")
                } else {
                    String::new()
                };
                self.pad_with(" ", format!("U+{digits}{shown}"))
            }
        }
    }

    fn float(&mut self, number: f64, verb: char) -> Result<()> {
        let spec = self.spec;
        let sign = spec.sign(number.is_sign_negative() && !number.is_nan());
        if number.is_nan() {
            return self.pad_with(" ", [sign, "NaN"].concat());
        }
        if number.is_infinite() {
            return self.pad_with(
                " ",
                [if sign.is_empty() { "+" } else { sign }, "Inf"].concat(),
            );
        }
        if spec.sharp {
            return refuse("the flag # on a float");
        }
        // Finding the digits of a float takes as long as several other steps.
        self.context.budget.spend(4 + spec.precision.unwrap_or(0))?;
        let digits = float::format(number.abs(), verb.to_ascii_lowercase(), spec.precision)?;
        let digits = if verb.is_ascii_uppercase() {
            digits.to_uppercase()
        } else {
            digits
        };
        self.pad_with(
            " ",
            [sign, &zero_filled(&digits, spec.zero_width(sign))].concat(),
        )
    }
}

/// `strconv.CanBackquote`.
fn fits_backquotes(bytes: &[u8]) -> bool {
    runes(bytes).all(
        |rune| matches!(rune, Ok(c) if c == '\t' || (c >= ' ' && !"`\x7f\u{feff}".contains(c))),
    )
}
