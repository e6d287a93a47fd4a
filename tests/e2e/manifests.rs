//! `manifests`. The interop tests give its output to a real API server.

use std::collections::BTreeSet;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::oci::registry::Registry;
use crate::serving::{Authority, config, large, marker};
use crate::support::{Finished, Folder};

fn run(folder: &Folder, arguments: &[&str]) -> Finished {
    folder.run(
        &[
            &[
                "manifests",
                "--image=registry.example.com/capiwasm:1",
                "-o=json",
            ],
            arguments,
        ]
        .concat(),
    )
}

fn object(run: &Finished, kind: &str) -> Value {
    let list = run.expect(0, &[]).json();
    let found = list["items"]
        .as_array()
        .unwrap()
        .iter()
        .rfind(|object| object["kind"] == kind);
    found.cloned().unwrap_or_default()
}

#[test]
fn the_served_config_has_versions_pins_and_files_and_no_offline_keys() {
    let folder = Folder::new();
    let text = r#"
version: 1
capiVersion: v1.13
inputs: [classes]
plugins:
  - name: nodes
    source: builtin:kubeadm
    settings: {a: "on", b: "010", c: "x\ny: z", d: 1.5}
    rules: {KUB01: "off"}
    exceptions: [{rule: KUB01, clusters: ["lab/*"], reason: "no"}]
    limits: {memory: 256Mi}
  - {name: local, source: out/plugin.wasm}"#;
    folder
        .write("capiwasm.yaml", text)
        .write("out/plugin.wasm", marker(1));
    let run = run(&folder, &[]);
    let config_map = object(&run, "ConfigMap");
    let served =
        capiwasm_manifest::first_document(config_map["data"]["capiwasm.yaml"].as_str().unwrap())
            .unwrap();

    let mut nodes = capiwasm_manifest::first_document(text).unwrap()["plugins"][0].take();
    nodes["source"] = "builtin:kubeadm@1".into();
    let local = json!({"name": "local", "source": "./local.wasm", "sha256": capiwasm_sandbox::digest(&marker(1))["sha256:".len()..]});
    assert_eq!(
        served,
        json!({"version": 1, "capiVersion": "v1.13", "plugins": [nodes, local]})
    );
    assert_eq!(
        config_map["binaryData"],
        json!({"local.wasm": BASE64_STANDARD.encode(marker(1))})
    );
    let container = &object(&run, "Deployment")["spec"]["template"]["spec"]["containers"][0];
    assert_eq!(
        container["resources"]["limits"],
        json!({"memory": "6656Mi"})
    );
}

#[test]
fn a_changed_plugin_touches_the_extension_config_and_restarts_no_pod() {
    let folder = Folder::new();
    let with = |mark, keys| {
        let run = run(folder.plugin(&marker(mark), keys), &[]);
        let metadata = &object(&run, "ExtensionConfig")["metadata"];
        let digest = metadata["annotations"]["capiwasm/plugin-set-digest"].clone();
        (digest, object(&run, "Deployment"))
    };
    let first = with(1, "");
    assert_eq!(with(1, "settings: {}"), first);
    for (digest, deployment) in [with(2, ""), with(1, "settings: {a: b}")] {
        assert_ne!(digest, first.0);
        assert_eq!(deployment, first.1);
    }
}

