//! `snapshot` and `--update`.

use std::fs;
use std::os::unix::fs::symlink;

use super::{BOOTSTRAP, assert_shows, fleet};
use crate::support::Folder;

/// As the first release writes it. Every later one must read it.
const VERSION_1: &str = "\
# capiwasm snapshot, version 1. `capiwasm test --update` rewrites this file.
MachineDeployment/general/bootstrap:
- content: Authorised use only.
  path: /etc/motd
";

#[test]
fn snapshots_are_written_only_when_asked_and_are_never_inputs() {
    let folder = fleet();
    let pool = format!("expect: [{{{BOOTSTRAP}, path: spec, snapshot: new/pool.yaml}}]");
    let tests = ["expect: [snapshot: clusters/all.yaml]", &pool];
    let rendered = folder.run(&["render"]).stdout;
    assert_shows(&folder.test(&tests, &[]), 1, &["there is no snapshot"]);
    assert!(!folder.path().join("new").exists());
    assert_shows(
        &folder.test(&tests, &["--update"]),
        0,
        &["wrote clusters/all.yaml", "wrote new/pool.yaml"],
    );
    assert_eq!(folder.run(&["render"]).expect(0, &[]).stdout, rendered);

    let as_saved =
        format!("\u{feff}{}# a note\n", folder.text("new/pool.yaml")).replace('\n', "\r\n");
    folder
        .write("new/pool.yaml", &as_saved)
        .test(&tests, &[])
        .expect(0, &[]);
    folder.test(&tests, &["--update"]).expect(0, &[]);
    folder.edit("class.yaml", "use only", "users only");
    let difference = [
        "-      - content: Authorised use only.",
        "+      - content: Authorised users only.",
    ];
    assert_shows(&folder.test(&tests, &[]), 1, &difference);
    assert_eq!(folder.text("new/pool.yaml"), as_saved);
    folder.test(&tests, &["--update"]).expect(0, &[]);
    folder.test(&tests, &[]).expect(0, &[]);

    folder
        .edit("class.yaml", "users only", "$${USER}")
        .write("a.env", "");
    assert_shows(
        &folder.test(&tests, &["--update", "--env-file", "a.env"]),
        1,
        &["with .snap"],
    );
}

#[test]
fn an_update_destroys_nothing_and_stays_in_its_folder() {
    let (folder, outside) = (fleet(), Folder::new());
    let class = folder.text("class.yaml");
    symlink(outside.path(), folder.path().join("link")).unwrap();
    symlink(
        outside.path().join("x.yaml"),
        folder.path().join("dangling.yaml"),
    )
    .unwrap();
    for (test, words) in [
        ("expect: [snapshot: class.yaml]", "is not a snapshot"),
        ("expect: [snapshot: clusters]", "cannot read clusters"),
        ("expect: [snapshot: link/new/x.yaml]", "symbolic link"),
        ("expect: [snapshot: dangling.yaml]", "symbolic link"),
        (
            "expect: [snapshot: x.yaml, snapshot: ./x.yaml]",
            "more than once",
        ),
    ] {
        assert_shows(&folder.test(&[test], &["--update"]), 1, &[words]);
    }
    assert_eq!(folder.text("class.yaml"), class);
    assert_eq!(fs::read_dir(outside.path()).unwrap().count(), 0);
}

#[test]
fn a_stored_snapshot_is_read_and_a_later_version_is_left_alone() {
    let folder = fleet();
    let tests = [format!(
        "expect: [{{{BOOTSTRAP}, path: spec.template.spec.files, snapshot: files.yaml}}]"
    )];
    folder
        .write("files.yaml", VERSION_1)
        .test(&tests, &[])
        .expect(0, &[]);

    let licensed = format!("# A licence.\n\n---\n{VERSION_1}");
    folder.write("files.yaml", licensed.replace("only", "onyl"));
    folder.test(&tests, &["--update"]).expect(0, &[]);
    assert_eq!(folder.text("files.yaml"), licensed);

    let later = VERSION_1.replace("version 1", "version 10");
    let run = folder
        .write("files.yaml", &later)
        .test(&tests, &["--update"]);
    assert_shows(&run, 1, &["upgrade capiwasm"]);
    assert_eq!(folder.text("files.yaml"), later);
}

#[test]
fn a_folder_has_a_snapshot_of_each_cluster() {
    let folder = fleet();
    let tests = ["cluster: '*', expect: [snapshot: all/]"];
    let written = [
        "wrote all/default/payments.snap",
        "wrote all/default/staging.snap",
    ];
    assert_shows(&folder.test(&tests, &["--update"]), 0, &written);
    folder.test(&tests, &[]).expect(0, &[]);

    folder.edit("clusters/staging.yaml", "replicas: 3", "replicas: 4");
    let report = folder.test(&tests, &["-o", "json"]).expect(1, &[]).json();
    let failures = report["suites"][0]["tests"][0]["failures"]
        .as_array()
        .unwrap();
    let messages: Vec<_> = failures.iter().map(|failure| &failure["message"]).collect();
    assert_eq!(
        messages,
        ["the objects differ from all/default/staging.snap"]
    );
}

/// Users' snapshots hold them.
#[test]
fn generated_names_stay_as_the_first_release_made_them() {
    let names = "\
# capiwasm snapshot, version 1
cluster: shop-eu
infrastructure: shop-eu-7zx9j
control-plane: shop-eu-vzwk6
control-plane/machine: shop-eu-fhvdr
MachineDeployment/general: shop-eu-general-gbvrx
MachineDeployment/general/bootstrap: shop-eu-general-kqgfc
MachineDeployment/general/machine: shop-eu-general-lj2wk
";
    let tests = ["expect: [{path: metadata.name, snapshot: names.yaml}]"];
    fleet()
        .write("names.yaml", names)
        .test(&tests, &[])
        .expect(0, &[]);
}
