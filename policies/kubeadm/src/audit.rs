//! The API server's audit log.

use capiwasm_sdk::prelude::*;
use granit_parser::{Event, Parser};

use crate::api_server::{Setup, Volume};
use crate::syntax;
use crate::variable::SecretKey;

pub const POLICY_FLAG: &str = "audit-policy-file";
const POLICY_PATH: &str = "/etc/kubernetes/audit-policy.yaml";
const LOG_DIRECTORY: &str = "/var/log/kubernetes/audit";

const DEFAULT_POLICY: &str = "\
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages:
  - RequestReceived
rules:
  - level: Metadata
";

const NOT_PLAIN: &str = "must not start with white space or hold \"{{\", \"{%\", \"{#\", control \
    characters or line breaks other than LF and CRLF, because Cluster API writes it into YAML unescaped";

/// Turns on the API server's audit log, in `/var/log/kubernetes/audit`. With no policy, the
/// metadata of every request is logged. For the control plane.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Audit {
    /// An `audit.k8s.io/v1` Policy, as YAML text. A longer one goes in `policySecret`.
    #[schemars(length(min = 1, max = 10240))]
    policy: Option<String>,
    /// The key of a Secret, in the Cluster's namespace, that holds the policy. Not with `policy`.
    policy_secret: Option<SecretKey>,
    /// For how many days old log files are kept. 0 sets no limit.
    #[serde(default = "number::<30>")]
    max_age_days: u32,
    /// How many old log files are kept. 0 sets no limit.
    #[serde(default = "number::<10>")]
    max_backups: u32,
    /// The size, in megabytes, at which a new log file starts.
    #[serde(default = "number::<100>", rename = "maxSizeMB")]
    #[schemars(range(min = 1))]
    max_size_mb: u32,
}

fn number<const N: u32>() -> u32 {
    N
}

impl Audit {
    pub fn setup(&self) -> Result<Setup> {
        let file = match (&self.policy, &self.policy_secret) {
            (Some(_), Some(_)) => {
                return Err(syntax::refuse(
                    "kubeadm.audit",
                    "has both policy and policySecret; keep one",
                ));
            }
            (Some(policy), None) => {
                let field = "kubeadm.audit.policy";
                check_policy(policy).map_err(|why| syntax::refuse(field, why))?;
                if !syntax::is_plain_block(policy) {
                    return Err(syntax::refuse(field, NOT_PLAIN));
                }
                kubeadm::File::new(POLICY_PATH, policy)
            }
            (None, Some(secret)) => secret.file(POLICY_PATH),
            (None, None) => kubeadm::File::new(POLICY_PATH, DEFAULT_POLICY),
        };
        Ok(Setup {
            variable: "kubeadm.audit",
            file,
            args: vec![
                (POLICY_FLAG, POLICY_PATH.into()),
                ("audit-log-path", format!("{LOG_DIRECTORY}/audit.log")),
                ("audit-log-maxage", self.max_age_days.to_string()),
                ("audit-log-maxbackup", self.max_backups.to_string()),
                ("audit-log-maxsize", self.max_size_mb.to_string()),
            ],
            volumes: vec![
                Volume::read_only_file("audit-policy", POLICY_PATH),
                Volume::writable_directory("audit-logs", LOG_DIRECTORY),
            ],
        })
    }
}

/// The API server does not start unless the first document is a Policy with a rule.
fn check_policy(yaml: &str) -> Result {
    let (mut api_version, mut kind, mut has_rule) = (false, false, false);
    // Keys and values alternate in the top-level mapping, which is at depth 1.
    let (mut depth, mut key, mut is_key) = (0, String::new(), false);
    for event in Parser::new_from_str(yaml) {
        let (event, _) = event.map_err(|error| Error::new(format_args!("is not YAML: {error}")))?;
        match event {
            Event::Scalar { value, .. } if depth == 1 => {
                is_key = !is_key;
                if is_key {
                    key = value.into_owned();
                } else {
                    api_version |= key == "apiVersion" && value == "audit.k8s.io/v1";
                    kind |= key == "kind" && value == "Policy";
                }
            }
            Event::Alias { .. } if depth == 1 => is_key = !is_key,
            Event::SequenceStart { .. } if depth == 0 => break,
            Event::MappingStart { .. } | Event::SequenceStart { .. } => {
                is_key ^= depth == 1;
                has_rule |= depth == 2 && key == "rules";
                depth += 1;
            }
            Event::MappingEnd { .. } | Event::SequenceEnd { .. } => depth -= 1,
            Event::DocumentEnd { .. } => break,
            _ => {}
        }
    }
    if api_version && kind && has_rule {
        return Ok(());
    }
    Err(Error::new(
        "must have apiVersion audit.k8s.io/v1, kind Policy and at least one entry in rules",
    ))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tests::*;

    #[test]
    fn a_policy_is_written_as_given() -> Result {
        for policy in [
            DEFAULT_POLICY,
            &format!("\u{feff}{DEFAULT_POLICY}"),
            &format!("\n{DEFAULT_POLICY}#\tDone.\n"),
            "---\r\n# Quiet.\r\nrules:\r\n- level: None\r\nkind: 'Policy' # really\r\napiVersion: \"audit.k8s.io/v1\"",
            r#"{"apiVersion": "audit.k8s.io/v1", "kind": "Policy", "rules": [{"level": "None"}]}"#,
        ] {
            let outcome = run(json!({}), json!({"audit": {"policy": policy}}))?;
            assert_eq!(
                file(control_plane(&outcome), POLICY_PATH)["content"],
                policy
            );
            assert!(!outcome.patches.contains_key(WORKER));
        }
        Ok(())
    }

    #[test]
    fn a_policy_may_come_from_a_secret() -> Result {
        let outcome = run(json!({}), json!({"audit": {"policySecret": secret()}}))?;
        assert_eq!(
            file(control_plane(&outcome), POLICY_PATH)["contentFrom"]["secret"],
            secret()
        );
        assert_refused(
            json!({"audit": {"policySecret": secret(), "policy": DEFAULT_POLICY}}),
            "has both",
        );
        Ok(())
    }

    #[test]
    fn refuses_what_would_break_out_of_its_file() {
        for policy in [
            format!("  # Indented.\n{DEFAULT_POLICY}"),
            format!("\n \n{DEFAULT_POLICY}"),
            format!("{DEFAULT_POLICY}# a\rruncmd: [reboot]\n"),
            format!("{DEFAULT_POLICY}# a\u{2028}runcmd: [reboot]\n"),
            format!("{DEFAULT_POLICY}# {{{{ user }}}}\n"),
        ] {
            assert_refused(
                json!({"audit": {"policy": policy}}),
                "KUB07: kubeadm.audit.policy: must not start with white space or hold",
            );
        }
    }

    #[test]
    fn refuses_what_would_stop_the_api_server() {
        assert_refused(
            json!({"audit": {"policy": "rules: [a"}}),
            "KUB07: kubeadm.audit.policy: is not YAML",
        );
        for policy in [
            DEFAULT_POLICY.replace("/v1", "/v1beta1"),
            DEFAULT_POLICY.replace("kind: Policy", "metadata: {kind: Policy}"),
            DEFAULT_POLICY.replace("\n  - level: Metadata", " []"),
            format!("a: b\n---\n{DEFAULT_POLICY}"),
            "[apiVersion, audit.k8s.io/v1, kind, Policy, rules, [{}]]".into(),
        ] {
            assert_refused(
                json!({"audit": {"policy": policy}}),
                "must have apiVersion audit.k8s.io/v1",
            );
        }
    }
}
