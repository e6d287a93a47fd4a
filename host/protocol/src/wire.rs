//! The JSON bodies of requests and responses, for the server and for a client.

use std::time::Instant;

use serde::{Deserialize, Serialize, Serializer};
use serde_json::{Value, json};

use crate::go_json::{self, or_default};
use crate::{
    API_VERSION, Answer, Cause, ClusterName, Extension, Failure, Hook, Patch, PatchType, Request,
};

/// The largest request, as for Cluster API's own extension server.
pub const MAX_REQUEST_BYTES: usize = 20 << 20;

/// How long Cluster API is told to wait for a handler.
pub const TIMEOUT_SECONDS: u64 = 10;

/// More than a successful response has beside its patches.
const ENVELOPE_BYTES: usize = 256;

/// The response of any hook, as a client reads it.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Response {
    /// `Success` or `Failure`.
    pub status: String,
    /// Why it failed.
    pub message: String,
    /// Of GeneratePatches.
    #[serde(deserialize_with = "or_default")]
    pub items: Vec<Patch>,
    /// Of DiscoverVariables.
    #[serde(deserialize_with = "or_default")]
    pub variables: Vec<Value>,
}

/// What a hook adds to the status of its response.
#[derive(Default, Serialize)]
struct Payload {
    #[serde(skip_serializing_if = "Vec::is_empty", serialize_with = "patches")]
    items: Vec<Patch>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    variables: Vec<Value>,
}

impl Payload {
    /// About how long its patches are in a response.
    fn encoded_bytes(&self) -> usize {
        const KEYS_BYTES: usize = 64;
        self.items
            .iter()
            .map(|item| KEYS_BYTES + item.uid.len() + item.patch.len().div_ceil(3) * 4)
            .sum()
    }
}

/// One answered call.
#[derive(Debug)]
pub struct Reply {
    /// The response, to be sent with status 200 even for a failure, since a failure policy can
    /// swallow any other status.
    pub body: Vec<u8>,
    /// The Cluster that the request was about, if there is a failure, finding or log line to report.
    pub cluster: Option<ClusterName>,
    /// How the call went.
    pub answer: Answer<()>,
}

impl Reply {
    /// The reply to a call that never reached a plugin.
    pub fn failed(hook: Hook, cause: Cause, message: impl Into<String>) -> Self {
        Self::new(hook, None, Answer::failed(cause, message))
    }

    /// The reply to a request over [`MAX_REQUEST_BYTES`].
    pub fn too_large(hook: Hook) -> Self {
        let message = format!(
            "the request is larger than the limit of {} MiB",
            MAX_REQUEST_BYTES >> 20
        );
        Self::failed(hook, Cause::BadRequest, message)
    }

    fn new(hook: Hook, cluster: Option<ClusterName>, answer: Answer<Payload>) -> Self {
        #[derive(Serialize)]
        struct Content<'a> {
            status: &'a str,
            #[serde(skip_serializing_if = "str::is_empty")]
            message: &'a str,
            #[serde(flatten)]
            payload: Payload,
        }
        let mut payload = Payload::default();
        let answer = answer.map(|given| payload = given);
        let (status, message) = match &answer.result {
            Ok(()) => ("Success", ""),
            Err(failure) => ("Failure", &*failure.message),
        };
        let expected_bytes = payload.encoded_bytes() + ENVELOPE_BYTES;
        let response = Content {
            status,
            message,
            payload,
        };
        Self {
            body: envelope(hook.name(), "Response", &response, expected_bytes),
            cluster,
            answer,
        }
    }
}

/// Answers one hook call from its body.
pub fn answer(
    extension: &dyn Extension,
    hook: Hook,
    handler: &str,
    body: &[u8],
    deadline: Option<Instant>,
) -> Reply {
    if body.len() > MAX_REQUEST_BYTES {
        return Reply::too_large(hook);
    }
    match parse_request(hook, body) {
        Ok(request) => answer_request(
            extension,
            hook,
            handler,
            &Request {
                deadline,
                ..request
            },
        ),
        Err(failure) => Reply::failed(hook, failure.cause, failure.message),
    }
}

