//! `capiwasm test`. Most of these show that a test which checks nothing does not pass.

use std::io::{BufRead, BufReader};
use std::os::unix::fs::symlink;
use std::process::Stdio;
use std::sync::mpsc;
use std::time::Duration;
use std::{env, fs, thread};

use capiwasm_plugins::Config;
use capiwasm_review::suite::Suite;
use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

use crate::support::{Finished, Folder, checkout};

const SUITE: &str = "a.test.yaml";
const BOOTSTRAP: &str = "role: MachineDeployment/general/bootstrap";
const ACCEPTED: &str = "expect: [refused: false]";

/// The example fleet, with a config that lists its inputs.
fn fleet() -> Folder {
    let folder = Folder::new();
    let files = checkout("examples/fleet/after/.");
    Finished::of(folder.program("cp").arg("-R").arg(files).arg("."), "").expect(0, &[]);
    folder
}

/// Each test is given in flow style, less its name. The first is on line 4.
fn suite(tests: &[impl AsRef<str>]) -> String {
    let line = |(index, test): (usize, &str)| format!("  - {{name: t{index}, {test}}}\n");
    let tests: String = tests
        .iter()
        .map(AsRef::as_ref)
        .enumerate()
        .map(line)
        .collect();
    format!("version: 1\ncluster: shop-eu\ntests:\n{tests}")
}

impl Folder {
    fn test(&self, tests: &[impl AsRef<str>], flags: &[&str]) -> Finished {
        self.write(SUITE, suite(tests))
            .run(&[&["test"], flags].concat())
    }

    fn text(&self, name: &str) -> String {
        fs::read_to_string(self.path().join(name)).unwrap()
    }

    fn edit(&self, name: &str, from: &str, to: &str) -> &Self {
        let text = self.text(name);
        assert!(text.contains(from), "no {from:?} in {name}");
        self.write(name, text.replace(from, to))
    }

    /// Runs the tests as one suite. Each must fail at its line with these words, or with none pass.
    #[track_caller]
    fn assert_outcomes(&self, rows: &[(impl AsRef<str>, &str)]) {
        let tests: Vec<_> = rows.iter().map(|(test, _)| test.as_ref()).collect();
        let run = self.test(&tests, &["-o", "json"]);
        let all_pass = rows.iter().all(|(_, words)| words.is_empty());
        let report = run.expect((!all_pass).into(), &[]).json();
        for (index, (_, words)) in rows.iter().enumerate() {
            let (test, result) = (tests[index], &report["suites"][0]["tests"][index]);
            assert_eq!(result["passed"], words.is_empty(), "{test}\n{result:#}");
            if !words.is_empty() {
                let failure = &result["failures"][0];
                assert!(failure.to_string().contains(words), "{test}\n{failure:#}");
                assert_eq!(failure["locations"][0]["line"], index + 4, "{test}");
            }
        }
    }
}

#[track_caller]
fn assert_shows(run: &Finished, status: i32, words: &[&str]) {
    run.expect(status, &[]);
    for word in words {
        assert!(run.stdout.contains(word), "no {word:?} in:\n{}", run.stdout);
    }
}

#[test]
fn every_bundled_plugin_has_a_suite_that_passes_and_makes_it_fire() {
    for (name, ..) in capiwasm_bundled::PLUGINS {
        let example = checkout(&format!("policies/{name}/example"));
        let run = Folder::new().run(&[
            "test",
            "--coverage",
            "-o",
            "json",
            example.to_str().unwrap(),
        ]);
        let report = run.expect(0, &[]).json();
        let items = report["coverage"]["items"].as_array().unwrap();
        let fired = |kind: &str, key: &str| {
            items
                .iter()
                .any(|item| item["kind"] == kind && item[key] == *name && item["fired"] == true)
        };
        assert!(fired("patch", "name") && fired("rule", "owner"), "{name}");
    }
}

#[test]
fn the_examples_pass() {
    let examples = checkout("examples");
    Folder::new()
        .run(&["test", examples.to_str().unwrap()])
        .expect(0, &[]);
}

