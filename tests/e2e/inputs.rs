//! Typed inputs, as far as they need no kustomize, helm or flux. tests/interop/inputs has the rest.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use crate::support::{Finished, Folder, checkout};

pub const URL: &str = "https://git.example.com/platform/fleet";

pub fn example(path: &str) -> String {
    fs::read_to_string(checkout(&format!("examples/repositories/{path}"))).unwrap()
}

pub fn class() -> String {
    example("kustomize/base/class.yaml")
}

pub fn cluster(name: &str, image: &str) -> String {
    let text = example("kustomize/base/cluster.yaml");
    text.replace("shop", name).replace("node-1", image)
}

pub fn commit(folder: &Folder) {
    let script =
        "git init -q && git add -A && git -c user.name=a -c user.email=a@example.com commit -qm a";
    Finished::of(folder.program("sh").args(["-c", script]), "").expect(0, &[]);
}

/// Such as `eu=replaced Application/apps=unknown`.
pub fn verdicts(folder: &Folder) -> String {
    let run = folder.run(&["diff", "git:HEAD", ".", "-o", "json"]);
    assert!(!run.stdout.is_empty(), "{}", run.stderr);
    let report: serde_json::Value = serde_json::from_str(&run.stdout).unwrap();
    let entries = ["clusters", "documents"].map(|list| report[list].as_array().unwrap());
    let words = entries.into_iter().flatten().map(|entry| {
        let kind = entry["kind"].as_str().map(|kind| format!("{kind}/"));
        let [name, verdict] = ["name", "verdict"].map(|key| entry[key].as_str().unwrap());
        format!("{}{name}={verdict}", kind.unwrap_or_default())
    });
    words.collect::<Vec<_>>().join(" ")
}

/// Asserts success, and that standard output or standard error has each of these.
#[track_caller]
pub fn assert_says(run: &Finished, words: &[&str]) {
    let output = format!("{}{}", run.expect(0, &[]).stdout, run.stderr);
    for word in words {
        assert!(output.contains(word), "no {word:?} in:\n{output}");
    }
}

pub fn application(name: &str, source: &str) -> String {
    format!(
        "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {{name: {name}, namespace: argocd}}\n\
         spec:\n  destination: {{name: in-cluster, namespace: fleet}}\n  source: {{{source}}}\n"
    )
}

fn application_set(keys: &str, name: &str, path: &str) -> String {
    format!(
        "apiVersion: argoproj.io/v1alpha1\nkind: ApplicationSet\nmetadata: {{name: set, namespace: argocd}}\n\
         spec:\n  {keys}\n  template:\n    metadata: {{name: '{name}'}}\n    spec:\n      \
         destination: {{name: in-cluster, namespace: fleet}}\n      source: {{repoURL: '{URL}.git', path: '{path}'}}\n"
    )
}

/// The class and the Clusters `eu` and `us`, of which only the class is applied so far.
fn argo_repository() -> Folder {
    let folder = Folder::new();
    folder
        .write("capiwasm.yaml", "version: 1\ninputs: [{argocd: apps}]\n")
        .write("apps/classes.yaml", example("argocd/apps/classes.yaml"))
        .write("classes/standard.yaml", class())
        .write("clusters/eu/cluster.yaml", cluster("eu", "node-1"))
        .write(
            "clusters/eu/site.json",
            r#"{"site": {"name": "eu", "tier": 1}}"#,
        )
        .write("clusters/us/cluster.yaml", cluster("us", "node-1"))
        .write(
            "clusters/us/site.json",
            r#"{"site": {"name": "us", "tier": 2}}"#,
        );
    folder
}

#[test]
fn an_application_set_applies_what_its_generators_select() {
    let git = |keys: &str| format!("git: {{repoURL: '{URL}', {keys}}}");
    let folders = git("directories: [{path: 'clusters/*'}, {path: clusters/us, exclude: true}]");
    let files = git("files: [{path: 'clusters/**/site.json'}]");
    for (keys, name, path) in [
        (
            "generators: [{list: {elements: [{site: eu}]}}]".into(),
            "{{site}}",
            "clusters/{{ site }}",
        ),
        (
            format!("generators: [{{{folders}}}]"),
            "{{path.basename}}",
            "clusters/{{path[1]}}",
        ),
        (
            format!("generators: [{{{files}, selector: {{matchLabels: {{site.tier: '1'}}}}}}]"),
            "{{site.name}}",
            "{{path}}",
        ),
        (
            format!(
                "goTemplate: true\n  generators: [{{matrix: {{generators: [{{list: {{elements: [{{top: CLUSTERS}}]}}}}, {{{folders}}}]}}}}]"
            ),
            "{{ .path.basename }}",
            "{{ lower .top }}/{{ index .path.segments 1 }}",
        ),
    ] {
        let folder = argo_repository();
        folder.write("apps/set.yaml", application_set(&keys, name, path));
        commit(&folder);
        folder.write("clusters/eu/cluster.yaml", cluster("eu", "node-2"));
        assert_eq!(verdicts(&folder), "eu=replaced", "{keys}");
    }
}

