//! `render`: its flags, output and messages. The engine's own tests are in `host/topology`.

use std::fs;

use serde_json::{Value, json};

use crate::serving::{Authority, Server, config};
use crate::support::{Finished, Folder, Guest, checkout};

fn read(path: &str) -> String {
    fs::read_to_string(checkout(path)).unwrap()
}

/// A class with inline patches, its templates and the Cluster `demo`.
fn sample() -> String {
    read("host/topology/tests/cases/v1.14/every-setting/input.yaml")
}

/// The sample overwrites labels and sets fields that the controller discards, on purpose.
#[track_caller]
fn assert_only_the_samples_mistakes(run: &Finished) {
    let mistakes = ["warning: add-wipes-template", "warning: discarded-patch"];
    let stderr = &run.expect(0, &mistakes).stderr;
    let messages = stderr.trim_start_matches("config: capiwasm.yaml\n");
    for message in messages.split_terminator("\n\n") {
        let is_known = mistakes.iter().any(|start| message.starts_with(start));
        assert!(is_known, "{message}");
    }
}

fn with_sample() -> Folder {
    let folder = Folder::new();
    folder.write("sample.yaml", sample());
    folder
}

/// Gives the sample's made-up control plane a profile, so that its contract is no guess.
fn settle_contract(folder: &Folder) {
    let profile = "version: 1\nprovider: sample\nversions: '>=1.0.0'\nkinds:\n  \
        - {kind: SampleControlPlane, group: controlplane.cluster.x-k8s.io, apiVersions: [v1beta2], contract: v1beta2}\n";
    folder
        .write("profile.yaml", profile)
        .write("capiwasm.yaml", "version: 1\nprofiles: [profile.yaml]\n");
}

/// The kubeadm plugin's example, whose class names the ExtensionConfig `capiwasm`.
fn with_example() -> Folder {
    let folder = Folder::new();
    for file in ["class.yaml", "cluster.yaml"] {
        folder.write(
            &format!("example/{file}"),
            read(&format!("policies/kubeadm/example/{file}")),
        );
    }
    folder
}

fn cluster(name: &str, more: &str) -> String {
    format!(
        "---\napiVersion: cluster.x-k8s.io/v1beta2\nkind: Cluster\nmetadata: {{name: {name}}}\n\
         spec:\n  topology:\n    classRef: {{name: sample}}\n    version: v1.33.1\n    {more}\n"
    )
}

fn items(run: &Finished) -> Vec<Value> {
    run.json()["items"].as_array().unwrap().clone()
}

fn cluster_names(run: &Finished) -> Vec<String> {
    let clusters = items(run)
        .into_iter()
        .filter(|item| item["kind"] == "Cluster");
    clusters
        .map(|item| item["metadata"]["name"].as_str().unwrap().into())
        .collect()
}

#[test]
fn yaml_and_json_hold_the_same_objects() {
    let folder = with_sample();
    settle_contract(&folder);
    let (yaml, json) = (
        folder.run(&["render", "sample.yaml"]),
        folder.run(&["render", "-o", "json", "sample.yaml"]),
    );
    assert_eq!(json.json()["kind"], "List");
    assert_only_the_samples_mistakes(&yaml);
    assert!(
        yaml.stdout
            .starts_with("---\n# default/demo cluster\napiVersion:"),
        "{}",
        yaml.stdout
    );
    let documents = yaml
        .stdout
        .split("---\n")
        .skip(1)
        .map(|text| capiwasm_manifest::first_document(text).unwrap());
    assert_eq!(documents.collect::<Vec<_>>(), items(&json));
}

