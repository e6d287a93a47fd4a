//! `refused` and `warns`.

use super::{ACCEPTED, fleet};

#[test]
fn a_refusal_or_warning_must_be_the_expected_one() {
    let proxy = |keys: &str, expect: &str| {
        format!("variables: {{kubeadm: {{proxy: {{{keys}}}}}}}, expect: [{expect}]")
    };
    let login = "http: 'http://a:b@proxy.example.com'";
    let downgrade = |rest: &str| format!("kubernetesVersion: v1.32.0, {rest}");
    fleet().assert_outcomes(&[
        (
            proxy("http: bad", "refused: KUB07, refused: proxy.http"),
            "",
        ),
        (proxy("http: bad", "refused: KUB0"), "no error says"),
        (proxy("http: bad", "warns: false"), "the Cluster is refused"),
        (proxy("http: bad", "refused: false"), "KUB07"),
        (
            proxy("htp: bad", "refused: proxy"),
            "its class does not know",
        ),
        (proxy("htp: bad", "refused: not specified"), ""),
        (proxy(login, "warns: KUB08, warns: credentials"), ""),
        (proxy(login, "refused: KUB08"), "is not refused"),
        (proxy(login, "warns: false"), "there are warnings"),
        ("expect: [warns: KUB08]".into(), "no warning says"),
        (
            "variables: {prodution: true}, expect: [refused: prodution]".into(),
            "its class does not know",
        ),
        (downgrade(ACCEPTED), ""),
        (downgrade("apply: server, expect: [refused: version]"), ""),
        (downgrade("expect: [replaces: []]"), "the update is refused"),
    ]);
}

#[test]
fn a_fault_of_the_inputs_is_not_the_expected_refusal() {
    let test = "variables: {kubeadm: {proxy: {http: bad}}}, expect: [refused: kubeadm]";
    let with = |file: &str, from: &str, to: &str, words: &str| {
        fleet()
            .edit(file, from, to)
            .assert_outcomes(&[(test, words)]);
    };
    with(
        "capiwasm.yaml",
        "name: kubeadm",
        "name: other",
        "no plugin or extension provides",
    );
    with(
        "capiwasm.yaml",
        "class.yaml, ",
        "",
        "there is no ClusterClass",
    );
    with(
        "capiwasm.yaml",
        "@1",
        "@1\n    rules: {NO1: off}",
        "has no rule NO1",
    );

    let folder = fleet();
    folder.edit(
        "class.yaml",
        "discoverVariablesExtension: kubeadm-variables.capiwasm",
        "",
    );
    folder.edit(
        "clusters/shop-eu.yaml",
        "      - name: kubeadm\n        value:\n          ntpServers: [ntp.example.com]\n",
        "",
    );
    folder.edit("capiwasm.yaml", "@1", "@1\n    rules: {NO1: off}");
    folder.assert_outcomes(&[("expect: [refused: kubeadm]", "did not run to its end")]);
    folder.edit("capiwasm.yaml", "builtin:kubeadm@1", "gone.wasm");
    folder.test(&[test], &[]).expect(2, &["gone.wasm"]);

    fleet()
        .edit("clusters/shop-eu.yaml", "ntp.example.com", "not a host")
        .assert_outcomes(&[
            ("expect: [refused: KUB07]", ""),
            (
                "replicas: {general: 1}, expect: [refused: KUB07]",
                "without the test's changes too",
            ),
            (
                "variables: {kubeadm: {ntpServers: [a]}}, expect: [replaces: []]",
                "nothing to update",
            ),
        ]);
}

#[test]
fn a_warning_must_come_from_the_changes_that_are_tested() {
    let login = "proxy: {http: 'http://a:b@proxy.example.com'}";
    let folder = fleet();
    folder.edit(
        "clusters/shop-eu.yaml",
        "ntpServers: [ntp.example.com]",
        login,
    );
    folder.assert_outcomes(&[
        ("expect: [warns: KUB08]", ""),
        (
            "replicas: {general: 1}, expect: [warns: KUB08, replaces: []]",
            "",
        ),
        (
            "replicas: {general: 1}, expect: [warns: KUB08]",
            "without the test's changes too",
        ),
    ]);
}
