//! A small OCI registry on loopback, which records requests and can be told to misbehave.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use capiwasm_sandbox::digest;
use rustls::crypto::aws_lc_rs::default_provider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ServerConfig, ServerConnection, StreamOwned};
use serde_json::json;

use crate::serving::Authority;

/// The first byte of a TLS handshake.
const TLS: u8 = 0x16;

#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    /// With its query.
    pub path: String,
    pub authorization: Option<String>,
    pub body: Vec<u8>,
}

type Hook = Box<dyn Fn(&Request) -> Option<Vec<u8>> + Send>;

#[derive(Default)]
struct State {
    /// By `blobs/DIGEST`, `manifests/DIGEST`, `manifests/TAG` and `referrers/DIGEST`, whatever the repository.
    content: HashMap<String, Vec<u8>>,
    requests: Vec<Request>,
    connections: usize,
    hook: Option<Hook>,
}

pub struct Registry {
    pub port: u16,
    pub host: String,
    state: Arc<Mutex<State>>,
}

/// A whole HTTP response.
pub fn response(status: u16, headers: &[&str], body: impl AsRef<[u8]>) -> Vec<u8> {
    let (body, headers): (_, String) = (
        body.as_ref(),
        headers
            .iter()
            .map(|header| format!("{header}\r\n"))
            .collect(),
    );
    let head = format!(
        "HTTP/1.1 {status} X\r\nConnection: close\r\nContent-Length: {}\r\n{headers}\r\n",
        body.len()
    );
    [head.as_bytes(), body].concat()
}

impl Registry {
    pub fn new() -> Self {
        Self::start(None)
    }

    pub fn with_tls(authority: &Authority) -> Self {
        let [certificate, key] = authority.issue();
        let config = ServerConfig::builder_with_provider(default_provider().into())
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_no_client_auth()
            .with_single_cert(
                vec![CertificateDer::from_pem_slice(certificate.as_bytes()).unwrap()],
                PrivateKeyDer::from_pem_slice(key.as_bytes()).unwrap(),
            );
        Self::start(Some(Arc::new(config.unwrap())))
    }

    fn start(tls: Option<Arc<ServerConfig>>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap();
        let state = Arc::<Mutex<State>>::default();
        let shared = state.clone();
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let (state, tls) = (shared.clone(), tls.clone());
                thread::spawn(move || connection(stream, tls, &state));
            }
        });
        Self {
            port: address.port(),
            host: address.to_string(),
            state,
        }
    }

    pub fn source(&self) -> String {
        format!("oci://{}/team/test:1", self.host)
    }

    /// Points the tag at a new artifact, and returns its manifest's digest.
    pub fn publish(&self, component: &[u8]) -> String {
        let layer = json!({"mediaType": "application/wasm", "digest": digest(component), "size": component.len()});
        let manifest = json!({"schemaVersion": 2, "layers": [layer]}).to_string();
        let mut state = self.state.lock().unwrap();
        state
            .content
            .insert(format!("blobs/{}", digest(component)), component.into());
        state.put_manifest("manifests/1", manifest.as_bytes());
        digest(manifest.as_bytes())
    }

    pub fn store(&self, name: &str, bytes: &[u8]) {
        let mut state = self.state.lock().unwrap();
        state.content.insert(name.into(), bytes.into());
    }

    pub fn content(&self, name: &str) -> Option<Vec<u8>> {
        self.state.lock().unwrap().content.get(name).cloned()
    }

    /// From now on, what `hook` returns is sent in place of the proper answer.
    pub fn intercept(&self, hook: impl Fn(&Request) -> Option<Vec<u8>> + Send + 'static) {
        self.state.lock().unwrap().hook = Some(Box::new(hook));
    }

    /// From now on, requests with this in their path get this answer.
    pub fn answer(&self, part: &'static str, answer: Vec<u8>) {
        self.intercept(move |request| request.path.contains(part).then(|| answer.clone()));
    }

    pub fn requests(&self) -> Vec<Request> {
        self.state.lock().unwrap().requests.clone()
    }

    pub fn connections(&self) -> usize {
        self.state.lock().unwrap().connections
    }
}

fn connection(
    mut stream: TcpStream,
    tls: Option<Arc<ServerConfig>>,
    state: &Mutex<State>,
) -> io::Result<()> {
    state.lock().unwrap().connections += 1;
    let mut first = [0];
    stream.peek(&mut first)?;
    match tls {
        Some(tls) => exchange(
            StreamOwned::new(ServerConnection::new(tls).unwrap(), stream),
            state,
        ),
        None if first == [TLS] => {
            stream.write_all(&response(400, &[], ""))?;
            io::copy(&mut stream, &mut io::sink()).map(drop)
        }
        None => exchange(stream, state),
    }
}

fn exchange(stream: impl Read + Write, state: &Mutex<State>) -> io::Result<()> {
    let mut stream = BufReader::new(stream);
    let lines = stream.by_ref().lines().map_while(Result::ok);
    let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
    let mut words = head.first().ok_or(io::ErrorKind::UnexpectedEof)?.split(' ');
    let header = |name: &str| head.iter().find_map(|line| line.strip_prefix(name));
    let mut request = Request {
        method: words.next().unwrap().into(),
        path: words.next().unwrap().replace("%3A", ":"),
        authorization: header("authorization: ").map(str::to_owned),
        body: vec![0; header("content-length: ").map_or(0, |length| length.parse().unwrap())],
    };
    stream.read_exact(&mut request.body)?;
    let answer = state.lock().unwrap().answer(request);
    stream.get_mut().write_all(&answer)?;
    stream.get_mut().flush()
}

impl State {
    fn answer(&mut self, request: Request) -> Vec<u8> {
        self.requests.push(request.clone());
        if let Some(answer) = self.hook.as_ref().and_then(|hook| hook(&request)) {
            return answer;
        }
        let path = &request.path;
        let kinds = ["blobs/", "manifests/", "referrers/"];
        let name = &path[kinds.iter().find_map(|kind| path.find(kind)).unwrap_or(0)..];
        match (&*request.method, path.split_once("digest=")) {
            ("POST", _) => return response(202, &["Location: /upload?state=1"], ""),
            ("PUT", Some((_, digest))) => {
                _ = self.content.insert(format!("blobs/{digest}"), request.body)
            }
            ("PUT", None) => self.put_manifest(name, &request.body),
            _ => {
                return self
                    .content
                    .get(name)
                    .map_or_else(|| response(404, &[], ""), |body| response(200, &[], body));
            }
        }
        response(201, &[], "")
    }

    fn put_manifest(&mut self, name: &str, manifest: &[u8]) {
        for name in [name.to_owned(), format!("manifests/{}", digest(manifest))] {
            self.content.insert(name, manifest.into());
        }
    }
}
