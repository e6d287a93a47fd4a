//! An apply comes one object at a time, in any order, and must get through.

use super::*;

const TEMPLATE: &str = "SampleMachineTemplate";

fn without(fleet: &Manifests, kinds: &[&str]) -> Manifests {
    let mut fleet = fleet.clone();
    fleet
        .0
        .retain(|object| !kinds.iter().any(|kind| object["kind"] == *kind));
    fleet
}

/// The class, whose workers use a machine template `next`, and that template with this image.
fn next_template(image: &str) -> (Value, Value) {
    let pointer = "/spec/workers/machineDeployments/0/infrastructure/templateRef";
    let fleet = stored().with("ClusterClass", pointer, "name: next");
    let template = fleet.with(TEMPLATE, "/metadata", "name: next").with(
        TEMPLATE,
        "/spec/template/spec",
        &format!("image: {image}"),
    );
    (last(&fleet, "ClusterClass"), last(&template, TEMPLATE))
}

#[test]
fn a_class_before_its_template_is_unknown_and_the_template_is_then_checked() {
    let mut fleet = stored();
    let webhook = Webhook::start(ENFORCE, &fleet);
    let (class, template) = next_template("base-2");
    assert_warns(
        &webhook.apply(class.clone()),
        &[
            "may replace 3 machines in 1 Cluster",
            "next is missing",
            "next is missing after",
        ],
    );

    *fleet.object("ClusterClass") = class;
    webhook.store(&fleet);
    assert_warns(&webhook.apply(template), &[]);
    assert_denied(&webhook.apply(next_template("other").1), "images");
    // Until then the Cluster does not reconcile, and may still be edited.
    let edit = last(&fleet.sized("large"), "Cluster");
    assert_warns(&webhook.apply(edit), &["does not reconcile"]);
}

#[test]
fn a_template_before_its_class_is_charged_with_the_class() {
    let fleet = stored();
    let webhook = Webhook::start(ENFORCE, &fleet);
    let (class, template) = next_template("base-2");
    assert_warns(&webhook.apply(template.clone()), &[]);
    webhook.store(&Manifests([fleet.0, vec![template]].concat()));
    assert_warns(
        &webhook.apply(class),
        &["replaces 3 machines in 1 Cluster (template"],
    );
}

#[test]
fn a_template_in_use_is_unknown_when_it_is_deleted() {
    let fleet = stored();
    let response = Webhook::start(ENFORCE, &fleet).delete(last(&fleet, TEMPLATE));
    assert_warns(
        &response,
        &[
            "may replace 3 machines",
            "worker is missing",
            "worker is missing",
        ],
    );
}

#[test]
fn an_install_passes_in_any_order() {
    let fleet = stored();
    let webhook = Webhook::start(ENFORCE, &Manifests(Vec::new()));
    let mut backwards = fleet.0.clone();
    backwards.reverse();
    let mut cluster_then_class = fleet.0.clone();
    cluster_then_class.rotate_right(1);
    for order in [fleet.0, backwards, cluster_then_class] {
        for (count, object) in order.iter().enumerate() {
            webhook.store(&Manifests(order[..count].to_vec()));
            let response = webhook.apply(object.clone());
            assert_eq!(response["allowed"], true, "{object}: {response:#}");
            assert!(!response.to_string().contains("replace"), "{response:#}");
        }
    }
}

#[test]
fn a_cluster_that_came_before_its_class_is_checked_with_the_class() {
    let fleet = stored().replacing("base-1", "other");
    let webhook = Webhook::start(ENFORCE, &without(&fleet, &["Cluster", "ClusterClass"]));
    assert_warns(
        &webhook.apply(last(&fleet, "Cluster")),
        &["there is no ClusterClass team/sample yet"],
    );
    webhook.store(&without(&fleet, &["ClusterClass"]));
    assert_denied(&webhook.apply(last(&fleet, "ClusterClass")), "images");
}

#[test]
fn old_faults_block_no_write() {
    let violating = stored().replacing("base-1", "other");
    let webhook = Webhook::start(ENFORCE, &violating);
    assert_warns(
        &webhook.apply(last(&violating.pool(0, "replicas: 5"), "Cluster")),
        &[],
    );

    let refused = stored().pool(0, "class: none").pool(1, "class: none");
    webhook.store(&refused);
    let half_repaired = last(&refused.pool(0, "class: worker"), "Cluster");
    assert_warns(&webhook.apply(half_repaired), &["does not reconcile"]);
}
