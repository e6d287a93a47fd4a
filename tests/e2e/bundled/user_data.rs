//! Values that break a new machine, or never reach it, are refused; values that work are not.

use std::fs;

use serde_json::{Value, json};

use crate::serving::Server;
use crate::support::{Folder, checkout, failure, patches_by_uid, request};

const CONTROL_PLANE: usize = 1;
const BOOTSTRAP: usize = 2;
const BOOTSTRAP_ROLE: &str = "MachineDeployment/md-0/bootstrap";

fn recorded(name: &str) -> String {
    fs::read_to_string(checkout(&format!("tests/interop/userdata/testdata/{name}"))).unwrap()
}

/// Serves `kubeadm` and `eks`, and each again as `excepted-NAME` with the Cluster excepted.
fn serve(folder: &Folder) -> Server {
    let mut plugins = Vec::new();
    for (name, rule) in [("kubeadm", "KUB09"), ("eks", "EKS15")] {
        let source = format!("builtin:{name}@1");
        let exception = json!({"rule": rule, "clusters": ["shop/eu-7"], "reason": "not yet fixed"});
        plugins.push(json!({"name": name, "source": source}));
        plugins.push(json!({"name": format!("excepted-{name}"), "source": source, "exceptions": [exception]}));
    }
    let config = json!({"version": 1, "plugins": plugins});
    Server::start(folder.write("capiwasm.yaml", config.to_string()), &[])
}

fn set_template(request: &mut Value, index: usize, kind: &str, spec: &Value) {
    let object = &mut request["items"][index]["object"];
    object["kind"] = kind.into();
    object["spec"]["template"]["spec"] = spec.clone();
}

/// The plugin for a place of `places.json`, and a request that has the place's template.
fn request_for(place: &Value) -> (&'static str, Value) {
    let mut request = request(1);
    let kind = place["kind"].as_str().unwrap();
    let index = if kind.contains("ControlPlane") {
        CONTROL_PLANE
    } else {
        BOOTSTRAP
    };
    set_template(&mut request, index, kind, &place["spec"]);
    if kind.starts_with("Kubeadm") {
        return ("kubeadm", request);
    }
    let spec = json!({"eksClusterName": place["clusterName"]});
    set_template(
        &mut request,
        CONTROL_PLANE,
        "AWSManagedControlPlaneTemplate",
        &spec,
    );
    ("eks", request)
}

fn with_text(place: &Value, text: &Value) -> Value {
    let quoted = text.to_string();
    let filled = place
        .to_string()
        .replace("PLACEHOLDER", &quoted[1..quoted.len() - 1]);
    serde_json::from_str(&filled).unwrap()
}

fn with_variable(mut request: Value, name: &str, value: &Value) -> Value {
    let variables = request["variables"].as_array_mut().unwrap();
    variables.push(json!({"name": name, "value": value}));
    request
}

fn is_refused_as_breaking(response: &Value) -> bool {
    let message = response["message"].as_str().unwrap_or_default();
    ["KUB09", "EKS14", "EKS15"]
        .iter()
        .any(|rule| message.contains(rule))
}

