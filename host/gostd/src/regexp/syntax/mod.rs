//! Rewrites a regular expression from Go's syntax into that of the `regex` crate.
//!
//! The two match alike but read differently: in Go `\d` and `\b` are ASCII, `[[a]` and `a{` are
//! valid, and `a**` is not. Every literal is written out as an escape, so none changes meaning.

mod characters;

use crate::{Error, Result, refuse};
use characters::literal;

/// Go's limit on a count, and on the product of counts within each other.
const MOST_REPEATS: usize = 1000;

/// A pattern in the syntax of the `regex` crate, and what is known of it.
pub struct Translation {
    pub(super) pattern: String,
    /// The name of each group from the first on, or "". Go lets two groups share one.
    pub names: Vec<String>,
    /// Whether it uses Unicode's tables, of which Go has an older version.
    pub uses_tables: bool,
    /// Whether it repeats something that can be empty, which the two engines give up on differently.
    pub repeats_empty: bool,
    /// A bound on its size, once counts are written out.
    pub size: usize,
}

pub fn translate(source: &str) -> Result<Translation> {
    let translation = Translation {
        pattern: String::new(),
        names: Vec::new(),
        uses_tables: false,
        repeats_empty: false,
        size: 1,
    };
    let mut reader = Reader {
        rest: source,
        translation,
        groups: vec![Group::new()],
        last: None,
        after_named_classes: source.rsplit(":]").next().map_or(0, str::len),
    };
    while let Some(c) = reader.next() {
        reader.item(c)?;
    }
    if reader.groups.len() > 1 {
        return invalid("missing closing )");
    }
    Ok(reader.translation)
}

fn invalid<T>(problem: &str) -> Result<T> {
    Err(Error::Invalid(format!("error parsing regexp: {problem}")))
}

/// Something that a repetition can apply to.
#[derive(Clone, Copy)]
struct Atom {
    /// The largest product of counts within it.
    repeats: usize,
    size: usize,
    can_be_empty: bool,
}

struct Group {
    /// What is known of it so far. `can_be_empty` is about the finished alternatives.
    atom: Atom,
    /// How many atoms of the current alternative cannot be empty.
    solid: usize,
}

impl Group {
    fn new() -> Self {
        Self {
            atom: Atom {
                repeats: 1,
                size: 1,
                can_be_empty: false,
            },
            solid: 0,
        }
    }
}

enum Last {
    Atom(Atom),
    Repetition,
    Flags,
}

struct Reader<'a> {
    rest: &'a str,
    translation: Translation,
    /// Never empty: the whole expression is the first.
    groups: Vec<Group>,
    last: Option<Last>,
    /// How many bytes follow the last `:]`. Searching them at each `[:` would be quadratic.
    after_named_classes: usize,
}

