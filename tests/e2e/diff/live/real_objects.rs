//! What only the cluster knows: sizes, work in progress, drift, CRDs and releases.

use serde_json::json;

use super::{Manifests, POOL, assert_has, review, stored, text_of};
use crate::diff::{assert_outcome, diff};
use crate::inputs::REMOTE_CHART;
use crate::support::Folder;

const KCP: &str = "KubeadmControlPlane";

fn provider(name: &str, kind: &str, version: &str) -> String {
    format!(
        "{{apiVersion: clusterctl.cluster.x-k8s.io/v1alpha3, kind: Provider, metadata: {{name: {name}, namespace: system}},
        providerName: {name}, type: {kind}, version: {version}}}"
    )
}

#[test]
fn machines_are_counted_as_they_are() {
    let autoscaled = stored().pool(1, "replicas: null").with(
        "MachineDeployment",
        "",
        "{spec: {replicas: 17}, status: {replicas: 17}}",
    );
    let found = review(
        &autoscaled,
        &Manifests::sample().pool(1, "replicas: null").sized("large"),
    );
    assert_eq!(found["replacements"][POOL], json!({"min": 17, "max": 17}));
    let found = review(&autoscaled, &Manifests::sample().pool(1, "replicas: 5"));
    assert_eq!(found["deleted"][POOL], json!({"min": 12, "max": 12}));
}

#[test]
fn work_in_progress_is_listed_and_may_block_a_new_version() {
    let upgrade = Manifests::sample().topology("version: v1.34.0");
    for (kind, patch, state, verdict) in [
        (KCP, "status: {version: v1.32.0}", "upgrading", "refused"),
        (KCP, "status: {version: null}", "provisioning", "refused"),
        (KCP, "spec: {version: v1.32.0}", "behind", "refused"),
        (
            "MachineDeployment",
            "spec: {template: {spec: {version: v1.32.0}}}",
            "behind",
            "refused",
        ),
        (
            "MachineDeployment",
            "status: {versions: [{version: v1.32.0}]}",
            "upgrading",
            "refused",
        ),
        (
            "MachineDeployment",
            "status: {conditions: null, replicas: 2, upToDateReplicas: 1}",
            "rollingOut",
            "replaced",
        ),
    ] {
        let busy = stored().with(kind, "", patch);
        let found = review(&busy, &upgrade);
        assert_eq!(
            [&found["live"]["inProgress"][0]["state"], &found["verdict"]],
            [state, verdict],
            "{patch}"
        );
        assert_has(
            &text_of(&busy, &Manifests::sample()),
            &["1 unchanged", "Work in progress in 1 Cluster"],
        );
    }
}

#[test]
fn a_pool_that_is_behind_takes_no_change_until_it_is_let_go() {
    let defer = "metadata: {annotations: {topology.cluster.x-k8s.io/defer-upgrade: ''}}";
    let behind = stored()
        .pool(1, defer)
        .with(
            "MachineDeployment",
            "/spec/template/spec",
            "version: v1.32.0",
        )
        .replacing(
            r#"{\"name\":\"md-1\"}":{"#,
            r#"{\"name\":\"md-1\"}":{"f:metadata":{},"#,
        );
    let files = Manifests::sample().pool(1, defer);
    let others = ["control-plane", "MachineDeployment/md-0"];
    assert_outcome(
        &review(&behind, &files.sized("large")),
        "replaced",
        &others,
        "",
    );
    assert_outcome(
        &review(&behind, &Manifests::sample()),
        "replaced",
        &[POOL],
        "",
    );
}

#[test]
fn drift_is_reported_apart_from_the_change() {
    let drifted = stored().with(
        "SampleMachineTemplate",
        "/spec/template/spec",
        "{image: by-hand, zone: not-managed}",
    );
    let found = review(&drifted, &Manifests::sample());
    assert_outcome(&found, "unchanged", &[], "");
    assert_eq!(
        found["live"]["drift"],
        json!([{"role": "control-plane/machine", "path": "spec.template.spec.image", "before": "by-hand",
            "after": "base-1", "effect": "replaced", "causes": []}])
    );
    let text = text_of(&drifted, &Manifests::sample());
    assert_has(
        &text,
        &[
            "Drift in 1 Cluster.",
            "(its correction replaces machines)\n  - by-hand\n  + base-1",
        ],
    );
    assert!(!text.contains("No machine is replaced"), "{text}");

    let failing = drifted.with(
        "Cluster",
        "/status",
        "conditions: [{type: TopologyReconciled, status: 'False', reason: ReconcileFailed}]",
    );
    let found = review(&failing, &Manifests::sample().pool(0, "replicas: 3"));
    assert_outcome(&found, "unknown", &[], "also corrects the drift");
}

