//! Jinja as cloud-init sets it up (`cloudinit/templater.py`): Jinja2's default delimiters, with
//! `trim_blocks` and the `do` statement. If the template fails, cloud-init ignores all the user data.
//!
//! This is no parser. It splits tags into tokens as Jinja2 does and pairs the blocks, and so finds
//! unfinished tags and text of other languages. What a variable holds is known only on the machine.

mod expression;
mod tokens;

use std::borrow::Cow;

use tokens::Token;

/// The statements that need an `end...`. `set` does too, if it has no `=`.
const BLOCKS: [&str; 8] = [
    "autoescape",
    "block",
    "call",
    "filter",
    "for",
    "if",
    "macro",
    "with",
];
const STATEMENTS: [&str; 7] = ["do", "extends", "from", "import", "include", "print", "set"];

/// One value of the template. A block or a comment may run from one value into a later one.
pub struct Source<'a> {
    pub text: Cow<'a, str>,
    /// Whether a line break comes right after it, and more of the document after that.
    pub ends_line: bool,
}

/// Where a tag starts.
#[derive(Clone, Copy)]
pub struct Place {
    pub source: usize,
    offset: usize,
}

impl Place {
    /// `None` in a value of one line.
    pub fn line(&self, sources: &[Source]) -> Option<usize> {
        let text = &sources[self.source].text;
        let line = text[..self.offset].matches('\n').count() + 1;
        text.trim_end().contains('\n').then_some(line)
    }
}

pub struct Fault {
    pub place: Place,
    pub problem: &'static str,
}

#[derive(Clone, Copy, Default)]
enum Mode {
    #[default]
    Text,
    Comment(Place),
    Raw(Place),
}

#[derive(Default)]
struct Reader<'a> {
    mode: Mode,
    blocks: Vec<(&'a str, Place)>,
    /// After a statement, a name may be the template's own, and a tag may never be evaluated.
    has_statement: bool,
}

/// The first fault of the template that is made of `sources`.
pub fn check(sources: &[Source]) -> Result<(), Fault> {
    let mut reader = Reader::default();
    for (index, source) in sources.iter().enumerate() {
        reader.read(index, source)?;
    }
    let (place, problem) = match (reader.mode, reader.blocks.pop()) {
        (Mode::Comment(place), _) => (place, "\"{#\" starts a comment that is never closed"),
        (Mode::Raw(place), _) => (place, "{% raw %} has no {% endraw %}"),
        (Mode::Text, Some((_, place))) => (place, "a block is never closed"),
        (Mode::Text, None) => return Ok(()),
    };
    Err(Fault { place, problem })
}

/// What `text` renders to if each `{{ ... }}` gives a plain word. `None` if it has a tag that can
/// change the text around it, or one that fails.
pub fn sample(text: &str) -> Option<Cow<'_, str>> {
    let mut rendered = String::new();
    let mut rest = text;
    while let Some(start) = find_tag(rest) {
        let inside = rest[start..].strip_prefix("{{")?;
        let (_, after) = tokens::read(inside, "}}").ok()?;
        if inside.starts_with('-') || inside[..inside.len() - after.len()].ends_with("-}}") {
            return None;
        }
        rendered.extend([&rest[..start], "x"]);
        rest = after;
    }
    Some(if rendered.is_empty() {
        text.into()
    } else {
        (rendered + rest).into()
    })
}