#[test]
fn every_way_of_giving_the_inputs_renders_alike() {
    let folder = with_sample();
    let expected = folder.run(&["render", "sample.yaml"]).stdout;
    let windows = format!("\u{feff}{}", sample().replace('\n', "\r\n"));
    folder.write("windows.yaml", &windows).write(
        "utf16.yaml",
        windows
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect::<Vec<_>>(),
    );
    for (index, document) in sample().rsplit("---\n").enumerate() {
        folder.write(&format!("split/{index}/object.yml"), document);
    }
    folder
        .write(
            "variables.yaml",
            sample().replace("name: demo", "name: '${NAME}'"),
        )
        .write("prod.env", "NAME=demo\n");
    folder.write(
        "files.yaml",
        "{version: 1, inputs: [variables.yaml], envFile: prod.env}",
    );
    folder.write(
        "command.yaml",
        "{version: 1, inputs: [{command: [cat, sample.yaml]}]}",
    );
    for arguments in [
        &["windows.yaml"][..],
        &["utf16.yaml"],
        &["split"],
        &["-"],
        &["--env-file", "prod.env", "variables.yaml"],
        &["--config", "files.yaml"],
        &["--config", "command.yaml", "--allow-exec"],
    ] {
        let run = Finished::of(folder.command(&["render"]).args(arguments), &sample());
        assert!(run.expect(0, &[]).stdout == expected, "{arguments:?}");
    }
    assert_ne!(
        folder.run(&["render", "--config", "command.yaml"]).status,
        0
    );
    folder
        .run(&["render", "variables.yaml"])
        .expect(1, &["substituted only with --env-file"]);
    folder
        .write("empty.env", "")
        .run(&["render", "--env-file", "empty.env", "variables.yaml"])
        .expect(1, &["NAME"]);
}

#[test]
fn a_bad_cluster_hides_no_other_and_one_cause_is_shown_once() {
    let folder = with_sample();
    let without_disks = "workers: {machinePools: [{class: worker, name: mp}]}";
    let mut text: String = (0..5)
        .map(|index| cluster(&format!("bad-{index}"), without_disks))
        .collect();
    text += &(cluster("typo", "variables: [{name: szie, value: x}]") + &cluster("zulu", ""));
    let run = folder
        .write("more.yaml", text)
        .run(&["render", "-o", "json", "."]);
    run.expect(
        1,
        &[
            "patch \"pools\" fails for MachinePool/mp/machine (SampleGroupTemplate): variable \"disks\" is not set",
            "for Clusters default/bad-0, default/bad-1, default/bad-2 and 2 more",
            "more.yaml:54:",
            "did you mean `size`?",
            "refused: 6 of 8 Clusters",
        ],
    );
    assert_eq!(run.stderr.matches("error: ").count(), 2, "{}", run.stderr);
    assert_eq!(cluster_names(&run), ["demo", "zulu"]);
}

#[test]
fn a_fleet_comes_out_in_order_of_name() {
    let folder = with_sample();
    let mut names: Vec<_> = (0..150).map(|index| format!("c{index}")).collect();
    folder.write(
        "fleet.yaml",
        names
            .iter()
            .rev()
            .map(|name| cluster(name, ""))
            .collect::<String>(),
    );
    // One thread makes this more than two batches.
    let run = Finished::of(
        folder
            .command(&["render", "-o", "json", "."])
            .env("RAYON_NUM_THREADS", "1"),
        "",
    );
    names.push("demo".into());
    names.sort();
    assert_eq!(cluster_names(run.expect(0, &[])), names);
    assert!(folder.run(&["render", "-o", "json", "."]).stdout == run.stdout);
}

#[test]
fn flags_choose_cluster_namespace_and_version_over_the_config() {
    let folder = with_sample();
    folder.write(
        "more.yaml",
        cluster("other", "") + &cluster("broken", "variables: 1"),
    );
    folder.write(
        "capiwasm.yaml",
        "{version: 1, inputs: [.], cluster: other, namespace: shop, capiVersion: v1.13}",
    );
    let configured = folder.run(&["render", "-o", "json"]);
    assert_eq!(cluster_names(configured.expect(0, &[])), ["other"]);
    let infrastructure = |run: &Finished| items(run)[1]["metadata"].clone();
    assert_eq!(
        (
            &infrastructure(&configured)["namespace"],
            infrastructure(&configured)["labels"].get("only")
        ),
        (&"shop".into(), None)
    );

    let flagged = folder.run(&[
        "render",
        "-o",
        "json",
        "--cluster",
        "web/demo",
        "--namespace",
        "web",
        "--capi-version",
        "v1.14",
    ]);
    assert_eq!(cluster_names(flagged.expect(0, &[])), ["demo"]);
    assert_eq!(infrastructure(&flagged)["labels"]["only"], "this");
    folder
        .run(&["render", "--cluster", "dmeo"])
        .expect(1, &["did you mean `demo`?"]);
    folder
        .run(&["render", "--capi-version", "v1.12"])
        .expect(2, &["v1.13 and v1.14"]);
}

