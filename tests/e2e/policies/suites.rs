//! Policies, selectors and numeric comparisons in suites.

use super::*;

fn run(sides: &Sides, test: &str, flags: &[&str]) -> Finished {
    sides.write(
        NEW,
        "one.test.yaml",
        format!("version: 1\ntests:\n  - {{name: a, {test}}}\n"),
    );
    sides
        .0
        .run(&[&["test", "new/one.test.yaml"], flags].concat())
}

#[test]
fn the_starter_suites_cover_every_starter_policy() {
    let run = Sides::new().0.run(&[
        "test",
        "new",
        "--coverage=policies",
        "--min-coverage",
        "100",
    ]);
    assert_shows(&run, 0, &["5 of 5 fired"]);
}

#[test]
fn the_guide_shows_a_starter_policy_and_its_test_as_they_are() {
    let read = |file: &str| fs::read_to_string(checkout(file)).unwrap();
    let starter = read("examples/policies/machine-sizes.yaml")
        + &read("examples/policies/machine-sizes.test.yaml");
    for block in read("docs/guides/write-a-policy.md")
        .split("```yaml\n")
        .skip(1)
        .take(2)
    {
        assert!(
            starter.contains(block.split_once("```").unwrap().0),
            "{block}"
        );
    }
}

#[test]
fn coverage_names_the_policies_that_never_fired() {
    let sides = Sides::new();
    let test =
        "cluster: shop, variables: {workerSize: t3.micro}, expect: [{refused: machine-sizes}]";
    assert_shows(
        &run(&sides, test, &["--coverage=rules"]),
        0,
        &[
            "1 of 5 fired",
            "never fired: policy least-version (new/least-version.yaml:5:",
        ],
    );
}

#[test]
fn a_name_stands_for_its_policy_alone_and_for_what_the_test_changed() {
    let sides = Sides::new();
    sides.policy(
        NEW,
        "clusters.cluster.x-k8s.io",
        "CREATE",
        "validations: [{expression: 'true'}]",
    );
    sides.edit(NEW, "extra.yaml", "name: extra", "name: sizes");
    let test = "cluster: shop, variables: {workerSize: t3.micro}, expect: [{refused: sizes}]";
    assert_shows(&run(&sides, test, &[]), 1, &["no error says \"sizes\""]);
    sides.edit(NEW, SHOP, "m7i.2xlarge", "t3.micro");
    let test = "cluster: shop, replicas: {batch: 3}, expect: [{refused: machine-sizes}]";
    assert_shows(
        &run(&sides, test, &[]),
        1,
        &["without the test's changes too"],
    );
}

#[test]
fn a_selector_runs_a_test_for_each_cluster_that_it_matches() {
    let sides = Sides::new();
    let expect = "expect: [{role: control-plane, path: spec.replicas, atLeast: 3}]";
    for selector in [
        "tier=production",
        "{matchLabels: {tier: production}}",
        "{matchExpressions: [{key: tier, operator: NotIn, values: [staging]}]}",
    ] {
        run(&sides, &format!("selector: {selector}, {expect}"), &[]).expect(0, &[]);
    }
    assert_shows(
        &run(&sides, &format!("selector: tier, {expect}"), &[]),
        1,
        &["is not at least 3", "default/staging"],
    );
    run(
        &sides,
        &format!("selector: tier, {expect}"),
        &["-l", "tier!=staging"],
    )
    .expect(0, &[]);
    assert_shows(
        &run(&sides, &format!("selector: tier=prod, {expect}"), &[]),
        1,
        &["matches no Cluster"],
    );
    run(
        &sides,
        &format!("selector: tier, cluster: shop, {expect}"),
        &[],
    )
    .expect(2, &["either `cluster` or `selector`"]);
}

#[test]
fn each_comparison_has_its_edge() {
    let sides = Sides::new();
    sides.edit(
        NEW,
        SHOP,
        "tier: production",
        "tier: production\n    shards: '3'",
    );
    for (path, bounds, status) in [
        ("spec.replicas", "atLeast: 3, atMost: 3", 0),
        ("spec.replicas", "greaterThan: 2.5, lessThan: 4", 0),
        ("spec.replicas", "atLeast: 4", 1),
        ("spec.replicas", "atMost: 2", 1),
        ("spec.replicas", "greaterThan: 3", 1),
        ("spec.replicas", "lessThan: 3", 1),
        ("spec.version", "atLeast: 0", 1),
        ("spec.missing", "atMost: 9", 1),
        ("spec.replicas", "atLeast: 3, lessThan: 3", 2),
        ("spec.replicas", "atLeast: 3, equals: 3", 2),
    ] {
        let test =
            format!("cluster: shop, expect: [{{role: control-plane, path: {path}, {bounds}}}]");
        assert_eq!(run(&sides, &test, &[]).status, status, "{path} {bounds}");
    }
    run(
        &sides,
        "cluster: shop, expect: [{role: cluster, path: metadata.labels.shards, atLeast: 3}]",
        &[],
    )
    .expect(0, &[]);
}
