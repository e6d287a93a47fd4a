//! The Pod that `manifests` prints, with a real Go plugin of over 90 MB. `make verify` runs this.

use std::env;
use std::fs;
use std::path::PathBuf;
use std::thread;
use std::time::{Duration, Instant};

use capiwasm_sandbox::digest;
use serde_json::{Value, json};

use crate::oci::registry::Registry;
use crate::serving::{Server, failure, with_ntp_server};
use crate::support::{Finished, Folder, checkout, request};

/// Cluster API's test extension, unchanged. `CAPIWASM_LARGE_PLUGIN` names one that is already built.
fn component(folder: &Folder) -> PathBuf {
    env::var_os("CAPIWASM_LARGE_PLUGIN").map_or_else(|| build(folder), PathBuf::from)
}

fn build(folder: &Folder) -> PathBuf {
    let file = folder.path().join("ported.wasm");
    let mut build = folder.command(&["build", "ported", "--file"]);
    build.arg(&file).current_dir(checkout("tests/bench"));
    Finished::of(&mut build, "").expect(0, &[]);
    file
}

fn mib(quantity: &Value) -> u64 {
    let text = quantity.as_str().unwrap();
    text.strip_suffix("Mi").unwrap().parse().unwrap()
}

#[test]
#[ignore = "it compiles for minutes"]
fn it_starts_within_the_printed_pod_and_the_others_answer_meanwhile() {
    let (folder, registry) = (Folder::new(), Registry::new());
    let file = component(&folder);
    let source = format!("oci://{}/ported:1", registry.host);
    let plain_http = format!("--plain-http={}", registry.host);
    let push = ["push", file.to_str().unwrap(), &source, &plain_http];
    folder.run(&push).expect(0, &[]);
    let plugins = json!([
        {"name": "ported", "source": source, "sha256": digest(&fs::read(&file).unwrap())},
        {"name": "kubeadm", "source": "builtin:kubeadm@1"},
    ]);
    let config = json!({"version": 1, "plugins": plugins});
    folder.write("capiwasm.yaml", config.to_string());
    let printed = folder.run(&["manifests", "--image=capiwasm", "-o=json", &plain_http]);
    let list = printed.expect(0, &[]).json();
    let mut objects = list["items"].as_array().unwrap().iter();
    let deployment = objects.find(|object| object["kind"] == "Deployment");
    let container = &deployment.unwrap()["spec"]["template"]["spec"]["containers"][0];

    let arguments = container["args"].as_array().unwrap().iter();
    let is_of_the_pod = [
        "serve",
        "--config",
        "--cert-dir",
        "--listen",
        "--health",
        "--log",
    ];
    let arguments: Vec<_> = arguments
        .filter_map(Value::as_str)
        .filter(|argument| !is_of_the_pod.iter().any(|flag| argument.starts_with(flag)))
        .collect();
    let started = Instant::now();
    let server = Server::starting(&folder, &arguments);
    let serving_after = started.elapsed();
    assert!(failure(&server.generate("ported")).contains("still compiling"));

    let call = with_ntp_server(request(20), "ntp.example.com");
    let (mut peak_mib, mut latencies) = (0, Vec::new());
    while !Server::has_printed(&folder) {
        let probe = container["livenessProbe"]["httpGet"]["path"].as_str();
        assert_eq!(server.health(probe.unwrap()).0, 200);
        let sent = Instant::now();
        assert_eq!(server.call("kubeadm-generate", &call)["status"], "Success");
        latencies.push(sent.elapsed());
        peak_mib = peak_mib.max(server.memory_with_compilers_mib());
        thread::sleep(Duration::from_millis(100));
    }
    let variables = server.call("ported-variables", &json!({}));
    assert_eq!(variables["status"], "Success", "{variables}");
    assert_eq!(server.health("/readyz").0, 200);

    latencies.sort();
    println!(
        "serving after {serving_after:.1?}, and loaded after {:.0?}; calls meanwhile took {:.1?} \
         at the median and {:.1?} at most; {peak_mib} MiB with the compiler, {} MiB at most \
         without it, and {} MiB now",
        started.elapsed(),
        latencies[latencies.len() / 2],
        latencies[latencies.len() - 1],
        server.peak_memory_mib(),
        server.memory_with_compilers_mib(),
    );
    assert!(peak_mib < mib(&container["resources"]["requests"]["memory"]));
}
