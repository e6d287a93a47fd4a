//! What an extension says about its handlers, and whether Cluster API would register them.

use std::collections::HashSet;

use capiwasm_gostd::names::is_dns_label;
use capiwasm_protocol::wire::Response;
use serde::Deserialize;

/// The longest timeout that a handler may advertise.
const MAX_TIMEOUT_SECONDS: u64 = 30;

#[derive(Debug, Deserialize)]
pub struct Discovery {
    #[serde(flatten)]
    pub response: Response,
    pub handlers: Option<Vec<Advertised>>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Advertised {
    pub name: String,
    pub request_hook: RequestHook,
    pub timeout_seconds: Option<u64>,
    failure_policy: Option<String>,
}

#[derive(Debug, Deserialize)]
pub struct RequestHook {
    pub hook: String,
}

/// The first thing that makes Cluster API refuse the whole list.
pub fn fault(handlers: &[Advertised]) -> Option<String> {
    let mut names = HashSet::new();
    handlers.iter().find_map(|handler| {
        let fault = if !names.insert(&handler.name) {
            "is listed twice".into()
        } else if !is_dns_label(&handler.name) {
            "has a name that is no DNS label".into()
        } else if handler.timeout_seconds > Some(MAX_TIMEOUT_SECONDS) {
            format!("has a timeout above {MAX_TIMEOUT_SECONDS} s")
        } else if !matches!(
            handler.failure_policy.as_deref(),
            None | Some("Fail" | "Ignore")
        ) {
            "has a failurePolicy other than Fail or Ignore".into()
        } else {
            return None;
        };
        Some(format!("its handler {:?} {fault}", handler.name))
    })
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    /// The checks of `defaultAndValidateDiscoveryResponse` in Cluster API's client.
    #[test]
    fn one_bad_handler_spoils_the_list() {
        let beside_a_good_one = |mut handler: Value| {
            handler["requestHook"] = json!({"hook": "BeforeClusterCreate"});
            let good = json!({"name": "good", "requestHook": {"hook": "GeneratePatches"}});
            fault(&Vec::deserialize(json!([good, handler])).unwrap())
        };
        let fine = json!({"name": "a-1", "timeoutSeconds": 30, "failurePolicy": "Ignore"});
        assert_eq!(beside_a_good_one(fine), None);
        for (handler, words) in [
            (json!({"name": "good"}), "twice"),
            (json!({"name": "Patch"}), "DNS label"),
            (json!({"name": "a-"}), "DNS label"),
            (json!({"name": "a", "timeoutSeconds": 31}), "above 30 s"),
            (
                json!({"name": "a", "failurePolicy": "fail"}),
                "failurePolicy",
            ),
        ] {
            let fault = beside_a_good_one(handler).unwrap();
            assert!(fault.contains(words), "{fault}");
        }
    }
}
