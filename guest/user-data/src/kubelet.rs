//! The kubelet's command line. kubeadm, nodeadm and EKS's bootstrap script all join its flags with
//! spaces into one environment variable, which systemd splits again.

use capiwasm_sdk::prelude::*;

use crate::Finding;

/// The labels that a kubelet may set, outside the two domains that are its own.
const KUBELET_LABELS: [&str; 10] = [
    "beta.kubernetes.io/arch",
    "beta.kubernetes.io/instance-type",
    "beta.kubernetes.io/os",
    "failure-domain.beta.kubernetes.io/region",
    "failure-domain.beta.kubernetes.io/zone",
    "kubernetes.io/arch",
    "kubernetes.io/hostname",
    "kubernetes.io/os",
    "topology.kubernetes.io/region",
    "topology.kubernetes.io/zone",
];

/// The rules under which a plugin reports flags with which the kubelet does not start.
pub struct Flags {
    /// For a value that is split, or that takes in the flags after it.
    pub words: Rule,
    /// For a label that the kubelet may not set.
    pub labels: Rule,
}

impl Flags {
    /// Checks a part of the command line, such as `--node-labels=a=b`, which comes from `path`.
    pub fn check(&self, path: &str, flags: &str) -> Option<Finding> {
        let Some(words) = split(flags) else {
            let message = "a quote is never closed, so systemd takes the kubelet's later flags for part of this one; close or remove it";
            return Some(Finding::new(self.words, path, message));
        };
        let mut words = words.iter().map(String::as_str).peekable();
        while let Some(word) = words.next() {
            if !word.starts_with('-') {
                let message = "systemd splits the kubelet's flags at each space, and the kubelet exits on the word that is left over; remove the space";
                return Some(Finding::new(self.words, path, message));
            }
            let (name, value) = word.split_once('=').unwrap_or_else(|| {
                let value = words.next_if(|next| !next.starts_with('-'));
                (word, value.unwrap_or_default())
            });
            if name == "--node-labels"
                && let Some(key) = label_keys(value).find(|key| is_reserved_label(key))
            {
                let message = format_args!(
                    "the kubelet exits when it is told to set the label {key:?}; use a domain of your own, or metadata.labels in the topology"
                );
                return Some(Finding::new(self.labels, path, message));
            }
        }
        None
    }
}

/// Splits as systemd does for a `$VARIABLE` in `ExecStart` (`extract_first_word`): quotes group, and
/// a backslash escapes. `None` if a quote stays open. U+0085 splits too, as YAML has made it a space.
fn split(line: &str) -> Option<Vec<String>> {
    let mut words = Vec::new();
    let mut word: Option<String> = None;
    let mut quote = None;
    let mut characters = line.chars();
    while let Some(character) = characters.next() {
        match (character, quote) {
            (' ' | '\t' | '\n' | '\r' | '\u{85}', None) => words.extend(word.take()),
            ('\\', _) => word.get_or_insert_default().extend(characters.next()),
            ('"' | '\'', None) => {
                word.get_or_insert_default();
                quote = Some(character);
            }
            _ if quote == Some(character) => quote = None,
            _ => word.get_or_insert_default().push(character),
        }
    }
    words.extend(word);
    quote.is_none().then_some(words)
}

fn label_keys(labels: &str) -> impl Iterator<Item = &str> {
    labels
        .split(',')
        .map(|label| label.split_once('=').map_or(label, |(key, _)| key).trim())
}

/// Whether the kubelet refuses to start with this label (`ValidateKubeletFlags`).
pub fn is_reserved_label(key: &str) -> bool {
    let domain = key.split_once('/').map_or("", |(domain, _)| domain);
    let is_under = |parent: &str| {
        domain
            .strip_suffix(parent)
            .is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
    };
    (is_under("kubernetes.io") || is_under("k8s.io"))
        && !is_under("kubelet.kubernetes.io")
        && !is_under("node.kubernetes.io")
        && !KUBELET_LABELS.contains(&key)
}
