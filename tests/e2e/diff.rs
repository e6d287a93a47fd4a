//! `capiwasm diff`. The updates in `tests/rollouts` are also tried on Cluster API's own controllers.

mod git;
mod output;
mod plugins;

use std::fs;

use capiwasm_manifest::{Input, Loader, first_document};
use serde_json::{Value, json};

use crate::support::{Finished, Folder, checkout};

const CONTROL_PLANE: &str = "KubeadmControlPlaneTemplate";
const ALL: [&str; 3] = [
    "control-plane",
    "MachineDeployment/md-0",
    "MachineDeployment/md-1",
];

/// A class, its templates and Clusters, to be edited.
#[derive(Clone)]
struct Manifests(Vec<Value>);

impl Manifests {
    fn read(path: &str) -> Self {
        let loaded = Loader::default()
            .load(&[Input::Path(checkout(path))])
            .unwrap();
        Self(
            loaded
                .documents
                .into_iter()
                .map(|document| document.value)
                .collect(),
        )
    }

    /// The Cluster `demo`, with a control plane of one machine and the pools md-0 of two and md-1 of one.
    fn sample() -> Self {
        Self::read("tests/rollouts/recorded/template-image/old.yaml")
    }

    /// The last object of a kind.
    fn object(&mut self, kind: &str) -> &mut Value {
        self.0
            .iter_mut()
            .rfind(|object| object["kind"] == kind)
            .unwrap()
    }

    /// With a JSON merge patch, written in YAML, applied at a pointer.
    fn with(&self, kind: &str, pointer: &str, patch: &str) -> Self {
        self.merged(kind, pointer, &first_document(patch).unwrap())
    }

    fn merged(&self, kind: &str, pointer: &str, patch: &Value) -> Self {
        let mut edited = self.clone();
        json_patch::merge(edited.object(kind).pointer_mut(pointer).unwrap(), patch);
        edited
    }

    fn and(&self, object: &str) -> Self {
        Self([self.0.clone(), vec![first_document(object).unwrap()]].concat())
    }

    fn topology(&self, patch: &str) -> Self {
        self.with("Cluster", "/spec/topology", patch)
    }

    fn pool(&self, index: usize, patch: &str) -> Self {
        self.with(
            "Cluster",
            &format!("/spec/topology/workers/machineDeployments/{index}"),
            patch,
        )
    }

    fn bootstrap(&self, patch: &str) -> Self {
        self.with("KubeadmConfigTemplate", "/spec/template/spec", patch)
    }

    fn sized(&self, size: &str) -> Self {
        let variables =
            json!([{"name": "region", "value": "north"}, {"name": "size", "value": size}]);
        self.merged("Cluster", "/spec/topology/variables", &variables)
    }

    /// That template is immutable.
    fn with_control_plane_renamed(&self) -> Self {
        self.with(CONTROL_PLANE, "/metadata", "name: renamed").with(
            "ClusterClass",
            "/spec/controlPlane/templateRef",
            "name: renamed",
        )
    }

    /// With every occurrence of some text replaced.
    fn replacing(&self, from: &str, to: &str) -> Self {
        Self(serde_json::from_str(&json!(self.0).to_string().replace(from, to)).unwrap())
    }

    fn text(&self) -> String {
        self.0
            .iter()
            .map(|object| format!("---\n{object}\n"))
            .collect()
    }
}

fn diff(old: &Manifests, new: &Manifests, flags: &[&str]) -> Finished {
    let folder = Folder::new();
    folder
        .write("old.yaml", old.text())
        .write("new.yaml", new.text());
    folder.run(&[&["diff", "old.yaml", "new.yaml"], flags].concat())
}

/// The JSON of the first Cluster.
fn outcome(old: &Manifests, new: &Manifests) -> Value {
    diff(old, new, &["-o", "json"]).json()["clusters"][0].take()
}

#[track_caller]
fn assert_outcome(found: &Value, verdict: &str, replaced: &[&str], words: &str) {
    assert_eq!(
        (&found["verdict"], &found["replaced"]),
        (&json!(verdict), &json!(replaced)),
        "{found:#}"
    );
    assert!(
        found["findings"].to_string().contains(words),
        "no {words:?} in {found:#}"
    );
}

