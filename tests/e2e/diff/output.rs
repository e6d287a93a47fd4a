//! What a diff shows, and what it must not.

use serde_json::json;

use super::{Manifests, diff, outcome};

const FORMATS: [&str; 3] = ["text", "markdown", "json"];

#[test]
fn json_has_each_field_with_its_cause_and_machines_as_ranges() {
    let size = "cluster.x-k8s.io/cluster-api-autoscaler-node-group";
    let old = Manifests::sample().pool(
        1,
        &format!("{{replicas: null, metadata: {{annotations: {{{size}-min-size: '2', {size}-max-size: '9'}}}}}}"),
    );
    let found = outcome(
        &old,
        &old.pool(1, "variables: {overrides: [{name: size, value: large}]}"),
    );
    assert_eq!(
        found["machines"],
        json!({"MachineDeployment/md-1": {"min": 2, "max": 9}})
    );
    assert_eq!(
        found["changes"][1],
        json!({
            "role": "MachineDeployment/md-1/machine",
            "path": "spec.template.spec.size",
            "before": "small",
            "after": "large",
            "effect": "replaced",
            "causes": [{"type": "variable", "name": "size"}],
        })
    );
}

#[test]
fn a_refusal_has_its_places_and_notes() {
    let old = Manifests::sample();
    let new = old.with(
        "ClusterClass",
        "/spec/patches/1/definitions/0/jsonPatches/0",
        "path: /spec/template/spec/private/size",
    );
    let finding = &outcome(&old, &new)["findings"][0];
    assert_eq!(finding["locations"][0]["file"], "new.yaml");
    assert!(
        finding["notes"][0]
            .as_str()
            .unwrap()
            .starts_with("the template has no"),
        "{finding:#}"
    );
    assert!(
        diff(&old, &new, &[])
            .stdout
            .contains("note: the template has no")
    );
    assert!(
        !diff(&old, &new, &["--hide-values"])
            .stdout
            .contains("private")
    );
}

#[test]
fn the_cause_is_what_was_edited() {
    let old = Manifests::sample();
    let operation = "/spec/patches/1/definitions/0/jsonPatches/0";
    for (new, cause) in [
        (old.sized("large"), "variable size"),
        (
            old.with("ClusterClass", operation, "{valueFrom: null, value: large}"),
            "patch size",
        ),
        (
            old.with("ClusterClass", "/spec/patches/1", "enabledIf: 'false'"),
            "patch size",
        ),
        (
            old.with("SampleMachineTemplate", "/spec/template/spec", "disk: null"),
            "template SampleMachineTemplate/worker",
        ),
        (
            old.bootstrap("files: [{path: /etc/one, content: '1'}]"),
            "template KubeadmConfigTemplate/worker",
        ),
        (
            old.with(
                "ClusterClass",
                "/spec/workers/machineDeployments/0",
                "failureDomain: b",
            ),
            "class sample",
        ),
        (old.pool(0, "failureDomain: b"), "Cluster"),
    ] {
        let text = diff(&old, &new, &[]).stdout;
        let causes: Vec<_> = text
            .lines()
            .filter_map(|line| Some(line.split_once(": replaces ")?.0))
            .collect();
        assert_eq!(causes, [cause], "{text}");
    }
}

/// The sample with many Clusters, and a patch that writes each one's name into its machines.
fn fleet(clusters: usize, template: &str) -> Manifests {
    let operation = json!({"valueFrom": {"variable": null, "template": template}});
    let mut fleet = Manifests::sample().merged(
        "ClusterClass",
        "/spec/patches/1/definitions/0/jsonPatches/0",
        &operation,
    );
    let cluster = fleet.0.pop().unwrap();
    fleet.0.extend((0..clusters).map(|index| {
        let mut cluster = cluster.clone();
        cluster["metadata"]["name"] = format!("c{index:03}").into();
        cluster
    }));
    fleet
}

#[test]
fn many_clusters_with_one_cause_are_one_entry() {
    let text = diff(
        &fleet(500, "small"),
        &fleet(500, "{{ .builtin.cluster.name }}"),
        &[],
    )
    .stdout;
    assert!(text.starts_with("500 Clusters: 500 replaced. Replaces 2000 machines.\n\npatch size: replaces 2000 machines\n"), "{text}");
    assert!(
        text.contains("and 495 more") && text.contains("and 498 other values"),
        "{text}"
    );
    assert!(text.lines().count() < 25, "{text}");
}

