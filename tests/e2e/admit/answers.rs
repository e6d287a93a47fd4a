//! What the webhook says, and what it must never say or do.

use super::*;
use crate::diff::plugins::using;
use crate::serving::ENDLESS;
use crate::support::Guest;

const BANNER: &str = r#"{name: banner, definitions: [{
    selector: {apiVersion: bootstrap.cluster.x-k8s.io/v1beta2, kind: KubeadmConfigTemplate, matchResources: {machineDeploymentClass: {names: [worker]}}},
    jsonPatches: [{op: add, path: /spec/template/spec/preKubeadmCommands, value: [banner]}]}]}"#;

/// With a second Cluster of the class, which has its own names and is in another namespace.
fn with_neighbour(fleet: &Manifests) -> Manifests {
    let renamed = fleet.replacing("md-", "hush-pool-");
    let mut neighbour = last(&renamed.topology("classRef: {namespace: team}"), "Cluster");
    neighbour["metadata"] = json!({"name": "hush-name", "namespace": "hush-space"});
    Manifests([vec![neighbour], fleet.0.clone()].concat())
}

#[test]
fn by_default_it_warns_of_the_cost_and_of_each_error() {
    let fleet = stored();
    let webhook = Webhook::start(WARN, &with_neighbour(&fleet));
    let cluster = |edited: Manifests| webhook.apply(last(&edited, "Cluster"));
    assert_warns(&cluster(fleet.pool(0, "replicas: 5")), &[]);
    assert_warns(
        &cluster(fleet.sized("large")),
        &[
            "replaces 4 machines in 1 Cluster (variable size): control-plane, MachineDeployment/md-0",
            "4 machines are at risk",
        ],
    );
    assert_warns(&cluster(fleet.pool(0, "class: none")), &["refused: "]);
    assert_warns(
        &webhook.apply(last(&fleet.patched(BANNER), "ClusterClass")),
        &["replaces 6 machines in 2 Clusters (patch banner)", "budget"],
    );
    assert_warns(
        &webhook.delete(last(&fleet, "Cluster")),
        &["removes 4 machines in 1 Cluster", "budget"],
    );

    let server = &webhook.server;
    let entry = server.logged(&["write reviewed", "ClusterClass"]);
    assert_eq!(
        [&entry["verdict"], &entry["replaced"], &entry["violations"]],
        [&json!("replaced"), &json!(6), &json!("budget=error")]
    );
    for (series, count) in [
        (
            r#"decisions_total{webhook="clusters",decision="warned"}"#,
            3,
        ),
        (r#"verdicts_total{webhook="clusters",verdict="replaced""#, 1),
        (r#"violations_total{policy="budget",result="error"}"#, 3),
    ] {
        assert_eq!(
            server.metric(&format!("capiwasm_admission_{series}")),
            count
        );
    }
    let requests = &webhook.api.lock().unwrap().requests;
    let crd = "customresourcedefinitions/sampleclusters.";
    assert_eq!(requests.iter().filter(|path| path.contains(crd)).count(), 1);
}

#[test]
fn enforce_denies_in_no_words_that_make_a_tool_delete_the_object() {
    let fleet = stored();
    let webhook = Webhook::start(ENFORCE, &fleet);
    assert_denied(
        &webhook.apply(last(&fleet.sized("large"), "Cluster")),
        "budget",
    );
    assert_warns(
        &webhook.apply(last(
            &fleet.bootstrap("preKubeadmCommands: [date]"),
            "KubeadmConfigTemplate",
        )),
        &["replaces 3 machines in 1 Cluster (template KubeadmConfigTemplate/worker)"],
    );

    let kind = "KubeadmControlPlaneTemplate";
    let in_place = fleet.with(
        kind,
        "/spec/template/spec/kubeadmConfigSpec",
        "preKubeadmCommands: [date]",
    );
    let bad_image = fleet.replacing("base-1", "other");
    webhook.store(&Manifests(bad_image.0[..bad_image.0.len() - 1].to_vec()));
    let by_policy = webhook.apply(last(&fleet, "Cluster"));
    webhook.store(&fleet);
    for denial in [by_policy, webhook.apply(last(&in_place, kind))] {
        assert_denied(&denial, "is unchangeable");
        assert!(!denial.to_string().contains("immutable"), "{denial}");
    }
}

#[test]
fn an_override_works_once() {
    let fleet = stored();
    let webhook = Webhook::start(ENFORCE, &fleet);
    let approved = |size| {
        annotated(
            last(&fleet.sized(size), "Cluster"),
            "capiwasm/override",
            "budget: CHG-1",
        )
    };
    assert_warns(&webhook.apply(approved("large")), &["replaces 4", "CHG-1"]);
    assert_denied(
        &webhook.send(&request(approved("large"), approved("huge")), "30s"),
        "budget",
    );

    assert_denied(&webhook.delete(approved("large")), "budget");
    let doomed = annotated(
        last(&fleet, "Cluster"),
        "capiwasm/override-delete",
        "budget: CHG-2",
    );
    assert_warns(&webhook.delete(doomed), &["removes 4", "CHG-2"]);
}

#[test]
fn an_answer_has_no_secret_and_no_name_from_another_namespace() {
    let fleet = stored();
    let webhook = Webhook::start(ENFORCE, &with_neighbour(&fleet));
    let mut dropped = last(&fleet, "ClusterClass");
    dropped["spec"]["workers"]["machineDeployments"]
        .as_array_mut()
        .unwrap()
        .remove(0);
    let other_kind = last(
        &fleet.replacing("KubeadmConfigTemplate", "OtherConfigTemplate"),
        "ClusterClass",
    );
    let hidden_image = last(
        &fleet.replacing("base-1", "hush-value"),
        "SampleMachineTemplate",
    );
    let mut answers =
        Vec::from([dropped, other_kind, hidden_image].map(|object| webhook.apply(object)));
    assert_denied(&answers[0], "1 Cluster in other namespaces");
    assert_denied(&answers[2], "Cluster demo: ");

    let class = fleet.replacing(
        r#""name":"motd","required":false,"schema":{"openAPIV3Schema":{"#,
        r#""name":"password","required":false,"schema":{"openAPIV3Schema":{"enum":["a"],"#,
    );
    webhook.store(&class);
    let variables =
        "variables: [{name: region, value: north}, {name: password, value: hush-secret}]";
    answers.push(webhook.apply(last(&fleet.topology(variables), "Cluster")));
    assert_denied(&answers[3], "password");

    webhook.api.lock().unwrap().outage = Some("cannot convert hush-name".into());
    answers.push(webhook.apply(last(&fleet.patched(BANNER), "ClusterClass")));
    for answer in answers {
        assert!(!answer.to_string().contains("hush"), "{answer:#}");
    }
    let log = webhook.server.stop();
    assert!(
        !log.contains("hush-secret") && !log.contains("hush-value"),
        "{log}"
    );
}

#[test]
fn warnings_fit_what_the_api_server_passes_on() {
    let fleet = stored();
    let unknown =
        (0..20).map(|n| json!({"name": format!("{n}\u{85}\n{}", "é".repeat(200)), "value": 1}));
    let edited = fleet.merged("Cluster", "/spec/topology/variables", &unknown.collect());
    let response = Webhook::start(WARN, &fleet).apply(last(&edited, "Cluster"));
    let warnings = response["warnings"].as_array().unwrap();
    assert_eq!(warnings.len(), 10, "{response:#}");
    for warning in warnings.iter().map(|warning| warning.as_str().unwrap()) {
        assert!(warning.chars().count() <= 256 && !warning.contains(char::is_control));
    }
}

#[test]
fn a_read_that_fails_denies_only_edits_and_only_in_enforce() {
    let fleet = stored();
    let webhook = Webhook::start(WARN, &fleet);
    webhook.api.lock().unwrap().outage = Some("down".into());
    let (old, edit) = (
        last(&fleet, "Cluster"),
        last(&fleet.sized("large"), "Cluster"),
    );
    assert_warns(
        &webhook.apply(edit.clone()),
        &["it cannot read ClusterClasses"],
    );
    webhook.server.reload("config", "accepted", || {
        webhook.folder.write("capiwasm.yaml", ENFORCE);
    });
    assert_denied(
        &webhook.apply(edit.clone()),
        "it cannot read ClusterClasses",
    );
    let failures = r#"capiwasm_admission_failures_total{webhook="clusters",cause="read"}"#;
    assert_eq!(webhook.server.metric(failures), 2);

    let with = |pointer, patch| last(&fleet.with("Cluster", pointer, patch), "Cluster");
    let paused = with("/spec", "paused: true");
    let mut by_controller = request(old.clone(), edit.clone());
    by_controller["userInfo"]["username"] = "system:serviceaccount:capi-system:capi-manager".into();
    let mut template = last(&fleet, "SampleMachineTemplate");
    template["metadata"]["ownerReferences"] = json!([{"kind": "ClusterClass"}]);
    let mut of_plain_cluster = template.clone();
    of_plain_cluster["metadata"]["ownerReferences"] = json!([{"kind": "Cluster"}]);
    let class = last(&fleet, "ClusterClass");
    let paused_class = annotated(class.clone(), "cluster.x-k8s.io/paused", "");
    for write in [
        by_controller,
        request(
            old.clone(),
            with("/metadata", "finalizers: [example.com/a]"),
        ),
        request(
            with("/metadata", "deletionTimestamp: '2026-01-01T00:00:00Z'"),
            edit,
        ),
        request(Value::Null, with("/spec", "topology: null")),
        request(old.clone(), paused.clone()),
        request(class, paused_class.clone()),
        request(Value::Null, paused_class),
        request(Value::Null, template),
        request(Value::Null, of_plain_cluster),
        request(
            Value::Null,
            with("/spec", "{paused: true, controlPlaneRef: {name: a}}"),
        ),
        request(
            annotated(
                paused.clone(),
                "clusterctl.cluster.x-k8s.io/delete-for-move",
                "",
            ),
            Value::Null,
        ),
        request(paused.clone(), old),
    ] {
        assert_warns(&webhook.send(&write, "30s"), &[]);
    }
    let while_paused = last(
        &fleet
            .sized("large")
            .with("Cluster", "/spec", "paused: true"),
        "Cluster",
    );
    for write in [
        request(paused.clone(), while_paused),
        request(Value::Null, paused),
    ] {
        assert_denied(&webhook.send(&write, "30s"), "it cannot read");
    }
}

#[test]
fn what_is_not_reviewed_in_time_is_unknown_and_holds_up_no_cluster() {
    let folder = Folder::new();
    folder.write("test.wasm", Guest::new("(loop $again (br $again))").build());
    let config = format!("{ENFORCE}plugins: [{{name: test, source: test.wasm, {ENDLESS}}}]\n");
    let fleet = stored();
    let webhook = Webhook::in_folder(folder, &config, &with_neighbour(&fleet));
    let mut endless = last(&using("test-generate.capiwasm"), "ClusterClass");
    endless["metadata"]["namespace"] = "team".into();

    let response = webhook.send(&request(last(&fleet, "ClusterClass"), endless), "4s");
    assert_denied(&response, "budget");
    let cost = "may replace an unknown number of machines in 2 Clusters";
    assert_eq!(response["warnings"][0], cost, "{response:#}");
    assert_eq!(
        webhook
            .server
            .metric("capiwasm_admission_late_clusters_total"),
        2
    );
    assert_warns(
        &webhook.apply(last(&fleet.pool(0, "replicas: 5"), "Cluster")),
        &[],
    );
}

#[test]
fn what_the_webhook_lacks_is_no_fault_of_the_write() {
    let mut fleet = stored();
    let templates = "templates: [kubeadmconfigtemplates.bootstrap.cluster.x-k8s.io]";
    let narrow = Webhook::start(
        &format!("version: 1\nadmission: {{mode: enforce, {templates}}}"),
        &fleet,
    );
    let edit = last(&fleet.sized("large"), "Cluster");
    assert_warns(
        &narrow.apply(edit.clone()),
        &["may replace", "is not in admission.templates"],
    );

    let config =
        "version: 1\nadmission: {mode: enforce}\nplugins: [{name: gone, source: gone.wasm}]";
    let webhook = Webhook::start(config, &fleet);
    let mut with_handler = |handler: &str| {
        let patches = json!([{"name": "other", "external": {"generatePatchesExtension": handler}}]);
        fleet.object("ClusterClass")["spec"]["patches"] = patches;
        webhook.store(&fleet);
        webhook.apply(edit.clone())
    };
    let unlisted = with_handler("patch.elsewhere");
    assert_eq!(unlisted["allowed"], true);
    assert!(
        unlisted.to_string().contains("patch.elsewhere is skipped"),
        "{unlisted:#}"
    );
    assert_denied(
        &with_handler("gone-generate.capiwasm"),
        "its plugin gone cannot load",
    );
}

#[test]
fn a_new_cluster_that_cannot_be_rendered_still_meets_the_policies_on_clusters() {
    let fleet = stored();
    let folder = Folder::new();
    let one_only = POLICIES
        .replace("samplemachinetemplates", "clusters")
        .replace(
            "object.spec.template.spec.image.startsWith('base')",
            "object.metadata.name == 'demo'",
        );
    folder.write("own.yaml", one_only);
    let config = "version: 1\npolicies: [{source: own.yaml}]
admission: {mode: enforce, templates: [kubeadmconfigtemplates.bootstrap.cluster.x-k8s.io]}";
    let webhook = Webhook::in_folder(folder, config, &fleet);
    let create = |name| {
        let named = fleet.with("Cluster", "/metadata", name);
        webhook.send(&request(Value::Null, last(&named, "Cluster")), "30s")
    };
    assert_warns(
        &create("name: demo"),
        &["has an unknown effect", "is not in admission.templates"],
    );
    assert_denied(&create("name: other"), "images");
}

#[test]
fn a_deletion_that_is_not_reviewed_in_time_is_still_a_deletion() {
    let folder = Folder::new();
    folder.write("test.wasm", Guest::new("(loop $again (br $again))").build());
    let keep = POLICIES.replace("fleetchanges", "clusterchanges").replace(
        "has(object.atRisk.max) && object.atRisk.max <= 3",
        "size(object.removed) == 0",
    );
    folder.write("own.yaml", keep);
    let config = ENFORCE.replace("policies.yaml", "own.yaml");
    let config = format!("{config}plugins: [{{name: test, source: test.wasm, {ENDLESS}}}]\n");
    let mut fleet = stored();
    let endless = last(&using("test-generate.capiwasm"), "ClusterClass");
    fleet.object("ClusterClass")["spec"] = endless["spec"].clone();
    let webhook = Webhook::in_folder(folder, &config, &fleet);
    let response = webhook.send(&request(last(&fleet, "Cluster"), Value::Null), "4s");
    assert_denied(&response, "budget");
    let cost = "removes an unknown number of machines in 1 Cluster";
    assert_eq!(response["warnings"][0], cost, "{response:#}");
}

#[test]
fn what_is_no_admission_review_gets_an_error_status() {
    let webhook = Webhook::start(WARN, &stored());
    let Server { client, url, .. } = &webhook.server;
    let no_object =
        r#"{"apiVersion": "admission.k8s.io/v1", "request": {"uid": "1", "operation": "CREATE"}}"#;
    for (path, body, status) in [
        ("clusters", "{", 400),
        ("clusters", no_object, 400),
        ("other", "", 404),
    ] {
        let response = client.post(format!("{url}/{path}")).body(body).send();
        assert_eq!(response.unwrap().status(), status);
    }
}

#[test]
fn the_alerts_and_the_docs_agree_with_the_metrics() {
    let page = Webhook::start(WARN, &stored()).server.health("/metrics").1;
    let read = |file| std::fs::read_to_string(crate::support::checkout(file)).unwrap();
    let (alerts, docs) = (
        read("deploy/admission-alerts.yaml"),
        read("docs/reference/admission.md"),
    );
    let words = |text: &str, start: &str| {
        let words = text.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
        let found: Vec<_> = words
            .filter(|word| word.starts_with(start))
            .map(str::to_owned)
            .collect();
        assert!(!found.is_empty());
        found
    };
    for metric in words(&alerts, "capiwasm_") {
        assert!(page.contains(&metric), "{metric}");
    }
    let families: String = page
        .split_inclusive('\n')
        .filter(|line| line.starts_with("# TYPE"))
        .collect();
    for name in [
        words(&families, "capiwasm_admission"),
        words(&alerts, "Capiwasm"),
    ]
    .concat()
    {
        assert!(docs.contains(&name), "{name}");
    }
}
