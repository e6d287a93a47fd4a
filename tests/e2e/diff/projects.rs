//! Which config each command uses, and sides that hold several.

use serde_json::{Value, json};

use super::git::commit;
use super::{Manifests, plugins};
use crate::support::{Finished, Folder};

const WITH_ENV: &str = "version: 1\nenvFile: values.env\n";

/// The sample, with its image from a variable.
fn fleet() -> Manifests {
    Manifests::sample().replacing("base-1", "${IMAGE}")
}

fn class_and_cluster() -> (String, String) {
    let mut class = fleet();
    let cluster = Manifests(vec![class.0.pop().unwrap()]);
    (class.text(), cluster.text())
}

fn run_in(folder: &Folder, below: &str, arguments: &[&str]) -> Finished {
    Finished::of(
        folder
            .command(arguments)
            .current_dir(folder.path().join(below)),
        "",
    )
}

/// Each Cluster of the working tree's diff, as `PROJECT VERDICT`.
fn verdicts(folder: &Folder) -> Vec<String> {
    let found = folder.run(&["diff", "git:HEAD", ".", "-o", "json"]).json();
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let clusters = found["clusters"].as_array().unwrap().iter();
    clusters
        .map(|diff| format!("{} {}", text(&diff["project"]), text(&diff["verdict"])))
        .collect()
}

#[test]
fn every_command_finds_the_config_above_and_names_it() {
    let folder = Folder::new();
    folder
        .write("capiwasm.yaml", format!("{WITH_ENV}inputs: [fleet]\n"))
        .write("values.env", "IMAGE=one\n")
        .write("fleet/all.yaml", fleet().text())
        .write(
            "fleet/all.test.yaml",
            "version: 1\ntests: [{name: renders, expect: [{replaces: []}], replicas: {md-0: 3}}]\n",
        );
    commit(&folder);
    folder.write("values.env", "IMAGE=two\n");

    let named = ["config: ../capiwasm.yaml"];
    for arguments in [&["render"][..], &["render", "all.yaml"]] {
        let run = run_in(&folder, "fleet", arguments);
        assert!(
            run.expect(0, &named).stdout.contains("image: two"),
            "{run:#?}"
        );
    }
    run_in(&folder, "fleet", &["test"]).expect(0, &named);
    let run = run_in(
        &folder,
        "fleet",
        &["diff", "git:HEAD", ".", "--fail-on", "replace"],
    );
    run.expect(1, &["config: git:HEAD:capiwasm.yaml", named[0]]);
    assert!(run.stdout.starts_with("1 Cluster: 1 replaced."), "{run:#?}");
}

#[test]
fn the_search_ends_at_the_repository_and_starts_at_the_input() {
    let folder = Folder::new();
    folder
        .write("capiwasm.yaml", "not a config")
        .write("repository/.git/HEAD", "")
        .write("repository/plain.yaml", Manifests::sample().text());
    for project in ["dev", "prod"] {
        folder
            .write(&format!("repository/{project}/capiwasm.yaml"), WITH_ENV)
            .write(
                &format!("repository/{project}/values.env"),
                format!("IMAGE={project}\n"),
            )
            .write(&format!("repository/{project}/all.yaml"), fleet().text());
    }
    let render = |inputs: &[&str]| run_in(&folder, "repository", &[&["render"], inputs].concat());
    assert!(
        !render(&["plain.yaml"])
            .expect(0, &[])
            .stderr
            .contains("config:")
    );
    assert!(render(&["prod/all.yaml"]).stdout.contains("image: prod"));
    render(&["dev", "prod"]).expect(
        2,
        &["different configs: dev/capiwasm.yaml, prod/capiwasm.yaml"],
    );
}

/// The projects `dev` and `prod`, which share a class and each have a Cluster `demo`.
fn two_projects() -> Folder {
    let (class, cluster) = class_and_cluster();
    let folder = Folder::new();
    folder.write("classes/class.yaml", class);
    for project in ["dev", "prod"] {
        folder
            .write(
                &format!("{project}/capiwasm.yaml"),
                format!("{WITH_ENV}inputs: [../classes, .]\n"),
            )
            .write(&format!("{project}/values.env"), "IMAGE=one\n")
            .write(&format!("{project}/cluster.yaml"), &cluster);
    }
    commit(&folder);
    folder
}

