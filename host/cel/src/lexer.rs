//! Splits an expression into tokens.

use capiwasm_gostd::strconv;

use super::Mistake;
use super::ast::Literal;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Token<'a> {
    Word(&'a str),
    Symbol(&'a str),
    /// Without its sign, which decides whether it fits.
    Int(u64),
    Literal(Literal),
    End,
}

/// Tokens and their byte offsets. The last is [`Token::End`].
pub(super) fn tokens(source: &str) -> Result<Vec<(Token<'_>, usize)>, Mistake> {
    let mut tokens = Vec::new();
    let mut rest = source;
    loop {
        rest = rest.trim_ascii_start();
        let offset = source.len() - rest.len();
        if rest.is_empty() {
            tokens.push((Token::End, offset));
            return Ok(tokens);
        }
        if rest.starts_with("//") {
            rest = rest.trim_start_matches(|character| character != '\n');
            continue;
        }
        let (token, length) = token(rest)
            .map_err(|message| Mistake::new(offset, format!("Syntax error: {message}")))?;
        tokens.push((token, offset));
        rest = &rest[length..];
    }
}

fn span(text: &str, belongs: impl Fn(&u8) -> bool) -> usize {
    text.bytes().take_while(belongs).count()
}

fn count_digits(text: &str, radix: u32) -> usize {
    span(text, |byte| char::from(*byte).is_digit(radix))
}

fn token(text: &str) -> Result<(Token<'_>, usize), &'static str> {
    if span(text.strip_prefix('.').unwrap_or(text), u8::is_ascii_digit) > 0 {
        return number(text).ok_or("invalid number");
    }
    let (word, after) = text.split_at(span(text, |byte| {
        byte.is_ascii_alphanumeric() || *byte == b'_'
    }));
    let prefix = word.to_ascii_lowercase();
    if after.starts_with(['"', '\'']) && matches!(prefix.as_str(), "" | "r" | "b" | "br" | "rb") {
        let (literal, length) = quoted(after, prefix.contains('r'), prefix.contains('b'))
            .ok_or("invalid or unterminated string")?;
        return Ok((Token::Literal(literal), word.len() + length));
    }
    let token = match word {
        "true" | "false" => Token::Literal(Literal::Bool(word == "true")),
        "null" => Token::Literal(Literal::Null),
        "in" => Token::Symbol(word),
        "" => {
            let symbols = "== != <= >= && || < > + - * / % ! ? : . , ( ) [ ] { }";
            let symbol = symbols
                .split(' ')
                .find(|symbol| text.starts_with(symbol))
                .ok_or("unexpected character")?;
            return Ok((Token::Symbol(symbol), symbol.len()));
        }
        _ => Token::Word(word),
    };
    Ok((token, word.len()))
}

fn number(text: &str) -> Option<(Token<'static>, usize)> {
    let (start, radix) = if text.starts_with("0x") {
        (2, 16)
    } else {
        (0, 10)
    };
    let whole = start + count_digits(&text[start..], radix);
    // A point and then an exponent, each only if digits follow it: `1.max()` calls a method.
    let mut end = whole;
    for markers in [&["."][..], &["e+", "e-", "E+", "E-", "e", "E"]] {
        if let Some(marker) = markers
            .iter()
            .find(|marker| radix == 10 && text[end..].starts_with(**marker))
            && let count @ 1.. = count_digits(&text[end + marker.len()..], radix)
        {
            end += marker.len() + count;
        }
    }
    if end > whole {
        let double = text[..end]
            .parse()
            .ok()
            .filter(|double: &f64| double.is_finite())?;
        return Some((Token::Literal(Literal::Double(double)), end));
    }
    let magnitude = u64::from_str_radix(&text[start..end], radix).ok()?;
    if text[end..].starts_with(['u', 'U']) {
        return Some((Token::Literal(Literal::Uint(magnitude)), end + 1));
    }
    Some((Token::Int(magnitude), end))
}

fn quoted(text: &str, is_raw: bool, is_bytes: bool) -> Option<(Literal, usize)> {
    let quote = ["\"\"\"", "'''", "\"", "'"]
        .into_iter()
        .find(|quote| text.starts_with(quote))?;
    let mut rest = &text[quote.len()..];
    let mut bytes = Vec::new();
    while !rest.starts_with(quote) {
        let mut character = rest.chars().next()?;
        rest = &rest[character.len_utf8()..];
        match character {
            '\n' | '\r' if quote.len() == 1 => return None,
            // Within triple quotes, every kind of line break becomes a line feed.
            '\r' if rest.starts_with('\n') => continue,
            '\r' => character = '\n',
            '\\' if !is_raw => {
                let is_unicode = rest.starts_with(['u', 'U']);
                let code = escape(&mut rest)?;
                if is_bytes {
                    bytes.push(u8::try_from(code).ok().filter(|_| !is_unicode)?);
                    continue;
                }
                character = char::from_u32(code)?;
            }
            _ => {}
        }
        bytes.extend(character.encode_utf8(&mut [0; 4]).as_bytes());
    }
    let literal = if is_bytes {
        Literal::Bytes(bytes)
    } else {
        Literal::String(String::from_utf8(bytes).ok()?)
    };
    Some((literal, text.len() - rest.len() + quote.len()))
}

/// Takes what follows a backslash off the front, and gives the code that it stands for.
fn escape(rest: &mut &str) -> Option<u32> {
    let (digits, radix) = match rest.chars().next()? {
        'x' | 'X' => (1..3, 16),
        'u' => (1..5, 16),
        'U' => (1..9, 16),
        '0'..='3' => (0..3, 8),
        letter => {
            let character = strconv::control_character(letter)
                .or("\\\"'`?".contains(letter).then_some(letter))?;
            *rest = &rest[1..];
            return Some(character.into());
        }
    };
    let code = rest
        .get(digits.clone())
        .filter(|code| !code.starts_with('+'))?;
    *rest = &rest[digits.end..];
    u32::from_str_radix(code, radix).ok()
}
