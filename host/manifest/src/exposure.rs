//! Whether some text may show a secret, so that a message must not quote it.
//!
//! These judge by patterns, since the text is often what failed to parse. A false alarm costs only an excerpt.

use std::sync::LazyLock;

use regex::Regex;

use crate::names_a_secret;

/// Whether an `@` follows a scheme or `USER:`, other than that of a digest or a bundled plugin's version.
pub(crate) fn may_hold_login(line: &str) -> bool {
    static PATTERNS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        [r"@sha256:|builtin:[a-z0-9-]+@", r"://.*@|:[^[:space:]]*@"]
            .map(|pattern| Regex::new(pattern).expect("a valid pattern"))
    });
    let [harmless, login] = &*PATTERNS;
    login.is_match(&harmless.replace_all(line, ""))
}

/// Judges by the text, so it also finds a Secret that is broken or that another object embeds.
pub(crate) fn may_hold_secret(text: &str) -> bool {
    static SIGNS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        [
            r"kind[^[:word:]]+Secret(List)?(?-u:\b)",
            r"(?-u:\b)(data|stringData)(?-u:\b)",
        ]
        .map(|pattern| Regex::new(pattern).expect("a valid pattern"))
    });
    SIGNS.iter().all(|sign| sign.is_match(text))
}

/// Whether another program's message may quote a Secret, a login or the value of a secret's name.
pub fn may_expose_secret(text: &str) -> bool {
    let mut lines = text.lines().zip([""].into_iter().chain(text.lines()));
    may_hold_secret(text)
        || lines.any(|(line, above)| may_hold_login(line) || may_assign_secret(above, line))
}

/// Whether a line writes out the value of a secret's name. The text need not be valid YAML.
pub(crate) fn may_assign_secret(line_above: &str, line: &str) -> bool {
    static PATTERNS: LazyLock<[Regex; 3]> = LazyLock::new(|| {
        [
            r#"([[:word:]-]+)["']?[ \t]*[:=][ \t]*["']?[^ \t"'${]"#,
            r#"name["']?:[ \t]*["']?([[:word:]-]+)"#,
            r#"value["']?:[ \t]*["']?[^ \t"'$]"#,
        ]
        .map(|pattern| Regex::new(pattern).expect("a valid pattern"))
    });
    let [assignment, entry_name, entry_value] = &*PATTERNS;
    // As in a container's `env`, the name may be on the line above its value.
    let is_secret_entry = finds_secret_name(entry_name, line)
        || !entry_name.is_match(line) && finds_secret_name(entry_name, line_above);
    finds_secret_name(assignment, line) || is_secret_entry && entry_value.is_match(line)
}

/// Whether the pattern's group is anywhere the name of a secret.
fn finds_secret_name(pattern: &Regex, line: &str) -> bool {
    let mut from = 0;
    while let Some(name) = pattern.captures_at(line, from).and_then(|all| all.get(1)) {
        if names_a_secret(name.as_str()) {
            return true;
        }
        // The next name may start within this match, as in `env: TOKEN=x`.
        from = name.end();
    }
    false
}