#[test]
fn a_plugin_that_gives_other_objects_than_the_live_ones_is_unknown() {
    let patch = "{name: site, external: {generatePatchesExtension: kubeadm-generate.capiwasm, discoverVariablesExtension: kubeadm-variables.capiwasm}}";
    let variables = json!([{"name": "region", "value": "north"}, {"name": "kubeadm", "value": {"extraSANs": ["api.example.com"]}}]);
    let [stored, files] = [stored(), Manifests::sample()].map(|side| {
        side.patched(patch)
            .merged("Cluster", "/spec/topology/variables", &variables)
    });
    let found = review(&stored, &files);
    assert_outcome(
        &found,
        "unknown",
        &[],
        "management cluster may run other versions",
    );
    assert_eq!(found["unknown"], json!(["control-plane"]));
}

#[test]
fn live_values_are_hidden_like_those_of_files() {
    let stored = stored()
        .replacing("north", "old-s3cret")
        .with(
            KCP,
            "/spec/kubeadmConfigSpec",
            "preKubeadmCommands: [login injected-s3cret]",
        )
        .with(
            "SampleMachineTemplate",
            "/spec/template/spec",
            "image: 'https://me:url-s3cret@example.com'",
        );
    let folder = Folder::new();
    folder
        .write("live.yaml", stored.text())
        .write(
            "new.yaml",
            Manifests::sample().replacing("north", "${REGION}").text(),
        )
        .write("env", "REGION=new-s3cret");
    let report = |flag| {
        folder
            .run(&["diff", "live.yaml", "new.yaml", "--env-file", "env", flag])
            .stdout
    };
    assert_has(
        &report("--show-values"),
        &["old-s3cret", "new-s3cret", "injected-s3cret", "url-s3cret"],
    );
    for flag in ["-otext", "-ojson", "-omarkdown", "--hide-values"] {
        let shown = report(flag);
        assert!(
            shown.contains("preKubeadmCommands") && !shown.contains("s3cret"),
            "{shown}"
        );
    }
}

#[test]
fn the_installed_crds_apply() {
    let crd = "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: crd}, spec: {
        group: infrastructure.cluster.x-k8s.io, names: {kind: SampleCluster}, versions: [{name: v1beta2, schema: {openAPIV3Schema: {
        type: object, properties: {spec: {type: object, x-kubernetes-preserve-unknown-fields: true, required: [location],
        properties: {location: {type: string}, region: {type: string, enum: [north]}}}}}}}]}}";
    let stored = stored().and(crd);
    assert_outcome(&review(&stored, &Manifests::sample()), "unchanged", &[], "");
    let south = Manifests::sample().replacing("north", "south");
    assert_outcome(&review(&stored, &south), "refused", &[], "spec.region");
}

#[test]
fn the_installed_releases_choose_what_is_imitated() {
    // Only from v1.14 on does a patch reach a template's labels.
    let labelled = Manifests::sample().patched(
        "{name: label, definitions: [{jsonPatches: [{op: add, path: /spec/template/metadata, value: {labels: {a: b}}}], selector: {
        apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: SampleClusterTemplate, matchResources: {infrastructureCluster: true}}}]}",
    );
    let running = |version| stored().and(&provider("cluster-api", "CoreProvider", version));
    assert_has(&text_of(&running("v1.13.4"), &labelled), &["1 unchanged"]);
    assert_has(&text_of(&running("v1.14.2"), &labelled), &["1 changed"]);
    let overridden = diff(&running("v1.13.4"), &labelled, &["--capi-version", "v1.14"]);
    assert_has(
        &overridden.stdout,
        &[
            "1 changed",
            "not exact",
            "runs Cluster API v1.13.4, and capiwasm imitates v1.14",
        ],
    );

    let docker = |side: Manifests| side.replacing("SampleCluster", "DockerCluster");
    let south = docker(Manifests::sample().replacing("north", "south"));
    let ancient = docker(stored()).and(&provider("docker", "InfrastructureProvider", "v0.1.0"));
    assert_has(
        &text_of(&ancient, &south),
        &["the profile docker does not cover the pinned v0.1.0"],
    );
}

#[test]
fn work_in_progress_is_listed_for_a_cluster_whose_verdict_is_taken_back() {
    let busy = stored().with(KCP, "", "status: {version: v1.32.0}");
    let folder = Folder::new();
    folder
        .write("live.yaml", busy.text())
        .write(
            "new/capiwasm.yaml",
            "{version: 1, inputs: [{helm: {chart: fleet}}]}",
        )
        .write("new/fleet/Chart.yaml", REMOTE_CHART)
        .write("new/fleet/templates/all.yaml", Manifests::sample().text());
    assert_has(
        &folder.run(&["diff", "live.yaml", "new"]).stdout,
        &["1 unknown", "Work in progress in 1 Cluster"],
    );
}