#[test]
fn markdown_fits_a_comment_and_says_what_it_leaves_out() {
    let old = fleet(300, "small");
    let mut new = old.clone();
    for (index, cluster) in new
        .0
        .iter_mut()
        .filter(|object| object["kind"] == "Cluster")
        .enumerate()
    {
        cluster["spec"]["topology"]["variables"][0]["name"] = format!("{index:x<250}").into();
    }
    let markdown = diff(&old, &new, &["-o", "markdown"]).stdout;
    assert!(
        markdown.len() < 65_536 && markdown.contains("Left out for length"),
        "{}",
        markdown.len()
    );
}

#[test]
fn values_stay_text() {
    let old = Manifests::sample();
    let new = old.sized("\u{1b}[2J\n````\n<img src=x> @everyone");
    assert!(!diff(&old, &new, &[]).stdout.contains('\u{1b}'));

    let markdown = diff(&old, &new, &["-o", "markdown"]).stdout;
    let outside_code: String = markdown.split("\n`````").step_by(2).collect();
    assert!(
        markdown.contains("<img") && !outside_code.contains("<img"),
        "{markdown}"
    );
}

#[test]
fn a_long_text_shows_only_the_lines_that_differ() {
    let with = |word| {
        let lines: String = (0..40)
            .map(|line| {
                if line == 20 {
                    format!("{word}\n")
                } else {
                    format!("line {line}\n")
                }
            })
            .collect();
        Manifests::sample()
            .bootstrap(&json!({"files": [{"path": "/etc/long", "content": lines}]}).to_string())
    };
    let text = diff(&with("before"), &with("after"), &[]).stdout;
    assert!(
        text.contains("spec.template.spec.files[path=/etc/long].content"),
        "{text}"
    );
    assert!(
        text.contains("line 19") && text.contains("after") && !text.contains("line 10"),
        "{text}"
    );
}

#[test]
fn secrets_are_never_shown() {
    let sample = Manifests::sample();
    let file = |content: &str| {
        sample.bootstrap(&json!({"files": [{"path": "/x", "content": content}]}).to_string())
    };
    let secret = |section: &str| {
        format!("{{apiVersion: v1, kind: Secret, metadata: {{name: s}}, {section}}}")
    };
    let password = sample.with(
        "ClusterClass",
        "/spec/variables/1/schema/openAPIV3Schema",
        "{format: password, maxLength: 9}",
    );
    let embedding = |value| {
        sample.with(
            "SampleMachineTemplate",
            "/spec/template/spec",
            &format!("extra: {}", secret(value)),
        )
    };
    for (old, new) in [
        (&sample, file("hunter22").and(&secret("stringData: {key: hunter22}"))),
        (&sample, file("a hunter22 b").and(&secret("data: {key: aHVudGVyMjI=}"))),
        (&sample, file("aHVudGVyMjI=").and(&secret("stringData: {key: hunter22}"))),
        (&sample, file("apiVersion: v1\nkind: Secret\nstringData: {key: hunter22}")),
        (&sample, file("-----BEGIN PRIVATE KEY-----\nhunter22")),
        (&sample, file("HTTP_PROXY=http://ops:hunter22@proxy.example.com:3128")),
        (&sample, sample.bootstrap("users: [{name: ops, passwd: hunter22}]")),
        (&sample, sample.bootstrap("joinConfiguration: {nodeRegistration: {kubeletExtraArgs: [{name: api-token, value: hunter22}]}}")),
        (&embedding("stringData: {key: a}"), embedding("stringData: {key: hunter22}")),
        (&password, password.sized("hunter22")),
        (&password.sized("hunter22"), password.clone()),
        (&password, password.with("ClusterClass", "/spec/variables/1/schema/openAPIV3Schema", "enum: [small]").sized("hunter22")),
    ] {
        for format in FORMATS {
            let run = diff(old, &new, &["-o", format]);
            let all = format!("{}{}", run.stdout, run.stderr);
            assert!(all.contains("hidden") && !all.contains("hunter22") && !all.contains("aHVudGVy"), "{all}");
        }
    }
}

#[test]
fn a_flag_hides_every_value() {
    let old = Manifests::sample();
    for new in [
        old.sized("private"),
        old.bootstrap("files: [{path: /private, content: private}]"),
        old.topology("version: private"),
    ] {
        for format in FORMATS {
            assert!(diff(&old, &new, &["-o", format]).stdout.contains("private"));
            let hidden = diff(&old, &new, &["-o", format, "--hide-values"]).stdout;
            assert!(
                hidden.contains("hidden")
                    && !hidden.contains("private")
                    && !hidden.contains("small"),
                "{hidden}"
            );
        }
    }
}
