//! Objects that are not rendered: those that can reach machines fail the gate, and others pass.

use serde_json::json;

use super::git::commit;
use super::{Manifests, diff};
use crate::support::{Finished, Folder};

const CLUSTER: &str = "{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, metadata: {name: billing}, spec: {paused: false,
    controlPlaneRef: {apiGroup: planes.example.com, kind: HostedPlane, name: billing}}}";
const PLANE: &str = "{apiVersion: planes.example.com/v1, kind: HostedPlane, metadata: {name: billing}, spec: {version: v1.33.1}}";
const POOL: &str = "{apiVersion: cluster.x-k8s.io/v1beta2, kind: MachineDeployment, metadata: {name: pool}, spec: {clusterName: billing,
    replicas: 31, template: {spec: {infrastructureRef: {kind: OtherMachineTemplate, name: small}}}}}";
const TEMPLATE: &str = "{apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: OtherMachineTemplate, metadata: {name: small},
    spec: {template: {spec: {image: plain-1}}}}";
const CHECK: &str = "{apiVersion: cluster.x-k8s.io/v1beta2, kind: MachineHealthCheck, metadata: {name: all}, spec: {clusterName: billing}}";
const UPGRADE: &str =
    r#"patch: '[{"op": "replace", "path": "/spec/topology/version", "value": "v1.30.1"}]'"#;
const LABEL: &str = r#"patch: '[{"op": "add", "path": "/metadata/labels/a", "value": "v1.30.1"}]'"#;

fn sample_and(objects: &[&str]) -> Manifests {
    objects
        .iter()
        .fold(Manifests::sample(), |all, object| all.and(object))
}

fn flux(spec: &str) -> String {
    format!(
        "{{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {{name: sync}}, spec: {{{spec}}}}}"
    )
}

/// Each named object as `KIND VERDICT`, after checking that the gate and the headline agree with them.
#[track_caller]
fn named_by(run: impl Fn(&[&str]) -> Finished) -> Vec<String> {
    let json = run(&["--fail-on", "replace", "-o", "json"]);
    let found = json.json();
    let documents = found["documents"].as_array().unwrap();
    let fails = documents.iter().any(|object| object["verdict"] != "added");
    json.expect(i32::from(fails), &[]);
    for format in ["text", "markdown"] {
        let text = run(&["-o", format]).stdout;
        assert!(
            !(fails && text.contains("No machine is replaced")),
            "{text}"
        );
        for object in documents {
            assert!(text.contains(object["name"].as_str().unwrap()), "{text}");
        }
    }
    let gist = documents
        .iter()
        .map(|object| format!("{} {}", object["kind"], object["verdict"]));
    gist.map(|text| text.replace('"', "")).collect()
}

#[track_caller]
fn named(old: &Manifests, new: &Manifests) -> Vec<String> {
    named_by(|flags| diff(old, new, flags))
}

#[test]
fn a_cluster_without_a_topology_and_its_objects_are_never_safe() {
    let old = sample_and(&[CLUSTER, PLANE, POOL, TEMPLATE]);
    for (new, expected) in [
        (old.clone(), &[][..]),
        (
            old.with(
                "Cluster",
                "",
                "{status: {phase: Up}, metadata: {uid: u, namespace: default}}",
            ),
            &[],
        ),
        (
            old.with("Cluster", "/spec", "paused: true"),
            &["Cluster unknown"],
        ),
        (
            old.with("HostedPlane", "/spec", "version: v1.34.0"),
            &["HostedPlane unknown"],
        ),
        (
            old.with("MachineDeployment", "/spec", "replicas: 1"),
            &["MachineDeployment unknown"],
        ),
        (
            old.replacing("plain-1", "plain-2"),
            &["OtherMachineTemplate unknown"],
        ),
        (old.and(CHECK), &["MachineHealthCheck unknown"]),
        (sample_and(&[PLANE, POOL, TEMPLATE]), &["Cluster removed"]),
        (
            sample_and(&[CLUSTER, PLANE, TEMPLATE]),
            &["MachineDeployment removed"],
        ),
    ] {
        assert_eq!(named(&old, &new), expected);
    }
    assert_eq!(
        named(&Manifests::sample(), &sample_and(&[CLUSTER, CHECK])),
        ["Cluster added", "MachineHealthCheck added"]
    );
}

#[test]
fn the_cluster_flag_leaves_out_another_clusters_objects() {
    let old = sample_and(&[CLUSTER, POOL, TEMPLATE]);
    let new = old.replacing("plain-1", "plain-2");
    for (cluster, status) in [("demo", 0), ("billing", 1)] {
        diff(&old, &new, &["--fail-on", "replace", "--cluster", cluster]).expect(status, &[]);
    }
}

