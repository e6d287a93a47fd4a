//! With a management cluster as the old side, the policies that are merged take the place of its own.

use super::*;
use crate::diff::git::git;
use crate::diff::manifests::Manifests;

const GUARDED: &str = "version: 1\npolicies: [{source: budget.yaml}]\n";

fn budget(machines: u32) -> String {
    let rule = format!(
        "validations: [{{expression: has(object.atRisk.max) && object.atRisk.max <= {machines}}}]"
    );
    policy("budget", "fleetchanges.review.capiwasm", "CREATE", &rule)
}

/// A repository whose branch `trunk` has a budget in `fleet`, on a branch that replaces four machines.
fn pull_request(trunk: &str, machines: u32) -> Folder {
    let folder = Folder::new();
    folder
        .write("repo/fleet/all.yaml", Manifests::sample().text())
        .write("repo/fleet/capiwasm.yaml", GUARDED)
        .write("repo/fleet/budget.yaml", budget(machines))
        .write(
            "live.yaml",
            Manifests::read("tests/rollouts/stored.yaml").text(),
        );
    git(&folder, &format!("-C repo init -q -b {trunk}"));
    for command in ["add -A", "commit -q -m merged", "checkout -q -b change"] {
        git(&folder, &format!("-C repo {command}"));
    }
    folder.write(
        "repo/fleet/all.yaml",
        Manifests::sample().sized("large").text(),
    );
    folder
}

fn diff(folder: &Folder, flags: &[&str]) -> Finished {
    folder.run(&[&["diff", "live.yaml", "repo"], flags].concat())
}

#[test]
fn a_pull_request_cannot_lift_its_own_limit() {
    for script in [
        "sed -i 's/<= 3/<= 30/' fleet/budget.yaml",
        "echo 'version: 1' >fleet/capiwasm.yaml",
        "rm fleet/capiwasm.yaml fleet/budget.yaml",
        "mv fleet other && echo 'version: 1' >other/capiwasm.yaml",
    ] {
        let folder = pull_request("main", 3);
        let script = format!("cd repo && {script}");
        Finished::of(folder.program("sh").args(["-ec", &script]), "").expect(0, &[]);
        git(&folder, "-C repo add -A");
        git(&folder, "-C repo commit -q -m lift");
        let words = [
            "the policy budget, but its old version applies",
            "git:main:fleet/budget.yaml",
        ];
        assert_shows(&diff(&folder, &[]), 1, &words);
        diff(&folder, &["--policies-from", "HEAD"]).expect(0, &[]);
    }
}

#[test]
fn nor_can_it_bring_what_works_out_its_cost() {
    let folder = pull_request("main", 4);
    diff(&folder, &[]).expect(0, &[]);
    let profile = "version: 1\nprovider: sample\nkinds: [{kind: SampleCluster, group: infrastructure.cluster.x-k8s.io, apiVersions: [v1beta2]}]";
    folder.write("repo/fleet/own.yaml", profile);
    for (key, value) in [
        ("profiles", "[own.yaml]"),
        ("plugins", "[{name: kubeadm, source: 'builtin:kubeadm@1'}]"),
    ] {
        folder.write(
            "repo/fleet/capiwasm.yaml",
            format!("{GUARDED}{key}: {value}\n"),
        );
        assert_shows(
            &diff(&folder, &[]),
            1,
            &[&format!("this change edits `{key}`")],
        );
    }
}

#[test]
fn the_job_of_a_pull_request_needs_its_target_branch() {
    let folder = pull_request("trunk", 3);
    folder.write("repo/fleet/budget.yaml", budget(30));
    assert_shows(&diff(&folder, &[]), 0, &["the clone has no default branch"]);
    diff(&folder, &["--policies-from", "trunk"]).expect(1, &[]);
    let in_a_job = || {
        let mut command = folder.command(&["diff", "live.yaml", "repo/fleet"]);
        Finished::of(command.env("GITHUB_BASE_REF", "trunk"), "")
    };
    in_a_job().expect(2, &["the clone has no origin/trunk", "fetch it"]);
    git(
        &folder,
        "-C repo update-ref refs/remotes/origin/trunk trunk",
    );
    assert_shows(&in_a_job(), 1, &["edits the policy budget"]);
}
