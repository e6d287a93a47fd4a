//! Accounts on the machines.

use std::collections::BTreeSet;

use capiwasm_sdk::prelude::*;
use capiwasm_user_data::Finding;

use crate::variable::SecretKey;
use crate::{limits, syntax};

pub const COUNT: Rule = Rule::error("KUB04d", "A template has at most 100 users.");
pub const KEY_COUNT: Rule = Rule::error("KUB04e", "A user has at most 100 SSH keys.");
pub const KEY_LENGTH: Rule = Rule::error("KUB04f", "An SSH key has 1 to 2,048 characters.");
pub const ONE_PASSWORD: Rule = Rule::error(
    "KUB05a",
    "A user does not have both `passwd` and `passwdFrom`.",
);
pub const KEY_FORM: Rule = Rule::error(
    "KUB09g",
    "An SSH key in `kubeadm.users` has its type, such as `ssh-ed25519`, before the key itself. The machine drops any other line.",
);
pub const SUDO_FORM: Rule = Rule::error(
    "KUB09h",
    "A sudo rule in `kubeadm.users` has the form `HOSTS=COMMANDS`. Anything else is a syntax error in sudoers.",
);

/// How the names of key types start, in OpenSSH and in cloud-init's `VALID_KEY_TYPES`.
const KEY_TYPES: [&str; 5] = ["ssh-", "sk-", "ecdsa", "ed25519", "rsa"];

const NOT_PLAIN: &str = "must be one line that starts with a letter or digit and holds none of \
    \": \", \" #\", \"{{\", \"{%\" and \"{#\", because Cluster API writes it into YAML unquoted";

/// An account on each machine.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct User {
    /// The login name: a letter or `_`, then letters, digits, `_`, `-` and `.`.
    #[schemars(length(min = 1, max = 32))]
    name: String,
    /// Public keys, each a line of `authorized_keys`. They replace the template's for this user.
    #[serde(default)]
    #[schemars(length(max = 100), inner(length(min = 1, max = 2048)))]
    ssh_authorized_keys: Vec<String>,
    /// A sudoers rule, with no space after a colon, such as `ALL=(ALL) NOPASSWD:ALL`.
    #[schemars(length(min = 1, max = 256))]
    sudo: Option<String>,
    /// The key of a Secret, in the Cluster's namespace, that holds the hash of the password.
    /// Without it, the password is locked.
    password_secret: Option<SecretKey>,
}

/// The entries of `users`, in the form that the templates have.
pub fn entries(users: &[User]) -> Result<Vec<Value>> {
    let mut names = BTreeSet::new();
    let mut entries = Vec::new();
    for (index, user) in users.iter().enumerate() {
        let field = format!("kubeadm.users[{index}]");
        if !names.insert(user.name.clone()) {
            return Err(syntax::refuse(
                &field,
                format_args!("{:?} has an earlier entry", user.name),
            ));
        }
        entries.push(user.entry(&field)?);
    }
    Ok(entries)
}

impl User {
    fn entry(&self, field: &str) -> Result<Value> {
        let name = &self.name;
        let starts_well = name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_');
        if !(starts_well && syntax::only(name, "_-.") && syntax::is_plain_yaml(name)) {
            return Err(syntax::refuse(
                &format!("{field}.name"),
                format_args!("{name:?} is not a login name"),
            ));
        }
        // A key that was read from its file ends in a line break.
        let keys: Vec<&str> = self
            .ssh_authorized_keys
            .iter()
            .map(|key| key.trim())
            .collect();
        if let Some(index) = keys.iter().position(|key| !syntax::is_plain_yaml(key)) {
            return Err(syntax::refuse(
                &format!("{field}.sshAuthorizedKeys[{index}]"),
                NOT_PLAIN,
            ));
        }
        let sudo = self.sudo.as_deref().map(str::trim);
        if sudo.is_some_and(|sudo| !syntax::is_plain_yaml(sudo)) {
            return Err(syntax::refuse(&format!("{field}.sudo"), NOT_PLAIN));
        }
        Ok(json!({
            "name": name,
            "sshAuthorizedKeys": (!keys.is_empty()).then_some(keys),
            "sudo": sudo,
            "lockPassword": self.password_secret.is_none(),
            "passwdFrom": self.password_secret.as_ref().map(|secret| json!({"secret": secret})),
        }))
    }
}

