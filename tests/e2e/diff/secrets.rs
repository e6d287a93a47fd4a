//! Sensitive values stay out of all that `diff`, `test` and `render --explain` print, and the rest
//! stays readable.

mod canary;
mod messages;
mod sdk;
mod snapshots;

use serde_json::{Value, json};

use super::Manifests;
use crate::support::{Finished, Folder};

const CONFIG: &str = "version: 1\nplugins: [{name: kubeadm, source: 'builtin:kubeadm@1'}]\n";

/// A folder with old.yaml, new.yaml and ci.env.
fn sides(old: &Manifests, new: &Manifests, env: &str) -> Folder {
    let folder = Folder::new();
    folder
        .write("old.yaml", yaml(old))
        .write("new.yaml", yaml(new))
        .write("ci.env", env);
    folder
}

/// In block style, where `${NAME}` without quotes can become a number or a list.
fn yaml(manifests: &Manifests) -> String {
    let documents = manifests.0.iter().map(capiwasm_manifest::to_yaml);
    documents.collect::<Vec<_>>().join("---\n")
}

fn run(folder: &Folder, command: &str) -> Finished {
    folder.run(&command.split(' ').collect::<Vec<_>>())
}

fn printed(folder: &Folder, command: &str) -> String {
    let Finished { stdout, stderr, .. } = run(folder, command);
    stdout + &stderr
}

/// Each change of the first Cluster as `[path, before, after]`, once for all pools.
fn changes(folder: &Folder, flags: &str) -> Vec<Value> {
    let diff = run(
        folder,
        format!("diff old.yaml new.yaml -o json {flags}").trim(),
    )
    .json();
    let mut found = Vec::new();
    for change in diff["clusters"][0]["changes"].as_array().unwrap() {
        let change = json!([change["path"], change["before"], change["after"]]);
        if !found.contains(&change) {
            found.push(change);
        }
    }
    found
}

fn with_file(content: &str) -> Manifests {
    let files = json!({"files": [{"path": "/etc/registry", "content": content}]});
    Manifests::sample().bootstrap(&files.to_string())
}

impl Manifests {
    fn appended(&self, kind: &str, list: &str, item: Value) -> Self {
        let mut edited = self.clone();
        let list = edited.object(kind).pointer_mut(list).unwrap();
        list.as_array_mut().unwrap().push(item);
        edited
    }

    fn defining(&self, name: &str, schema: Value) -> Self {
        let definition =
            json!({"name": name, "required": false, "schema": {"openAPIV3Schema": schema}});
        self.appended("ClusterClass", "/spec/variables", definition)
    }

    fn setting(&self, name: &str, value: Value) -> Self {
        let variable = json!({"name": name, "value": value});
        self.appended("Cluster", "/spec/topology/variables", variable)
    }

    /// With the variable `login`, which has `format: password`.
    fn with_login(&self, value: &str) -> Self {
        self.defining("login", json!({"type": "string", "format": "password"}))
            .setting("login", value.into())
    }

    /// With a patch that sets a field of the infrastructure, and has that field's name.
    fn writing(&self, field: &str, template: &str) -> Self {
        self.appended("ClusterClass", "/spec/patches", patch(field, template))
    }
}

fn patch(field: &str, template: &str) -> Value {
    json!({"name": field, "definitions": [{
        "selector": {
            "apiVersion": "infrastructure.cluster.x-k8s.io/v1beta2",
            "kind": "SampleClusterTemplate",
            "matchResources": {"infrastructureCluster": true},
        },
        "jsonPatches": [{
            "op": "add",
            "path": format!("/spec/template/spec/{field}"),
            "valueFrom": {"template": template},
        }],
    }]})
}

const CONTENT: &str = "spec.template.spec.files[path=/etc/registry].content";

#[test]
fn a_value_from_the_flag_shows_as_its_name_and_equal_text_stays() {
    let text =
        |timeout| format!("login = \"${{A}}\"\nretries = ${{B}}\nport = 3\ntimeout = {timeout}\n");
    let folder = sides(
        &with_file(&text(1)),
        &with_file(&text(2)),
        "A=hunter22\nB=3",
    );
    assert_eq!(
        changes(&folder, "--env-file ci.env"),
        [json!([CONTENT, text(1), text(2)])]
    );
    let shown = printed(
        &folder,
        "diff old.yaml new.yaml --env-file ci.env --show-values",
    );
    assert!(shown.contains("retries = 3"), "{shown}");
    run(
        &folder,
        "diff old.yaml new.yaml --show-values --hide-values",
    )
    .expect(2, &["--hide-values"]);
}

#[test]
fn in_a_committed_env_file_only_names_decide() {
    let text = |timeout| format!("${{ZONE}} ${{DB_PASSWORD}} {timeout}");
    let folder = sides(
        &with_file(&text(1)),
        &with_file(&text(2)),
        "ZONE=north\nDB_PASSWORD=hunter22",
    );
    folder.write("capiwasm.yaml", "version: 1\nenvFile: ci.env\n");
    assert_eq!(
        changes(&folder, ""),
        [json!([
            CONTENT,
            "north ${DB_PASSWORD} 1",
            "north ${DB_PASSWORD} 2"
        ])]
    );
}