#[test]
fn generated_schemas_are_current() {
    let generator = || SchemaSettings::draft07().into_generator();
    for (file, schema) in [
        (
            "schemas/suite.json",
            generator().into_root_schema_for::<Suite>(),
        ),
        (
            "schemas/config.json",
            generator().into_root_schema_for::<Config>(),
        ),
    ] {
        let text = format!("{:#}\n", schema.as_value());
        if env::var_os("UPDATE_DOCS").is_some() {
            fs::write(checkout(file), &text).unwrap();
        }
        assert!(
            fs::read_to_string(checkout(file)).is_ok_and(|found| found == text),
            "{file} is stale; run `make generate`"
        );
    }
}

#[test]
fn fields_are_checked() {
    let field = |rest: &str| {
        format!(
            "expect: [{{{BOOTSTRAP}, path: 'spec.template.spec.{}}}]",
            rest.replacen(' ', "', ", 1)
        )
    };
    let whole = |expectation: &str| format!("expect: [{{{expectation}}}]");
    let args = "joinConfiguration.nodeRegistration.kubeletExtraArgs";
    fleet().assert_outcomes(&[
        (field(&format!("{args}[name=max-pods].value equals: '110'")), ""),
        (field(&format!("{args}[name=max-pods].value equals: 110")), r#"-110\n+\"110\""#),
        (field(&format!("{args}[name=v].value equals: '4'")), "the values of name are max-pods"),
        (field(&format!("{args}[name=v].value absent: true")), ""),
        (field(&format!("{args}[nme=max-pods] absent: true")), "has the key nme"),
        (field(&format!("{args}.max-pods absent: true")), "is a list"),
        (field("files[0].content contains: only"), ""),
        (field("files[0].content contains: onyl"), "does not contain"),
        (field("files[0].content matches: '^Auth.*\\.$'"), ""),
        (field("files[0].content matches: ^only"), "does not match"),
        (field("files matches: motd"), "is not text"),
        (field("files lacks: {path: /etc/issue}"), ""),
        (field("files lacks: {path: /etc/motd}"), "does not lack"),
        (field("users lacks: {name: root}"), "is absent"),
        (field("users absent: true"), ""),
        (field("users absent: false"), "is absent"),
        (field("ntp absent: false"), ""),
        (field("ntp absent: true"), "is present"),
        (field("ntpp absent: true"), "typing error"),
        (whole(&format!("{BOOTSTRAP}, path: spec.ntp, absent: true")), "is a template"),
        (whole("role: control-plane, path: spec.template.spec.x, absent: true"), "is no template"),
        (whole("role: MachineDeployment/genral, path: spec.x, absent: true"), "did you mean `MachineDeployment/general`"),
        (whole("kind: DockerClustr, path: spec.x, absent: true"), "did you mean `DockerCluster`"),
        (whole("role: cluster, kind: DockerCluster, path: spec.x, absent: true"), "no object has the kind"),
        (whole("kind: DockerMachineTemplate, path: metadata.namespace, equals: default"), ""),
        // It holds for the first object of that kind, but not for the second.
        (
            whole(r#"kind: DockerMachineTemplate, path: 'metadata.labels["topology.cluster.x-k8s.io/deployment-name"]', absent: true"#),
            "MachineDeployment/general/machine",
        ),
    ]);
}

#[test]
fn changes_reach_the_cluster_or_fail_the_test() {
    let equals = |changes: &str, role: &str, path: &str, value: &str| {
        format!("{changes}, expect: [{{role: {role}, path: '{path}', equals: {value}}}]")
    };
    let refused = |changes: &str| format!("{changes}, expect: [refused: general]");
    let (pool, bootstrap) = (
        "MachineDeployment/general",
        "MachineDeployment/general/bootstrap",
    );
    let servers = "spec.template.spec.ntp.servers";
    fleet().assert_outcomes(&[
        (equals("version: v1.34.0", "control-plane", "spec.version", "v1.34.0"), ""),
        (equals("replicas: {control-plane: 5}", "control-plane", "spec.replicas", "5"), ""),
        (equals("replicas: {MachineDeployment/general: 0}", pool, "spec.replicas", "0"), ""),
        (equals("cluster: default/staging", pool, "spec.replicas", "3"), ""),
        (equals("cluster: '*'", "control-plane", "spec.replicas", "3"), "for Cluster default/staging"),
        (equals("variables: {kubeadm: {extraSANs: [a]}}", bootstrap, servers, "[ntp.example.com]"), ""),
        (equals("overrides: {general: {kubeadm: {ntpServers: [b]}}}", bootstrap, servers, "[b]"), ""),
        (equals("variables: {kubeadm: null, production: null}", bootstrap, servers, "[b]"), "is absent"),
        (equals("set: [{kind: DockerClusterTemplate, path: spec.template.spec.a, value: 1}]", "infrastructure", "spec.a", "1"), ""),
        (equals("cluster: shop-eu", "infrastructure", "spec.a", "1"), "is absent"),
        (refused("cluster: shop-ue"), "did you mean `shop-eu`"),
        (refused("overrides: {genral: {kubeletArgs: {v: '4'}}}"), "did you mean `general`"),
        (refused("replicas: {genral: 1}"), "no pool"),
        (refused("variables: {kubeadm: {ntpServer: null}}"), "kubeadm.ntpServer is not set"),
        (refused("set: [{kind: Docker, path: spec.a, value: 1}]"), "must match one input"),
        (refused("set: [{name: standard, path: spec.a, value: 1}]"), "another Cluster"),
        (refused("set: [{path: spec.a, value: null}]"), "there is no spec.a"),
        ("set: [{path: spec.topology, value: 1}], replicas: {control-plane: 1}, expect: [refused: topology]".into(), "malformed"),
    ]);
}

#[test]
fn a_refusal_or_warning_must_be_the_expected_one() {
    let proxy = |keys: &str, expect: &str| {
        format!("variables: {{kubeadm: {{proxy: {{{keys}}}}}}}, expect: [{expect}]")
    };
    let login = "http: 'http://a:b@proxy.example.com'";
    let downgrade = |rest: &str| format!("version: v1.32.0, {rest}");
    fleet().assert_outcomes(&[
        (
            proxy("http: bad", "refused: KUB07, refused: proxy.http"),
            "",
        ),
        (proxy("http: bad", "refused: KUB0"), "no error says"),
        (proxy("http: bad", "warns: false"), "the Cluster is refused"),
        (proxy("http: bad", "refused: false"), "KUB07"),
        (
            proxy("htp: bad", "refused: proxy"),
            "its class does not know",
        ),
        (proxy("htp: bad", "refused: not specified"), ""),
        (proxy(login, "warns: KUB08, warns: credentials"), ""),
        (proxy(login, "refused: KUB08"), "is not refused"),
        (proxy(login, "warns: false"), "there are warnings"),
        ("expect: [warns: KUB08]".into(), "no warning says"),
        (
            "variables: {prodution: true}, expect: [refused: prodution]".into(),
            "its class does not know",
        ),
        (downgrade(ACCEPTED), ""),
        (downgrade("apply: server, expect: [refused: version]"), ""),
        (downgrade("expect: [replaces: []]"), "the update is refused"),
    ]);
}

#[test]
fn a_fault_of_the_inputs_is_not_the_expected_refusal() {
    let test = "variables: {kubeadm: {proxy: {http: bad}}}, expect: [refused: kubeadm]";
    let with = |file: &str, from: &str, to: &str, words: &str| {
        fleet()
            .edit(file, from, to)
            .assert_outcomes(&[(test, words)]);
    };
    with(
        "capiwasm.yaml",
        "name: kubeadm",
        "name: other",
        "nothing answers",
    );
    with(
        "capiwasm.yaml",
        "class.yaml, ",
        "",
        "there is no ClusterClass",
    );
    with(
        "capiwasm.yaml",
        "@1",
        "@1\n    rules: {NO1: off}",
        "has no rule NO1",
    );

    let folder = fleet();
    folder.edit(
        "class.yaml",
        "discoverVariablesExtension: kubeadm-variables.capiwasm",
        "",
    );
    folder.edit(
        "clusters/shop-eu.yaml",
        "      - name: kubeadm\n        value:\n          ntpServers: [ntp.example.com]\n",
        "",
    );
    folder.edit("capiwasm.yaml", "@1", "@1\n    rules: {NO1: off}");
    folder.assert_outcomes(&[("expect: [refused: kubeadm]", "did not run to its end")]);
    folder.edit("capiwasm.yaml", "builtin:kubeadm@1", "gone.wasm");
    folder.test(&[test], &[]).expect(2, &["gone.wasm"]);

    fleet()
        .edit("clusters/shop-eu.yaml", "ntp.example.com", "not a host")
        .assert_outcomes(&[
            ("expect: [refused: KUB07]", ""),
            (
                "replicas: {general: 1}, expect: [refused: KUB07]",
                "without the test's changes too",
            ),
            (
                "variables: {kubeadm: {ntpServers: [a]}}, expect: [replaces: []]",
                "nothing to update",
            ),
        ]);
}

#[test]
fn a_warning_must_come_from_the_changes_that_are_tested() {
    let login = "proxy: {http: 'http://a:b@proxy.example.com'}";
    let folder = fleet();
    folder.edit(
        "clusters/shop-eu.yaml",
        "ntpServers: [ntp.example.com]",
        login,
    );
    folder.assert_outcomes(&[
        ("expect: [warns: KUB08]", ""),
        (
            "replicas: {general: 1}, expect: [warns: KUB08, replaces: []]",
            "",
        ),
        (
            "replicas: {general: 1}, expect: [warns: KUB08]",
            "without the test's changes too",
        ),
    ]);
}

#[test]
fn replaces_names_exactly_those_that_lose_their_machines() {
    let replaces = |changes: &str, roles: &str| format!("{changes}, expect: [replaces: [{roles}]]");
    let names = "variables: {kubeadm: {extraSANs: [a.example.com]}}";
    let default = "cluster: staging, set: [{kind: ClusterClass, path: 'spec.variables[0].schema.openAPIV3Schema.default', value: true}]";
    let folder = fleet();
    folder.assert_outcomes(&[
        (replaces(names, "control-plane"), ""),
        (replaces(names, ""), "+a.example.com"),
        (
            replaces(names, "control-plane, MachineDeployment/general"),
            "but the change replaces control-plane",
        ),
        (
            replaces(
                "version: v1.34.0",
                "MachineDeployment/general, control-plane",
            ),
            "",
        ),
        (replaces("replicas: {general: 61}", ""), ""),
        (replaces("replicas: {general: 60}", ""), "no update to test"),
        (
            replaces("set: [{path: spec.topology.workers, value: null}]", ""),
            "replaces MachineDeployment/general",
        ),
        (replaces(default, ""), ""),
        (
            replaces(
                &format!("{default}, apply: client"),
                "MachineDeployment/general",
            ),
            "",
        ),
    ]);
    folder.edit(
        "capiwasm.yaml",
        "inputs:",
        "extensions: [{name: capiwasm, skip: true}]\ninputs:",
    );
    folder.assert_outcomes(&[(replaces("replicas: {general: 61}", ""), "is skipped")]);
    assert_shows(&folder.test(&[ACCEPTED], &[]), 0, &["t0 (not exact)"]);
}

#[test]
fn same_as_compares_every_object() {
    let folder = fleet();
    let class = folder.text("class.yaml");
    folder.write("renamed.yaml", class.replace("name: banner", "name: motd"));
    folder.write("typo.yaml", class.replace("only", "onyl"));
    folder.write("drain.yaml", class.replace("600", "300"));
    folder.write(
        "default.yaml",
        class.replace("default: false", "default: true"),
    );
    let same = |rest: &str, class: &str| {
        format!("{rest}, expect: [sameAs: [{class}, templates.yaml, clusters]]")
    };
    folder.assert_outcomes(&[
        (same("cluster: '*'", "renamed.yaml"), ""),
        (
            same("cluster: shop-eu", "typo.yaml"),
            "-Authorised use onyl.",
        ),
        (
            same("cluster: shop-eu", "drain.yaml"),
            "nodeDrainTimeoutSeconds",
        ),
        (same("cluster: staging", "default.yaml"), "/etc/motd"),
        (same("cluster: staging", "typo.yaml"), ""),
        (
            same(
                "cluster: staging, variables: {production: true}",
                "typo.yaml",
            ),
            "are not the same",
        ),
        (
            same("cluster: staging", "clusters"),
            "there is no ClusterClass",
        ),
        (
            "expect: [sameAs: [renamed.yaml, templates.yaml]]".into(),
            "there is no Cluster",
        ),
    ]);
    folder
        .test(&[same("cluster: staging", "gone.yaml")], &[])
        .expect(2, &["cannot read gone.yaml"]);
    folder
        .test(&[same("cluster: staging", "./class.yaml")], &[])
        .expect(2, &["own inputs"]);
}

#[test]
fn a_mistake_in_a_suite_is_an_error_with_its_line() {
    let folder = fleet();
    let field = |check: &str| format!("expect: [{{role: cluster, path: kind, {check}}}]");
    let expect = |check: &str| format!("replicas: {{general: 1}}, expect: [{check}]");
    for (test, words) in [
        (
            format!("varables: {{}}, {ACCEPTED}"),
            "did you mean `variables`",
        ),
        (format!("apply: server, {ACCEPTED}"), "no change to apply"),
        (format!("set: [{{path: spec}}], {ACCEPTED}"), "value"),
        (format!("{ACCEPTED}, {ACCEPTED}"), "expect"),
        ("cluster: staging".into(), "expect"),
        ("expect: [replaces: []]".into(), "this test has none"),
        (field("equal: x"), "did you mean `equals`"),
        (field("equals: "), "checks nothing"),
        (field("equals: x, matches: x"), "more than one check"),
        (field("contains: ''"), "everything contains"),
        (field("contains: []"), "everything contains"),
        (field("lacks: {}"), "everything contains"),
        (field("matches: '.*'"), "matches any text"),
        (field("matches: '('"), "not a regular expression"),
        (field("refused: x"), "about the whole Cluster"),
        (expect(""), "no expectation"),
        (expect("{}"), "checks nothing"),
        (expect("{role: cluster, absent: true}"), "needs a `path`"),
        (
            expect("{path: spec.x, absent: true}"),
            "a `role` or a `kind`",
        ),
        (
            expect("{role: controlplane, path: spec.x, absent: true}"),
            "is not a role",
        ),
        (
            expect("{role: cluster, path: /spec/x, absent: true}"),
            "is not a path",
        ),
        (expect("refused: true"), "any message"),
        (expect("warns: ' '"), "any message"),
        (
            expect("refused: x, replaces: []"),
            "a Cluster that is refused",
        ),
        (expect("replaces: [infrastructure]"), "no machines"),
        (expect("sameAs: []"), "names no inputs"),
        (expect("snapshot: ../x.yaml"), "in the suite's folder"),
        (expect("snapshot: a/../../x.yaml"), "in the suite's folder"),
        (
            expect(&format!("snapshot: {}/x.yaml", folder.path().display())),
            "in the suite's folder",
        ),
        (expect("snapshot: b.test.yaml"), "another kind of file"),
        (
            expect("snapshot: sub/capiwasm.yaml"),
            "another kind of file",
        ),
    ] {
        folder
            .test(&[ACCEPTED, &test], &["--update"])
            .expect(2, &[words, "a.test.yaml:5:"]);
    }
    let good = suite(&[ACCEPTED, ACCEPTED]);
    for (text, words) in [
        (good.replace("t1", "t0"), "already a test named"),
        (
            good.replace("version: 1", "version: 2"),
            "version 2 is unknown",
        ),
        (format!("{good}---\n{good}"), "one YAML document"),
        ("version: 1\ntests: []\n".into(), "has no test"),
        (String::new(), "one YAML document"),
    ] {
        folder.write(SUITE, text).run(&["test"]).expect(2, &[words]);
    }
}

#[test]
fn a_run_of_no_test_fails() {
    let folder = fleet();
    folder.run(&["test"]).expect(1, &["there is no suite in ."]);
    let tests = [ACCEPTED, "cluster: staging, expect: [refused: x]"];
    assert_shows(
        &folder.test(&tests, &["--filter", "t0"]),
        0,
        &["1 passed, 0 failed, 1 left out"],
    );
    assert_shows(
        &folder.test(&tests, &["--cluster", "shop-eu"]),
        0,
        &["1 passed, 0 failed, 1 left out"],
    );
    folder
        .test(&tests, &["--cluster", "shop"])
        .expect(1, &["no test was run"]);
    let run = folder.test(&tests, &["--filter", "t2", "-o", "junit"]);
    assert_shows(&run, 1, &[r#"errors="1""#, "no test was run"]);
    folder
        .run(&["test", SUITE, "clusters"])
        .expect(1, &["there is no suite in clusters"]);
    folder.run(&["test", "gone"]).expect(2, &["gone"]);
    folder
        .write("b.test.yml", "")
        .run(&["test"])
        .expect(2, &["b.test.yml would not be run"]);
}

#[test]
fn a_suite_finds_its_config_and_flags_win() {
    let folder = fleet();
    let file = "tests/deep/a.test.yaml";
    let namespace = |keys: &str, expected: &str| {
        let expectation =
            format!("{{role: cluster, path: metadata.namespace, equals: {expected}}}");
        folder.write(
            file,
            format!("version: 1\n{keys}\ntests: [{{name: t, expect: [{expectation}]}}]\n"),
        )
    };
    assert_shows(
        &namespace("", "default").run(&["test"]),
        1,
        &["could be about 4 Clusters"],
    );
    namespace("", "default")
        .run(&["test", "--cluster", "staging"])
        .expect(0, &[]);
    folder.edit(
        "capiwasm.yaml",
        "inputs:",
        "cluster: staging\nnamespace: top\ninputs:",
    );
    let mut elsewhere = namespace("", "top").command(&["test"]);
    Finished::of(elsewhere.current_dir(folder.path().join("tests/deep")), "").expect(0, &[]);

    let other = |name: &str| folder.text("capiwasm.yaml").replace("top", name);
    folder
        .write("other.yaml", other("other"))
        .write("flag.yaml", other("flag"));
    namespace("config: ../../other.yaml", "other")
        .run(&["test"])
        .expect(0, &[]);
    namespace("config: ../../other.yaml", "flag")
        .run(&["test", "--config", "flag.yaml"])
        .expect(0, &[]);
    namespace("namespace: own", "own")
        .run(&["test"])
        .expect(0, &[]);
    namespace("namespace: own", "flag")
        .run(&["test", "-n", "flag"])
        .expect(0, &[]);
    namespace("config: gone.yaml", "top")
        .run(&["test"])
        .expect(2, &["gone.yaml"]);

    folder.edit(
        "clusters/staging.yaml",
        "  name: staging",
        "  name: staging\n  namespace: ${SPACE:=top}",
    );
    folder.write("tests/deep/a.env", "SPACE=top\n");
    namespace("envFile: a.env", "top")
        .run(&["test"])
        .expect(0, &[]);
    folder
        .write("tests/capiwasm.yaml", "version: 1\n")
        .run(&["test"])
        .expect(2, &["has no inputs"]);
}

#[test]
fn snapshots_are_written_only_when_asked_and_are_never_inputs() {
    let folder = fleet();
    let pool = format!("expect: [{{{BOOTSTRAP}, path: spec, snapshot: new/pool.yaml}}]");
    let tests = ["expect: [snapshot: clusters/all.yaml]", &pool];
    let rendered = folder.run(&["render"]).stdout;
    assert_shows(&folder.test(&tests, &[]), 1, &["there is no snapshot"]);
    assert!(!folder.path().join("new").exists());
    assert_shows(
        &folder.test(&tests, &["--update"]),
        0,
        &["wrote clusters/all.yaml", "wrote new/pool.yaml"],
    );
    assert_eq!(folder.run(&["render"]).expect(0, &[]).stdout, rendered);

    let as_saved =
        format!("\u{feff}{}# a note\n", folder.text("new/pool.yaml")).replace('\n', "\r\n");
    folder
        .write("new/pool.yaml", &as_saved)
        .test(&tests, &[])
        .expect(0, &[]);
    folder.test(&tests, &["--update"]).expect(0, &[]);
    folder.edit("class.yaml", "use only", "users only");
    let difference = [
        "-      - content: Authorised use only.",
        "+      - content: Authorised users only.",
    ];
    assert_shows(&folder.test(&tests, &[]), 1, &difference);
    assert_eq!(folder.text("new/pool.yaml"), as_saved);
    folder.test(&tests, &["--update"]).expect(0, &[]);
    folder.test(&tests, &[]).expect(0, &[]);

    folder
        .edit("class.yaml", "users only", "$${USER}")
        .write("a.env", "");
    assert_shows(
        &folder.test(&tests, &["--update", "--env-file", "a.env"]),
        1,
        &["with .snap"],
    );
}

#[test]
fn an_update_destroys_nothing_and_stays_in_its_folder() {
    let (folder, outside) = (fleet(), Folder::new());
    let class = folder.text("class.yaml");
    symlink(outside.path(), folder.path().join("link")).unwrap();
    symlink(
        outside.path().join("x.yaml"),
        folder.path().join("dangling.yaml"),
    )
    .unwrap();
    for (test, words) in [
        ("expect: [snapshot: class.yaml]", "is not a snapshot"),
        ("expect: [snapshot: clusters]", "cannot read clusters"),
        ("expect: [snapshot: link/new/x.yaml]", "symbolic link"),
        ("expect: [snapshot: dangling.yaml]", "symbolic link"),
        (
            "expect: [snapshot: x.yaml, snapshot: ./x.yaml]",
            "more than once",
        ),
        ("cluster: '*', expect: [snapshot: y.yaml]", "more than once"),
    ] {
        assert_shows(&folder.test(&[test], &["--update"]), 1, &[words]);
    }
    assert_eq!(folder.text("class.yaml"), class);
    assert_eq!(fs::read_dir(outside.path()).unwrap().count(), 0);
}

#[test]
fn coverage_adds_up_over_suites() {
    let folder = fleet();
    let flags = ["--coverage=patches,selectors", "--min-coverage", "100"];
    let staging = [format!("cluster: staging, {ACCEPTED}")];
    let run = folder.test(&staging, &flags);
    run.expect(1, &["coverage is 33%, below the minimum of 100%"]);
    assert_shows(
        &run,
        1,
        &[
            "1 of 3",
            "patch banner (class.yaml:44:",
            "banner definitions[0] (class.yaml:47:",
        ],
    );
    folder
        .test(&staging, &["--coverage=patches", "--min-coverage", "50"])
        .expect(0, &[]);
    folder
        .test(&staging, &["--coverage=patches", "--min-coverage", "51"])
        .expect(1, &[]);

    let login = "variables: {kubeadm: {proxy: {http: 'http://a:b@c'}}}, expect: [warns: KUB08a]";
    let inputs = "inputs: [../class.yaml, ../templates.yaml, ../clusters]\ntests:";
    folder.write(
        "more/b.test.yaml",
        suite(&[login]).replace("tests:", inputs),
    );
    assert_shows(&folder.test(&staging, &flags), 0, &["3 of 3"]);
    let report = folder
        .test(&staging, &["--coverage=rules", "-o", "json"])
        .json();
    let items = report["coverage"]["items"].as_array().unwrap();
    let fired: Vec<&Value> = items.iter().filter(|item| item["fired"] == true).collect();
    assert_eq!(
        fired,
        [&json!({"kind": "rule", "owner": "kubeadm", "name": "KUB08a", "fired": true})]
    );
    assert!(items.iter().any(|item| item["name"] == "KUB01a"));
}

#[test]
fn reports_keep_text_as_text_and_include_a_broken_suite() {
    let folder = fleet();
    let text = suite(&[
        ACCEPTED,
        r#"expect: [{role: cluster, path: kind, equals: "<b>\e[2J\n"}]"#,
    ]);
    let text = text.replace("t1", r#""</testcase> & \e[31m\uFFFF""#);
    folder
        .write(SUITE, format!("\u{feff}{}", text.replace('\n', "\r\n")))
        .write("b.test.yaml", "version: 1\ntest: []\n");
    let run = folder.run(&["test", "--junit", "report.xml"]);
    assert_shows(
        &run,
        2,
        &[
            "a.test.yaml:5:",
            "1 passed, 1 failed; 1 suite could not be run",
        ],
    );
    let xml = folder.text("report.xml");
    for words in [
        r#"tests="3""#,
        r#"failures="1""#,
        r#"errors="1""#,
        "&lt;/testcase&gt; &amp;",
        "b.test.yaml:2:",
    ] {
        assert!(xml.contains(words), "no {words:?} in:\n{xml}");
    }
    assert!(
        !xml.contains(['\u{1b}', '\u{ffff}']) && !xml.contains("<b>"),
        "{xml}"
    );
    let coloured = Finished::of(
        folder
            .command(&["test"])
            .env("CLICOLOR_FORCE", "1")
            .env_remove("NO_COLOR"),
        "",
    );
    assert!(coloured.stdout.contains('\u{1b}') && !coloured.stdout.contains("\u{1b}[2J"));

    let report = folder.run(&["test", "-o", "json"]).json();
    assert_eq!(report["passed"], false);
    assert_eq!(
        report["suites"][0]["tests"][0],
        json!({
            "name": "t0", "passed": true, "exact": true, "failures": [], "snapshotsWritten": [],
            "clusters": [{"namespace": "default", "name": "shop-eu"}],
        })
    );
    assert_eq!(report["suites"][1]["errors"][0]["locations"][0]["line"], 2);
}

#[test]
fn watch_runs_again_after_each_change() {
    let folder = fleet();
    let test = format!(
        "expect: [{{{BOOTSTRAP}, path: 'spec.template.spec.files[0].content', contains: only}}]"
    );
    // The class is outside the folder that is searched for suites.
    let file = "tests/a.test.yaml";
    let mut command = folder
        .write(file, suite(&[test]))
        .command(&["test", "--watch", "tests"]);
    let mut child = command
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let lines = BufReader::new(child.stdout.take().unwrap())
        .lines()
        .map_while(Result::ok);
    let (sender, totals) = mpsc::channel();
    thread::spawn(move || {
        lines
            .filter(|line| line.contains(" passed"))
            .try_for_each(|line| sender.send(line))
    });
    let next = || {
        totals
            .recv_timeout(Duration::from_secs(120))
            .unwrap_or_default()
    };
    let mut seen = vec![next()];
    for (file, from, to) in [
        ("class.yaml", "only", "onyl"),
        (file, "contains", "contain"),
        (file, "contain", "lacks"),
    ] {
        folder.edit(file, from, to);
        seen.push(next());
    }
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(
        seen,
        [
            "1 passed, 0 failed",
            "0 passed, 1 failed",
            "0 passed, 0 failed; 1 suite could not be run",
            "1 passed, 0 failed"
        ]
    );
}
