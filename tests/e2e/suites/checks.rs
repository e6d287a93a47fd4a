//! A test's changes, and expectations about the objects.

use super::{ACCEPTED, BOOTSTRAP, assert_shows, fleet};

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
        (field("files lacks: {path: /etc/motd}"), "and must not"),
        (field("users lacks: {name: root}"), "is absent"),
        (field("users absent: true"), ""),
        (field("users absent: false"), "is absent"),
        (field("ntp absent: false"), ""),
        (field("ntp absent: true"), "is present"),
        (field("ntpp absent: true"), "typing error"),
        (whole(&format!("{BOOTSTRAP}, path: spec.ntp, absent: true")), "is a template"),
        (whole("role: control-plane, path: spec.template.spec.x, absent: true"), "is not a template"),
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
        (equals("kubernetesVersion: v1.34.0", "control-plane", "spec.version", "v1.34.0"), ""),
        (equals("replicas: {control-plane: 5}", "control-plane", "spec.replicas", "5"), ""),
        (equals("replicas: {MachineDeployment/general: 0}", pool, "spec.replicas", "0"), ""),
        (equals("cluster: default/staging", pool, "spec.replicas", "3"), ""),
        (equals("cluster: '*'", "control-plane", "spec.replicas", "3"), "for Cluster default/staging"),
        (equals("variables: {kubeadm: {extraSANs: [a]}}", bootstrap, servers, "[ntp.example.com]"), ""),
        (equals("overrides: {general: {kubeadm: {ntpServers: [b]}}}", bootstrap, servers, "[b]"), ""),
        (equals("variables: {kubeadm: null, production: null}", bootstrap, servers, "[b]"), "is absent"),
        (equals("set: [{kind: DockerClusterTemplate, path: spec.template.spec.a, value: 1}]", "infrastructure", "spec.a", "1"), ""),
        (equals("set: [{kind: DockerClusterTemplate, path: spec.template.spec.a, value: 0644}]", "infrastructure", "spec.a", "420"), ""),
        (equals("cluster: shop-eu", "infrastructure", "spec.a", "1"), "is absent"),
        (refused("cluster: shop-ue"), "did you mean `shop-eu`"),
        (refused("overrides: {genral: {kubeletArgs: {v: '4'}}}"), "did you mean `general`"),
        (refused("replicas: {genral: 1}"), "no pool"),
        (refused("variables: {kubeadm: {ntpServer: null}}"), "kubeadm.ntpServer is not set"),
        (refused("set: [{kind: Docker, path: spec.a, value: 1}]"), "must match one input"),
        (refused("set: [{kind: ClusterClas, path: spec.a, value: 1}]"), "did you mean `ClusterClass`"),
        (refused("set: [{name: standard, path: spec.a, value: 1}]"), "another Cluster"),
        (refused("set: [{path: spec.a, value: null}]"), "there is no spec.a"),
        ("set: [{path: spec.topology, value: 1}], replicas: {control-plane: 1}, expect: [refused: topology]".into(), "malformed"),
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
                "kubernetesVersion: v1.34.0",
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
