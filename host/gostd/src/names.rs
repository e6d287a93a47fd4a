//! Kubernetes' rules for names, from `k8s.io/apimachinery/pkg/util/validation`.
//!
//! The `is_` functions give the verdict. The others list what is wrong, in Kubernetes' words.

/// The most bytes in a DNS label, in a label's value, and in the name part of a label's key.
pub const MAX_LABEL_LENGTH: usize = 63;
/// The most bytes in a DNS subdomain.
pub const MAX_SUBDOMAIN_LENGTH: usize = 253;
/// The most bytes in the keys and values of an object's annotations, all together.
pub const MAX_ANNOTATION_BYTES: usize = 256 << 10;

/// The fields of `ObjectMeta`.
pub const METADATA_FIELDS: [&str; 15] = [
    "name",
    "generateName",
    "namespace",
    "selfLink",
    "uid",
    "resourceVersion",
    "generation",
    "creationTimestamp",
    "deletionTimestamp",
    "deletionGracePeriodSeconds",
    "labels",
    "annotations",
    "ownerReferences",
    "finalizers",
    "managedFields",
];

// Messages quote these patterns. The checks do without them, since a regex takes long to compile.
const LABEL: &str = "[a-z0-9]([-a-z0-9]*[a-z0-9])?";
const KEY: &str = "([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9]";
const ENDS: &str = "and must start and end with an alphanumeric character";
const KEY_CHARACTERS: &str = "consist of alphanumeric characters, '-', '_' or '.'";

/// Whether the text is an RFC 1123 label, such as the name of a namespace.
pub fn is_dns_label(text: &str) -> bool {
    text.len() <= MAX_LABEL_LENGTH && has_label_syntax(text)
}

/// Whether the text is an RFC 1035 label, such as the name of a Service: a DNS label that starts with a letter.
pub fn is_dns1035_label(text: &str) -> bool {
    text.len() <= MAX_LABEL_LENGTH && has_dns1035_syntax(text)
}

/// Whether the text can name most kinds of object. Unlike DNS, Kubernetes limits only its whole length.
pub fn is_dns_subdomain(text: &str) -> bool {
    text.len() <= MAX_SUBDOMAIN_LENGTH && text.split('.').all(has_label_syntax)
}

/// Whether the text can be the value of a label.
pub fn is_label_value(text: &str) -> bool {
    text.is_empty() || text.len() <= MAX_LABEL_LENGTH && has_key_syntax(text)
}

/// Whether the text can be the key of a label, an annotation or a taint.
pub fn is_qualified_name(text: &str) -> bool {
    let name = match text.split_once('/') {
        Some((prefix, _)) if !is_dns_subdomain(prefix) => return false,
        Some((_, name)) => name,
        None => text,
    };
    !name.is_empty() && is_label_value(name)
}

fn has_label_syntax(text: &str) -> bool {
    is_word(
        text,
        |byte| byte.is_ascii_lowercase() || byte.is_ascii_digit(),
        b"-",
    )
}

fn has_dns1035_syntax(text: &str) -> bool {
    has_label_syntax(text) && !text.starts_with(|first: char| first.is_ascii_digit())
}

fn has_key_syntax(text: &str) -> bool {
    is_word(text, u8::is_ascii_alphanumeric, b"-_.")
}

/// Whether the text starts and ends with a letter, and has only letters and `punctuation` between.
fn is_word(text: &str, is_letter: impl Fn(&u8) -> bool, punctuation: &[u8]) -> bool {
    let bytes = text.as_bytes();
    bytes.first().is_some_and(&is_letter)
        && bytes.last().is_some_and(&is_letter)
        && bytes
            .iter()
            .all(|byte| is_letter(byte) || punctuation.contains(byte))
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
    let mut faults = too_long(text, MAX_LABEL_LENGTH, "characters");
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
    let mut faults = too_long(text, MAX_SUBDOMAIN_LENGTH, unit);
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
    let mut faults = too_long(text, MAX_LABEL_LENGTH, "characters");
    if !has_dns1035_syntax(text) {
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
    const EMPTY: &str = "must be non-empty";
    let (prefix_faults, name) = match text.split_once('/') {
        None => (Vec::new(), text),
        Some((_, name)) if name.contains('/') => {
            let prefix =
                "with an optional DNS subdomain prefix and '/' (e.g. 'example.com/MyName')";
            return vec![format!("a valid label key {} {prefix}", key_mismatch())];
        }
        Some(("", name)) => (vec![EMPTY.to_owned()], name),
        Some((prefix, name)) => (subdomain(prefix, "bytes"), name),
    };
    let mut name_faults = if name.is_empty() {
        vec![EMPTY.to_owned()]
    } else {
        too_long(name, MAX_LABEL_LENGTH, "bytes")
    };
    name_faults.extend((!has_key_syntax(name)).then(key_mismatch));
    let prefix_faults = prefix_faults
        .iter()
        .map(|fault| format!("prefix part {fault}"));
    prefix_faults
        .chain(name_faults.iter().map(|fault| format!("name part {fault}")))
        .collect()
}

fn key_mismatch() -> String {
    let rule = format!("must {KEY_CHARACTERS}, {ENDS}");
    mismatch(&rule, KEY, &["MyName", "my.name", "123-abc"])
}

/// `IsValidLabelValue`.
pub fn label_value(text: &str) -> Vec<String> {
    let mut faults = too_long(text, MAX_LABEL_LENGTH, "bytes");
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
