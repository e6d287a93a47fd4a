use capiwasm_sdk::prelude::*;
use capiwasm_sdk::testing::Fixture;

use crate::editing;

const POOL: &str = "MachineDeployment/a";
const BOOTSTRAP: &str = "MachineDeployment/a/bootstrap";

fn joining(args: Value) -> Value {
    json!({"joinConfiguration": {"nodeRegistration": {"kubeletExtraArgs": args}}})
}

#[test]
fn v1beta1_arguments_are_a_map_and_the_control_plane_inits_too() -> Result {
    let fixture = Fixture::new().kubeadm("control-plane", "v1beta1", joining(json!({"v": "2"})));
    let outcome = editing!(fixture, |t| kubeadm::set_kubelet_args(t, [("a.b", "1")]))?;
    let config = &outcome.spec("control-plane")["kubeadmConfigSpec"];
    assert_eq!(
        config["initConfiguration"]["nodeRegistration"]["kubeletExtraArgs"],
        json!({"a.b": "1"})
    );
    assert_eq!(
        config["joinConfiguration"]["nodeRegistration"]["kubeletExtraArgs"],
        json!({"a.b": "1", "v": "2"})
    );
    Ok(())
}

#[test]
fn a_v1beta2_list_is_sorted_only_if_it_changes() -> Result {
    let unsorted = joining(json!([{"name": "v", "value": "2"}, {"name": "b", "value": "1"}]));
    let fixture = Fixture::new().kubeadm(POOL, "v1beta2", unsorted);
    assert!(
        editing!(fixture, |t| kubeadm::set_kubelet_args(t, [("v", "2")]))?
            .patches
            .is_empty()
    );

    let outcome = editing!(fixture, |t| kubeadm::set_kubelet_args(
        t,
        [("v", "4"), ("c", "")]
    ))?;
    let sorted = json!([{"name": "b", "value": "1"}, {"name": "c", "value": ""}, {"name": "v", "value": "4"}]);
    assert_eq!(outcome.spec(BOOTSTRAP), &joining(sorted));
    Ok(())
}

#[test]
fn a_file_replaces_its_namesake_whole() -> Result {
    let files = json!([{"path": "/a", "content": "eA==", "encoding": "base64"}, {"path": "/b"}]);
    let fixture = Fixture::new().kubeadm(POOL, "v1beta2", json!({"files": files}));
    let outcome = editing!(fixture, |t| {
        kubeadm::set_files(
            t,
            [kubeadm::File::from_secret("/a", "s", "k")
                .owner("root:adm")
                .permissions("0640")],
        )
    })?;
    let secret = json!({"secret": {"name": "s", "key": "k"}});
    let a =
        json!({"path": "/a", "owner": "root:adm", "permissions": "0640", "contentFrom": secret});
    assert_eq!(outcome.spec(BOOTSTRAP)["files"], json!([a, {"path": "/b"}]));
    Ok(())
}

#[test]
fn another_kind_is_refused() {
    let fixture = Fixture::new().template("infrastructure", "example.com/v1", "Thing", json!({}));
    let error = editing!(fixture, |t| kubeadm::set_kubelet_args(t, [("v", "2")])).unwrap_err();
    assert_eq!(
        error.to_string(),
        "infrastructure: kind: Thing is not a kubeadm template"
    );
}
