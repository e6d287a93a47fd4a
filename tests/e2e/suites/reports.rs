//! Coverage, and the results as text, JSON and JUnit.

use serde_json::{Value, json};

use super::{ACCEPTED, SUITE, assert_shows, fleet, suite};
use crate::support::Finished;

#[test]
fn coverage_adds_up_over_suites() {
    let folder = fleet();
    let flags = ["--coverage=patches,selectors", "--min-coverage", "100"];
    let staging = [format!("cluster: staging, {ACCEPTED}")];
    let run = folder.test(&staging, &flags);
    run.expect(1, &["coverage is 33%, below the minimum of 100%"]);
    assert_shows(
        &run,
        1,
        &[
            "1 of 3",
            "patch banner (class.yaml:44:",
            "banner definitions[0] (class.yaml:47:",
        ],
    );
    folder
        .test(&staging, &["--coverage=patches", "--min-coverage", "50"])
        .expect(0, &[]);
    folder
        .test(&staging, &["--coverage=patches", "--min-coverage", "51"])
        .expect(1, &[]);

    let report = folder
        .test(&staging, &[&flags[..], &["-o", "json"]].concat())
        .json();
    assert_eq!(
        report["errors"][0]["message"],
        "coverage is 33%, below the minimum of 100%"
    );
    assert_eq!(
        report["coverage"]["items"][2],
        json!({
            "type": "selector", "class": {"namespace": "default", "name": "standard"}, "patch": "banner",
            "definition": 0, "location": {"file": "class.yaml", "line": 47, "column": 11}, "fired": false,
        })
    );

    let login = "variables: {kubeadm: {proxy: {http: 'http://a:b@c'}}}, expect: [warns: KUB08a]";
    let inputs = "inputs: [../class.yaml, ../templates.yaml, ../clusters]\ntests:";
    folder.write(
        "more/b.test.yaml",
        suite(&[login]).replace("tests:", inputs),
    );
    assert_shows(&folder.test(&staging, &flags), 0, &["3 of 3"]);
    let report = folder
        .test(&staging, &["--coverage=rules", "-o", "json"])
        .json();
    let items = report["coverage"]["items"].as_array().unwrap();
    let fired: Vec<&Value> = items.iter().filter(|item| item["fired"] == true).collect();
    assert_eq!(
        fired,
        [&json!({"type": "rule", "plugin": "kubeadm", "rule": "KUB08a", "fired": true})]
    );
    assert!(items.iter().any(|item| item["rule"] == "KUB01a"));
}

#[test]
fn reports_keep_text_as_text_and_include_a_broken_suite() {
    let folder = fleet();
    let text = suite(&[
        ACCEPTED,
        r#"expect: [{role: cluster, path: kind, equals: "<b>\e[2J\n"}]"#,
    ]);
    let text = text.replace("t1", r#""</testcase> & \e[31m\uFFFF""#);
    folder
        .write(SUITE, format!("\u{feff}{}", text.replace('\n', "\r\n")))
        .write("b.test.yaml", "version: 1\ntest: []\n");
    let run = folder.run(&["test", "--junit", "report.xml"]);
    assert_shows(
        &run,
        2,
        &[
            "a.test.yaml:5:",
            "1 passed, 1 failed; 1 suite could not be run",
        ],
    );
    let xml = folder.text("report.xml");
    for words in [
        r#"tests="3""#,
        r#"failures="1""#,
        r#"errors="1""#,
        "&lt;/testcase&gt; &amp;",
        "b.test.yaml:2:",
    ] {
        assert!(xml.contains(words), "no {words:?} in:\n{xml}");
    }
    assert!(
        !xml.contains(['\u{1b}', '\u{ffff}']) && !xml.contains("<b>"),
        "{xml}"
    );
    let coloured = Finished::of(
        folder
            .command(&["test"])
            .env("CLICOLOR_FORCE", "1")
            .env_remove("NO_COLOR"),
        "",
    );
    assert!(coloured.stdout.contains('\u{1b}') && !coloured.stdout.contains("\u{1b}[2J"));

    let report = folder.run(&["test", "-o", "json"]).json();
    assert_eq!(report["passed"], false);
    assert_eq!(
        report["summary"],
        json!({"passed": 1, "failed": 1, "leftOut": 0})
    );
    assert_eq!(
        report["suites"][0]["tests"][0],
        json!({
            "name": "t0", "passed": true, "exact": true, "failures": [], "warnings": [], "snapshotsWritten": [],
            "clusters": [{"namespace": "default", "name": "shop-eu"}],
        })
    );
    assert_eq!(report["suites"][1]["errors"][0]["locations"][0]["line"], 2);
}