#[test]
fn several_configs_are_reviewed_in_one_report() {
    let folder = two_projects();
    folder.write("prod/values.env", "IMAGE=two\n");
    assert_eq!(verdicts(&folder), ["dev unchanged", "prod replaced"]);
    for format in ["text", "markdown"] {
        let run = folder.run(&[
            "diff",
            "git:HEAD",
            ".",
            "--fail-on",
            "replace",
            "-o",
            format,
        ]);
        let text = &run.expect(1, &["config: dev/capiwasm.yaml"]).stdout;
        assert!(
            text.contains("2 Clusters: 1 replaced, 1 unchanged."),
            "{text}"
        );
        assert!(
            text.contains("project prod, template") && !text.contains("project dev"),
            "{text}"
        );
    }
    let found = folder.run(&["diff", "git:HEAD", ".", "-o", "json"]).json();
    assert_eq!(
        found["projects"][2],
        json!({"name": "prod", "oldConfig": "git:HEAD:prod/capiwasm.yaml", "newConfig": "prod/capiwasm.yaml"})
    );
}

#[test]
fn a_project_can_come_and_go() {
    let folder = two_projects();
    std::fs::rename(folder.path().join("dev"), folder.path().join("stage")).unwrap();
    assert_eq!(
        verdicts(&folder),
        ["dev removed", "prod unchanged", "stage added"]
    );
}

#[test]
fn a_cluster_outside_every_project_is_reviewed_too() {
    let folder = two_projects();
    folder.write("stray.yaml", class_and_cluster().1);
    assert_eq!(
        verdicts(&folder),
        [". added", "dev unchanged", "prod unchanged"]
    );
}

#[test]
fn a_new_config_hides_no_cluster() {
    let folder = Folder::new();
    folder.write("prod/all.yaml", Manifests::sample().text());
    commit(&folder);
    folder
        .write("prod/all.yaml", Manifests::sample().sized("large").text())
        .write("prod/capiwasm.yaml", "version: 1\n");
    assert_eq!(verdicts(&folder), ["prod replaced"]);
    folder
        .write("prod/capiwasm.yaml", "version: 1\ninputs: [example]\n")
        .write("prod/example/none.yaml", "");
    assert_eq!(verdicts(&folder), ["prod removed"]);
    folder.write("prod/go.mod", "");
    assert_eq!(verdicts(&folder), [". removed"]);
}

#[test]
fn a_plugins_example_is_no_project() {
    let folder = Folder::new();
    folder.write("all.yaml", Manifests::sample().text());
    folder.run(&["new", "naming"]).expect(0, &[]);
    commit(&folder);
    assert_eq!(verdicts(&folder), [". unchanged"]);
}

#[test]
fn an_old_side_within_the_new_one_is_no_part_of_it() {
    let folder = Folder::new();
    for side in ["base", "."] {
        folder
            .write(&format!("{side}/capiwasm.yaml"), "version: 1\n")
            .write(&format!("{side}/all.yaml"), Manifests::sample().text());
    }
    folder
        .run(&["diff", "base", ".", "--fail-on", "change"])
        .expect(0, &[]);
}

#[test]
fn only_the_flag_narrows_a_diff() {
    let with_other = |other: Manifests| {
        let mut other = other.with("Cluster", "/metadata", "name: other");
        format!(
            "{}---\n{}\n",
            Manifests::sample().text(),
            other.object("Cluster")
        )
    };
    let folder = Folder::new();
    folder.write("all.yaml", with_other(Manifests::sample()));
    commit(&folder);
    folder
        .write("all.yaml", with_other(Manifests::sample().sized("large")))
        .write("capiwasm.yaml", "version: 1\ncluster: demo\n");
    assert_eq!(verdicts(&folder), [". unchanged", ". replaced"]);
    let run = folder.run(&[
        "diff",
        "git:HEAD",
        ".",
        "--fail-on",
        "replace",
        "--cluster",
        "demo",
    ]);
    assert!(
        run.expect(0, &[])
            .stdout
            .contains("--cluster leaves out 1 Cluster"),
        "{run:#?}"
    );
}

#[test]
fn the_plugin_flag_leaves_the_old_side_its_own_plugin() {
    let folder = Folder::new();
    folder
        .write("all.yaml", plugins::using("test-generate.capiwasm").text())
        .write("capiwasm.yaml", plugins::CONFIG)
        .write("test.wasm", plugins::plugin("bronze"));
    commit(&folder);
    folder.write("next.wasm", plugins::plugin("gold"));
    for old in ["git:HEAD", "."] {
        let text = folder
            .run(&["diff", old, ".", "--plugin", "test=next.wasm"])
            .stdout;
        assert!(
            text.contains("- bronze") && text.contains("+ gold"),
            "{text}"
        );
    }
    folder.write("capiwasm.yaml", "version: 1\n");
    let text = folder
        .run(&["diff", ".", ".", "--plugin", "test=next.wasm"])
        .stdout;
    assert!(
        text.contains("1 unchanged") && text.contains("gives it to both sides"),
        "{text}"
    );
}