#[test]
fn a_generator_that_needs_the_cluster_makes_changes_of_its_folders_unknown() {
    let folder = argo_repository();
    let set = application_set(
        "generators: [{clusters: {}}]",
        "{{name}}",
        "clusters/{{name}}",
    );
    commit(folder.write("apps/set.yaml", set));
    assert_eq!(verdicts(&folder), "sample-standard=unchanged");
    folder.write("clusters/eu/cluster.yaml", cluster("eu", "node-2"));
    assert!(verdicts(&folder).ends_with("ApplicationSet/set=unknown"));
}

#[test]
fn what_is_not_built_is_unknown_if_it_changes_and_never_absent() {
    let own = |keys: &str| {
        application(
            "eu",
            &format!("repoURL: '{URL}', path: clusters/eu, {keys}"),
        )
    };
    let chart = |version: &str| {
        let source =
            format!("repoURL: 'https://charts.example.com', chart: dns, targetRevision: {version}");
        application("dns", &source)
    };
    let folder = argo_repository();
    commit(
        folder
            .write("apps/eu.yaml", own(""))
            .write("apps/dns.yaml", chart("1.0.0")),
    );
    let run = folder.run(&["diff", "git:HEAD", ".", "--fail-on", "change"]);
    assert_says(&run, &["Application argocd/dns is not built"]);

    folder.write("apps/dns.yaml", chart("1.1.0"));
    assert_eq!(verdicts(&folder), "eu=unchanged Application/dns=unknown");
    folder.write("apps/dns.yaml", chart("1.0.0"));
    for (keys, expected) in [
        (
            "targetRevision: v1.2.0",
            "eu=unknown Application/eu=unknown",
        ),
        ("plugin: {name: cue}", "eu=unknown Application/eu=unknown"),
        (
            "targetRevision: next",
            "eu=unchanged Application/eu=unknown",
        ),
        ("directory: {exclude: 'clu*'}", "eu=removed"),
    ] {
        folder.write("apps/eu.yaml", own(keys));
        assert_eq!(verdicts(&folder), expected, "{keys}");
    }
    folder.write("apps/eu.yaml", own("").replace("clusters/eu", "../outside"));
    assert_eq!(verdicts(&folder), "eu=unknown Application/eu=refused");
    folder.write("apps/eu.yaml", own("").replace("name: eu", "name: europe"));
    assert_eq!(verdicts(&folder), "eu=unchanged Application/eu=unknown");
}

/// A `Chart.yaml` that cannot be built, since its dependency is not in the repository.
pub const REMOTE_CHART: &str = "{apiVersion: v2, name: class, version: 1.0.0,
    dependencies: [{name: shared, version: 1.0.0, repository: 'https://charts.example.com'}]}";

#[test]
fn a_class_from_a_remote_chart_leaves_its_clusters_unknown() {
    let folder = Folder::new();
    folder
        .write(
            "capiwasm.yaml",
            "version: 1\ninputs: [eu.yaml, {helm: {chart: class}}]\n",
        )
        .write("eu.yaml", cluster("eu", "node-1"))
        .write("class/Chart.yaml", REMOTE_CHART)
        .write("class/templates/class.yaml", class());
    commit(&folder);
    assert_eq!(verdicts(&folder), "eu=unknown");
    folder
        .run(&["render"])
        .expect(1, &["the remote chart shared 1.0.0"]);
}