#[test]
fn names_versions_and_machine_counts_stay_visible() {
    let old = Manifests::sample()
        .with("Cluster", "/metadata", "name: '${NAME}'")
        .topology("version: '${VERSION}'")
        .pool(0, "{name: '${POOL}', replicas: '${COUNT}'}");
    let new = old
        .writing("tag", "{{ .builtin.cluster.name | upper }}-${VERSION}")
        .pool(0, "replicas: 9");
    let folder = sides(&old, &new, "NAME=eu-7\nVERSION=v1.33.1\nPOOL=web\nCOUNT=4");
    let found = changes(&folder, "--env-file ci.env");
    assert!(
        found.contains(&json!(["spec.tag", null, "EU-7-v1.33.1"])),
        "{found:?}"
    );
    assert!(found.contains(&json!(["spec.replicas", 4, 9])), "{found:?}");
    let text = printed(&folder, "diff old.yaml new.yaml --env-file ci.env");
    assert!(
        text.contains("eu-7") && text.contains("web") && !text.contains("${"),
        "{text}"
    );
}

#[test]
fn an_env_value_is_followed_wherever_it_is_written() {
    let sample = Manifests::sample();
    let with_default = sample.defining("zone", json!({"type": "string", "default": "${A}"}));
    let infrastructure = |spec| sample.with("SampleClusterTemplate", "/spec/template/spec", spec);
    let labelled = sample.with("Cluster", "/metadata", "labels: {team: '${A}'}");
    for (new, expected) in [
        (
            sample.writing("x", "a-${A}"),
            json!(["spec.x", null, "a-${A}"]),
        ),
        (
            sample.writing("x", "{{ b64enc \"${A}\" }}"),
            json!(["spec.x", null, "(hidden)"]),
        ),
        (
            with_default.writing("x", "{{ upper .zone }}"),
            json!(["spec.x", null, "(hidden)"]),
        ),
        (
            with_default.writing("x", "{{ .zone }}"),
            json!(["spec.x", null, "${A}"]),
        ),
        (
            labelled.writing("x", "{{ .builtin.cluster.metadata.labels.team | b64enc }}"),
            json!(["spec.x", null, "(hidden)"]),
        ),
        (
            infrastructure("x: '${A^^}'"),
            json!(["spec.x", null, "${A}"]),
        ),
        (
            infrastructure("x: '${UNSET:=plain}'"),
            json!(["spec.x", null, "plain"]),
        ),
        (
            infrastructure("x: '${UNSET:=${A}}'"),
            json!(["spec.x", null, "${A}"]),
        ),
        (
            infrastructure("x: '${NUMBER}'"),
            json!(["spec.x", null, "${NUMBER}"]),
        ),
        (
            infrastructure("x: '${LIST}'"),
            json!(["spec.x[0]", null, "${LIST}"]),
        ),
        (
            infrastructure("'${A}': 1"),
            json!(["spec[\"${A}\"]", null, 1]),
        ),
        (
            infrastructure("x: [{name: '${A}', size: 1}]"),
            json!(["spec.x[name=${A}]", null, {"name": "${A}", "size": 1}]),
        ),
    ] {
        let folder = sides(&sample, &new, "A=hunter22\nNUMBER=80221\nLIST=[hunter22]");
        let found = changes(&folder, "--env-file ci.env");
        assert!(found.contains(&expected), "no {expected} in {found:?}");
        let all = json!(found).to_string().to_lowercase();
        assert!(!all.contains("hunter22") && !all.contains("80221"), "{all}");
    }
}

#[test]
fn a_password_may_have_any_type_and_a_name_may_say_so() {
    let string = json!({"type": "string"});
    for (name, schema, value) in [
        (
            "pin",
            json!({"type": "integer", "format": "password"}),
            json!(80221),
        ),
        (
            "logins",
            json!({"type": "array", "format": "password", "items": string}),
            json!(["hunter22"]),
        ),
        (
            "users",
            json!({"type": "object", "format": "password", "additionalProperties": string}),
            json!({"hunter22": "hunter22"}),
        ),
        ("passphrase", string.clone(), json!("hunter22")),
        ("authKey", string.clone(), json!("hunter22")),
        ("clientSecretB64", string.clone(), json!("hunter22")),
        (
            "credentials",
            json!({"type": "object", "properties": {"id": string}}),
            json!({"id": "hunter22"}),
        ),
    ] {
        let old = Manifests::sample().defining(name, schema);
        let new = old
            .setting(name, value)
            .writing("x", &format!("{{{{ .{name} | toJson | b32enc }}}}"));
        let found = changes(&sides(&old, &new, ""), "");
        assert!(
            found.contains(&json!(["spec.x", null, "(hidden)"])),
            "{name}: {found:?}"
        );
        let all = json!(found).to_string();
        assert!(!all.contains("hunter22") && !all.contains("80221"), "{all}");
    }
}

