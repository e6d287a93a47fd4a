use capiwasm_sdk::prelude::*;
use capiwasm_sdk::testing::Fixture;

use crate::Motd;

#[test]
fn a_pool_overrides_the_message() -> Result {
    let outcome = Fixture::new()
        .kubeadm("MachineDeployment/web", "v1beta2", json!({}))
        .kubeadm("MachineDeployment/gpu", "v1beta2", json!({}))
        .variable("motd", json!({"text": "Welcome."}))
        .variable_for("MachineDeployment/gpu", "motd", json!({"text": "Costly!"}))
        .generate::<Motd>()?;

    let content = |role| &outcome.spec(role)["files"][0]["content"];
    assert_eq!(
        content("MachineDeployment/web/bootstrap"),
        "Cluster test: Welcome.\n"
    );
    assert_eq!(
        content("MachineDeployment/gpu/bootstrap"),
        "Cluster test: Costly!\n"
    );
    Ok(())
}