impl Reader<'_> {
    fn next(&mut self) -> Option<char> {
        let mut chars = self.rest.chars();
        let next = chars.next();
        self.rest = chars.as_str();
        next
    }

    fn accept(&mut self, prefix: &str) -> bool {
        self.rest
            .strip_prefix(prefix)
            .map(|rest| self.rest = rest)
            .is_some()
    }

    fn group(&mut self) -> &mut Group {
        let innermost = self.groups.len() - 1;
        &mut self.groups[innermost]
    }

    fn count(&mut self, atom: Atom) {
        let group = self.group();
        group.atom.repeats = group.atom.repeats.max(atom.repeats);
        group.atom.size += atom.size;
        group.solid += usize::from(!atom.can_be_empty);
        self.translation.size = self.groups[0].atom.size;
        self.last = Some(Last::Atom(atom));
    }

    fn atom(&mut self, pattern: &str, can_be_empty: bool) {
        self.count(Atom {
            repeats: 1,
            size: 1,
            can_be_empty,
        });
        self.translation.pattern += pattern;
    }

    fn item(&mut self, c: char) -> Result<()> {
        match c {
            '(' => self.open()?,
            ')' => {
                let Some(Group { atom, solid }) =
                    self.groups.pop().filter(|_| !self.groups.is_empty())
                else {
                    return invalid("unexpected )");
                };
                self.translation.pattern.push(')');
                self.count(Atom {
                    can_be_empty: atom.can_be_empty || solid == 0,
                    ..atom
                });
            }
            '|' => {
                let group = self.group();
                group.atom.can_be_empty |= std::mem::take(&mut group.solid) == 0;
                self.translation.pattern.push('|');
                self.last = None;
            }
            '*' => self.repeat(0, None)?,
            '+' => self.repeat(1, None)?,
            '?' => self.repeat(0, Some(1))?,
            '{' => match self.counts() {
                Some((least, most)) => self.repeat(least, most)?,
                None => self.atom(&literal(c), false),
            },
            '^' | '$' | '.' => self.atom(&c.to_string(), c != '.'),
            '[' => {
                let class = self.class()?;
                self.atom(&class, false);
            }
            '\\' => self.escape()?,
            _ => self.atom(&literal(c), false),
        }
        Ok(())
    }

    fn open(&mut self) -> Result<()> {
        let mut opening = "(".to_owned();
        if self.accept("?P<") || self.accept("?<") {
            let Some((name, rest)) = self
                .rest
                .split_once('>')
                .filter(|(name, _)| is_group_name(name))
            else {
                return invalid("invalid named capture");
            };
            self.translation.names.push(name.into());
            self.rest = rest;
        } else if self.accept("?") {
            let (flags, rest) = self.rest.split_at(self.rest.find([':', ')']).unwrap_or(0));
            let (on, off) = flags.split_once('-').unwrap_or((flags, ""));
            let is_known = on
                .chars()
                .chain(off.chars())
                .all(|flag| "imsU".contains(flag));
            if !is_known || flags.ends_with('-') || !rest.starts_with([':', ')']) {
                return invalid("invalid or unsupported Perl syntax");
            }
            // The crate takes each flag once only.
            let [on, off] = [(on, off), (off, "")].map(|(wanted, unwanted)| {
                "imsU"
                    .chars()
                    .filter(|&flag| wanted.contains(flag) && !unwanted.contains(flag))
                    .collect::<String>()
            });
            self.translation.uses_tables |= on.contains('i');
            opening = format!(
                "(?u{on}{}{off}{}",
                if off.is_empty() { "" } else { "-" },
                &rest[..1]
            );
            self.rest = &rest[1..];
        } else {
            self.translation.names.push(String::new());
        }
        if opening.ends_with(')') {
            self.last = self.last.take().map(|_| Last::Flags);
        } else {
            self.groups.push(Group::new());
            self.last = None;
        }
        self.translation.pattern += &opening;
        Ok(())
    }

    /// What follows `{`, if it makes a repetition.
    fn counts(&mut self) -> Option<(usize, Option<usize>)> {
        let (inside, rest) = self
            .rest
            .split_at(self.rest.find(|c: char| !c.is_ascii_digit() && c != ',')?);
        let counts = match inside.split_once(',') {
            None => (parse_count(inside)?, parse_count(inside)),
            Some((least, "")) => (parse_count(least)?, None),
            Some((least, most)) => (parse_count(least)?, Some(parse_count(most)?)),
        };
        self.rest = rest.strip_prefix('}')?;
        Some(counts)
    }

    fn repeat(&mut self, least: usize, most: Option<usize>) -> Result<()> {
        let atom = match self.last {
            Some(Last::Atom(atom)) => atom,
            Some(Last::Repetition) => return invalid("invalid nested repetition operator"),
            Some(Last::Flags) => {
                return refuse(
                    "a repetition right after flags or an empty \\Q in a regular expression",
                );
            }
            None => return invalid("missing argument to repetition operator"),
        };
        let copies = most.unwrap_or(least.max(1));
        let repeats = atom.repeats.saturating_mul(copies);
        if least > copies || repeats > MOST_REPEATS {
            return invalid("invalid repeat count");
        }
        if copies == 0 && atom.repeats > 1 {
            return refuse("counts within a count of zero in a regular expression");
        }
        // The atom has been counted once already, so only its further copies add to the size.
        self.group().solid -= usize::from(!atom.can_be_empty);
        self.count(Atom {
            repeats,
            size: atom.size * copies.saturating_sub(1),
            can_be_empty: atom.can_be_empty || least == 0,
        });
        self.last = Some(Last::Repetition);
        self.translation.repeats_empty |= atom.can_be_empty && most.is_none();
        let lazy = if self.accept("?") { "?" } else { "" };
        self.translation.pattern += &format!(
            "{{{least},{}}}{lazy}",
            most.map(|most| most.to_string()).unwrap_or_default()
        );
        Ok(())
    }

    fn escape(&mut self) -> Result<()> {
        let assertions = [
            ("A", r"\A"),
            ("z", r"\z"),
            ("b", r"(?-u:\b)"),
            ("B", r"(?-u:\B)"),
        ];
        if let Some((_, assertion)) = assertions.iter().find(|(letter, _)| self.accept(letter)) {
            self.atom(assertion, true);
        } else if self.accept("Q") {
            let (text, rest) = self.rest.split_once(r"\E").unwrap_or((self.rest, ""));
            self.rest = rest;
            self.last = self.last.take().map(|_| Last::Flags);
            text.chars().for_each(|c| self.atom(&literal(c), false));
        } else {
            let pattern = match self.named_class()? {
                Some(class) => class,
                None => literal(self.escaped_character()?),
            };
            self.atom(&pattern, false);
        }
        Ok(())
    }
}

/// See `isValidCaptureName`.
fn is_group_name(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

/// One count of a repetition. With a leading zero it is none, and Go reads the braces as text.
/// One that overflows is left for the limit to refuse.
fn parse_count(text: &str) -> Option<usize> {
    let is_plain =
        !text.is_empty() && (text == "0" || !text.starts_with('0')) && !text.contains(',');
    is_plain.then(|| text.parse().unwrap_or(usize::MAX))
}
