use std::collections::BTreeMap;
use std::error::Error;
use std::io::Read;
use std::sync::OnceLock;
use std::time::Duration;

use capiwasm_protocol::wire::{self, Response};
use capiwasm_protocol::{
    API_VERSION, Answer, Cause, Extension, Failure, Hook, Patch, Request, UpgradePlan,
    UpgradeRequest,
};
use reqwest::blocking::Client;
use reqwest::{StatusCode, redirect};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use url::{Host, Url};

use crate::discovery::{self, Advertised, Discovery};
use crate::{trust, upgrade};

/// The largest response that is read.
const MAX_RESPONSE_BYTES: u64 = 64 << 20;

/// How much of an HTTP error's body a message quotes.
const QUOTED_CHARACTERS: usize = 512;

/// Why an extension's address or CA is unusable.
#[derive(Debug, thiserror::Error)]
pub enum SetupError {
    /// The address does not parse.
    #[error("its url is malformed: {0}")]
    Url(#[from] url::ParseError),
    /// Cluster API calls nothing else.
    #[error("its url must start with https://")]
    NotHttps,
    /// The CA holds no usable certificate.
    #[error("its ca is not a certificate in PEM form")]
    Authority,
    /// TLS could not be set up.
    #[error("no HTTPS client can be made for it: {0}")]
    Client(String),
}

/// A Runtime Extension behind an HTTPS address. Discovery runs once, on the first call.
#[derive(Debug)]
pub struct Remote {
    base: Url,
    settings: BTreeMap<String, String>,
    client: Client,
    handlers: OnceLock<Result<Vec<Advertised>, Failure>>,
    /// The first call that got no answer. Later ones fail at once, so a fleet does not wait for each.
    outage: OnceLock<Failure>,
}

impl Remote {
    /// Makes no connection yet. `authority` is PEM, trusted in place of the system's roots, and
    /// `settings` are those of the ExtensionConfig.
    pub fn new(
        url: &str,
        authority: Option<&[u8]>,
        settings: BTreeMap<String, String>,
    ) -> Result<Self, SetupError> {
        let base = Url::parse(url)?;
        if base.scheme() != "https" {
            return Err(SetupError::NotHttps);
        }
        let mut builder = Client::builder().redirect(redirect::Policy::none());
        if let Some(pem) = authority {
            builder = builder
                .tls_backend_preconfigured(trust::trusting(pem).ok_or(SetupError::Authority)?);
        }
        if is_loopback(&base) {
            builder = builder.no_proxy();
        }
        let client = builder
            .build()
            .map_err(|error| SetupError::Client(root_cause(&error)))?;
        Ok(Self {
            base,
            settings,
            client,
            handlers: OnceLock::new(),
            outage: OnceLock::new(),
        })
    }

    fn call(&self, hook: Hook, handler: &str, request: &Request) -> Result<Response, Failure> {
        let mut request = request.clone();
        for (key, value) in &self.settings {
            request
                .settings
                .entry(key.clone())
                .or_insert_with(|| value.clone());
        }
        succeeded(self.send(hook.name(), handler, wire::request_body(hook, &request))?)
    }

    /// Posts to a handler that discovery lists for the hook of this name.
    fn send<T: DeserializeOwned>(
        &self,
        hook: &str,
        handler: &str,
        body: Vec<u8>,
    ) -> Result<T, Failure> {
        let handlers = self
            .handlers
            .get_or_init(|| self.discover())
            .as_ref()
            .map_err(Clone::clone)?;
        let of_hook = || {
            handlers
                .iter()
                .filter(|advertised| advertised.request_hook.hook == hook)
        };
        let Some(advertised) = of_hook().find(|advertised| advertised.name == handler) else {
            let names: Vec<_> = of_hook()
                .map(|advertised| advertised.name.as_str())
                .collect();
            let message =
                format!("the extension has no {hook} handler {handler:?}, only {names:?}");
            return Err(Failure {
                cause: Cause::UnknownHandler,
                message,
            });
        };
        let timeout = advertised
            .timeout_seconds
            .filter(|seconds| *seconds != 0)
            .unwrap_or(wire::TIMEOUT_SECONDS);
        let route = format!("{hook}/{handler}").to_lowercase();
        self.post(&route, timeout, body)
    }