/// `make verify` records the table, with the real providers, Jinja2, PyYAML and the kubelet.
#[test]
fn a_template_is_refused_just_if_it_fails_on_a_machine() {
    let folder = Folder::new();
    let server = serve(&folder);
    let places: Value = serde_json::from_str(&recorded("places.json")).unwrap();
    let mut wrong = Vec::new();
    let mut refused = 0;
    for line in recorded("outcomes.jsonl").lines() {
        let row: Value = serde_json::from_str(line).unwrap();
        for outcome in ["works", "fails"] {
            for name in items(&row[outcome]) {
                let place = with_text(&places[name.as_str().unwrap()], &row["text"]);
                let (plugin, request) = request_for(&place);
                let response = server.call(&format!("{plugin}-validate"), &request);
                let is_right = if outcome == "works" {
                    response["status"] == "Success"
                } else {
                    refused += 1;
                    is_refused_as_breaking(&response)
                };
                if !is_right {
                    wrong.push(format!("{} {outcome} in {name}: {response}", row["text"]));
                }
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    assert!(refused > 0);
}

#[test]
fn a_variable_is_refused_unless_the_cluster_is_excepted() {
    let folder = Folder::new();
    let server = serve(&folder);
    let labels = json!({"node-labels": "PLACEHOLDER"});
    let user = |key: &str, value: Value| json!({"users": [{"name": "ops", key: value}]});
    let keys = user("sshAuthorizedKeys", json!(["PLACEHOLDER"]));
    for (rule, variable, shape, bad, good) in [
        (
            "KUB09a",
            "kubeletArgs",
            &labels,
            "a=b, c=d",
            "a={{ ds.meta_data.local_hostname }}",
        ),
        (
            "KUB09b",
            "kubeletArgs",
            &labels,
            "node-role.kubernetes.io/a=",
            "node.kubernetes.io/a=",
        ),
        (
            "KUB09c",
            "kubeletArgs",
            &labels,
            "a={{ v1.region }",
            "a={{ v1.region }}",
        ),
        (
            "KUB09c",
            "kubeadm",
            &json!({"apiServerArgs": {"a": "PLACEHOLDER"}}),
            "{# b",
            "b c",
        ),
        (
            "KUB09d",
            "kubeadm",
            &json!({"ntpServers": ["PLACEHOLDER"]}),
            "2001:0:0:0:0:0:0:1",
            "2001::1",
        ),
        (
            "KUB09i",
            "kubeadm",
            &json!({"apiServerArgs": {"a": "PLACEHOLDER"}}),
            "b\u{2028}",
            "b\u{2028}c",
        ),
        (
            "KUB09f",
            "kubeadm",
            &json!({"registryMirrors": [{"endpoints": ["PLACEHOLDER"]}]}),
            "https://ops:s3cret@m",
            "https://m/a@b",
        ),
        (
            "KUB09g",
            "kubeadm",
            &keys,
            "AAAAC3Nza ops@example.com",
            "no-pty ssh-ed25519 AAAAC3Nza",
        ),
        (
            "KUB09g",
            "kubeadm",
            &keys,
            "ssh-ed25519",
            "ecdsa-sha2-nistp256 AAAAE2VjZ",
        ),
        (
            "KUB09h",
            "kubeadm",
            &user("sudo", "PLACEHOLDER".into()),
            "NOPASSWD:ALL",
            "ALL=NOPASSWD:ALL",
        ),
    ] {
        let generate = |plugin: &str, text: &str| {
            let request = with_variable(request(1), variable, &with_text(shape, &text.into()));
            server.call(&format!("{plugin}-generate"), &request)
        };
        let message = failure(&generate("kubeadm", bad));
        assert_eq!(message.matches(rule).count(), 1, "{message}");
        assert!(
            message.contains(variable) && !message.contains("s3cret"),
            "{message}"
        );
        assert_eq!(generate("kubeadm", good)["status"], "Success", "{good}");

        let patches = json!(patches_by_uid(&generate("excepted-kubeadm", bad)));
        assert!(patches.to_string().contains(bad), "{bad}: {patches}");
    }
}

#[test]
fn a_finding_in_an_override_names_its_pool() {
    let folder = Folder::new();
    let server = serve(&folder);
    let args = json!({"node-labels": "a=b, c=d"});
    let mut request = with_variable(request(2), "kubeletArgs", &json!({"v": "2 3"}));
    let pool = request["items"][BOOTSTRAP].take();
    request["items"][BOOTSTRAP] = with_variable(pool, "kubeletArgs", &args);
    let message = failure(&server.call("kubeadm-generate", &request));
    assert!(
        message.contains("node-labels: in the override of MachineDeployment/md-0,"),
        "{message}"
    );
    assert_eq!(
        message.matches("kubeletArgs.v: systemd").count(),
        1,
        "{message}"
    );
}

#[test]
fn a_cluster_name_is_refused_only_where_nodeadm_reads_it() {
    let folder = Folder::new();
    let server = serve(&folder);
    let generate = |plugin: &str, kind: &str| {
        let (_, request) = request_for(&json!({"kind": kind, "spec": {}, "clusterName": "shop"}));
        let request = with_variable(request, "eks", &json!({"clusterName": "2024"}));
        server.call(&format!("{plugin}-generate"), &request)
    };
    assert!(failure(&generate("eks", "NodeadmConfigTemplate")).contains("EKS15d"));
    let patches = patches_by_uid(&generate("eks", "EKSConfigTemplate"));
    assert!(patches["control-plane"].to_string().contains("2024"));
    assert_eq!(
        patches_by_uid(&generate("excepted-eks", "NodeadmConfigTemplate")),
        patches
    );
}

#[test]
fn only_what_reaches_cloud_init_is_held_to_its_rules() {
    let folder = Folder::new();
    let server = serve(&folder);
    let validate = |spec: Value| {
        let (_, request) = request_for(&json!({"kind": "KubeadmConfigTemplate", "spec": spec}));
        server.call("kubeadm-validate", &request)
    };
    let go_template = json!({"path": "/a", "content": "{{ .controlPlane.version }}", "contentFormat": "Template"});
    for spec in [
        json!({"format": "ignition", "preKubeadmCommands": ["echo ${#a}"], "ntp": {"servers": ["1:2"]}}),
        json!({"files": [go_template]}),
        json!({"initConfiguration": {"nodeRegistration": {"name": "{{"}}}),
        json!({"preKubeadmCommands": ["{% if v1.region %}", "true", "{% endif %}"]}),
        json!({"preKubeadmCommands": ["# {% raw %}", "echo ${#a}"], "postKubeadmCommands": ["# {% endraw %}"]}),
    ] {
        assert_eq!(validate(spec.clone())["status"], "Success", "{spec}");
    }
    let args = json!([{"name": "node-labels", "value": "a=b, c=d"}]);
    let spec = json!({"format": "ignition", "joinConfiguration": {"nodeRegistration": {"kubeletExtraArgs": args}}});
    assert!(failure(&validate(spec)).contains("KUB09a"));
}

#[test]
fn a_finding_names_each_pool_the_field_and_the_line() {
    let folder = Folder::new();
    let server = serve(&folder);
    let spec = json!({
        "files": [{"path": "/a", "content": "a\n"}, {"path": "/b", "content": "#!/bin/bash\necho ${#s3cret}\n"}],
        "joinConfiguration": {"nodeRegistration": {"kubeletExtraArgs": {"node-labels": "a=b, c=d"}}},
    });
    let mut request = request(2);
    for index in [BOOTSTRAP, BOOTSTRAP + 2] {
        set_template(&mut request, index, "KubeadmConfigTemplate", &spec);
        request["items"][index]["object"]["apiVersion"] =
            "bootstrap.cluster.x-k8s.io/v1beta1".into();
    }
    let message = failure(&server.call("kubeadm-validate", &request));
    for words in [
        BOOTSTRAP_ROLE,
        "MachineDeployment/md-1/bootstrap",
        "files[1].content",
        "in line 2",
        "kubeletExtraArgs.node-labels",
    ] {
        assert!(message.contains(words), "{words}: {message}");
    }
    assert!(!message.contains("s3cret"), "{message}");
}

fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}
