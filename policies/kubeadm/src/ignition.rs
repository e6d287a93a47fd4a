//! What cloud-init can do and Ignition cannot.

use capiwasm_sdk::prelude::*;

pub const INACTIVE_USER: Rule = Rule::error("KUB05b", "With Ignition, no user is inactive.");
pub const GZIP: Rule = Rule::error("KUB05c", "With Ignition, no file has a gzip encoding.");
pub const BOOT_COMMANDS: Rule =
    Rule::error("KUB05d", "With Ignition, there are no `bootCommands`.");

pub fn validate(config: &Field) -> Result {
    if config.get("format")? != Some("ignition") {
        return Ok(());
    }
    for user in config.items("users")? {
        if user.get("inactive")? == Some(true) {
            user.report(INACTIVE_USER, "inactive", "Ignition has no inactive users");
        }
    }
    for file in config.items("files")? {
        if let Some(encoding @ ("gzip" | "gzip+base64")) = file.get("encoding")? {
            file.report(
                GZIP,
                "encoding",
                format_args!("Ignition cannot decode {encoding}; use base64"),
            );
        }
    }
    if !config.items("bootCommands")?.is_empty() {
        config.report(
            BOOT_COMMANDS,
            "bootCommands",
            "Ignition cannot run them; use preKubeadmCommands",
        );
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tests::*;

    #[test]
    fn rules() {
        let user = |inactive: bool| json!({"format": "ignition", "users": [{"name": "a", "inactive": inactive}]});
        assert_rule(INACTIVE_USER, user(true), user(false));
        let file = |encoding: &str| json!({"format": "ignition", "files": [{"path": "/a", "encoding": encoding}]});
        assert_rule(GZIP, file("gzip"), file("base64"));
        assert_rule(GZIP, file("gzip+base64"), file("base64"));
        let boot = |format: &str| json!({"format": format, "bootCommands": ["true"]});
        assert_rule(BOOT_COMMANDS, boot("ignition"), boot("cloud-config"));
    }
}