#[test]
fn nothing_to_render_is_an_error() {
    let folder = Folder::new();
    folder.run(&["render"]).expect(2, &["there are no inputs"]);
    folder
        .run(&["render", "gone.yaml"])
        .expect(2, &["gone.yaml"]);
    folder
        .run(&["render", "--plugin", "gone.wasm", "."])
        .expect(2, &["gone.wasm"]);
    let text = "a: 1\n---\n{apiVersion: v1, kind: ConfigMap}\n---\n{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, spec: {paused: true}}";
    let run = folder
        .write("other.yaml", text)
        .run(&["render", "other.yaml"]);
    run.expect(
        1,
        &[
            "no Cluster with a topology",
            "skipped: 1 Cluster without a topology, and 2 documents",
        ],
    );
    assert_eq!(run.stdout, "");
}

#[test]
fn crds_and_assumed_defaults_stand_in_for_the_provider() {
    let folder = Folder::new();
    folder.write(
        "sample.yaml",
        sample().replace(
            "op: add, path: /spec/elsewhere",
            "op: replace, path: /spec/template/spec/tier",
        ),
    );
    settle_contract(&folder);
    folder.write("crds/template.yaml",
        "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: sample},
          spec: {group: infrastructure.cluster.x-k8s.io, names: {kind: SampleClusterTemplate}, versions: [{name: v1beta2, schema: {openAPIV3Schema:
            {type: object, properties: {spec: {type: object, properties: {template: {type: object, x-kubernetes-preserve-unknown-fields: true,
              properties: {spec: {type: object, x-kubernetes-preserve-unknown-fields: true, properties: {tier: {type: string, default: free}}}}}}}}}}}]}}",
    );
    folder
        .run(&["render", "sample.yaml"])
        .expect(1, &["the template has no spec.template.spec.tier"]);
    let assumed = folder.run(&["render", "--assume-defaults", "sample.yaml"]);
    let exact = folder.run(&["render", "--crds", "crds", "sample.yaml"]);
    assert_eq!(
        assumed
            .expect(
                0,
                &["warning: patch \"metadata\"", "not exact: 1 of 1 Cluster"]
            )
            .stdout,
        exact.stdout
    );
    assert_only_the_samples_mistakes(&exact);
    folder
        .run(&["render", "--crds", "sample.yaml", "sample.yaml"])
        .expect(1, &["no CustomResourceDefinition"]);
}

#[test]
fn an_extension_over_https_renders_as_the_plugin_that_it_serves() {
    let folder = with_example();
    let local = folder.run(&["render", "example"]);
    assert!(local.expect(0, &[]).stdout.contains("ntp.example.com\n"));

    folder.write("capiwasm.yaml", config(&["kubeadm"]));
    let server = Server::start(&folder, &[]);
    let through = |keys: &str| {
        folder.write(
            "remote.yaml",
            format!("{{version: 1, extensions: [{{name: capiwasm, {keys}}}]}}"),
        );
        folder.run(&["render", "--config", "remote.yaml", "example"])
    };
    let trusting = |ca: &str| format!("url: '{}', ca: '{ca}'", server.url);
    folder.write("ca.crt", fs::read(&server.ca_file).unwrap());
    let keys = trusting("ca.crt");
    assert_eq!(through(&keys).expect(0, &[]).stdout, local.stdout);

    folder.write("other.crt", Authority::new().pem());
    through(&trusting("other.crt")).expect(1, &["no answer from", "certificate"]);
    through(&trusting("capiwasm.yaml")).expect(2, &["remote.yaml:1", "not a certificate"]);
    through("url: 'http://127.0.0.1:1'").expect(2, &["must start with https://"]);
    let skipped = through("skip: true");
    assert!(
        !skipped
            .expect(
                0,
                &["kubeadm-generate.capiwasm was skipped", "not exact: 1 of 1"]
            )
            .stdout
            .contains("ntp:")
    );

    folder.write(
        "example/class.yaml",
        read("policies/kubeadm/example/class.yaml").replace("kubeadm-validate", "check"),
    );
    through(&keys).expect(
        1,
        &["no ValidateTopology handler \"check\", only [\"kubeadm-validate\"]"],
    );
    server.stop();
    through(&keys).expect(1, &["no answer from"]);
}

