//! What `manifests` prints for the webhook.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::*;
use crate::serving::mount;
use crate::support::{Finished, Guest};

fn run(config: &str, fleet: &Manifests) -> Finished {
    run_in(&Folder::new(), config, fleet)
}

fn run_in(folder: &Folder, config: &str, fleet: &Manifests) -> Finished {
    folder
        .write("fleet.yaml", fleet.text())
        .write("policies.yaml", POLICIES)
        .write("capiwasm.yaml", config);
    folder.run(&[
        "manifests",
        "--image=registry.example.com/capiwasm:1",
        "-o=json",
    ])
}

fn objects(config: &str) -> Manifests {
    let list = run(&format!("{config}inputs: [fleet.yaml]\n"), &stored())
        .expect(0, &[])
        .json();
    Manifests(list["items"].as_array().unwrap().clone())
}

#[test]
fn the_webhook_only_reads_and_leaves_the_hooks_as_they_were() {
    let plugins = "plugins: [{name: kubeadm, source: 'builtin:kubeadm@1'}]\n";
    let all = objects(&format!("{ENFORCE}{plugins}"));
    let mut hooks = all.clone();
    let data = &mut hooks.object("ConfigMap")["data"];
    data.as_object_mut()
        .unwrap()
        .retain(|file, _| file == "capiwasm.yaml");
    let alone = objects(&format!("version: 1\n{plugins}"));
    assert_eq!(hooks.0[..alone.0.len()], alone.0);

    let pod = &last(&all, "Deployment")["spec"]["template"]["spec"];
    assert_eq!(
        pod["serviceAccountName"],
        last(&all, "ServiceAccount")["metadata"]["name"]
    );
    let infrastructure = "infrastructure.cluster.x-k8s.io";
    let role = last(&all, "ClusterRole");
    let rules = role["rules"].as_array().unwrap();
    let grants: Vec<_> = rules
        .iter()
        .map(|rule| json!([rule["verbs"], rule["resources"]]))
        .collect();
    assert_eq!(
        json!(grants),
        json!([
            [["list"], ["clusters"]],
            [["get", "list"], ["clusterclasses"]],
            [["get"], ["kubeadmconfigtemplates"]],
            [["get"], ["kubeadmcontrolplanetemplates"]],
            [
                ["get"],
                ["sampleclustertemplates", "samplemachinetemplates"]
            ],
            [["get"], ["customresourcedefinitions"]],
        ])
    );
    let crds = rules[5]["resourceNames"].as_array().unwrap();
    assert!(crds.contains(&json!(format!("sampleclusters.{infrastructure}"))));

    for (config, policy) in [(WARN, "Ignore"), (ENFORCE, "Fail")] {
        let configuration = last(&objects(config), "ValidatingWebhookConfiguration");
        let webhooks = configuration["webhooks"].as_array().unwrap().iter();
        let found = webhooks.map(|one| json!([one["failurePolicy"], one["timeoutSeconds"]]));
        assert_eq!(
            Value::from_iter(found),
            json!([[policy, 10], [policy, 25], [policy, 25]])
        );
    }
}

#[test]
fn a_config_without_plugins_gets_the_webhook_and_no_runtime_extension() {
    let all = objects(ENFORCE);
    let is_the_webhooks = |object: &&Value| {
        let name = object["metadata"]["name"].as_str().unwrap();
        name.starts_with("capiwasm-admit")
    };
    let others = all.0.iter().filter(|object| !is_the_webhooks(object));
    let kinds: Vec<_> = others.map(|object| &object["kind"]).collect();
    assert_eq!(kinds, ["Namespace", "ConfigMap"]);
    let pod = &last(&all, "Deployment")["spec"]["template"]["spec"];
    assert_eq!(
        pod["volumes"][0]["configMap"]["name"],
        last(&all, "ConfigMap")["metadata"]["name"]
    );
}

#[test]
fn the_config_map_gives_the_webhook_its_policies_and_no_offline_address() {
    let extension = "extensions: [{name: other, url: 'https://127.0.0.1:1'}]\n";
    let config_map = last(&objects(&format!("{ENFORCE}{extension}")), "ConfigMap");
    let folder = Folder::new();
    for (file, text) in config_map["data"].as_object().unwrap() {
        folder.write(file, text.as_str().unwrap());
    }
    let config = config_map["data"]["admit.yaml"].as_str().unwrap();
    assert!(!config.contains("127.0.0.1"), "{config}");
    let webhook = Webhook::in_folder(folder, config, &stored());
    assert_denied(
        &webhook.apply(last(&stored().sized("large"), "Cluster")),
        "budget",
    );
}