#[test]
fn what_only_names_a_secret_is_shown() {
    let old = Manifests::sample();
    let spec = "{secretName: a, tokenFile: b, lockPassword: true, httpTokens: required, bypass: c, caSecret: {name: d, key: e}}";
    let new = old
        .with("SampleClusterTemplate", "/spec/template/spec", spec)
        .writing("identityRef", "kind: Secret\nname: {{ .region }}");
    let found = changes(&sides(&old, &new, ""), "");
    assert!(
        found.len() == 9 && !json!(found).to_string().contains("hidden"),
        "{found:?}"
    );
}

#[test]
fn only_the_lines_that_depend_on_a_secret_are_hidden() {
    let side = |login, timeout| {
        let template =
            format!("|\n  user = ci\n  auth = {{{{ b64enc .login }}}}\n  timeout = {timeout}\n");
        Manifests::sample()
            .with_login(login)
            .writing("x", &template)
    };
    let before = "user = ci\n(hidden)\ntimeout = 1\n";
    assert_eq!(
        changes(&sides(&side("hunter22", 1), &side("hunter22", 2), ""), ""),
        [json!([
            "spec.x",
            before,
            "user = ci\n(hidden)\ntimeout = 2\n"
        ])]
    );
    let folder = sides(&side("hunter22", 1), &side("hunter23", 2), "");
    let after = "user = ci\n(hidden) (changed)\ntimeout = 2\n";
    assert_eq!(changes(&folder, "")[1], json!(["spec.x", before, after]));
    let change =
        &run(&folder, "diff old.yaml new.yaml -o json").json()["clusters"][0]["changes"][1];
    assert_eq!(change["hidden"], true);
    let causes = change["causes"].as_array().unwrap();
    assert!(
        causes.contains(&json!({"type": "variable", "name": "login"})),
        "{change}"
    );
}

#[test]
fn a_test_of_a_secret_is_hidden_whatever_its_answer() {
    let old = Manifests::sample().with_login("hunter22");
    for prefix in ["hun", "xyz"] {
        let new = old.writing(
            "x",
            &format!("{{{{ if hasPrefix {prefix:?} .login }}}}a{{{{ else }}}}b{{{{ end }}}}"),
        );
        assert_eq!(
            changes(&sides(&old, &new, ""), ""),
            [json!(["spec.x", null, "(hidden)"])]
        );
    }
}

#[test]
fn a_secret_on_one_side_is_hidden_on_both() {
    let literal = with_file("login = hunter22\ntimeout = 1\n");
    let from_env = with_file("login = ${PASSWORD}\ntimeout = 1\nport = 1\n");
    let computed = Manifests::sample()
        .with_login("hunter22")
        .writing("x", "{{ upper .login }}");
    for (old, new, env) in [
        (&literal, &from_env, "PASSWORD=hunter22"),
        (&literal, &from_env, "PASSWORD=other"),
        (&from_env, &literal, "PASSWORD=other"),
        (&computed, &Manifests::sample(), ""),
    ] {
        let all = json!(changes(&sides(old, new, env), "--env-file ci.env")).to_string();
        assert!(
            all.contains("hidden") || all.contains("${PASSWORD}"),
            "{all}"
        );
        assert!(!all.to_lowercase().contains("hunter22"), "{all}");
    }
}

#[test]
fn one_password_does_not_hide_all_that_a_plugin_wrote() {
    let external = json!({"name": "kubeadm", "external": {
        "generatePatchesExtension": "kubeadm-generate.capiwasm",
        "discoverVariablesExtension": "kubeadm-variables.capiwasm",
    }});
    let old = Manifests::sample().appended("ClusterClass", "/spec/patches", external);
    let login = "http://ops:hunter22@proxy.example.com:3128";
    for (proxy, shown) in [
        (login, "http://ops:(hidden)@proxy.example.com:3128"),
        ("${PROXY}", "${PROXY}"),
    ] {
        let value = json!({"proxy": {"http": proxy}, "ntpServers": ["ntp.example.com"]});
        let folder = sides(
            &old,
            &old.setting("kubeadm", value),
            &format!("PROXY={login}"),
        );
        folder.write("capiwasm.yaml", CONFIG);
        let found = changes(&folder, "--env-file ci.env");
        assert!(
            found.contains(&json!([
                "spec.template.spec.ntp.servers[0]",
                null,
                "ntp.example.com"
            ])),
            "{found:?}"
        );
        let all = json!(found).to_string();
        assert!(
            all.contains(&format!("HTTP_PROXY={shown}")) && !all.contains("hunter22"),
            "{all}"
        );
    }
}

#[test]
fn render_prints_whole_objects_and_explains_without_secrets() {
    let fleet = Manifests::sample()
        .with_login("hunter22")
        .writing("x", "{{ upper .login }}");
    let folder = sides(&fleet, &fleet, "");
    assert!(printed(&folder, "render new.yaml").contains("x: HUNTER22"));
    assert!(printed(&folder, "render new.yaml --explain --show-values").contains("HUNTER22"));
    let explained = printed(&folder, "render new.yaml --explain");
    assert!(
        explained.contains("spec.x: \"(hidden)\"") && explained.contains("spec.region: \"north\""),
        "{explained}"
    );
    assert!(
        !explained.to_lowercase().contains("hunter22"),
        "{explained}"
    );
}