#[track_caller]
fn assert_predicts(name: &str, run: &Finished, expected: &Value) {
    let found = &run.json()["clusters"][0];
    let roles = |key: &str| expected.get(key).cloned().unwrap_or(json!([]));
    let verdicts: &[&str] = match () {
        () if expected.get("refused").is_some() => &["refused"],
        () if roles("replaced") != json!([]) => &["replaced"],
        () if roles("unknown") != json!([]) => &["unknown"],
        () => &["changed", "unchanged"],
    };
    assert!(
        verdicts.iter().any(|verdict| found["verdict"] == *verdict),
        "{name}: {found:#}"
    );
    assert_eq!(
        [&found["replaced"], &found["unknown"]],
        [&roles("replaced"), &roles("unknown")],
        "{name}"
    );
    assert_eq!(run.status, i32::from(verdicts == ["refused"]), "{name}");
}

#[test]
fn recorded_updates_are_predicted() {
    let cases: Vec<_> = fs::read_dir(checkout("tests/rollouts/recorded"))
        .unwrap()
        .collect();
    assert!(!cases.is_empty());
    for case in cases {
        let case = case.unwrap().path().display().to_string();
        let expected = fs::read_to_string(format!("{case}/outcome.json")).unwrap();
        let apply = if case.ends_with("-client-side") {
            "client"
        } else {
            "server"
        };
        let [old, new] = ["old", "new"].map(|side| format!("{case}/{side}.yaml"));
        let run = Folder::new().run(&[
            "diff",
            &old,
            &new,
            "--capi-version=v1.13",
            "--apply",
            apply,
            "-o",
            "json",
        ]);
        assert_predicts(&case, &run, &serde_json::from_str(&expected).unwrap());
    }
}

#[test]
fn edits_are_predicted() {
    let edit = |base: &Manifests, edits: &Value| {
        let edits = edits.as_object().into_iter().flatten();
        edits.fold(base.clone(), |manifests, (target, patch)| {
            match target.as_str() {
                "controlPlane" => manifests.merged(CONTROL_PLANE, "/spec/template/spec", patch),
                "bootstrap" => {
                    manifests.merged("KubeadmConfigTemplate", "/spec/template/spec", patch)
                }
                "class" => manifests.merged("ClusterClass", "/spec", patch),
                "topology" => manifests.merged("Cluster", "/spec/topology", patch),
                other => panic!("there is no target {other}"),
            }
        })
    };
    let cases = first_document(include_str!("../rollouts/edits.yaml")).unwrap();
    for (name, case) in cases.as_object().unwrap() {
        let old = edit(&Manifests::sample(), &case["old"]);
        let new = edit(&old, &case["new"]).with_control_plane_renamed();
        assert_predicts(name, &diff(&old, &new, &["-o", "json"]), case);
    }
}

#[test]
fn an_input_against_itself_is_unchanged() {
    let folders = |parent| {
        fs::read_dir(checkout(parent))
            .unwrap()
            .map(|entry| entry.unwrap().path())
    };
    let examples = folders("policies").map(|policy| policy.join("example"));
    let rendering = folders("host/topology/tests/cases/v1.13")
        .filter(|case| case.join("expected.json").exists());
    let inputs: Vec<_> = rendering.map(|case| case.join("input.yaml")).collect();
    assert!(!inputs.is_empty());
    for input in examples.chain(inputs) {
        let input = input.to_str().unwrap();
        let flags = ["--capi-version=v1.13", "--apply=client", "--fail-on=change"];
        Folder::new()
            .run(&[&["diff", input, input][..], &flags].concat())
            .expect(0, &[]);
    }
}