impl<'a> Reader<'a> {
    fn read(&mut self, index: usize, source: &'a Source) -> Result<(), Fault> {
        let text = &*source.text;
        let mut rest = text;
        loop {
            let after = match self.mode {
                Mode::Comment(_) => rest.split_once("#}").map(|(_, after)| after),
                Mode::Raw(_) => after_endraw(rest),
                Mode::Text => {
                    let Some(start) = find_tag(rest) else {
                        return Ok(());
                    };
                    let offset = text.len() - rest.len() + start;
                    let place = Place {
                        source: index,
                        offset,
                    };
                    rest = self
                        .tag(text, place)
                        .map_err(|problem| Fault { place, problem })?;
                    if !matches!(self.mode, Mode::Text) {
                        continue;
                    }
                    Some(rest)
                }
            };
            let Some(after) = after else { return Ok(()) };
            self.mode = Mode::Text;
            rest = after;
            if rest.is_empty() && source.ends_line && self.blocks.is_empty() && trims_line(text) {
                let problem = "a tag at the very end removes the line break that ends the value";
                let place = Place {
                    source: index,
                    offset: text.len(),
                };
                return Err(Fault { place, problem });
            }
        }
    }

    /// Reads the tag at `place`, or the start of a comment, and returns the text after it.
    fn tag(&mut self, text: &'a str, place: Place) -> Result<&'a str, &'static str> {
        let (before, tag) = text.split_at(place.offset);
        let (opener, inside) = tag.split_at(2);
        match opener {
            "{#" if before.ends_with('$') => {
                Err("the shell's \"${#\" starts a comment that swallows what follows")
            }
            "{#" => {
                self.mode = Mode::Comment(place);
                Ok(inside)
            }
            "{{" => {
                let (tokens, after) = tokens::read(inside, "}}")?;
                expression::check_syntax(&tokens)?;
                if !self.has_statement {
                    expression::check_names(inside, &tokens)?;
                }
                Ok(after)
            }
            _ => {
                let (tokens, after) = tokens::read(inside, "%}")?;
                self.statement(&tokens, place)?;
                Ok(after)
            }
        }
    }

    fn statement(&mut self, tokens: &[Token<'a>], place: Place) -> Result<(), &'static str> {
        let [Token::Name(name), arguments @ ..] = tokens else {
            return Err("\"{%\" is not followed by a statement");
        };
        if *name == "raw" {
            self.mode = Mode::Raw(place);
            return Ok(());
        }
        expression::check_quotes(arguments)?;
        self.has_statement = true;
        let innermost = self.blocks.last().map(|(block, _)| *block);
        let sets_block = *name == "set" && !assigns(arguments);
        if BLOCKS.contains(name) || sets_block {
            self.blocks.push((*name, place));
        } else if innermost.is_some() && name.strip_prefix("end") == innermost {
            self.blocks.pop();
        } else if !STATEMENTS.contains(name) && !continues(innermost, name) {
            return Err("a statement is unknown, or belongs to no open block");
        }
        Ok(())
    }
}

/// Whether `set` has a value. After a `|`, an `=` belongs to a filter of the block's text.
fn assigns(arguments: &[Token]) -> bool {
    let mut target = arguments
        .iter()
        .take_while(|token| **token != Token::Sign('|'));
    target.any(|token| *token == Token::Sign('='))
}

fn continues(block: Option<&str>, statement: &str) -> bool {
    matches!(
        (block, statement),
        (Some("if"), "elif" | "else") | (Some("for"), "else")
    )
}

/// Whether the tag that ends `text` takes the next line break with it, which joins two lines of YAML.
fn trims_line(text: &str) -> bool {
    let rest = text.strip_suffix("%}").or_else(|| text.strip_suffix("#}"));
    rest.is_some_and(|rest| !rest.ends_with('+')) || text.ends_with("-}}")
}

fn find_tag(text: &str) -> Option<usize> {
    text.match_indices('{')
        .map(|(start, _)| start)
        .find(|start| text[start + 1..].starts_with(['{', '%', '#']))
}

fn after_endraw(text: &str) -> Option<&str> {
    text.match_indices("{%").find_map(|(start, _)| {
        let inside = without_modifier(&text[start + 2..]).trim_start();
        without_modifier(inside.strip_prefix("endraw")?.trim_start()).strip_prefix("%}")
    })
}

/// A `-` or `+` next to a delimiter says what becomes of the white space beyond it.
fn without_modifier(text: &str) -> &str {
    text.strip_prefix(['-', '+']).unwrap_or(text)
}