/// Keys and sudo rules that reach the machine, but give no access there.
pub fn find_unusable(users: &[User]) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (index, user) in users.iter().enumerate() {
        for (position, key) in user.ssh_authorized_keys.iter().enumerate() {
            if !has_key_type(key) {
                findings.push(Finding::new(
                    KEY_FORM,
                    format!("kubeadm.users[{index}].sshAuthorizedKeys[{position}]"),
                    "the machine drops this line, as it has no key type followed by a key; give the whole line of the .pub file",
                ));
            }
        }
        if user.sudo.as_ref().is_some_and(|rule| !rule.contains('=')) {
            findings.push(Finding::new(
                SUDO_FORM,
                format!("kubeadm.users[{index}].sudo"),
                "this is no sudoers rule; write one such as ALL=(ALL) NOPASSWD:ALL",
            ));
        }
    }
    findings
}

/// Options may come before the type, and the key must follow it.
fn has_key_type(line: &str) -> bool {
    let mut before_last = line.split_whitespace().rev().skip(1);
    before_last.any(|word| KEY_TYPES.iter().any(|start| word.starts_with(start)))
}

pub fn apply(entries: &[Value], template: &mut Template) -> Result {
    let path = kubeadm::path(template, "users")?;
    template.merge_entries(&path, "name", entries)?;
    for entry in entries
        .iter()
        .filter(|entry| !entry["passwdFrom"].is_null())
    {
        template.remove(&format!(
            "{path}[name={}].passwd",
            entry["name"].as_str().unwrap_or_default()
        ))?;
    }
    Ok(())
}

pub fn validate(config: &Field) -> Result {
    for user in limits::at_most(COUNT, config, "users", 100)? {
        for key in limits::at_most(KEY_COUNT, &user, "sshAuthorizedKeys", 100)? {
            limits::length(KEY_LENGTH, &key, "", 1..=2048)?;
        }
        if user.has("passwd")? && user.has("passwdFrom")? {
            user.report(ONE_PASSWORD, "", "has both passwd and passwdFrom; keep one");
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tests::*;

    #[test]
    fn users_merge_by_name() -> Result {
        let config = json!({"users": [{"name": "ops", "shell": "/bin/sh", "passwd": "old", "sshAuthorizedKeys": ["a"]}]});
        let users = json!([
            {"name": "dev", "sshAuthorizedKeys": ["ssh-ed25519 AAAA\n"]},
            {"name": "ops", "passwordSecret": secret()},
        ]);
        let expected = json!([
            {
                "name": "ops", "shell": "/bin/sh", "sshAuthorizedKeys": ["a"],
                "lockPassword": false, "passwdFrom": {"secret": secret()},
            },
            {"name": "dev", "sshAuthorizedKeys": ["ssh-ed25519 AAAA"], "lockPassword": true},
        ]);
        assert_eq!(
            run(config, json!({"users": users}))?.spec(WORKER)["users"],
            expected
        );
        Ok(())
    }

    #[test]
    fn refuses_what_would_break_cloud_init() {
        for (users, why) in [
            (
                json!([{"name": "a b"}]),
                "[0].name: \"a b\" is not a login name",
            ),
            (
                json!([{"name": "a"}, {"name": "a"}]),
                "[1]: \"a\" has an earlier entry",
            ),
            (
                json!([{"name": "a", "sudo": "ALL=(ALL) NOPASSWD: ALL"}]),
                "[0].sudo: must be one line",
            ),
            (
                json!([{"name": "a", "sshAuthorizedKeys": ["k", "k\nk"]}]),
                "sshAuthorizedKeys[1]: must be one line",
            ),
        ] {
            assert_refused(json!({"users": users}), why);
        }
    }

    #[test]
    fn rules() {
        let keys = |keys: Value| json!({"users": [{"name": "a", "sshAuthorizedKeys": keys}]});
        assert_limit(
            COUNT,
            100,
            |n| json!({"users": numbered(n, |name| json!({"name": name}))}),
        );
        assert_limit(KEY_COUNT, 100, |n| keys(numbered(n, |key| json!(key))));
        assert_limit(KEY_LENGTH, 2048, |n| keys(json!(["x".repeat(n)])));
        let user = |passwd: Option<&str>| json!({"users": [{"name": "a", "passwd": passwd, "passwdFrom": {"secret": secret()}}]});
        assert_rule(ONE_PASSWORD, user(Some("hash")), user(None));
    }
}