#[test]
fn a_fleet_with_no_topology_at_all_is_reviewed() {
    let none = Manifests(Vec::new());
    assert_eq!(named(&none.and(CLUSTER), &none), ["Cluster removed"]);
    diff(&none, &none, &[]).expect(1, &["no Cluster"]);
}

#[test]
fn a_mistyped_group_or_kind_is_unknown() {
    for (api_version, kind, spec) in [
        ("cluster.k8s.io/v1beta2", "Cluster", "{}"),
        ("cluster.x-k8s.io", "Cluster", "{}"),
        ("v1beta2", "MachineDeployment", "{}"),
        (
            "capi.example.com/v1",
            "Cluster",
            "{topology: {classRef: {name: sample}}}",
        ),
        ("infrastructure.cluster.x-k8s.io/v1beta2", "Cluster", "{}"),
        ("cluster.x-k8s.io/v1beta2", "Clutser", "{}"),
        (
            "bootstrap.cluster.x-k8s.io/v1beta2",
            "KubeadmControlPlane",
            "{}",
        ),
        (
            "infrastucture.cluster.x-k8s.io/v1beta2",
            "OtherMachineTemplate",
            "{}",
        ),
    ] {
        let new = sample_and(&[&format!(
            "{{apiVersion: {api_version}, kind: {kind}, metadata: {{name: typo}}, spec: {spec}}}"
        )]);
        assert_eq!(
            named(&Manifests::sample(), &new),
            [format!("{kind} unknown")]
        );
    }
}

#[test]
fn what_takes_clusters_or_patches_with_it_is_unknown() {
    let extension = "{apiVersion: runtime.cluster.x-k8s.io/v1beta2, kind: ExtensionConfig, metadata: {name: x}, spec: {settings: {a: b}}}";
    for (object, kind) in [
        (
            "{apiVersion: v1, kind: Namespace, metadata: {name: default}}",
            "Namespace",
        ),
        (
            "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: c}, spec: {group: cluster.x-k8s.io}}",
            "CustomResourceDefinition",
        ),
        (extension, "ExtensionConfig"),
    ] {
        assert_eq!(
            named(&sample_and(&[object]), &Manifests::sample()),
            [format!("{kind} unknown")]
        );
    }
    let old = sample_and(&[extension]);
    assert_eq!(
        named(&old, &old.with("ExtensionConfig", "/spec/settings", "a: c")),
        ["ExtensionConfig unknown"]
    );
}

#[test]
fn unrelated_objects_are_counted_and_pass() {
    let object = |api_version, kind| {
        format!(
            "{{apiVersion: {api_version}, kind: {kind}, metadata: {{name: app}}, spec: {{tag: v1.30.1}}}}"
        )
    };
    let old = sample_and(&[
        "{image: {tag: v1.30.1}}",
        &object("apps/v1", "Deployment"),
        &object("postgresql.cnpg.io/v1", "Cluster"),
        &object("kind.x-k8s.io/v1alpha4", "Cluster"),
        &object("multicluster.x-k8s.io/v1alpha1", "ServiceExport"),
        &object("addons.cluster.x-k8s.io/v1alpha1", "HelmChartProxy"),
        &object(
            "infrastructure.cluster.x-k8s.io/v1beta2",
            "UnusedMachineTemplate",
        ),
        &flux(&format!(
            "patches: [{{target: {{kind: Deployment}}, {LABEL}}}, {{target: {{kind: Cluster, name: app}}, {LABEL}}}]"
        )),
    ]);
    let new = old.replacing("v1.30.1", "v1.30.2");
    let run = diff(&old, &new, &["--fail-on", "change"]);
    assert_eq!(
        run.expect(0, &[]).stdout,
        "1 Cluster: 1 unchanged. No machine is replaced. 8 other changed documents not reviewed.\n"
    );
    assert_eq!(diff(&old, &new, &["-o", "json"]).json()["notReviewed"], 8);
}

