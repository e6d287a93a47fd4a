//! Kubernetes' rules for names. Each check returns what is wrong, in Kubernetes' words.

use crate::is_match;

const LABEL: &str = "[a-z0-9]([-a-z0-9]*[a-z0-9])?";
const KEY: &str = "([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9]";
const ENDS: &str = "and must start and end with an alphanumeric character";
const KEY_CHARACTERS: &str = "consist of alphanumeric characters, '-', '_' or '.'";

/// Whether the text is an RFC 1123 label, whatever its length.
pub fn has_label_syntax(text: &str) -> bool {
    is_match!(&format!("^{LABEL}$"), text)
}

fn has_key_syntax(text: &str) -> bool {
    is_match!(&format!("^{KEY}$"), text)
}

fn too_long(text: &str, max: usize, unit: &str) -> Vec<String> {
    (text.len() > max)
        .then(|| format!("must be no more than {max} {unit}"))
        .into_iter()
        .collect()
}

fn mismatch(rule: &str, pattern: &str, examples: &[&str]) -> String {
    let examples: Vec<_> = examples
        .iter()
        .map(|example| format!("'{example}', "))
        .collect();
    format!(
        "{rule} (e.g. {}regex used for validation is '{pattern}')",
        examples.join(" or ")
    )
}

/// `IsDNS1123Label`: the name of a namespace.
pub fn dns1123_label(text: &str) -> Vec<String> {
    let mut faults = too_long(text, 63, "characters");
    if !text.split('.').all(has_label_syntax) {
        let rule = format!(
            "a lowercase RFC 1123 label must consist of lower case alphanumeric characters or '-', {ENDS}"
        );
        faults.push(mismatch(&rule, LABEL, &["my-name", "123-abc"]));
    } else if text.contains('.') {
        faults.push("must not contain dots".to_owned());
    }
    faults
}

/// `IsDNS1123Subdomain`: the name of most objects.
pub fn dns1123_subdomain(text: &str) -> Vec<String> {
    subdomain(text, "characters")
}

fn subdomain(text: &str, unit: &str) -> Vec<String> {
    let mut faults = too_long(text, 253, unit);
    if !text.split('.').all(has_label_syntax) {
        let rule = format!(
            "a lowercase RFC 1123 subdomain must consist of lower case alphanumeric characters, '-' or '.', {ENDS}"
        );
        faults.push(mismatch(
            &rule,
            &format!(r"{LABEL}(\.{LABEL})*"),
            &["example.com"],
        ));
    }
    faults
}

/// `IsDNS1035Label`: the name of a Service.
pub fn dns1035_label(text: &str) -> Vec<String> {
    let mut faults = too_long(text, 63, "characters");
    if !has_label_syntax(text) || text.starts_with(|first: char| first.is_ascii_digit()) {
        let rule = "a DNS-1035 label must consist of lower case alphanumeric characters or '-', \
            start with an alphabetic character, and end with an alphanumeric character";
        faults.push(mismatch(
            rule,
            "[a-z]([-a-z0-9]*[a-z0-9])?",
            &["my-name", "abc-123"],
        ));
    }
    faults
}

/// `IsQualifiedName`: the key of a label or annotation.
pub fn qualified_name(text: &str) -> Vec<String> {
    let bad_name = || {
        mismatch(
            &format!("must {KEY_CHARACTERS}, {ENDS}"),
            KEY,
            &["MyName", "my.name", "123-abc"],
        )
    };
    let empty = || vec!["must be non-empty".to_owned()];
    let (prefix_faults, name) = match text.split_once('/') {
        None => (Vec::new(), text),
        Some((_, name)) if name.contains('/') => {
            let prefix =
                "with an optional DNS subdomain prefix and '/' (e.g. 'example.com/MyName')";
            return vec![format!("a valid label key {} {prefix}", bad_name())];
        }
        Some(("", name)) => (empty(), name),
        Some((prefix, name)) => (subdomain(prefix, "bytes"), name),
    };
    let mut name_faults = if name.is_empty() {
        empty()
    } else {
        too_long(name, 63, "bytes")
    };
    name_faults.extend((!has_key_syntax(name)).then(bad_name));
    let prefix_faults = prefix_faults
        .iter()
        .map(|fault| format!("prefix part {fault}"));
    prefix_faults
        .chain(name_faults.iter().map(|fault| format!("name part {fault}")))
        .collect()
}

/// `IsValidLabelValue`.
pub fn label_value(text: &str) -> Vec<String> {
    let mut faults = too_long(text, 63, "bytes");
    if !text.is_empty() && !has_key_syntax(text) {
        let rule = format!("a valid label must be an empty string or {KEY_CHARACTERS}, {ENDS}");
        faults.push(mismatch(
            &rule,
            &format!("({KEY})?"),
            &["MyValue", "my_value", "12345"],
        ));
    }
    faults
}
