//! Which tests run, with which config, and when.

use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use super::{ACCEPTED, BOOTSTRAP, SUITE, assert_shows, fleet, suite};
use crate::support::Finished;

#[test]
fn a_run_of_no_test_fails() {
    let folder = fleet();
    folder.run(&["test"]).expect(1, &["there is no suite in ."]);
    let run =
        folder
            .write("report.xml", "stale")
            .run(&["test", "-o", "json", "--junit", "report.xml"]);
    assert_eq!(run.json()["errors"][0]["message"], "there is no suite in .");
    assert!(folder.text("report.xml").contains("there is no suite in ."));

    let tests = [ACCEPTED, "cluster: staging, expect: [refused: x]"];
    assert_shows(
        &folder.test(&tests, &["--filter", "t0"]),
        0,
        &["1 passed, 0 failed, 1 left out"],
    );
    assert_shows(
        &folder.test(&tests, &["--cluster", "shop-eu"]),
        0,
        &["1 passed, 0 failed, 1 left out"],
    );
    folder
        .test(&tests, &["--cluster", "shop"])
        .expect(1, &["no test was run"]);
    let run = folder.test(&tests, &["--filter", "t2", "-o", "junit"]);
    assert_shows(&run, 1, &[r#"errors="1""#, "no test was run"]);
    folder
        .run(&["test", SUITE, "clusters"])
        .expect(1, &["there is no suite in clusters"]);
    folder
        .run(&["test", "gone"])
        .expect(2, &["cannot read gone: No such"]);
    folder
        .write("b.test.yml", "")
        .run(&["test"])
        .expect(2, &["b.test.yml would not be run"]);
}

#[test]
fn a_suite_finds_its_config_and_flags_win() {
    let folder = fleet();
    let file = "tests/deep/a.test.yaml";
    let namespace = |keys: &str, expected: &str| {
        let expectation =
            format!("{{role: cluster, path: metadata.namespace, equals: {expected}}}");
        folder.write(
            file,
            format!("version: 1\n{keys}\ntests: [{{name: t, expect: [{expectation}]}}]\n"),
        )
    };
    assert_shows(
        &namespace("", "default").run(&["test"]),
        1,
        &["could be about 4 Clusters"],
    );
    namespace("", "default")
        .run(&["test", "--cluster", "staging"])
        .expect(0, &[]);
    folder.edit(
        "capiwasm.yaml",
        "inputs:",
        "cluster: staging\nnamespace: top\ninputs:",
    );
    let mut elsewhere = namespace("", "top").command(&["test"]);
    Finished::of(elsewhere.current_dir(folder.path().join("tests/deep")), "").expect(0, &[]);

    let other = |name: &str| folder.text("capiwasm.yaml").replace("top", name);
    folder
        .write("other.yaml", other("other"))
        .write("flag.yaml", other("flag"));
    namespace("config: ../../other.yaml", "other")
        .run(&["test"])
        .expect(0, &[]);
    namespace("config: ../../other.yaml", "flag")
        .run(&["test", "--config", "flag.yaml"])
        .expect(0, &[]);
    namespace("namespace: own", "own")
        .run(&["test"])
        .expect(0, &[]);
    namespace("namespace: own", "flag")
        .run(&["test", "-n", "flag"])
        .expect(0, &[]);
    namespace("config: gone.yaml", "top")
        .run(&["test"])
        .expect(2, &["gone.yaml"]);

    folder.edit(
        "clusters/staging.yaml",
        "  name: staging",
        "  name: staging\n  namespace: ${SPACE:=top}",
    );
    folder.write("tests/deep/a.env", "SPACE=top\n");
    namespace("envFile: a.env", "top")
        .run(&["test"])
        .expect(0, &[]);
    folder
        .write("tests/capiwasm.yaml", "version: 1\n")
        .run(&["test"])
        .expect(2, &["has no inputs"]);
}

#[test]
fn watch_runs_again_after_each_change() {
    let folder = fleet();
    let test = format!(
        "expect: [{{{BOOTSTRAP}, path: 'spec.template.spec.files[0].content', contains: only}}]"
    );
    // The class is outside the folder that is searched for suites.
    let file = "tests/a.test.yaml";
    let mut command = folder
        .write(file, suite(&[test]))
        .command(&["test", "--watch", "tests"]);
    let mut child = command
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let lines = BufReader::new(child.stdout.take().unwrap())
        .lines()
        .map_while(Result::ok);
    let (sender, totals) = mpsc::channel();
    thread::spawn(move || {
        lines
            .filter(|line| line.contains(" passed"))
            .try_for_each(|line| sender.send(line))
    });
    let next = || {
        totals
            .recv_timeout(Duration::from_secs(120))
            .unwrap_or_default()
    };
    let mut seen = vec![next()];
    for (file, from, to) in [
        ("class.yaml", "only", "onyl"),
        (file, "contains", "contain"),
        (file, "contain", "lacks"),
    ] {
        folder.edit(file, from, to);
        seen.push(next());
    }
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(
        seen,
        [
            "1 passed, 0 failed",
            "0 passed, 1 failed",
            "0 passed, 0 failed; 1 suite could not be run",
            "1 passed, 0 failed"
        ]
    );
}
