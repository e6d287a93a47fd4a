//! Faults that no real plugin or config can cause on demand.

use std::fs;
use std::path::Path;
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use capiwasm_protocol::{API_VERSION, Answer, Extension, Patch, PluginInfo, Request};
use reqwest::Certificate;
use reqwest::blocking::Client;
use serde_json::Value;

use crate::{Error, Identity, Log, Options, PANICKED, Watch, serve};

/// One plugin, which panics when asked for variables.
struct Panicking(String);

impl Extension for Panicking {
    fn generate_patches(&self, _: &str, _: &Request) -> Answer<Vec<Patch>> {
        Ok(Vec::new()).into()
    }

    fn validate_topology(&self, _: &str, _: &Request) -> Answer<()> {
        Ok(()).into()
    }

    fn discover_variables(&self, _: &str, _: &Request) -> Answer<Vec<Value>> {
        panic!("on purpose")
    }

    fn plugin_names(&self) -> Vec<&str> {
        vec![&self.0]
    }

    fn plugin(&self, _: &str) -> Option<PluginInfo> {
        Some(PluginInfo::default())
    }
}

/// Serves, until the tests end, the plugin that a file names. `on_read` sees each name first.
fn start(file: &Path, on_read: impl Fn(&str) + Send + 'static) -> impl Fn(&str) -> String {
    let options = Options {
        listen: ([127, 0, 0, 1], 0).into(),
        health_listen: ([127, 0, 0, 1], 0).into(),
        identity: Identity::SelfSigned {
            ca_file: Some(file.with_extension("crt")),
        },
        client_ca: None,
        workers: 2,
        buffer_bytes: 1 << 20,
        idle_timeout: Duration::from_secs(60),
        shutdown_delay: Duration::ZERO,
        ready_while_compiling: Duration::ZERO,
        record_failures: None,
        log_plugin_messages: false,
        log: Log::start(std::io::sink()).unwrap(),
    };
    let file = file.to_owned();
    let load = move |watch: &mut Watch| -> Result<Arc<dyn Extension>, Error> {
        watch.add(&file);
        let name = fs::read_to_string(&file).unwrap();
        on_read(&name);
        Ok(Arc::new(Panicking(name)))
    };
    let (ready, endpoints) = mpsc::channel();
    thread::spawn(move || {
        serve(&options, load, |endpoints| {
            ready.send(endpoints.clone()).unwrap()
        })
    });
    let endpoints = endpoints.recv().unwrap();
    let ca = Certificate::from_pem(&fs::read(endpoints.ca_file.unwrap()).unwrap()).unwrap();
    let client = Client::builder()
        .no_proxy()
        .tls_certs_only([ca])
        .build()
        .unwrap();
    move |path| {
        let url = format!("https://{}/{API_VERSION}/{path}", endpoints.hooks);
        client
            .post(url)
            .body("{}")
            .send()
            .unwrap()
            .error_for_status()
            .unwrap()
            .text()
            .unwrap()
    }
}

#[test]
fn a_panic_is_a_failure_and_costs_no_worker() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("name");
    fs::write(&file, "a").unwrap();
    let post = start(&file, |_| ());
    for _ in 0..5 {
        assert!(post("discovervariables/a-variables").contains(PANICKED));
    }
    assert!(post("generatepatches/a-generate").contains("it has no items"));
}

#[test]
fn a_load_whose_files_changed_under_it_is_never_served_and_a_panic_does_not_end_reloading() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("name");
    fs::write(&file, "first").unwrap();
    let (reading, read) = mpsc::channel();
    let (go_on, paused) = mpsc::channel();
    let post = start(&file, move |name| {
        if name != "first" {
            reading.send(()).unwrap();
            paused.recv().unwrap();
        }
        assert_ne!(name, "panic");
    });
    let next_load = || read.recv_timeout(Duration::from_secs(60)).unwrap();

    fs::write(&file, "torn").unwrap();
    next_load();
    fs::write(&file, "panic").unwrap();
    go_on.send(()).unwrap();
    next_load();
    assert!(post("discovery").contains("first-generate"));

    go_on.send(()).unwrap();
    fs::write(&file, "last").unwrap();
    next_load();
}
