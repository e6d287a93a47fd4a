//! Gets and lists.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use capiwasm_manifest::{Document, MAX_INPUT_BYTES};
use capiwasm_progress::Task;
use http_body_util::{BodyExt, Limited};
use kube::Client;
use kube::api::ListParams;
use kube::core::Request;
use serde_json::Value;
use tokio::runtime::{Builder, Runtime};

use crate::resource::api_path;
use crate::{Access, Query, ReadError, Resource, document};

/// As kubectl's.
const PAGE_SIZE: u32 = 500;

/// It ends a list whose server never stops handing out tokens.
const MAX_PAGES: usize = 1000;

/// The waits before each new attempt at a request that a busy server turned away.
const RETRY_WAITS: [Duration; 3] = [
    Duration::from_millis(100),
    Duration::from_millis(500),
    Duration::from_secs(2),
];

/// A connection to one cluster. Its methods block, and may be called from many threads that are
/// not themselves Tokio's.
pub struct Reader {
    client: Client,
    name: String,
    runtime: Background,
}

/// A runtime whose end does not wait for a credential plugin that hangs.
struct Background(Option<Runtime>);

/// The status and the body of a response.
struct Answer {
    code: u16,
    body: Vec<u8>,
}

impl Reader {
    /// Reads the kubeconfig and runs its credential plugin, if it has one. It sends no request.
    pub fn connect(access: &Access, deadline: Instant) -> Result<Self, ReadError> {
        let runtime = Background::start()?;
        let (client, name) = runtime.run(deadline, async {
            let (mut config, name) = access.config().await?;
            // kube would retry for minutes, and a server's reason would be lost in a timeout.
            config.default_retry = false;
            let made = tokio::task::spawn_blocking(|| {
                Client::try_from(config).map_err(|error| ReadError::of_client(&error))
            });
            let made = made.await.map_err(|error| ReadError::of_client(&error))?;
            let client = made.map_err(|error| error.during(format_args!("use {name}")))?;
            Ok((client, name))
        })?;
        Ok(Self {
            client,
            name,
            runtime,
        })
    }

    /// What messages call the cluster, such as `context prod`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// One object, or `None` if there is no such object or resource.
    pub fn get(
        &self,
        resource: &Resource,
        namespace: Option<&str>,
        name: &str,
        deadline: Instant,
    ) -> Result<Option<Document>, ReadError> {
        let found = resource.path(namespace).and_then(|path| {
            api_path(&[name])?;
            self.read(&format!("{path}/{name}"), &ListParams::default(), deadline)
        });
        let attempt = format_args!("get {resource} {name} from {}", self.name);
        Ok(found.map_err(|error| error.during(attempt))?.map(document))
    }

    /// All the objects that `query` picks, read in pages. A resource that is not served is an error.
    pub fn list(
        &self,
        resource: &Resource,
        query: Query,
        deadline: Instant,
    ) -> Result<Vec<Document>, ReadError> {
        self.pages(resource, query, deadline)
            .map_err(|error| error.during(format_args!("list {resource} in {}", self.name)))
    }

    /// The discovery document of a group, or of one of its versions. `None` if that is not served.
    pub(crate) fn discover(
        &self,
        segments: &[&str],
        deadline: Instant,
    ) -> Result<Option<Value>, ReadError> {
        let attempt = format_args!("read the API {} of {}", segments.join("/"), self.name);
        api_path(segments)
            .and_then(|path| self.read(&path, &ListParams::default(), deadline))
            .map_err(|error| error.during(attempt))
    }

    fn pages(
        &self,
        resource: &Resource,
        query: Query,
        deadline: Instant,
    ) -> Result<Vec<Document>, ReadError> {
        let path = resource.path(query.namespace)?;
        let mut parameters = ListParams::default().limit(PAGE_SIZE);
        parameters.label_selector = query.labels.map(Into::into);
        let mut objects = Vec::new();
        let mut tokens = HashSet::new();
        let task = Task::start(format!("Listing {}", resource.plural));
        while tokens.len() < MAX_PAGES {
            let Some(page) = self.read(&path, &parameters, deadline)? else {
                return Err(ReadError::other(
                    format!("the API server does not serve it as {}", resource.version),
                    "check that this is the management cluster, and that the provider is installed",
                ));
            };
            task.advance(page["items"].as_array().map_or(0, Vec::len));
            let Some(token) = add_page(page, &mut objects)? else {
                return Ok(objects);
            };
            if !tokens.insert(token.clone()) {
                return Err(ReadError::malformed("a page comes twice"));
            }
            parameters.continue_token = Some(token);
        }
        Err(ReadError::other(
            format!("it has more than the limit of {MAX_PAGES} pages"),
            "read fewer namespaces at a time",
        ))
    }