#[test]
fn a_changed_patch_of_cluster_api_objects_is_unknown() {
    let patches = format!("patches: [{{target: {{kind: Cluster, name: demo}}, {LABEL}}}]");
    let object = |api_version, kind, spec: &str| {
        format!(
            "{{apiVersion: {api_version}, kind: {kind}, metadata: {{name: sync}}, spec: {{{spec}}}}}"
        )
    };
    let argo = "argoproj.io/v1alpha1";
    for (overlay, kind) in [
        (flux(&patches), "Kustomization"),
        (flux(&format!("patches: [{{target: {{name: 'de.*'}}, {LABEL}}}]")), "Kustomization"),
        (flux(&format!("patches: [{{target: {{kind: Cluster, name: elsewhere}}, {UPGRADE}}}]")), "Kustomization"),
        (
            flux("patches: [{patch: '{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, metadata: {name: x}, spec: {v: v1.30.1}}'}]"),
            "Kustomization",
        ),
        (object("helm.toolkit.fluxcd.io/v2", "HelmRelease", &format!("postRenderers: [{{kustomize: {{{patches}}}}}]")), "HelmRelease"),
        (object(argo, "Application", &format!("source: {{kustomize: {{{patches}}}}}")), "Application"),
        (object(argo, "Application", &format!("sources: [{{}}, {{kustomize: {{{patches}}}}}]")), "Application"),
        (
            object(
                argo,
                "ApplicationSet",
                "generators: [{list: {elements: [{version: v1.30.1}]}}],
                template: {spec: {source: {kustomize: {patches: [{target: {kind: Cluster, name: '{{name}}'}, patch: '{{version}}'}]}}}}",
            ),
            "ApplicationSet",
        ),
    ] {
        let old = sample_and(&[&overlay]);
        assert_eq!(named(&old, &old.replacing("v1.30.1", "v1.30.2")), [format!("{kind} unknown")], "{overlay}");
    }
}

#[test]
fn a_patch_that_stays_matters_only_if_what_it_patches_changes() {
    let old = sample_and(&[&flux(&format!(
        "interval: 1m, patches: [{{target: {{kind: Cluster}}, {UPGRADE}}}]"
    ))]);
    assert_eq!(
        named(&old, &old.with("Kustomization", "/spec", "interval: 5m")),
        [""; 0]
    );
    assert_eq!(
        diff(&old, &old, &["-o", "json"]).json()["notes"][0]["type"],
        "document"
    );
    assert_eq!(
        named(&old, &old.pool(0, "replicas: 5")),
        ["Kustomization unknown"]
    );
    assert_eq!(named(&old, &Manifests::sample()), ["Kustomization unknown"]);
}

#[test]
fn the_path_and_the_variables_tell_what_flux_reaches() {
    let sync = |path: &str, image: &str, other: &str| {
        flux(&format!(
            "path: {path}, postBuild: {{substitute: {{IMAGE: {image}, OTHER: {other}}}, substituteFrom: [{{kind: ConfigMap, name: vars}}]}}"
        ))
    };
    let variables = |region| {
        format!(
            "{{apiVersion: v1, kind: ConfigMap, metadata: {{name: vars}}, data: {{REGION: {region}}}}}"
        )
    };
    let fleet = Manifests::sample()
        .replacing("base-1", "${IMAGE}")
        .replacing("north", "${REGION:=north}");
    let folder = Folder::new();
    folder
        .write("fleet/all.yaml", fleet.text())
        .write(
            "apps/app.yaml",
            "{apiVersion: apps/v1, kind: Deployment, metadata: {name: app}}",
        )
        .write("values.env", "IMAGE=one\n")
        .write("vars.yaml", variables("north"))
        .write("fleet.yaml", sync("./fleet", "one", "a"))
        .write(
            "apps.yaml",
            sync("./apps", "one", "a").replace("name: sync", "name: apps"),
        );
    commit(&folder);
    for (file, content, expected) in [
        (
            "fleet.yaml",
            sync("./fleet", "two", "a"),
            &["Kustomization unknown"][..],
        ),
        ("fleet.yaml", sync("./fleet", "one", "b"), &[]),
        (
            "fleet.yaml",
            sync("./apps", "one", "a"),
            &["Kustomization unknown"],
        ),
        ("fleet.yaml", String::new(), &["Kustomization unknown"]),
        ("vars.yaml", variables("south"), &["Kustomization unknown"]),
        (
            "apps.yaml",
            sync("./apps", "two", "a").replace("name: sync", "name: apps"),
            &[],
        ),
        ("apps.yaml", String::new(), &[]),
    ] {
        let before = std::fs::read(folder.path().join(file)).unwrap();
        folder.write(file, &content);
        let run = |flags: &[&str]| {
            folder.run(
                &[
                    &["diff", "git:HEAD", ".", "--env-file", "values.env"],
                    flags,
                ]
                .concat(),
            )
        };
        assert_eq!(named_by(run), expected, "{file}: {content}");
        folder.write(file, before);
    }

    // With no env file, the objects are compared with their variables in them.
    let plain = Manifests::sample()
        .replacing("base-1", "${IMAGE}")
        .and(&flux("postBuild: {substitute: {IMAGE: one}}"));
    let found = diff(&plain, &plain.pool(0, "replicas: 5"), &["-o", "json"]).json();
    assert_eq!(
        [&found["exact"], &found["notes"][0]["type"]],
        [&json!(false), &json!("notExact")]
    );
}