    fn discover(&self) -> Result<Vec<Advertised>, Failure> {
        let request = json!({"apiVersion": API_VERSION, "kind": "DiscoveryRequest"});
        let discovery: Discovery = self.post(
            "discovery",
            wire::TIMEOUT_SECONDS,
            request.to_string().into(),
        )?;
        succeeded(discovery.response)?;
        let handlers = discovery.handlers.unwrap_or_default();
        match discovery::fault(&handlers) {
            Some(fault) => Err(bad_output(format!(
                "{fault}, so Cluster API would register none of its handlers"
            ))),
            None => Ok(handlers),
        }
    }

    fn post<T: DeserializeOwned>(
        &self,
        route: &str,
        timeout_seconds: u64,
        body: Vec<u8>,
    ) -> Result<T, Failure> {
        if let Some(outage) = self.outage.get() {
            return Err(outage.clone());
        }
        let mut url = self.base.clone();
        url.set_path(&format!(
            "{}/{API_VERSION}/{route}",
            self.base.path().trim_end_matches('/')
        ));
        url.query_pairs_mut()
            .append_pair("timeout", &format!("{timeout_seconds}s"));
        let unanswered = |error: &dyn Error| {
            let message = format!(
                "no answer from {}: {}",
                self.base.origin().ascii_serialization(),
                root_cause(error)
            );
            self.outage
                .get_or_init(|| Failure {
                    cause: Cause::Unreachable,
                    message,
                })
                .clone()
        };
        let request = self
            .client
            .post(url)
            .timeout(Duration::from_secs(timeout_seconds))
            .body(body);
        let response = request.send().map_err(|error| unanswered(&error))?;
        let status = response.status();
        let mut body = Vec::new();
        response
            .take(MAX_RESPONSE_BYTES + 1)
            .read_to_end(&mut body)
            .map_err(|error| unanswered(&error))?;
        if status != StatusCode::OK {
            let message = format!(
                "it answered {status}: {:.QUOTED_CHARACTERS$}",
                String::from_utf8_lossy(&body).trim()
            );
            return Err(Failure {
                cause: Cause::Unreachable,
                message,
            });
        }
        if body.len() as u64 > MAX_RESPONSE_BYTES {
            return Err(bad_output(format!(
                "its response is larger than the limit of {} MiB",
                MAX_RESPONSE_BYTES >> 20
            )));
        }
        // Like Go's decoder, this stops after the first value.
        T::deserialize(&mut serde_json::Deserializer::from_slice(&body))
            .map_err(|error| bad_output(format!("its response is malformed: {error}")))
    }
}

impl Extension for Remote {
    fn generate_patches(&self, handler: &str, request: &Request) -> Answer<Vec<Patch>> {
        self.call(Hook::GeneratePatches, handler, request)
            .map(|response| response.items)
            .into()
    }

    fn validate_topology(&self, handler: &str, request: &Request) -> Answer<()> {
        self.call(Hook::ValidateTopology, handler, request)
            .map(drop)
            .into()
    }

    fn discover_variables(&self, handler: &str, request: &Request) -> Answer<Vec<Value>> {
        self.call(Hook::DiscoverVariables, handler, request)
            .map(|response| response.variables)
            .into()
    }

    fn generate_upgrade_plan(&self, handler: &str, request: UpgradeRequest) -> Answer<UpgradePlan> {
        let body = upgrade::request_body(request, &self.settings);
        self.send(upgrade::HOOK, handler, body)
            .and_then(|response: upgrade::PlanResponse| {
                let plan = response.plan();
                succeeded(response.response).map(|_| plan)
            })
            .into()
    }
}

fn succeeded(response: Response) -> Result<Response, Failure> {
    match response.status.as_str() {
        "Success" => Ok(response),
        "Failure" => Err(Failure {
            cause: Cause::Error,
            message: response.message,
        }),
        other => Err(bad_output(format!(
            "its response has the status {other:?}, not Success or Failure"
        ))),
    }
}

fn bad_output(message: String) -> Failure {
    Failure {
        cause: Cause::BadOutput,
        message,
    }
}

/// Go sends nothing for such an address through a proxy.
fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        host => host == Some(Host::Domain("localhost")),
    }
}

/// The outer errors only repeat the URL, whose query may hold a secret.
fn root_cause(mut error: &dyn Error) -> String {
    while let Some(source) = error.source() {
        error = source;
    }
    error.to_string()
}
