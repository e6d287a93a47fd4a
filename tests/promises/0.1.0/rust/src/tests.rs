use std::fmt::{Debug, Display};
use std::hash::Hash;

use capiwasm_sdk::builtin::{ClassRef, Cluster, ClusterTopology, Machines, Metadata, Network};
use capiwasm_sdk::prelude::*;
use capiwasm_sdk::testing::{self, Finding, Fixture, Outcome};

use crate::Everything;

const API_VERSION: &str = "infrastructure.cluster.x-k8s.io/v1beta2";

/// The traits that public types have.
const _: () = {
    const fn value<T: Copy + Debug + Display + Ord + Hash + std::str::FromStr>() {}
    const fn constant<T: Copy + Debug + Eq>() {}
    const fn copy<T: Copy>() {}
    const fn data<T: Clone + Debug + Eq>() {}
    const fn builtin<T: Clone + Debug + Default + for<'a> Deserialize<'a>>() {}
    const fn written<T: Serialize>() {}
    (value::<Cidr>(), value::<Version>());
    (constant::<Kind>(), constant::<Rule>());
    (copy::<Variable>(), copy::<Change>());
    (data::<Error>(), data::<kubeadm::File>(), data::<Finding>());
    (builtin::<Cluster>(), builtin::<ClusterTopology>());
    (builtin::<ClassRef>(), builtin::<Network>());
    (builtin::<Metadata>(), builtin::<Machines>());
    (written::<Rule>(), written::<kubeadm::File>());
};

fn infrastructure(fixture: Fixture, spec: Value) -> Fixture {
    fixture.template("infrastructure", API_VERSION, "SampleClusterTemplate", spec)
}

fn fixture() -> Fixture {
    let spec = json!({
        "obsolete": true,
        "network": {"mode": "nested", "routes": ["10.0.0.0/8", "nowhere"]},
        "subnets": [{"name": "a"}, {"name": "b", "size": 8}, {"name": "c", "size": 8}],
    });
    let args = json!({"apiServer": {"extraArgs": [{"name": "z", "value": "1"}]}});
    let machine = json!({"apiVersion": API_VERSION, "kind": "SampleMachineTemplate", "spec": {}});
    let metadata = json!({"labels": {"a": "b"}, "annotations": {"c": "d"}});
    let network =
        json!({"pods": ["10.0.0.0/16"], "services": ["fd00::/108"], "serviceDomain": "local"});
    let machines =
        json!({"version": "v1.32.4", "class": "worker", "replicas": 2, "metadata": metadata});
    infrastructure(Fixture::new(), spec)
        .kubeadm(
            "control-plane",
            "v1beta2",
            json!({"clusterConfiguration": args}),
        )
        .kubeadm("MachineDeployment/web", "v1beta1", json!({}))
        .object("MachineDeployment/web/machine", machine)
        .variable("region", json!("north"))
        .variable("pool", json!({"maxPods": 110}))
        .variable_for(
            "MachineDeployment/web",
            "pool",
            json!({"maxPods": 60, "surge": "5%"}),
        )
        .cluster(json!({"metadata": metadata, "network": network}))
        .machines("MachineDeployment/web", machines)
        .settings(json!({"prefix": "prod"}))
}

/// A message that the SDK words may change, so only the plugin's own are kept.
fn findings(outcome: &Outcome) -> Value {
    let shown = |finding: &Finding| {
        let own = finding.message.starts_with('[').then_some(&finding.message);
        json!([finding.rule, finding.role, finding.field, own])
    };
    outcome.findings.iter().map(shown).collect()
}

#[test]
fn it_gives_what_it_gave_at_its_release() -> Result {
    let fixture = fixture();
    let generated = fixture.generate::<Everything>()?;
    let output = json!({
        "variables": testing::discover::<Everything>()?,
        "patches": generated.patches,
        "reconciled": findings(&fixture.reconcile::<Everything>()?),
        "empty": findings(&Fixture::default().validate::<Everything>()?),
        "compared": findings(&fixture.compare::<Everything>(&generated.patched)?),
    });
    // First, so that no environment variable can rewrite the file.
    let recorded: Value = serde_json::from_str(include_str!("../output.json"))?;
    assert!(output == recorded, "output.json is not:\n{output}");
    testing::assert_golden("output.json", output);

    let settled = fixture.settle::<Everything>()?;
    assert_eq!(settled.rules(), ["ALL01", "ALL02"]);
    assert_eq!(settled.spec("infrastructure")["region"], "north");
    assert_eq!(
        settled.object("infrastructure")["metadata"]["labels"]["example.com/a"],
        "b"
    );
    Ok(())
}

#[test]
fn its_errors_fail_the_hook() {
    let error = Fixture::new().generate::<Everything>().unwrap_err();
    assert_eq!(error.to_string(), "there is no region");
    for spec in [
        json!({"forbidden": 1}),
        json!({"network": {"forbidden": 1}}),
    ] {
        let refused = infrastructure(Fixture::new(), spec).validate::<Everything>();
        assert!(refused.unwrap_err().to_string().contains("forbidden"));
    }
}