/// Answers one hook call whose body [has been read](parse_request).
pub fn answer_request(
    extension: &dyn Extension,
    hook: Hook,
    handler: &str,
    request: &Request,
) -> Reply {
    let answer = match hook {
        Hook::GeneratePatches => {
            extension
                .generate_patches(handler, request)
                .map(|items| Payload {
                    items,
                    ..Payload::default()
                })
        }
        Hook::ValidateTopology => extension
            .validate_topology(handler, request)
            .map(|()| Payload::default()),
        Hook::DiscoverVariables => {
            extension
                .discover_variables(handler, request)
                .map(|variables| Payload {
                    variables,
                    ..Payload::default()
                })
        }
    };
    let is_quiet = answer.result.is_ok() && answer.findings.is_empty() && answer.logs.is_empty();
    let cluster = if is_quiet { None } else { request.cluster() };
    Reply::new(hook, cluster, answer)
}

/// Reads a request, and checks that it is one for this hook.
pub fn parse_request(hook: Hook, body: &[u8]) -> Result<Request<'_>, Failure> {
    let name = hook.name();
    let bad = |problem| Failure {
        cause: Cause::BadRequest,
        message: format!("the body is not a {name}Request: {problem}"),
    };
    let text = std::str::from_utf8(body).map_err(|error| bad(error.to_string()))?;
    // Serde would read an array as a struct's fields in order.
    if !text.trim_start().starts_with('{') {
        return Err(bad("it is not a JSON object".into()));
    }
    let request: Request =
        serde_json::from_str(text).map_err(|error| bad(without_value(&error)))?;
    if !request.kind.is_empty() && request.kind.strip_suffix("Request") != Some(name) {
        return Err(bad(format!("its kind is {:.64}", request.kind)));
    }
    if request.items.is_empty() && hook != Hook::DiscoverVariables {
        return Err(bad("it has no items".into()));
    }
    Ok(request)
}

/// Serde quotes a value of the wrong type, and that may be a secret.
fn without_value(error: &serde_json::Error) -> String {
    let message = error.to_string();
    match message.rsplit_once(", expected ") {
        Some((_, expected)) if error.is_data() => format!("expected {expected}"),
        _ => message,
    }
}

/// The body that Cluster API would send for this request.
pub fn request_body(hook: Hook, request: &Request) -> Vec<u8> {
    envelope(hook.name(), "Request", request, 0)
}

/// The Discovery response: three handlers for each plugin, whether or not it loaded.
pub fn discovery(extension: &dyn Extension) -> Vec<u8> {
    let handler = |plugin, hook: Hook| {
        json!({
            "name": hook.handler(plugin),
            "requestHook": {"apiVersion": API_VERSION, "hook": hook},
            "timeoutSeconds": TIMEOUT_SECONDS,
            // `Ignore` would apply the templates unpatched, and so replace every machine.
            "failurePolicy": "Fail",
        })
    };
    let handlers: Vec<_> = extension
        .plugin_names()
        .into_iter()
        .flat_map(|plugin| Hook::ALL.map(|hook| handler(plugin, hook)))
        .collect();
    envelope(
        "Discovery",
        "Response",
        &json!({"status": "Success", "handlers": handlers}),
        0,
    )
}

fn envelope(
    hook: &str,
    direction: &str,
    content: &impl Serialize,
    expected_bytes: usize,
) -> Vec<u8> {
    #[derive(Serialize)]
    #[serde(rename_all = "camelCase")]
    struct Envelope<T> {
        api_version: &'static str,
        kind: String,
        #[serde(flatten)]
        content: T,
    }
    let envelope = Envelope {
        api_version: API_VERSION,
        kind: format!("{hook}{direction}"),
        content,
    };
    go_json::to_vec(&envelope, expected_bytes)
}

/// Each patch's text is bytes, for [`go_json`].
fn patches<S: Serializer>(patches: &[Patch], serializer: S) -> Result<S::Ok, S::Error> {
    #[derive(Serialize)]
    #[serde(rename_all = "camelCase")]
    struct Item<'a> {
        uid: &'a str,
        patch_type: PatchType,
        #[serde(serialize_with = "bytes")]
        patch: &'a str,
    }
    fn bytes<S: Serializer>(text: &str, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(text.as_bytes())
    }
    serializer.collect_seq(patches.iter().map(|patch| Item {
        uid: &patch.uid,
        patch_type: patch.patch_type,
        patch: &patch.patch,
    }))
}