    /// The JSON at a path, or `None` for a 404. It is parsed on the caller's thread.
    fn read(
        &self,
        path: &str,
        parameters: &ListParams,
        deadline: Instant,
    ) -> Result<Option<Value>, ReadError> {
        let Answer { code, body } = self.runtime.run(deadline, self.fetch(path, parameters))?;
        let parsed = serde_json::from_slice::<Value>(&body);
        match (code, parsed) {
            (200, Ok(value)) if value.is_object() => Ok(Some(value)),
            (200, Ok(_)) => Err(ReadError::malformed("it is no object")),
            (200, Err(error)) => Err(ReadError::malformed(error)),
            (404, _) => Ok(None),
            (_, status) => {
                let status = status.unwrap_or_default();
                let reason = status["message"].as_str().unwrap_or("no reason is given");
                Err(ReadError::of_status(code, reason))
            }
        }
    }

    async fn fetch(&self, path: &str, parameters: &ListParams) -> Result<Answer, ReadError> {
        let mut answer = self.fetch_once(path, parameters).await?;
        for wait in RETRY_WAITS {
            if !matches!(answer.code, 429 | 503) {
                break;
            }
            tokio::time::sleep(wait).await;
            answer = self.fetch_once(path, parameters).await?;
        }
        Ok(answer)
    }

    /// The only place that sends a request, and it sends only GET.
    async fn fetch_once(&self, path: &str, parameters: &ListParams) -> Result<Answer, ReadError> {
        let request = Request::new(path).list(parameters);
        let request = request.map_err(|error| ReadError::of_client(&error))?;
        let response = self.client.send(request.map(Into::into)).await;
        let response = response.map_err(|error| ReadError::of_client(&error))?;
        let code = response.status().as_u16();
        let body = Limited::new(response.into_body(), MAX_INPUT_BYTES).collect();
        let body = body.await.map_err(ReadError::malformed)?.to_bytes().into();
        Ok(Answer { code, body })
    }
}

/// Adds the items of a page, and returns the token of the next page if there is one.
fn add_page(mut page: Value, objects: &mut Vec<Document>) -> Result<Option<String>, ReadError> {
    let Value::Array(items) = page["items"].take() else {
        return Err(ReadError::malformed("it is no list"));
    };
    let kind = page["kind"].as_str().unwrap_or_default();
    let kind = kind.strip_suffix("List").unwrap_or(kind);
    for mut item in items {
        if !item["metadata"]["name"].is_string() {
            return Err(ReadError::malformed("an item has no name"));
        }
        // The API server leaves both out of the items of a built-in kind.
        if item.get("kind").is_none() {
            item["apiVersion"] = page["apiVersion"].clone();
            item["kind"] = kind.into();
        }
        objects.push(document(item));
    }
    let metadata = &page["metadata"];
    match metadata["continue"].as_str() {
        Some(token) if !token.is_empty() => Ok(Some(token.to_owned())),
        _ if metadata["remainingItemCount"].as_u64() > Some(0) => Err(ReadError::malformed(
            "the list has more items, and no token for them",
        )),
        _ => Ok(None),
    }
}

impl Background {
    fn start() -> Result<Self, ReadError> {
        let runtime = Builder::new_multi_thread()
            .worker_threads(1)
            .enable_all()
            .build();
        match runtime {
            Ok(runtime) => Ok(Self(Some(runtime))),
            Err(error) => Err(ReadError::of_client(&error)),
        }
    }

    fn run<T>(
        &self,
        deadline: Instant,
        work: impl Future<Output = Result<T, ReadError>>,
    ) -> Result<T, ReadError> {
        let runtime = self.0.as_ref().expect("it is taken only on drop");
        let timed =
            runtime.block_on(async { tokio::time::timeout_at(deadline.into(), work).await });
        timed.unwrap_or_else(|_| Err(ReadError::timeout()))
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        if let Some(runtime) = self.0.take() {
            runtime.shutdown_background();
        }
    }
}
