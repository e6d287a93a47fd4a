//! Reads a format string, and writes Go's complaints about it into the output.

use super::Spec;
use super::verbs::Printer;
use crate::ArtifactKind::BadVerb;
use crate::context::Context;
use crate::error::Result;
use crate::value::Value;

/// Go gives up on a width, precision or index beyond this.
const LARGEST: usize = 1_000_000;

/// `Sprintf`.
pub fn printf(context: &Context, format: &str, arguments: &[Value]) -> Result<Vec<u8>> {
    let mut output = Vec::new();
    let printer = Printer {
        context,
        output: &mut output,
        spec: Spec::default(),
    };
    Format {
        printer,
        rest: format,
        arguments,
        next: 0,
        reordered: false,
        bad_index: false,
    }
    .run()?;
    Ok(output)
}

struct Format<'a> {
    printer: Printer<'a>,
    rest: &'a str,
    arguments: &'a [Value],
    next: usize,
    /// Whether any verb had an index such as `[2]`.
    reordered: bool,
    bad_index: bool,
}

impl Format<'_> {
    fn run(mut self) -> Result<()> {
        while let Some((text, rest)) = self.rest.split_once('%') {
            self.printer.context.budget.spend(1)?;
            self.printer.write(text)?;
            self.rest = rest;
            self.directive()?;
        }
        self.printer.write(self.rest)?;
        if self.reordered || self.next == self.arguments.len() {
            return Ok(());
        }
        self.printer.spec = Spec::default();
        for (index, extra) in self.arguments[self.next..].iter().enumerate() {
            if index == 0 {
                self.printer.write_artifact(BadVerb, "%!(EXTRA ")?;
            } else {
                self.printer.write(", ")?;
            }
            if !extra.is_nil() {
                self.printer.write([extra.type_name(), "="].concat())?;
            }
            self.printer.argument(extra, 'v')?;
        }
        self.printer.write(")")
    }

    fn accept(&mut self, c: char) -> bool {
        self.rest
            .strip_prefix(c)
            .map(|rest| self.rest = rest)
            .is_some()
    }

    fn directive(&mut self) -> Result<()> {
        let mut spec = self.spec()?;
        let mut chars = self.rest.chars();
        let Some(verb) = chars.next() else {
            return self.printer.write_artifact(BadVerb, "%!(NOVERB)");
        };
        self.rest = chars.as_str();
        // A percent sign takes no argument, and ignores flags and a bad index.
        if verb == '%' {
            return self.printer.write("%");
        }
        if self.bad_index {
            return self
                .printer
                .write_artifact(BadVerb, &format!("%!{verb}(BADINDEX)"));
        }
        match self.arguments.get(self.next) {
            None => self
                .printer
                .write_artifact(BadVerb, &format!("%!{verb}(MISSING)")),
            Some(argument) => {
                // With `%v`, the flags `#` and `+` ask for Go's syntax and for the names of fields.
                if verb == 'v' {
                    spec = Spec {
                        go_syntax: spec.sharp,
                        field_names: spec.plus,
                        sharp: false,
                        plus: false,
                        ..spec
                    };
                }
                self.next += 1;
                self.printer.spec = spec;
                self.printer.argument(argument, verb)
            }
        }
    }

    /// Reads all that stands between a `%` and its verb.
    fn spec(&mut self) -> Result<Spec> {
        let (flags, rest) = self.rest.split_at(
            self.rest
                .find(|c| !"+-# 0".contains(c))
                .unwrap_or(self.rest.len()),
        );
        self.rest = rest;
        let [plus, minus, sharp, space, zero] =
            ['+', '-', '#', ' ', '0'].map(|flag| flags.contains(flag));
        let mut spec = Spec {
            plus,
            minus,
            sharp,
            space,
            zero,
            ..Spec::default()
        };

        self.bad_index = false;
        let mut follows_index = self.index()?;
        if self.accept('*') {
            let width = self.star();
            if width.is_none() {
                self.printer.write_artifact(BadVerb, "%!(BADWIDTH)")?;
            }
            spec.minus |= width.is_some_and(isize::is_negative);
            spec.width = width.map(isize::unsigned_abs);
            follows_index = false;
        } else {
            spec.width = number(&mut self.rest);
            self.bad_index |= follows_index && spec.width.is_some();
        }
        if self.rest.len() > 1 && self.accept('.') {
            self.bad_index |= follows_index;
            follows_index = self.index()?;
            if self.accept('*') {
                spec.precision = self.star().and_then(|precision| precision.try_into().ok());
                if spec.precision.is_none() {
                    self.printer.write_artifact(BadVerb, "%!(BADPREC)")?;
                }
                follows_index = false;
            } else {
                spec.precision = number(&mut self.rest).or(Some(0));
            }
        }
        if !follows_index {
            self.index()?;
        }
        Ok(spec)
    }

    /// Takes a width or precision from the arguments.
    fn star(&mut self) -> Option<isize> {
        let argument = self.arguments.get(self.next)?;
        self.next += 1;
        isize::try_from(argument.integer()?)
            .ok()
            .filter(|number| number.unsigned_abs() <= LARGEST)
    }

    /// Follows an index such as `[2]`, and tells whether there was a well-formed one.
    fn index(&mut self) -> Result<bool> {
        if !self.accept('[') {
            return Ok(false);
        }
        self.reordered = true;
        self.printer.context.budget.spend_bytes(self.rest.len())?;
        let mut index = None;
        if let Some((mut digits, rest)) = self.rest.split_once(']').filter(|_| self.rest.len() > 1)
        {
            self.rest = rest;
            index = number(&mut digits).filter(|_| digits.is_empty());
        }
        match index {
            Some(index) if (1..=self.arguments.len()).contains(&index) => self.next = index - 1,
            _ => self.bad_index = true,
        }
        Ok(index.is_some())
    }
}

/// Takes digits off `rest`. A number that is far too large takes all of `rest` with it.
fn number(rest: &mut &str) -> Option<usize> {
    let mut number = None;
    while let Some(digit) = rest.bytes().next().filter(u8::is_ascii_digit) {
        if number > Some(LARGEST) {
            *rest = "";
            return None;
        }
        number = Some(number.unwrap_or(0) * 10 + usize::from(digit - b'0'));
        *rest = &rest[1..];
    }
    number
}
