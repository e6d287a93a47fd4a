//! Sides that are revisions.

use std::os::unix::fs::symlink;
use std::path::Path;
use std::{env, fs};

use super::{Manifests, plugins};
use crate::support::{Finished, Folder};

pub fn git(folder: &Folder, arguments: &str) {
    let mut git = folder.program("git");
    git.env("GIT_CONFIG_GLOBAL", "/dev/null")
        .args(["-c", "user.name=test", "-c", "user.email=test@example.com"])
        .args(arguments.split(' '));
    Finished::of(&mut git, "").expect(0, &[]);
}

pub fn commit(folder: &Folder) {
    for command in ["init -q", "add -A", "commit -q -m state"] {
        git(folder, command);
    }
}

/// A repository with the sample in `fleet/all.yaml`, not yet committed.
fn repository() -> Folder {
    let folder = Folder::new();
    folder.write("fleet/all.yaml", Manifests::sample().text());
    folder
}

#[track_caller]
fn assert_verdict(run: Finished, verdict: &str) {
    assert!(
        run.stdout.starts_with(&format!("1 Cluster: 1 {verdict}.")),
        "{run:#?}"
    );
}

#[test]
fn a_revision_is_compared_with_the_working_tree_or_another() {
    let folder = repository();
    // `git archive` would leave the file out.
    folder.write(".gitattributes", "*.yaml export-ignore\n");
    commit(&folder);
    folder.write("fleet/all.yaml", Manifests::sample().sized("large").text());
    assert_verdict(folder.run(&["diff", "git:HEAD", "."]), "replaced");
    assert_verdict(
        folder.run(&["diff", "git:HEAD:fleet/all.yaml", "fleet"]),
        "replaced",
    );

    let below = |side| {
        Finished::of(
            folder
                .command(&["diff", side, "."])
                .current_dir(folder.path().join("fleet")),
            "",
        )
    };
    for side in ["git:HEAD", "git:HEAD:fleet", "git:HEAD:./all.yaml"] {
        assert_verdict(below(side), "replaced");
    }
    below("git:HEAD:all.yaml").expect(2, &["git:HEAD:all.yaml", "write ./all.yaml"]);

    // Nothing was staged behind the user's back.
    git(&folder, "diff --cached --quiet");
    commit(&folder);
    assert_verdict(folder.run(&["diff", "git:HEAD~1", "git:HEAD"]), "replaced");
}

#[test]
fn config_plugins_and_files_of_flags_come_from_the_revision() {
    let folder = Folder::new();
    folder
        .write(
            "fleet/all.yaml",
            plugins::using("test-generate.capiwasm")
                .replacing("base-1", "${IMAGE}")
                .text(),
        )
        .write("capiwasm.yaml", plugins::CONFIG)
        .write("test.wasm", plugins::plugin("bronze"))
        .write("prod.env", "IMAGE=one\n");
    commit(&folder);
    folder
        .write("test.wasm", plugins::plugin("gold"))
        .write("prod.env", "IMAGE=two\n");
    for flags in [
        &[][..],
        &["--config", "capiwasm.yaml"],
        &["--plugin", "test=test.wasm"],
    ] {
        let text = folder
            .run(
                &[
                    &["diff", "git:HEAD:fleet", "fleet", "--env-file", "prod.env"],
                    flags,
                ]
                .concat(),
            )
            .stdout;
        assert!(
            ["- bronze", "+ gold", "+ ${IMAGE} (changed)"]
                .iter()
                .all(|line| text.contains(line)),
            "{text}"
        );
    }

    git(&folder, "rm -q -f --cached test.wasm");
    git(&folder, "commit -q -m untracked");
    folder
        .run(&["diff", "git:HEAD", "."])
        .expect(2, &["git:HEAD:test.wasm", "cannot be read"]);
    folder
        .run(&["diff", "git:HEAD", ".", "--plugin", "test=test.wasm"])
        .expect(2, &["git:HEAD:test.wasm", "cannot be read"]);
}

#[test]
fn a_bad_revision_is_an_error() {
    let folder = repository();
    folder
        .run(&["diff", "git:HEAD", "."])
        .expect(2, &["not a git repository"]);
    folder.write("broken/all.yaml", "a: [");
    commit(&folder);
    for revision in ["git:nope", "git:", "git:--help"] {
        folder
            .run(&["diff", revision, "fleet"])
            .expect(2, &["git knows no revision"]);
    }
    folder
        .run(&["diff", "git:HEAD:nope", "fleet"])
        .expect(2, &["git:HEAD:nope", "/dev/null"]);
    folder
        .run(&["diff", "git:HEAD:broken", "fleet"])
        .expect(1, &["git:HEAD:broken/all.yaml"]);
}

