//! A stand-in for the API server on loopback, which gets and lists what it is given.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use serde_json::{Value, json};

#[derive(Default)]
pub struct State {
    pub objects: Vec<Value>,
    /// The path of every request.
    pub requests: Vec<String>,
    /// The message with which it fails every request.
    pub outage: Option<String>,
}

/// Serves until the tests end. Returns its state and a kubeconfig for it.
pub fn start(objects: Vec<Value>) -> (Arc<Mutex<State>>, String) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let kubeconfig = json!({
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": "test",
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
        "clusters": [{"name": "test", "cluster": {"server": format!("http://{}", listener.local_addr().unwrap())}}],
        "users": [{"name": "test", "user": {}}],
    });
    let state = Arc::new(Mutex::new(State {
        objects,
        ..State::default()
    }));
    let shared = state.clone();
    thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            answer(&stream, &shared);
        }
    });
    (state, kubeconfig.to_string())
}

fn answer(mut stream: &TcpStream, state: &Mutex<State>) {
    let lines = BufReader::new(stream).lines().map_while(Result::ok);
    let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
    let Some(target) = head.first().and_then(|line| line.strip_prefix("GET ")) else {
        return;
    };
    let path = target.split(['?', ' ']).next().unwrap();
    let mut state = state.lock().unwrap();
    state.requests.push(path.to_owned());
    let (status, body) = match &state.outage {
        Some(message) => (500, json!({"message": message})),
        None => find(&state.objects, path).map_or((404, json!({})), |found| (200, found)),
    };
    let body = body.to_string();
    let length = body.len();
    _ = write!(
        stream,
        "HTTP/1.1 {status} -\r\nconnection: close\r\ncontent-length: {length}\r\n\r\n{body}"
    );
}

fn find(objects: &[Value], path: &str) -> Option<Value> {
    // After /apis/GROUP/VERSION.
    let segments: Vec<_> = path.split('/').skip(4).collect();
    let (namespace, rest) = match segments[..] {
        ["namespaces", namespace, ..] => (Some(namespace), &segments[2..]),
        _ => (None, &segments[..]),
    };
    let mut found = objects.iter().filter(|object| {
        let kind = object["kind"].as_str().unwrap().to_lowercase();
        matches!(rest[0].strip_prefix(&kind), Some("s" | "es"))
            && namespace.is_none_or(|namespace| object["metadata"]["namespace"] == namespace)
    });
    match rest.get(1) {
        Some(name) => found
            .find(|object| object["metadata"]["name"] == *name)
            .cloned(),
        None => Some(json!({"items": Vec::from_iter(found)})),
    }
}
