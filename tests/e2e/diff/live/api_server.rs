//! A small API server on loopback, which records requests and can be told to misbehave.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::process::Command;
use std::sync::{Arc, Mutex};
use std::thread;

use serde_json::{Value, json};

use crate::diff::Manifests;
use crate::oci::registry::response;
use crate::support::{Finished, Folder};

/// Far below what a client asks for, as a server may choose.
const PAGE: usize = 1;

#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    /// With its query.
    pub path: String,
    pub authorization: String,
}

/// Gives a whole response in the place of the usual one.
type Hook = dyn Fn(&Request) -> Option<Vec<u8>> + Send + Sync;

pub struct ApiServer {
    port: u16,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl ApiServer {
    pub fn new(objects: &Manifests) -> Self {
        Self::with_hook(objects, |_| None)
    }

    pub fn with_hook(
        objects: &Manifests,
        hook: impl Fn(&Request) -> Option<Vec<u8>> + Send + Sync + 'static,
    ) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self {
            port: listener.local_addr().unwrap().port(),
            requests: Arc::default(),
        };
        let shared = Arc::new((objects.0.clone(), hook, server.requests.clone()));
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let shared = shared.clone();
                thread::spawn(move || serve(stream, &shared.0, &shared.1, &shared.2));
            }
        });
        server
    }

    /// A kubeconfig whose context `name` leads here. `user` is YAML in flow style.
    pub fn kubeconfig(&self, name: &str, user: &str) -> String {
        format!(
            "current-context: {name}
clusters: [{{name: {name}, cluster: {{server: 'http://127.0.0.1:{}'}}}}]
users: [{{name: {name}, user: {user}}}]
contexts: [{{name: {name}, context: {{cluster: {name}, user: {name}}}}}]
",
            self.port
        )
    }

    /// A folder with `kubeconfig`, and the sample's files in `fleet`.
    pub fn folder(&self) -> Folder {
        let folder = Folder::new();
        folder
            .write(
                "kubeconfig",
                self.kubeconfig("test", "{token: open-sesame}"),
            )
            .write("fleet/all.yaml", Manifests::sample().text());
        folder
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }
}

/// The binary, in an environment that leads to no cluster and no proxy.
pub fn isolated(folder: &Folder, arguments: &[&str]) -> Command {
    let mut command = folder.command(arguments);
    command.env("HOME", folder.path());
    for variable in [
        "KUBECONFIG",
        "KUBERNETES_SERVICE_HOST",
        "KUBERNETES_SERVICE_PORT",
        "HTTPS_PROXY",
        "https_proxy",
    ] {
        command.env_remove(variable);
    }
    command
}

/// Runs the binary with the folder's `kubeconfig`.
pub fn run(folder: &Folder, arguments: &[&str]) -> Finished {
    let arguments = [arguments, &["--kubeconfig", "kubeconfig"]].concat();
    Finished::of(&mut isolated(folder, &arguments), "")
}

pub fn status(code: u16, message: &str) -> Vec<u8> {
    let status = json!({"kind": "Status", "code": code, "message": message});
    response(code, &[], status.to_string())
}

fn serve(mut stream: TcpStream, objects: &[Value], hook: &Hook, log: &Mutex<Vec<Request>>) {
    let lines = BufReader::new(&stream).lines().map_while(Result::ok);
    let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
    let Some(first) = head.first() else { return };
    let mut words = first.split(' ').map(str::to_owned);
    let authorization = head
        .iter()
        .find_map(|line| line.strip_prefix("authorization: "));
    let request = Request {
        method: words.next().unwrap(),
        path: words.next().unwrap(),
        authorization: authorization.unwrap_or_default().to_owned(),
    };
    log.lock().unwrap().push(request.clone());
    let answer = hook(&request).unwrap_or_else(|| match answer(&request.path, objects) {
        Some(found) => response(200, &[], found.to_string()),
        None => status(404, "not found"),
    });
    // The client may have given up.
    _ = stream.write_all(&answer);
}

fn plural(object: &Value) -> String {
    let kind = object["kind"].as_str().unwrap().to_lowercase();
    let ending = if kind.ends_with('s') { "es" } else { "s" };
    kind + ending
}

fn answer(path: &str, objects: &[Value]) -> Option<Value> {
    let (path, query) = path.split_once('?').unwrap_or((path, ""));
    let segments: Vec<_> = path.strip_prefix("/apis/")?.split('/').collect();
    let version_of = |object: &Value| {
        let (group, version) = object["apiVersion"].as_str()?.split_once('/')?;
        (group == segments[0]).then(|| version.to_owned())
    };
    let [_, version, rest @ ..] = &segments[..] else {
        let version = objects.iter().find_map(version_of)?;
        return Some(json!({"versions": [{"version": version}]}));
    };
    let served = objects
        .iter()
        .filter(|object| version_of(object).as_deref() == Some(version));
    let (namespace, rest) = match rest {
        ["namespaces", namespace, rest @ ..] => (Some(*namespace), rest),
        _ => (None, rest),
    };
    let Some(resource) = rest.first() else {
        let resources =
            served.map(|object| json!({"kind": object["kind"], "name": plural(object)}));
        return Some(json!({"resources": resources.collect::<Value>()}));
    };
    let mut found = served
        .filter(|object| plural(object) == *resource)
        .filter(|object| namespace.is_none_or(|name| object["metadata"]["namespace"] == name));
    match rest.get(1) {
        Some(name) => found
            .find(|object| object["metadata"]["name"] == *name)
            .cloned(),
        None => Some(page(&found.collect::<Vec<_>>(), query)),
    }
}

fn page(objects: &[&Value], query: &str) -> Value {
    let token = query
        .split('&')
        .find_map(|pair| pair.strip_prefix("continue="));
    let start: usize = token.map_or(0, |token| token.parse().unwrap());
    let end = objects.len().min(start + PAGE);
    let next = if end < objects.len() {
        end.to_string()
    } else {
        String::new()
    };
    json!({"kind": "List", "metadata": {"continue": next}, "items": objects[start..end]})
}