#[test]
fn links_are_followed_within_the_revision_and_never_out_of_it() {
    let folder = repository();
    let link = |target: &str, name: &str| {
        fs::create_dir_all(folder.path().join(name).parent().unwrap()).unwrap();
        symlink(target, folder.path().join(name)).unwrap();
    };
    let live = folder.path().join("fleet").display().to_string();
    link("../fleet", "relative/fleet");
    link(&live, "absolute/fleet");
    folder
        .write(
            "configured/capiwasm.yaml",
            format!("version: 1\ninputs: ['{live}']\n"),
        )
        .write(
            "listed/kustomization.yaml",
            format!("resources: ['{live}']\n"),
        );
    commit(&folder);
    folder.write("fleet/all.yaml", Manifests::sample().sized("large").text());

    assert_verdict(
        folder.run(&["diff", "git:HEAD:relative", "relative"]),
        "replaced",
    );
    folder
        .run(&["diff", "git:HEAD:absolute", "fleet"])
        .expect(2, &["git:HEAD:absolute/fleet is a symbolic link"]);
    for side in [
        "git:HEAD:configured",
        "git:HEAD:listed",
        "git:HEAD:../elsewhere",
    ] {
        folder
            .run(&["diff", side, "fleet"])
            .expect(2, &["outside the repository"]);
    }
}

#[test]
fn a_submodule_is_read_at_its_recorded_commit() {
    let folder = repository();
    for command in ["init -q", "add -A", "commit -q -m state"] {
        git(&folder, &format!("-C fleet {command}"));
    }
    commit(&folder);
    folder.write("fleet/all.yaml", Manifests::sample().sized("large").text());
    git(&folder, "-C fleet commit -q -a -m larger");
    assert_verdict(folder.run(&["diff", "git:HEAD", "."]), "replaced");

    fs::remove_dir_all(folder.path().join("fleet/.git")).unwrap();
    folder
        .run(&["diff", "git:HEAD", "."])
        .expect(2, &["git:HEAD:fleet is a submodule"]);
}

#[test]
fn a_pointer_is_not_taken_for_an_empty_manifest() {
    let folder = repository();
    let pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n";
    folder
        .write("fleet/logo.png", pointer)
        .write("large/all.yaml", pointer);
    commit(&folder);
    assert_verdict(
        folder.run(&["diff", "git:HEAD:fleet", "fleet"]),
        "unchanged",
    );
    folder
        .run(&["diff", "git:HEAD:large", "fleet"])
        .expect(2, &["git:HEAD:large/all.yaml is kept in Git LFS"]);
}

#[test]
fn the_recipes_for_ci_work() {
    let page = include_str!("../../../docs/guides/review-pull-requests.md");
    let scripts = page.split("```sh\n").skip(1);
    let scripts: Vec<_> = scripts
        .filter_map(|rest| rest.split("```").next())
        .collect();
    let (folder, scratch) = (repository(), Folder::new());
    folder.write("Makefile", "plugins:\n");
    commit(&folder);
    folder.write("fleet/all.yaml", Manifests::sample().sized("large").text());
    commit(&folder);

    let programs = Path::new(env!("CARGO_BIN_EXE_capiwasm")).parent().unwrap();
    let run = |script, base| {
        let mut shell = folder.program("sh");
        shell
            .args(["-ec", script])
            .env(
                "PATH",
                format!("{}:{}", programs.display(), env::var("PATH").unwrap()),
            )
            .env("BASE", base)
            .envs(["REPORT", "OLD"].map(|name| (name, scratch.path().join(name))));
        Finished::of(&mut shell, "")
    };
    for (base, start, status) in [
        ("HEAD", "**1 Cluster: 1 unchanged.", "0\n"),
        ("HEAD^1", "**1 Cluster: 1 replaced.", "1\n"),
        ("nope", "**capiwasm could not compare", "2\n"),
    ] {
        run(scripts[0], base).expect(0, &[]);
        let read = |name| fs::read_to_string(scratch.path().join(name)).unwrap();
        assert!(read("REPORT").starts_with(start), "{}", read("REPORT"));
        assert_eq!(read("REPORT.status"), status);
    }
    assert!(
        run(scripts[1], "HEAD^1")
            .expect(1, &[])
            .stdout
            .contains("1 replaced")
    );
}