/// The sample with its class, Cluster and kubeadm templates in v1beta1.
fn in_v1beta1(sample: &Manifests) -> Manifests {
    let mut manifests = sample
        .replacing("\"cluster.x-k8s.io/v1beta2", "\"cluster.x-k8s.io/v1beta1")
        .replacing("controlplane.cluster.x-k8s.io/v1beta2", "controlplane.cluster.x-k8s.io/v1beta1")
        .replacing("bootstrap.cluster.x-k8s.io/v1beta2", "bootstrap.cluster.x-k8s.io/v1beta1")
        .replacing("templateRef", "ref")
        .topology("{classRef: null, class: sample}")
        .with(
            CONTROL_PLANE,
            "/spec/template/spec/kubeadmConfigSpec/clusterConfiguration",
            "{apiServer: {extraArgs: {v: '2', profiling: 'false'}}, scheduler: {}, networking: {dnsDomain: dropped}}",
        );
    let pools = &mut manifests.object("ClusterClass")["spec"]["workers"]["machineDeployments"];
    for pool in pools.as_array_mut().unwrap() {
        *pool = json!({"class": pool["class"], "template": {"bootstrap": pool["bootstrap"], "infrastructure": pool["infrastructure"]}});
    }
    manifests
}

#[test]
fn v1beta1_is_compared_with_v1beta2_by_meaning() {
    let (old, new) = (in_v1beta1(&Manifests::sample()), Manifests::sample());
    assert_outcome(&outcome(&old, &new), "unchanged", &[], "");
    assert_outcome(&outcome(&new, &old), "unchanged", &[], "");

    // Conversion sorts arguments by name.
    let reordered =
        "apiServer: {extraArgs: [{name: v, value: '2'}, {name: profiling, value: 'false'}]}";
    let configuration = "/spec/template/spec/kubeadmConfigSpec/clusterConfiguration";
    let new = new
        .with(CONTROL_PLANE, configuration, reordered)
        .with_control_plane_renamed();
    assert_outcome(&outcome(&old, &new), "replaced", &["control-plane"], "");

    let timed = Manifests::sample().with(
        CONTROL_PLANE,
        configuration,
        "apiServer: {timeoutForControlPlane: 5m}",
    );
    let new = in_v1beta1(&timed.with_control_plane_renamed());
    assert_outcome(&outcome(&old, &new), "changed", &[], "");
}

#[test]
fn only_a_provider_knows_its_other_api_version() {
    let old = Manifests::sample();
    let new = old.replacing(
        "infrastructure.cluster.x-k8s.io/v1beta2",
        "infrastructure.cluster.x-k8s.io/v1beta3",
    );
    let found = outcome(&old, &new);
    assert_outcome(&found, "unknown", &[], "another API version");
    assert_eq!(found["unknown"], json!(ALL));
}

#[test]
fn an_upgrade_replaces_all_but_the_pools_that_defer_it() {
    let old = Manifests::sample();
    let new = old.topology("version: v1.34.0");
    assert_outcome(&outcome(&old, &new), "replaced", &ALL, "");

    let annotated =
        |name| format!("metadata: {{annotations: {{topology.cluster.x-k8s.io/{name}: ''}}}}");
    let deferred = new.pool(0, &annotated("defer-upgrade"));
    assert_outcome(&outcome(&old, &deferred), "replaced", &[ALL[0], ALL[2]], "");
    assert_outcome(
        &outcome(&old, &new.pool(0, &annotated("hold-upgrade-sequence"))),
        "replaced",
        &ALL[..1],
        "",
    );
    assert_outcome(
        &outcome(&deferred, &new),
        "unknown",
        &[],
        "md-0: its upgrade is no longer deferred",
    );

    let planned = old.with(
        "ClusterClass",
        "/spec",
        "kubernetesVersions: [v1.33.1, v1.34.0, v1.35.0]",
    );
    assert_outcome(
        &outcome(&planned, &planned.topology("version: v1.35.0")),
        "replaced",
        &ALL,
        "",
    );
}

#[test]
fn a_later_rollout_time_replaces_machines() {
    let old = Manifests::sample();
    let after = "rollout: {after: '2030-01-01T00:00:00Z'}";
    let new = old
        .pool(1, after)
        .with("Cluster", "/spec/topology/controlPlane", after);
    assert_outcome(&outcome(&old, &new), "replaced", &[ALL[0], ALL[2]], "");
    assert_outcome(&outcome(&new, &old), "changed", &[], "");
}

