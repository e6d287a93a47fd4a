//! Stored Clusters that the new side lacks.

use super::{Manifests, assert_has, review, stored, text_of};
use crate::diff::git::{commit, git};
use crate::diff::{ALL, assert_outcome};
use crate::support::Folder;

const BY_FLUX: &str = "metadata: {labels: {kustomize.toolkit.fluxcd.io/name: demo}}";

fn class_only() -> Manifests {
    Manifests::sample().without("Cluster")
}

/// A repository that had `before` and now has the class alone, beside the export `live.yaml`.
fn after_dropping(before: &Manifests, stored: &Manifests) -> Folder {
    let folder = Folder::new();
    folder.write("fleet/all.yaml", before.text());
    commit(&folder);
    folder
        .write("fleet/all.yaml", class_only().text())
        .write("live.yaml", stored.text());
    folder
}

#[test]
fn one_that_the_repository_never_held_stays_and_is_reviewed() {
    let other = Manifests::sample().with("Cluster", "/metadata", "namespace: other");
    let found = after_dropping(&other, &stored()).run(&["diff", "live.yaml", "fleet"]);
    assert_has(
        &found.stdout,
        &[
            "1 unchanged",
            "never had these Clusters, so they are assumed to stay: default/demo",
        ],
    );

    let found = review(&stored(), &class_only().replacing("base-1", "base-2"));
    assert_outcome(&found, "replaced", &ALL, "");
    assert_eq!(found["live"]["inNewSide"], false);
    assert_has(
        &text_of(&stored(), &class_only()),
        &["a deletion is not seen, since the new side is in no git repository"],
    );
}

#[test]
fn one_that_the_repository_held_is_removed() {
    let folder = after_dropping(&Manifests::sample(), &stored());
    let removed = ["1 removed", "Removes 4 machines"];
    assert_has(
        &folder.run(&["diff", "live.yaml", "fleet"]).stdout,
        &removed,
    );
    git(&folder, "commit -q -a -m drop");
    for new in [".", "fleet/all.yaml", "git:HEAD:fleet"] {
        assert_has(&folder.run(&["diff", "live.yaml", new]).stdout, &removed);
    }
    git(
        &folder,
        &format!(
            "clone -q --depth 1 file://{} shallow",
            folder.path().display()
        ),
    );
    assert_has(
        &folder.run(&["diff", "live.yaml", "shallow"]).stdout,
        &["git fetch --unshallow"],
    );
}

#[test]
fn one_whose_name_was_computed_may_be_pruned() {
    assert_outcome(
        &review(&stored().with_each_written(BY_FLUX), &class_only()),
        "unknown",
        &[],
        "the Kustomization demo applied it with objects that the new side has",
    );
    let kustomization =
        "{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: demo}}";
    let folder = after_dropping(
        &class_only().and(kustomization),
        &stored().with("Cluster", "", BY_FLUX),
    );
    assert_has(
        &folder.run(&["diff", "live.yaml", "fleet"]).stdout,
        &["1 unknown", "is no longer there either"],
    );
}

#[test]
fn a_class_from_elsewhere_is_used_and_a_deleted_template_is_missed() {
    let cluster = Manifests(vec![
        Manifests::sample().sized("large").object("Cluster").clone(),
    ]);
    assert_outcome(&review(&stored(), &cluster), "replaced", &ALL, "");
    let folder = after_dropping(&Manifests::sample(), &stored());
    folder.write(
        "fleet/all.yaml",
        Manifests::sample().without("KubeadmConfigTemplate").text(),
    );
    assert_has(
        &folder.run(&["diff", "live.yaml", "fleet"]).stdout,
        &["1 refused"],
    );
}

#[test]
fn one_that_the_repository_held_in_utf_16_is_removed() {
    let text = format!("\u{feff}{}", Manifests::sample().text());
    let bytes: Vec<_> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let folder = Folder::new();
    folder.write("fleet/all.yaml", bytes);
    commit(&folder);
    folder
        .write("fleet/all.yaml", class_only().text())
        .write("live.yaml", stored().text());
    assert_has(
        &folder.run(&["diff", "live.yaml", "fleet"]).stdout,
        &["1 removed"],
    );
}