#[test]
fn each_input_has_its_own_variables_and_a_flag_wins() {
    let folder = Folder::new();
    let inputs = "[{path: ., envFile: eu.env}, {path: form.yaml, envFile: us.env}]";
    folder
        .write(
            "capiwasm.yaml",
            format!("version: 1\nenvFile: all.env\ninputs: {inputs}\nignore: [old/]\n"),
        )
        .write("class.yaml", class())
        .write("old/broken.yaml", "a: b: c")
        .write("form.yaml", cluster("${NAME}", "${IMAGE}"))
        .write("all.env", "IMAGE=shared\n")
        .write("eu.env", "NAME=eu\n")
        .write("us.env", "NAME=us\nIMAGE=own\n")
        .write("job.env", "IMAGE=flag\n");
    let run = folder.run(&["render", "."]);
    assert_says(&run, &["customImage: shared", "customImage: own"]);
    let run = folder.run(&["render", "--env-file", "job.env"]);
    assert_eq!(
        run.expect(0, &[])
            .stdout
            .matches("customImage: flag")
            .count(),
        2
    );
}

#[test]
fn a_change_cannot_ignore_a_cluster_away() {
    let folder = Folder::new();
    folder
        .write(
            "capiwasm.yaml",
            "version: 1\nignore: ['*.yaml', '!class.yaml', '!/clusters/']\n",
        )
        .write("class.yaml", class())
        .write("stray.yaml", "a: b: c")
        .write("clusters/eu.yaml", cluster("eu", "node-1"));
    commit(&folder);
    folder.write(
        "capiwasm.yaml",
        "version: 1\nignore: ['*.yaml', '!class.yaml']\n",
    );
    assert_eq!(verdicts(&folder), "eu=removed");
}

#[test]
fn a_wrong_input_is_explained() {
    let folder = Folder::new();
    for (keys, words) in [
        ("inputs: [{kustomise: a}]", "did you mean `kustomize`?"),
        ("inputs: [{kustomize: a, flux: a}]", "exactly one of"),
        (
            "inputs: [{path: a, destination: b}]",
            "only for `flux` and `argocd`",
        ),
        ("inputs: [{kustomize: missing}]", "cannot read missing"),
        ("ignore: ['[a']", "not a valid pattern"),
    ] {
        folder.write("capiwasm.yaml", format!("version: 1\n{keys}\n"));
        folder.run(&["render"]).expect(2, &[words]);
    }
}

#[test]
fn an_unrelated_chart_or_kustomization_below_the_root_is_no_error() {
    let folder = Folder::new();
    folder
        .write(
            "fleet.yaml",
            format!("{}---\n{}", class(), cluster("eu", "node-1")),
        )
        .write("dns/Chart.yaml", "name: dns\n")
        .write("dns/templates/all.yaml", "{{- range .Values }}\n")
        .write(
            "web/kustomization.yaml",
            "namespace: web\nresources: [missing.yaml]\n",
        );
    let mut command = folder.command(&["render", "."]);
    assert_says(
        &Finished::of(command.env("PATH", ""), ""),
        &["customImage: node-1"],
    );
}

#[test]
fn a_program_gets_no_environment_and_is_never_taken_from_the_repository() {
    let folder = Folder::new();
    let script = format!(
        "#!/bin/sh\n/bin/cat <<END\n{}---\n{}END\n",
        class(),
        cluster("eu", "${TOKEN:-unset}")
    );
    folder
        .write("kustomization.yaml", "namespace: fleet\n")
        .write("bin/kustomize", script);
    fs::set_permissions(
        folder.path().join("bin/kustomize"),
        Permissions::from_mode(0o755),
    )
    .unwrap();
    let mut command = folder.command(&["render", "kustomization.yaml"]);
    command.env("TOKEN", "canary").env("PATH", "bin");
    Finished::of(&mut command, "").expect(2, &["micromamba install -c conda-forge kustomize"]);
    command.env("PATH", folder.path().join("bin"));
    assert_says(&Finished::of(&mut command, ""), &["customImage: unset"]);
}

#[test]
fn a_class_with_no_cluster_is_checked_with_a_sample() {
    let schema = "{type: string, pattern: '^ami-[0-9a-f]{8}$'}";
    let class = class().replace("{type: string}", schema);
    let folder = Folder::new();
    commit(folder.write("class.yaml", &class));
    let run = folder.run(&["render", "."]);
    assert_says(&run, &["customImage: ami-aaaaaaaa", "made up: 1 of 1"]);
    for (from, to, verdict) in [
        (
            "valueFrom: {variable: workerImage}",
            "value: fixed",
            "replaced",
        ),
        ("op: add", "op: replace", "refused"),
        // A new example changes no Cluster that exists.
        (
            "type: string,",
            "type: string, example: ami-00000000,",
            "unchanged",
        ),
    ] {
        folder.write("class.yaml", class.replace(from, to));
        assert_eq!(
            verdicts(&folder),
            format!("sample-standard={verdict}"),
            "{to}"
        );
    }
}
