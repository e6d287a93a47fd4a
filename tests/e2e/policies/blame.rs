//! A finding points at the line that its user must edit.

use super::*;

#[test]
fn in_an_update_it_is_the_edit() {
    let overridden = "replicas: 2\n          variables:\n            overrides:\n              - {name: workerSize, value: t3.nano}";
    for (file, from, to, line) in [
        (STAGING, "c7i.large", "t3.micro", "value: t3.micro"),
        (
            STAGING,
            "replicas: 2",
            overridden,
            "- {name: workerSize, value: t3.nano}",
        ),
        (
            TEMPLATES,
            "m7i.xlarge",
            "t3.large",
            "instanceType: t3.large",
        ),
        (
            CLASS,
            "variable: workerSize",
            "template: t3.small",
            "template: t3.small",
        ),
        (SHOP, "replicas: 3", "replicas: 1", "replicas: 1"),
        (SHOP, "v1.33.1", "v1.34.0", "version: v1.34.0"),
        (SHOP, "replicas: 8", "replicas: 0", "replicas: 0"),
        (
            TEMPLATES,
            "sysctl --system",
            "sysctl -p",
            "preKubeadmCommands: [sysctl -p]",
        ),
    ] {
        let sides = Sides::new();
        assert_eq!(
            sides.edit(NEW, file, from, to).blamed(),
            format!("new/{file}: {line}")
        );
    }
}

#[test]
fn what_is_deleted_is_on_the_old_side() {
    let sides = Sides::new();
    sides.edit(
        NEW,
        SHOP,
        "        - name: batch\n          class: worker\n          replicas: 8\n",
        "",
    );
    assert_eq!(sides.blamed(), "old/fleet/shop.yaml: - name: batch");
    assert_eq!(
        sides.shell("rm new/fleet/shop.yaml").blamed(),
        "old/fleet/shop.yaml: name: shop"
    );
}

#[test]
fn in_a_new_cluster_it_is_what_set_the_field() {
    let variables = "    variables:\n      - name: workerSize\n        value: c7i.large\n";
    let created = || {
        let sides = Sides::new();
        sides.shell("rm old/fleet/staging.yaml old/fleet/shop.yaml new/fleet/shop.yaml");
        sides
    };
    for (file, from, to, line) in [
        (STAGING, "c7i.large", "t3.micro", "value: t3.micro"),
        (
            TEMPLATES,
            "m7i.xlarge",
            "t3.large",
            "instanceType: t3.large",
        ),
        (
            CLASS,
            "variable: workerSize",
            "template: t3.small",
            "- op: replace",
        ),
        (STAGING, "v1.33.1", "v1.31.0", "version: v1.31.0"),
    ] {
        // A provider may refuse a template that is edited in place.
        let sides = if file == TEMPLATES { BOTH } else { NEW };
        assert_eq!(
            created().edit(sides, file, from, to).blamed(),
            format!("new/{file}: {line}")
        );
    }
    let sides = created();
    sides
        .edit(NEW, STAGING, variables, "")
        .edit(NEW, CLASS, "m7i.large", "t3.large");
    assert_eq!(sides.blamed(), "new/fleet/class.yaml: default: t3.large");

    let sides = created();
    sides.policy(
        NEW,
        "machinedeployments.cluster.x-k8s.io",
        "CREATE",
        "validations: [{expression: object.spec.replicas >= 3}]",
    );
    assert_eq!(sides.blamed(), "new/fleet/staging.yaml: replicas: 2");

    let sides = created();
    let rule = "validations: [{expression: \"object.spec.topology.variables.exists(v, v.name == 'workerSize' && v.value.startsWith('m'))\"}]";
    sides.policy(NEW, "clusters.cluster.x-k8s.io", "CREATE", rule);
    assert_eq!(sides.blamed(), "new/fleet/staging.yaml: value: c7i.large");
}