#[test]
fn a_join_change_replaces_a_control_plane_that_has_joined_machines() {
    let old = Manifests::sample().topology("controlPlane: {replicas: 3}");
    let new = old.with(
        CONTROL_PLANE,
        "/spec/template/spec/kubeadmConfigSpec",
        "joinConfiguration: {skipPhases: [preflight]}",
    );
    assert_outcome(
        &outcome(&old, &new.with_control_plane_renamed()),
        "replaced",
        &ALL[..1],
        "",
    );
}

#[test]
fn pools_and_clusters_come_and_go() {
    let old = Manifests::sample();
    let found = outcome(&old, &old.pool(0, "name: md-2"));
    assert_outcome(&found, "removed", &[], "");
    assert_eq!(
        [&found["removed"], &found["added"]],
        [&json!([ALL[1]]), &json!(["MachineDeployment/md-2"])]
    );

    let run = diff(
        &old,
        &old.with("Cluster", "/metadata", "name: other"),
        &["-o", "json"],
    );
    assert_eq!(
        run.expect(0, &[]).json()["summary"],
        json!({"added": 1, "removed": 1})
    );

    let unmanaged = old.with("Cluster", "/spec", "{topology: null, paused: false}");
    assert_outcome(
        &outcome(&old, &unmanaged),
        "refused",
        &[],
        "cannot be removed",
    );
    assert_outcome(
        &outcome(&unmanaged, &old),
        "refused",
        &[],
        "cannot be added",
    );
}

#[test]
fn a_pool_cannot_move_to_another_kind_of_machine() {
    let old = Manifests::sample()
        .with("ClusterClass", "/spec/workers/machineDeployments/1/infrastructure/templateRef", "kind: OtherMachineTemplate")
        .and("{apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: OtherMachineTemplate, metadata: {name: worker}, spec: {template: {spec: {}}}}");
    assert_outcome(
        &outcome(&old, &old.pool(0, "class: spare")),
        "refused",
        &[],
        "md-0/machine: its kind cannot change",
    );
}

#[test]
fn a_pool_cannot_get_another_kind_of_bootstrap_template() {
    let old = Manifests::sample();
    let new = old.replacing("KubeadmConfigTemplate", "OtherConfigTemplate");
    assert_outcome(
        &outcome(&old, &new),
        "refused",
        &[],
        "md-0/bootstrap: its kind cannot change",
    );
}

#[test]
fn a_live_state_that_is_not_known_is_never_unchanged() {
    let sample = Manifests::sample();
    let broken = sample.topology("variables: null");
    assert_outcome(
        &outcome(&broken, &sample),
        "unknown",
        &[],
        "the old side is refused",
    );
    assert_outcome(&outcome(&broken, &broken), "refused", &[], "region");

    let paused = sample.with("Cluster", "/spec", "paused: true");
    assert_outcome(
        &outcome(&paused, &sample),
        "unknown",
        &[],
        "no longer paused",
    );
    assert_outcome(
        &outcome(&paused, &paused.sized("large")),
        "replaced",
        &ALL,
        "is paused",
    );
}

#[test]
fn the_moment_between_class_and_cluster_counts() {
    // The Cluster undoes what the class does, but the class comes first.
    let old = Manifests::sample();
    let new = old
        .with(
            "ClusterClass",
            "/spec/workers/machineDeployments/0",
            "failureDomain: zone-b",
        )
        .pool(0, "class: spare")
        .pool(1, "class: spare");
    let found = outcome(&old, &new);
    assert_outcome(&found, "unknown", &[], "between the updates");
    assert_eq!(found["unknown"], json!(ALL[1..]));
}

#[test]
fn the_other_kind_of_apply_is_mentioned_when_it_differs() {
    let old = Manifests::sample();
    let new = old.with(
        "ClusterClass",
        "/spec/variables/1/schema/openAPIV3Schema",
        "default: large",
    );
    assert_eq!(
        outcome(&old, &new)["otherApply"],
        json!({"verdict": "replaced", "replaced": ALL})
    );
    assert!(
        diff(&old, &new, &[])
            .stdout
            .contains("with --apply client the result differs: replaced")
    );
    assert_eq!(
        outcome(&old.sized("tiny"), &new.sized("tiny")).get("otherApply"),
        None
    );
}

