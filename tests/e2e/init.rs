//! `init`, in repositories that need no kustomize, helm or flux.

use std::fs;

use crate::inputs::{URL, application, assert_says, class, cluster, commit, verdicts};
use crate::support::Folder;

fn read(folder: &Folder, name: &str) -> String {
    fs::read_to_string(folder.path().join(name)).unwrap()
}

#[test]
fn the_change_that_adds_the_config_can_be_diffed_and_hides_nothing() {
    let folder = Folder::new();
    folder
        .write("classes/standard.yaml", class())
        .write("clusters/eu.yaml", cluster("eu", "node-1"))
        .write("docs/example.yaml", cluster("eu", "node-0"))
        .write("ansible/hosts.yaml", "{{ not: yaml");
    commit(&folder);
    let run = folder.run(&["init", "--suite", "--ci"]);
    assert_says(
        &run,
        &[
            "1 class, 1 Cluster",
            "./docs",
            "Wrote .github/workflows/capiwasm.yml",
        ],
    );
    assert_eq!(verdicts(&folder), "eu=unchanged");
    folder.run(&["test"]).expect(0, &[]);
    assert_says(&folder.run(&["render", "."]), &["customImage: node-1"]);

    folder
        .write("clusters/eu.yaml", cluster("eu", "node-2"))
        .write("docs/example.yaml", cluster("eu", "node-2"));
    assert_eq!(
        verdicts(&folder),
        "eu=replaced file/docs/example.yaml=unknown"
    );

    commit(&folder);
    folder.write("more/us.yaml", cluster("us", "node-1"));
    let run = folder.run(&["diff", "git:HEAD", "."]);
    assert_says(&run, &["no input reads, in more/us.yaml", "not exact"]);
}

#[test]
fn nothing_is_overwritten_and_nothing_is_written_for_nothing() {
    let folder = Folder::new();
    folder
        .run(&["init"])
        .expect(1, &["found no Cluster or ClusterClass"]);
    assert!(!folder.path().join("capiwasm.yaml").exists());
    folder
        .write("class.yaml", class())
        .write("capiwasm.yaml", "mine");
    assert_says(&folder.run(&["init"]), &["Kept capiwasm.yaml"]);
    assert_eq!(read(&folder, "capiwasm.yaml"), "mine");
}

#[test]
fn each_management_cluster_gets_a_config() {
    let by_folder = Folder::new();
    let by_destination = Folder::new();
    for site in ["east", "west"] {
        let fleet = format!("{}---\n{}", class(), cluster("shop", site));
        let app = application(site, &format!("repoURL: '{URL}', path: {site}"));
        by_folder.write(&format!("{site}/all.yaml"), &fleet);
        by_destination
            .write(&format!("{site}/all.yaml"), &fleet)
            .write(
                &format!("apps/{site}.yaml"),
                app.replace("in-cluster", site),
            );
    }
    for folder in [by_folder, by_destination] {
        commit(&folder);
        assert_says(
            &folder.run(&["init"]),
            &["Wrote capiwasm/west/capiwasm.yaml"],
        );
        folder.write(
            "west/all.yaml",
            read(&folder, "west/all.yaml").replace("west", "north"),
        );
        assert_eq!(verdicts(&folder), "shop=unchanged shop=replaced");
    }
}

#[test]
fn it_lists_the_variables_extensions_and_classes_that_it_needs() {
    let patches = "  patches:\n    - name: legacy\n      external: {generatePatchesExtension: patch.legacy}\n\
                   \x20   - name: kubeadm\n      external: {generatePatchesExtension: kubeadm-generate.capiwasm}\n";
    let folder = Folder::new();
    folder
        .write("class.yaml", class().replace("  patches:\n", patches))
        .write("eu.yaml", cluster("eu", "${IMAGE}"))
        .write(
            "us.yaml",
            cluster("us", "node-1").replace("standard", "elsewhere"),
        )
        .write("form.yaml", cluster("${CLUSTER_NAME}", "node-1"));
    let run = folder.run(&["init"]);
    assert_says(
        &run,
        &[
            "values for ${IMAGE}",
            "extension legacy",
            "default/elsewhere",
            "needs ${CLUSTER_NAME}",
        ],
    );
    assert!(read(&folder, "capiwasm.yaml").contains("builtin:kubeadm@1"));
    assert!(read(&folder, "capiwasm.vars").contains("# IMAGE=\n"));
    folder
        .run(&["render"])
        .expect(1, &["the variable IMAGE is not set"]);
}

#[test]
fn a_template_is_read_once_for_each_env_file() {
    let folder = Folder::new();
    folder
        .write("class.yaml", class())
        .write("form.yaml", cluster("${NAME}", "${IMAGE}"))
        .write("sites/eu.env", "NAME=eu\nIMAGE=node-1\n")
        .write("sites/us.env", "NAME=us\nIMAGE=node-1\n");
    commit(&folder);
    assert_says(&folder.run(&["init"]), &["2 Clusters"]);
    folder.write("sites/us.env", "NAME=us\nIMAGE=node-2\n");
    assert_eq!(verdicts(&folder), "eu=unchanged us=replaced");
}
