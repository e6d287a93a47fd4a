//! Machines that are deleted and not replaced. The sizes are those of Cluster API's webhooks.

use serde_json::{Value, json};

use super::{Manifests, assert_outcome, diff, outcome};

const POOL: &str = "MachineDeployment/md-0";

fn autoscaled(min: u32, max: u32) -> String {
    let key = "cluster.x-k8s.io/cluster-api-autoscaler-node-group";
    format!(
        "{{replicas: null, metadata: {{annotations: {{{key}-min-size: '{min}', {key}-max-size: '{max}'}}}}}}"
    )
}

/// The sample with md-0 as a MachinePool.
fn as_machine_pool(sample: &Manifests) -> Manifests {
    let mut manifests = sample.replacing("machineDeployment", "machinePool");
    manifests.object("Cluster")["spec"]["topology"]["workers"]["machinePools"]
        .as_array_mut()
        .unwrap()
        .truncate(1);
    manifests
}

fn deleted(min: u64, max: impl Into<Value>) -> Value {
    json!({"min": min, "max": max.into()})
}

#[test]
fn a_fall_is_removed_unless_its_number_is_written() {
    let (forty, unset) = ("replicas: 40".to_owned(), "replicas: null".to_owned());
    for (old, new, verdict, gone) in [
        (
            &forty,
            "replicas: 30".to_owned(),
            "changed",
            deleted(10, 10),
        ),
        (&forty, "replicas: 41".into(), "changed", Value::Null),
        (&forty, "replicas: 0".into(), "removed", deleted(40, 40)),
        (&forty, unset.clone(), "removed", deleted(39, 39)),
        (&forty, autoscaled(2, 4), "removed", deleted(36, 36)),
        (&forty, autoscaled(2, 40), "changed", Value::Null),
        (&"replicas: 1".into(), unset.clone(), "changed", Value::Null),
        (&unset, "replicas: 3".into(), "changed", Value::Null),
        (
            &unset,
            "replicas: 0".into(),
            "removed",
            deleted(1, Value::Null),
        ),
        (
            &autoscaled(2, 10),
            "replicas: 3".into(),
            "changed",
            deleted(0, 7),
        ),
        (
            &autoscaled(2, 10),
            autoscaled(2, 4),
            "changed",
            deleted(0, 6),
        ),
        (
            &autoscaled(2, 10),
            autoscaled(0, 0),
            "removed",
            deleted(0, 10),
        ),
        (&autoscaled(2, 10), unset.clone(), "changed", Value::Null),
    ] {
        let sides = [old, &new].map(|size| Manifests::sample().pool(0, size));
        let pools = sides.each_ref().map(as_machine_pool);
        for ([before, after], role) in [(sides, POOL), (pools, "MachinePool/md-0")] {
            let found = outcome(&before, &after);
            assert_eq!(
                (&found["verdict"], &found["deleted"][role]),
                (&json!(verdict), &gone),
                "{role} from {old} to {new}"
            );
        }
    }
}

#[test]
fn a_control_plane_without_replicas_falls_to_one() {
    let old = Manifests::sample().topology("controlPlane: {replicas: 5}");
    let found = outcome(&old, &old.topology("controlPlane: null"));
    assert_outcome(&found, "removed", &[], "sets it to 1");
    assert_eq!(found["deleted"], json!({"control-plane": deleted(4, 4)}));

    let other = old.replacing("KubeadmControlPlane", "OtherControlPlane");
    let found = outcome(&other, &other.topology("controlPlane: null"));
    assert_outcome(&found, "unknown", &[], "its provider decides how many");
}

#[test]
fn a_machine_that_is_deleted_is_not_also_replaced() {
    let old = Manifests::sample().pool(0, "replicas: 40");
    let new = old.pool(0, "{replicas: 30, failureDomain: b}");
    let text = diff(&old, &new, &[]).stdout;
    assert!(
        text.starts_with("1 Cluster: 1 replaced. Replaces 30 machines. Removes 10 machines.\n"),
        "{text}"
    );
    assert_eq!(
        diff(&old, &new, &["-o", "json"]).json()["machines"],
        json!({"replaced": deleted(30, 30), "deleted": deleted(10, 10), "unknown": deleted(0, 0)})
    );
    let text = diff(&old, &old.pool(0, "replicas: 30"), &["--fail-on=replace"])
        .expect(0, &[])
        .stdout
        .clone();
    assert!(
        text.starts_with("1 Cluster: 1 changed. Removes 10 machines.\n"),
        "{text}"
    );
}

#[test]
fn a_rollout_needs_room() {
    let old = Manifests::sample();
    let surge = |more| {
        old.pool(0, &format!("rollout: {{strategy: {{type: RollingUpdate, rollingUpdate: {{maxSurge: 0, {more}}}}}}}"))
    };
    assert_outcome(
        &outcome(&old, &surge("")),
        "refused",
        &[],
        "cannot both be 0",
    );
    assert_outcome(
        &outcome(&old, &surge("maxUnavailable: 1")),
        "changed",
        &[],
        "",
    );
}