#[test]
fn crds_give_defaults_and_immutable_fields() {
    let crd = |kind: &str, spec: &str| {
        format!(
            "{{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {{name: x}},
              spec: {{group: infrastructure.cluster.x-k8s.io, names: {{kind: {kind}}}, versions: [{{name: v1beta2,
              schema: {{openAPIV3Schema: {{type: object, properties: {{spec: {spec}}}}}}}}}]}}}}\n---\n"
        )
    };
    let open = |field| {
        format!(
            "{{type: object, x-kubernetes-preserve-unknown-fields: true, properties: {{{field}}}}}"
        )
    };
    let machine = open(format!(
        "template: {}",
        open(format!(
            "spec: {}",
            open("tier: {type: string, default: standard}".into())
        ))
    ));
    let cluster = open("region: {type: string, x-kubernetes-validations: [{rule: self == oldSelf, message: is fixed}]}".into());
    let folder = Folder::new();
    folder.write(
        "crds.yaml",
        crd("SampleMachineTemplate", &machine) + &crd("SampleCluster", &cluster),
    );
    let crds = folder.path().join("crds.yaml");
    let with_crds = |old, new| {
        diff(old, new, &["-o", "json", "--crds", crds.to_str().unwrap()]).json()["clusters"][0]
            .take()
    };

    let old = Manifests::sample();
    let spelled_out = old.with(
        "SampleMachineTemplate",
        "/spec/template/spec",
        "tier: standard",
    );
    assert_outcome(
        &outcome(&old, &spelled_out),
        "replaced",
        &ALL[1..],
        "edited in place",
    );
    assert_outcome(&with_crds(&old, &spelled_out), "unchanged", &[], "");
    let moved = old.replacing("north", "south");
    assert_outcome(&with_crds(&old, &moved), "refused", &[], "is fixed");
}

#[test]
fn a_broken_class_fails_even_if_no_cluster_uses_it() {
    let mut old = Manifests::sample();
    let mut spare = old.object("ClusterClass").clone();
    spare["metadata"]["name"] = "spare".into();
    old.0.push(spare);
    let new = old.with(
        "ClusterClass",
        "/spec/infrastructure/templateRef",
        "name: missing",
    );
    let found = diff(&old, &new, &["-o", "json"]).expect(1, &[]).json();
    assert_eq!(
        [&found["summary"], &found["classes"][0]["name"]],
        [&json!({"unchanged": 1}), &json!("spare")]
    );
}

#[test]
fn each_verdict_crosses_its_levels() {
    let old = Manifests::sample();
    for (new, statuses) in [
        (old.clone(), [0, 0, 0]),
        (old.pool(0, "replicas: 5"), [1, 0, 0]),
        (old.sized("large"), [1, 1, 0]),
        (old.pool(0, "name: md-2"), [1, 1, 0]),
        (old.topology("version: v1.32.0"), [1, 1, 1]),
    ] {
        let found = ["change", "replace", "refuse"]
            .map(|level| diff(&old, &new, &["--fail-on", level]).status);
        assert_eq!(found, statuses);
    }
}

#[test]
fn sides_that_cannot_be_read_are_errors() {
    let folder = Folder::new();
    folder
        .write("fleet.yaml", Manifests::sample().text())
        .write("broken.yaml", "a: [");
    folder
        .run(&["diff", "missing", "fleet.yaml"])
        .expect(2, &["missing"]);
    folder
        .run(&["diff", "-", "-"])
        .expect(2, &["only one side"]);
    folder
        .run(&["diff", "fleet.yaml", "broken.yaml"])
        .expect(1, &["broken.yaml"]);
    folder
        .run(&["diff", "fleet.yaml", "fleet.yaml", "--cluster", "dem"])
        .expect(1, &["did you mean `demo`"]);
    let from_nothing = folder.run(&["diff", "/dev/null", "fleet.yaml"]);
    assert!(
        from_nothing
            .expect(0, &[])
            .stdout
            .contains("adds 1 Cluster with 4 machines")
    );
}