#[test]
fn an_explanation_names_the_plugin_and_what_it_used() {
    let folder = with_example();
    let explained = &folder
        .run(&["render", "--explain", "-o", "json", "example"])
        .expect(0, &[])
        .json()["clusters"][0];
    let objects = explained["objects"].as_array().unwrap();
    let fields = objects
        .iter()
        .find(|object| object["role"] == "control-plane")
        .unwrap()["fields"]
        .as_array()
        .unwrap();
    let field = fields
        .iter()
        .find(|field| field["path"] == "spec.kubeadmConfigSpec.ntp.servers[0]")
        .unwrap();
    assert_eq!(
        (&field["value"], &field["source"]["plugin"]),
        (&"ntp.example.com".into(), &"kubeadm".into())
    );
    let usage = &explained["calls"][1]["usage"];
    assert!(
        Some(0) < usage["fuel"].as_u64() && usage["fuel"].as_u64() < usage["fuelLimit"].as_u64(),
        "{usage}"
    );

    let text = folder.run(&["render", "--explain", "example"]).stdout;
    for words in [
        "\n  patch kubeadm, by plugin kubeadm\n",
        "\n  kubeadm-generate.capiwasm for patch kubeadm\n    fuel: ",
        "\n    memory: ",
    ] {
        assert!(text.contains(words), "no {words:?} in:\n{text}");
    }
}

#[test]
fn an_explanation_is_the_same_in_yaml_and_json() {
    let folder = with_sample();
    folder.write("more.yaml", cluster("other", ""));
    let explain = |format| folder.run(&["render", "--explain", "-o", format, "."]);
    let json = explain("json").expect(0, &[]).json();
    assert_eq!(
        capiwasm_manifest::first_document(&explain("yaml").stdout).unwrap(),
        json
    );
    assert_eq!(json["clusters"][1]["name"], "other");
    assert_eq!(
        json["clusters"][0]["patches"][0]["effects"][0],
        json!({"definition": 0, "role": "infrastructure", "outcome": "changed"})
    );
}

#[test]
fn a_refused_clusters_explanation_has_its_calls_and_no_outcomes() {
    let patch = "{name: plugin, external: {generatePatchesExtension: test-generate.capiwasm}}";
    let sample = sample().replace("  patches:\n", &format!("  patches:\n    - {patch}\n"));
    let guest = Guest::new("(call $log `info` `no zone`) unreachable");
    let folder = Folder::new();
    folder
        .write("sample.yaml", sample)
        .plugin(&guest.build(), "");
    let run = folder.run(&["render", "--explain", "-o", "json", "sample.yaml"]);
    let explained = &run.expect(1, &["test-generate.capiwasm failed"]).json()["clusters"][0];
    assert_eq!(
        json!([
            explained["refused"],
            explained["objects"],
            explained["patches"]
        ]),
        json!([true, [], []])
    );
    assert_eq!(
        explained["calls"][0]["logs"],
        json!([{"level": "info", "message": "no zone"}])
    );
    assert_eq!(
        explained["diagnostics"][0]["locations"][0]["file"],
        "sample.yaml"
    );
}

#[test]
fn users_text_cannot_act_on_the_terminal() {
    let folder = Folder::new();
    folder.write(
        "sample.yaml",
        sample()
            .replace("name: kept-fields", "name: \"\\e[2J\"")
            .replace("region: north", "\"\\e[2J\": \"\\x9b2J\""),
    );
    folder.write("bad.yaml", cluster("bad", "\"\\e[2J\": 1"));
    let run = folder.run(&["render", "--explain", "."]);
    let all = format!("{}{}", run.expect(1, &["unknown field"]).stdout, run.stderr);
    assert!(
        all.contains("2J") && !all.contains(['\u{1b}', '\u{9b}']),
        "{all}"
    );
}
