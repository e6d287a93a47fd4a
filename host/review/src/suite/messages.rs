//! The words that `refused` and `warns` look for.

use std::fmt;

use capiwasm_manifest::Diagnostic;
use capiwasm_policy::Policies;

#[derive(Debug)]
pub struct Phrase(String);

impl Phrase {
    pub fn new(text: &str) -> Self {
        Self(text.trim().to_owned())
    }

    /// Whole words only, so `AKS1` is not in `AKS11`. As in the config, `KUB01` stands for `KUB01a`.
    pub fn is_in(&self, diagnostic: &Diagnostic) -> bool {
        let (phrase, message) = (self.0.as_str(), diagnostic.message.as_str());
        let is_rule_id = phrase.starts_with(char::is_uppercase)
            && phrase.ends_with(char::is_numeric)
            && phrase.chars().all(char::is_alphanumeric);
        message.match_indices(phrase).any(|(start, _)| {
            let after = &message[start + phrase.len()..];
            let after = after
                .strip_prefix(|c: char| is_rule_id && c.is_ascii_lowercase())
                .unwrap_or(after);
            !is_one_word(&message[..start], phrase) && !is_one_word(phrase, after)
        })
    }

    /// Like [`is_in`](Self::is_in), but a policy's name stands for that policy alone. Another's may contain it.
    pub fn describes(&self, diagnostic: &Diagnostic, policies: &Policies) -> bool {
        if !policies.iter().any(|policy| policy.name == self.0) {
            return self.is_in(diagnostic);
        }
        let rest = diagnostic.message.strip_prefix(&self.0);
        rest.is_some_and(|rest| rest.starts_with([' ', ':', '/']))
    }

    /// Whether it may have met `error` by accident: a mistyped key below `proxy` mentions `proxy` too.
    pub fn is_too_short_for(&self, error: &Diagnostic) -> bool {
        let is_about_a_name = [
            "are not specified in the variable schema",
            "is not defined by the class",
        ];
        !self.0.contains(' ')
            && is_about_a_name
                .iter()
                .any(|words| error.message.contains(words))
    }
}

/// Whether a word runs on from the end of `left` into `right`.
fn is_one_word(left: &str, right: &str) -> bool {
    left.ends_with(char::is_alphanumeric) && right.starts_with(char::is_alphanumeric)
}

impl fmt::Display for Phrase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}", self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_words_and_rule_families_match() {
        let error = Diagnostic::error(
            "KUB01a control-plane kubeadm.proxy.http: must be a URL, as AKS11 says",
        )
        .help("try https");
        for phrase in [
            "KUB01a",
            "KUB01",
            "proxy",
            "proxy.http:",
            "must be a URL",
            "AKS11",
        ] {
            assert!(Phrase::new(phrase).is_in(&error), "{phrase}");
        }
        for phrase in ["KUB0", "KUB01b", "AKS1", "prox", "roxy", "say", "https"] {
            assert!(!Phrase::new(phrase).is_in(&error), "{phrase}");
        }
    }
}
