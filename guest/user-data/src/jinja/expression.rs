//! What cannot stand in an expression.

use super::tokens::Token::{self, Name, Number, Sign, Text};

const WORD_OPERATORS: [&str; 6] = ["and", "else", "if", "in", "is", "or"];

/// Those of Jinja2 3.1. cloud-init adds none.
const FILTERS: &str = "abs attr batch capitalize center count d default dictsort e escape \
    filesizeformat first float forceescape format groupby indent int items join last length list \
    lower map max min pprint random reject rejectattr replace reverse round safe select selectattr \
    slice sort string striptags sum title tojson trim truncate unique upper urlencode urlize \
    wordcount wordwrap xmlattr";

const NOT_AN_EXPRESSION: &str = "what follows \"{{\" is no Jinja expression";

/// Operands and operators must take turns.
pub fn check_syntax(tokens: &[Token]) -> Result<(), &'static str> {
    let mut wants_operand = true;
    for (index, token) in tokens.iter().enumerate() {
        let before = &tokens[..index];
        let next = if wants_operand {
            at_operand(before, *token)
        } else {
            after_operand(before, *token)
        };
        wants_operand = next.ok_or(NOT_AN_EXPRESSION)?;
    }
    if wants_operand && tokens.last() != Some(&Sign(',')) {
        return Err(NOT_AN_EXPRESSION);
    }
    Ok(())
}

/// Whether an operand is still wanted after `token`, or `None` if the token cannot stand here.
fn at_operand(before: &[Token], token: Token) -> Option<bool> {
    match (before.last(), token) {
        (Some(Sign('.')), Name(_) | Number) => Some(false),
        (Some(Sign('.')), _) => None,
        (_, Name("not") | Sign('(' | '[' | '{' | '+' | '-')) => Some(true),
        (_, Name(_) | Number | Text | Sign(')' | ']' | '}')) => Some(false),
        // A slice, `*arguments`, or the second character of an operator.
        (Some(Sign(_)), Sign(':' | ',' | '*' | '/' | '=')) => Some(true),
        _ => None,
    }
}

/// Whether an operand is wanted after `token`, or `None` if the token cannot stand here.
fn after_operand(before: &[Token], token: Token) -> Option<bool> {
    match (before, token) {
        (_, Name(word)) if WORD_OPERATORS.contains(&word) => Some(true),
        // `not in`, and strings that are joined.
        (_, Name("not") | Sign(')' | ']' | '}')) | ([.., Text], Text) => Some(false),
        (_, Sign(_)) => Some(true),
        // The argument of a test, as in `is divisibleby 3`.
        ([.., Name("is"), Name(_)] | [.., Name("is"), Name("not"), Name(_)], _) => Some(false),
        _ => None,
    }
}

/// For a statement, whose other syntax is not checked. Doubled quotes make `'a'` into `''a''`.
pub fn check_quotes(tokens: &[Token]) -> Result<(), &'static str> {
    for three in tokens.windows(3) {
        if matches!(three, [Text, Name(word), Text] if !WORD_OPERATORS.contains(word)) {
            return Err("a word stands between two strings");
        }
    }
    Ok(())
}

/// Finds what parses, but fails when it is evaluated with only cloud-init's variables.
/// `source` is the text from the tag's inside on.
pub fn check_names(source: &str, tokens: &[Token]) -> Result<(), &'static str> {
    if is_go_action(source, tokens) {
        return Err("a tag is in the syntax of Go templates");
    }
    let may_skip_part = |token: &Token| matches!(token, Name("if" | "and" | "or"));
    if tokens.iter().any(may_skip_part) {
        return Ok(());
    }
    for start in 0..tokens.len() {
        match tokens[start..] {
            [Sign('|'), Name(filter), ..] if !FILTERS.split(' ').any(|known| known == filter) => {
                return Err("a tag uses a filter that Jinja does not have");
            }
            [
                Sign('.'),
                Name(_),
                Sign('-'),
                Name(_),
                Sign('.' | '[' | '('),
                ..,
            ] => {}
            [Sign('.'), Name(_), Sign('-'), Name(_), ..] => {
                return Err("a - in a name is read as a subtraction, where cloud-init has an _");
            }
            _ => {}
        }
    }
    Ok(())
}

/// Jinja reads `{{ json .State }}` as a field of the undefined variable `json`.
fn is_go_action(source: &str, tokens: &[Token]) -> bool {
    let [Name(first), Sign('.'), ..] = tokens else {
        return false;
    };
    let is_spaced = source
        .split_once(first)
        .is_some_and(|(_, rest)| rest.starts_with(' '));
    is_spaced && !matches!(*first, "ds" | "v1")
}
