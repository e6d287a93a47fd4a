//! The tokens of one tag, as `jinja2/lexer.py` reads them.

use super::without_modifier;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Token<'a> {
    Name(&'a str),
    /// Of `1.5`, each side of the dot is one.
    Number,
    Text,
    /// A bracket, or one character of an operator.
    Sign(char),
}

const SIGNS: &str = "+-*/%~=<>.:|,;";
const UNCLOSED: &str = "a tag is never closed";

/// The tokens from the start of `inside` to the delimiter `end`, and the text after that.
pub fn read<'a>(inside: &'a str, end: &str) -> Result<(Vec<Token<'a>>, &'a str), &'static str> {
    let mut tokens = Vec::new();
    let mut closers = Vec::new();
    let mut rest = without_modifier(inside);
    loop {
        rest = rest.trim_start();
        if closers.is_empty()
            && let Some(after) = without_modifier(rest).strip_prefix(end)
        {
            return Ok((tokens, after));
        }
        let (token, after) = next(rest)?;
        match token {
            Token::Sign('(') => closers.push(')'),
            Token::Sign('[') => closers.push(']'),
            Token::Sign('{') => closers.push('}'),
            Token::Sign(closer @ (')' | ']' | '}')) if closers.pop() != Some(closer) => {
                return Err("a tag is not closed, or its brackets do not match");
            }
            _ => {}
        }
        tokens.push(token);
        rest = after;
    }
}

fn next(text: &str) -> Result<(Token<'_>, &str), &'static str> {
    let first = text.chars().next().ok_or(UNCLOSED)?;
    if is_word_character(first) {
        let length = text.find(|c| !is_word_character(c));
        let (word, after) = text.split_at(length.unwrap_or(text.len()));
        let token = if first.is_ascii_digit() {
            Token::Number
        } else {
            Token::Name(word)
        };
        Ok((token, after))
    } else if matches!(first, '"' | '\'') {
        Ok((
            Token::Text,
            after_string(&text[1..], first).ok_or(UNCLOSED)?,
        ))
    } else if SIGNS.contains(first) || "()[]{}".contains(first) || text.starts_with("!=") {
        Ok((Token::Sign(first), &text[1..]))
    } else {
        Err("a tag has a character that Jinja does not allow, such as $ or a backslash")
    }
}

fn is_word_character(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

fn after_string(text: &str, quote: char) -> Option<&str> {
    let mut characters = text.chars();
    loop {
        match characters.next()? {
            '\\' => _ = characters.next(),
            character if character == quote => return Some(characters.as_str()),
            _ => {}
        }
    }
}