/// Starts the webhook in a folder that has nothing but the printed ConfigMap, as the kubelet mounts it.
fn installed(source: &Folder, config: &str, fleet: &Manifests) -> Webhook {
    let config = format!("{config}inputs: [fleet.yaml]\n");
    let list = run_in(source, &config, fleet).expect(0, &[]).json();
    let config_map = last(
        &Manifests(list["items"].as_array().unwrap().clone()),
        "ConfigMap",
    );
    let mut files = Vec::new();
    for (name, text) in config_map["data"].as_object().unwrap() {
        files.push((name.as_str(), text.as_str().unwrap().into()));
    }
    for (name, text) in config_map["binaryData"].as_object().into_iter().flatten() {
        files.push((
            name,
            BASE64_STANDARD.decode(text.as_str().unwrap()).unwrap(),
        ));
    }
    let files: Vec<_> = files
        .iter()
        .map(|(name, bytes)| (*name, &bytes[..]))
        .collect();
    let folder = Folder::new();
    mount(&folder, "config", &files);
    let (api, kubeconfig) = api::start(fleet.0.clone());
    folder.write("kubeconfig", kubeconfig);
    Webhook {
        server: Server::admitting(&folder, &["--config=config/admit.yaml"]),
        api,
        folder,
    }
}

#[test]
fn the_config_map_gives_the_webhook_a_plugin_policy_and_a_profile() {
    let profile = "version: 1
provider: sample
kinds:
  - kind: SampleCluster
    group: infrastructure.cluster.x-k8s.io
    apiVersions: [v1beta2]
    changes: [{paths: [region], effect: refused, why: a cluster stays where it is}]
";
    let objection = "(call $report `T1a` (i32.const 0) (i32.const 0) `` `not today`)";
    let source = Folder::new();
    source
        .write("own/freeze.wasm", Guest::comparing(objection).build())
        .write("own/sample.yaml", profile);
    let config = "version: 1
admission: {mode: enforce}
profiles: [own/sample.yaml]
policies: [{source: own/freeze.wasm, selector: frozen, overridable: true}]
";
    let fleet = stored();
    let webhook = installed(&source, config, &fleet);

    let moved = fleet.topology("variables: [{name: region, value: south}]");
    assert_denied(
        &webhook.apply(last(&moved, "Cluster")),
        "a cluster stays where it is",
    );
    let grown = fleet.pool(0, "replicas: 5");
    assert_warns(&webhook.apply(last(&grown, "Cluster")), &[]);
    let frozen = last(
        &grown.with("Cluster", "/metadata", "labels: {frozen: ''}"),
        "Cluster",
    );
    assert_denied(&webhook.apply(frozen.clone()), "freeze/T1a: not today");
    let approved = annotated(frozen, "capiwasm/override", "freeze: CHG-1");
    assert_warns(&webhook.apply(approved), &["overridden (CHG-1)"]);
}

#[test]
fn no_review_waits_for_the_crds_of_the_printed_templates() {
    let mut fleet = stored();
    for (kind, group) in [
        ("SampleCluster", "infrastructure"),
        ("SampleClusterTemplate", "infrastructure"),
        ("SampleMachineTemplate", "infrastructure"),
        ("KubeadmConfigTemplate", "bootstrap"),
        ("KubeadmControlPlane", "controlplane"),
        ("KubeadmControlPlaneTemplate", "controlplane"),
    ] {
        let group = format!("{group}.cluster.x-k8s.io");
        let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
        fleet.0.push(json!({
            "apiVersion": "apiextensions.k8s.io/v1",
            "kind": "CustomResourceDefinition",
            "metadata": {"name": format!("{}s.{group}", kind.to_lowercase())},
            "spec": {"group": group, "names": {"kind": kind}, "versions": [{"name": "v1beta2", "schema": schema}]},
        }));
    }
    let webhook = installed(&Folder::new(), WARN, &fleet);
    let requests_for = |name: &str| {
        let requests = &webhook.api.lock().unwrap().requests;
        requests.iter().filter(|path| path.contains(name)).count()
    };
    webhook.server.logged(&["CRDs read ahead"]);
    let edit = last(&fleet.sized("large"), "Cluster");
    assert_warns(&webhook.apply(edit), &["replaces 4 machines", "budget"]);
    // A review needs the first of these CRDs, and only the reading ahead asks for the second.
    assert_eq!(
        requests_for("/sampleclusters."),
        requests_for("/kubeadmconfigs.")
    );
}

#[test]
fn the_templates_must_be_known_and_be_templates() {
    let fleet = stored();
    run("version: 1\nadmission:\n", &fleet).expect(2, &["admission.templates"]);
    for resource in ["secrets", "'*.cluster.x-k8s.io'", "'mytemplates.*'"] {
        let config = format!("version: 1\nadmission: {{templates: [{resource}]}}\n");
        run(&config, &fleet).expect(2, &["is not a resource of templates", "capiwasm.yaml:2"]);
    }
    let wildcard = fleet.replacing("bootstrap.cluster.x-k8s.io", "*");
    run("version: 1\nadmission:\ninputs: [fleet.yaml]\n", &wildcard)
        .expect(1, &["is not a resource"]);
}

#[test]
fn a_command_is_left_out_whether_or_not_it_has_an_env_file() {
    for input in [
        "{command: [cat, fleet.yaml]}",
        "{command: [cat, fleet.yaml], envFile: /dev/null}",
    ] {
        let config = format!("version: 1\nadmission:\ninputs: [fleet.yaml, {input}]\n");
        run(&config, &stored()).expect(0, &[]);
    }
}