#[test]
fn with_a_large_plugin_a_pod_is_ready_early_but_available_only_once_it_has_compiled() {
    let (folder, registry, component) = (Folder::new(), Registry::new(), large(marker(1)));
    let small = object(&run(folder.plugin(&marker(1), ""), &[]), "Deployment");
    assert_eq!(small["spec"]["minReadySeconds"], Value::Null);
    assert!(!small.to_string().contains("--ready-while-compiling"));

    let source = format!("oci://{}/large:1", registry.host);
    let plain_http = format!("--plain-http={}", registry.host);
    let push = ["push", "test.wasm", &source, &plain_http];
    folder.plugin(&component, "").run(&push).expect(0, &[]);
    let pin = capiwasm_sandbox::digest(&component);
    let config = json!({"version": 1, "plugins": [{"name": "a", "source": source, "sha256": pin}]});
    folder.write("capiwasm.yaml", config.to_string());
    let spec = &object(&run(&folder, &[&plain_http]), "Deployment")["spec"];
    let container = &spec["template"]["spec"]["containers"][0];

    let mut arguments = container["args"].as_array().unwrap().iter();
    let early = arguments.find_map(|flag| flag.as_str()?.strip_prefix("--ready-while-compiling="));
    let early: u64 = early.unwrap().trim_end_matches('s').parse().unwrap();
    let probe = |key: &str| container["readinessProbe"][key].as_u64().unwrap();
    let noticed = (probe("periodSeconds") + probe("timeoutSeconds")) * probe("failureThreshold");
    let available = spec["minReadySeconds"].as_u64().unwrap();
    assert!(early + noticed < available);
    assert!(available < spec["progressDeadlineSeconds"].as_u64().unwrap());
    assert_eq!(spec["strategy"]["rollingUpdate"]["maxUnavailable"], 0);
    assert_eq!(
        container["resources"],
        json!({
            "requests": {"cpu": "500m", "memory": "896Mi", "ephemeral-storage": "224Mi"},
            "limits": {"memory": "6240Mi"},
        })
    );
}

#[test]
fn names_agree_between_certificate_service_and_extension_config() {
    let folder = Folder::new();
    let run = run(
        folder.plugin(&marker(1), ""),
        &[
            "--name=edge",
            "--namespace=capi-system",
            "--existing-namespace",
        ],
    );
    let (certificate, extension) = (object(&run, "Certificate"), object(&run, "ExtensionConfig"));
    assert_eq!(
        certificate["spec"]["dnsNames"],
        json!(["edge.capi-system.svc"])
    );
    assert_eq!(certificate["spec"]["secretName"], "edge-tls");
    assert_eq!(
        extension["metadata"]["annotations"]["runtime.cluster.x-k8s.io/inject-ca-from-secret"],
        "capi-system/edge-tls"
    );
    assert_eq!(
        extension["spec"]["clientConfig"]["service"],
        json!({"name": "edge", "namespace": "capi-system", "port": 443})
    );
    assert_eq!(object(&run, "Service")["metadata"]["name"], "edge");
    assert_eq!(object(&run, "Namespace"), Value::Null);
}

#[test]
fn installs_in_one_namespace_share_no_object() {
    let folder = Folder::new();
    folder.plugin(&marker(1), "");
    let mut seen = BTreeSet::new();
    for name in ["a", "a-ca", "a-tls", "a-self-signed"] {
        let list = run(&folder, &["--existing-namespace", "--name", name]).json();
        for object in list["items"].as_array().unwrap() {
            let id = format!("{} {}", object["kind"], object["metadata"]["name"]);
            assert!(seen.insert(id.clone()), "{id} is in two installs");
        }
    }
}

#[test]
fn what_could_not_be_served_is_refused() {
    let folder = Folder::new();
    // A custom section, with an empty name, of 1 MiB.
    let large = [marker(1), vec![0, 0x80, 0x80, 0x40], vec![0; 1 << 20]].concat();
    folder
        .write("large.wasm", large)
        .write("text.wasm", "hello")
        .write("capiwasm.yaml", config(&[]));
    folder.write("with-key.pem", Authority::new().issue().concat());
    for (argument, status, words) in [
        ("--plugin=text.wasm", 1, "is not WebAssembly"),
        ("--plugin=large.wasm", 1, "a ConfigMap holds 1048576"),
        ("--plugin=absent.wasm", 2, "cannot be read"),
        (
            "--plugin=oci://registry.example.com/naming:1",
            2,
            "needs its sha256",
        ),
        ("--client-ca=text.wasm", 2, "certificates in PEM"),
        ("--client-ca=with-key.pem", 2, "holds a private key"),
        ("--name=my.extension", 2, "inner hyphens"),
        ("--name=1st", 2, "start with a letter"),
        ("--namespace=a-", 2, "inner hyphens"),
    ] {
        assert_eq!(
            run(&folder, &[argument]).expect(status, &[words]).stdout,
            ""
        );
    }
}
