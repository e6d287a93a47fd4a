//! Names that say that their value is a secret.

use std::sync::LazyLock;

use regex::Regex;

/// A name that ends in one of these, however it is split into words, names a secret.
const ENDINGS: [&str; 28] = [
    "password",
    "passwords",
    "passwd",
    "passphrase",
    "passcode",
    "token",
    "tokens",
    "secret",
    "secrets",
    "credential",
    "credentials",
    "creds",
    "accesskey",
    "accountkey",
    "apikey",
    "authkey",
    "certificatekey",
    "clientkey",
    "encryptionkey",
    "licensekey",
    "masterkey",
    "privatekey",
    "secretkey",
    "sharedkey",
    "signingkey",
    "tlskey",
    "basicauth",
    "connectionstring",
];

/// These count only as a whole last word, so that `bypass` does not.
const LAST_WORDS: [&str; 4] = ["pass", "pwd", "pw", "psk"];

/// Words that say only how a value is written, as in `CLIENT_SECRET_B64` and `privateKeyPem`.
const FORMS: [&str; 13] = [
    "b64", "base64", "content", "data", "encoded", "hash", "hex", "json", "pem", "string", "text",
    "value", "yaml",
];

/// AWS's setting for the metadata service, which is `required` or `optional`.
const HARMLESS: &str = "httptokens";

/// Whether a variable, field or argument of this name holds a secret.
///
/// The end of the name decides: `apiToken` is a secret, and `tokenFile` and `secretName` are not.
pub fn names_a_secret(name: &str) -> bool {
    // Every key of every changed object is asked about, and few come near.
    static HINT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new("(?i-u)pass|pw|psk|token|secret|cred|key|auth|string").expect("a valid pattern")
    });
    if !HINT.is_match(name) {
        return false;
    }
    let mut joined = String::with_capacity(name.len());
    let mut word_starts = Vec::new();
    let mut previous = ' ';
    for c in name.chars() {
        if c.is_ascii_alphanumeric() {
            let is_hump = c.is_ascii_uppercase() && !previous.is_ascii_uppercase();
            if is_hump || !previous.is_ascii_alphanumeric() {
                word_starts.push(joined.len());
            }
            joined.push(c.to_ascii_lowercase());
        }
        previous = c;
    }
    // From the last word back, past those that say only how the value is written.
    for start in word_starts.into_iter().rev() {
        let unnumbered = joined.trim_end_matches(|c: char| c.is_ascii_digit());
        let word = unnumbered.get(start..).unwrap_or_default();
        if LAST_WORDS.contains(&word) || ENDINGS.iter().any(|end| unnumbered.ends_with(end)) {
            return !unnumbered.ends_with(HARMLESS);
        }
        if !word.is_empty() && !FORMS.contains(&&joined[start..]) {
            return false;
        }
        joined.truncate(start);
    }
    false
}
