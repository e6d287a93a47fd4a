use capiwasm_topology::{Apply, Refusal, RenderOptions, Rendered};

use crate::support::{Case, field, says};

const SIZE: &str = "MachinePool/mp-0/machine /metadata/annotations/size";

fn update(old: &Case, new: &Case, apply: Apply) -> Result<Rendered, Refusal> {
    let (before, after, live) = (old.fleet(), new.fleet(), old.render());
    let name = live.cluster().name();
    let cluster = after
        .cluster(name)?
        .applied_over(&before.cluster(name)?, &live, apply);
    after.render(
        &cluster,
        RenderOptions {
            previous: Some(&live),
            explain: false,
        },
    )
}

#[test]
fn objects_keep_their_names() {
    let old = Case::every_setting();
    let new = old.clone().set(
        "ClusterClass /spec/infrastructure/naming/template",
        "renamed",
    );
    assert_eq!(
        field(&new.render(), "infrastructure /metadata/name"),
        "renamed"
    );
    assert_eq!(
        update(&old, &new, Apply::Server).unwrap().objects,
        old.render().objects
    );
}

/// `TestLiveDroppingTheLastVariableDropsTheStoredDefaults` shows this on a real API server.
#[test]
fn dropping_the_last_variable_drops_the_stored_defaults() {
    let old = Case::every_setting();
    let new = old
        .clone()
        .set("Cluster /spec/topology/variables", "null")
        .set(
            "ClusterClass /spec/variables/0/schema/openAPIV3Schema/default",
            "huge",
        );
    assert_eq!(
        field(&update(&old, &new, Apply::Server).unwrap(), SIZE),
        "huge"
    );
}

#[test]
fn only_client_side_apply_of_a_list_brings_a_new_default() {
    let changed = |case: &Case| {
        case.clone().set(
            "ClusterClass /spec/variables/0/schema/openAPIV3Schema/default",
            "huge",
        )
    };
    let size = |old: &Case, apply| field(&update(old, &changed(old), apply).unwrap(), SIZE).clone();
    let with_list = Case::every_setting();
    assert_eq!(size(&with_list, Apply::Server), "small");
    assert_eq!(size(&with_list, Apply::Client), "huge");
    assert_eq!(
        size(
            &with_list.set("Cluster /spec/topology/variables", "null"),
            Apply::Client
        ),
        "small"
    );
}

#[test]
fn a_value_that_the_file_drops_goes_back_to_its_default() {
    let new = Case::every_setting();
    let old = new.clone().set(
        "Cluster /spec/topology/variables/-",
        "{name: size, value: large}",
    );
    assert_eq!(
        field(&update(&old, &new, Apply::Server).unwrap(), SIZE),
        "small"
    );
}

#[test]
fn server_side_apply_keeps_nested_defaults_of_objects() {
    let defining = |default: u32| {
        let schema = format!(
            "{{type: object, properties: {{min: {{type: integer}}, max: {{type: integer, default: {default}}}}}}}"
        );
        Case::every_setting()
            .set(
                "ClusterClass /spec/variables/-",
                &format!("{{name: range, required: false, schema: {{openAPIV3Schema: {schema}}}}}"),
            )
            .set(
                "Cluster /spec/topology/variables/0",
                "{name: range, value: {min: 1}}",
            )
    };
    for (apply, max) in [(Apply::Server, 5), (Apply::Client, 9)] {
        let rendered = update(&defining(5), &defining(9), apply).unwrap();
        assert_eq!(
            field(&rendered, "cluster /spec/topology/variables/0/value/max"),
            max
        );
    }
}

#[test]
fn transition_rules_see_the_stored_value() {
    let rules = "[{rule: self == oldSelf, message: size is fixed}]";
    let old = Case::every_setting().set(
        "ClusterClass /spec/variables/0/schema/openAPIV3Schema/x-kubernetes-validations",
        rules,
    );
    for new in [
        old.clone().set(
            "Cluster /spec/topology/variables/-",
            "{name: size, value: large}",
        ),
        old.clone().set(
            "Cluster /spec/topology/workers/machineDeployments/1/variables/overrides/0/value",
            "small",
        ),
        old.clone().set(
            "ClusterClass /spec/variables/0/schema/openAPIV3Schema/default",
            "huge",
        ),
    ] {
        new.render();
        says(
            &update(&old, &new, Apply::Client).unwrap_err().report,
            &["size is fixed"],
        );
    }
}
