//! What the files under review cannot do, and what `--allow-exec` lets them do.

use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;
use std::time::{Duration, Instant};
use std::{fs, thread};

use capiwasm_sandbox::digest;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use super::git::{commit, git};
use super::{Manifests, plugins};
use crate::oci::registry::{Registry, response};
use crate::serving::{Authority, PATIENCE};
use crate::support::{Finished, Folder, Guest};

const DIFF: [&str; 3] = ["diff", "git:HEAD", "."];
/// No YAML and no env file, so that an excerpt or a message would show it.
const CANARY: &str = "canary: [";

fn repository(fleet: &Manifests, config: &str) -> Folder {
    let folder = Folder::new();
    folder
        .write("fleet/all.yaml", fleet.text())
        .write("capiwasm.yaml", config);
    commit(&folder);
    folder
}

#[track_caller]
fn assert_refused(run: Finished, words: &str) {
    run.expect(2, &[words, "--allow-exec"]);
    assert!(!format!("{run:?}").contains("canary"), "{run:#?}");
}

#[test]
fn a_config_or_a_kustomization_cannot_name_a_file_outside() {
    let outside = Folder::new();
    let file = outside.write("job.yaml", CANARY).path().join("job.yaml");
    let file = file.display();
    let sibling = outside.path().file_name().unwrap().display();
    let folder = repository(&Manifests::sample(), "version: 1\n");
    for keys in [
        format!("envFile: {file}"),
        format!("envFile: fleet/../../{sibling}/job.yaml"),
        format!("inputs: [{file}]"),
        format!("crds: {file}"),
        format!("plugins: [{{name: a, source: {file}}}]"),
        format!("extensions: [{{name: a, skip: true, ca: {file}}}]"),
    ] {
        folder.write("capiwasm.yaml", format!("version: 1\n{keys}\n"));
        assert_refused(folder.run(&DIFF), "leads outside the repository");
        let named = [&DIFF[..], &["--config", "capiwasm.yaml"]].concat();
        assert_refused(folder.run(&named), "leads outside the repository");
    }
    folder.write("job.env", "A=canary\n");
    for keys in ["inputs: [.git/config]", "inputs: [job.env]"] {
        folder.write("capiwasm.yaml", format!("version: 1\n{keys}\n"));
        let run = folder.run(&[&DIFF[..], &["--env-file", "job.env"]].concat());
        assert_refused(run, "belongs to the CI job");
    }
    folder
        .write("capiwasm.yaml", "version: 1\n")
        .write("fleet/kustomization.yaml", format!("resources: [{file}]\n"));
    assert_refused(folder.run(&DIFF), "leads outside the repository");
}

#[test]
fn a_committed_link_cannot_lead_outside() {
    let outside = Folder::new();
    outside.write("job.yaml", CANARY);
    for (link, target, arguments) in [
        ("capiwasm.yaml", "job.yaml", &DIFF[..]),
        ("fleet/capiwasm.yaml", "job.yaml", &DIFF),
        ("fleet/more.yaml", "job.yaml", &DIFF),
        ("fleet/more", "", &DIFF),
        ("side", "", &["diff", "fleet", "side"]),
        (
            "prod.env",
            "job.yaml",
            &["diff", "fleet", "fleet", "--env-file", "prod.env"],
        ),
        (
            "crds/a.yaml",
            "job.yaml",
            &["diff", "fleet", "fleet", "--crds", "crds"],
        ),
    ] {
        let folder = Folder::new();
        folder
            .write("fleet/all.yaml", Manifests::sample().text())
            .write("crds/none.yaml", "");
        commit(&folder);
        symlink(outside.path().join(target), folder.path().join(link)).unwrap();
        git(&folder, "add -A");
        assert_refused(folder.run(arguments), "leads outside the repository");
    }
}

#[test]
fn a_link_in_the_place_of_a_project_cannot_lead_to_another_checkout() {
    let other = Folder::new();
    other.write(".git/HEAD", "").write("capiwasm.yaml", CANARY);
    let folder = Folder::new();
    folder
        .write("prod/capiwasm.yaml", "version: 1\n")
        .write("prod/all.yaml", Manifests::sample().text());
    commit(&folder);
    fs::remove_dir_all(folder.path().join("prod")).unwrap();
    symlink(other.path(), folder.path().join("prod")).unwrap();
    assert_refused(folder.run(&DIFF), "leads outside the repository");
}

#[test]
fn what_the_command_line_names_is_trusted_and_one_flag_trusts_the_files() {
    let outside = Folder::new();
    let file = outside
        .write("job.env", "IMAGE=one\n")
        .path()
        .join("job.env");
    let config = format!("version: 1\nenvFile: {}\n", file.display());
    let job_config = outside
        .write("config.yaml", &config)
        .path()
        .join("config.yaml");
    let folder = repository(
        &Manifests::sample().replacing("base-1", "${IMAGE}"),
        &config,
    );
    symlink(&file, folder.path().join("own.env")).unwrap();
    let run = |flags: &[&str]| folder.run(&[&["diff", "fleet", "fleet"], flags].concat());
    assert_refused(run(&[]), "leads outside the repository");
    for flags in [
        &["--allow-exec"][..],
        &["--env-file", file.to_str().unwrap()],
        &["--env-file", "own.env"],
        &["--config", job_config.to_str().unwrap()],
    ] {
        run(flags).expect(0, &[]);
    }
}

#[test]
fn with_no_repository_the_bounds_are_the_side_and_the_working_directory() {
    let outside = Folder::new();
    let file = outside.write("job.env", CANARY).path().join("job.env");
    let folder = Folder::new();
    folder
        .write("shared.env", "A=1\n")
        .write("side/all.yaml", Manifests::sample().text())
        .write("side/capiwasm.yaml", "version: 1\nenvFile: ../shared.env\n");
    folder.run(&["diff", "side", "side"]).expect(0, &[]);
    folder.write(
        "side/capiwasm.yaml",
        format!("version: 1\nenvFile: {}\n", file.display()),
    );
    assert_refused(folder.run(&["diff", "side", "side"]), "is outside the side");
}

#[test]
fn a_url_that_only_the_new_side_names_is_not_called() {
    // It only counts connections, so any server that speaks TLS will do.
    let server = Registry::with_tls(&Authority::new());
    let config = format!(
        "version: 1\nextensions: [{{name: other, url: 'https://{}'}}]\n",
        server.host
    );
    let fleet = plugins::using("generate.other");
    let folder = repository(&Manifests::sample(), "version: 1\n");
    folder
        .write("fleet/all.yaml", fleet.text())
        .write("capiwasm.yaml", config);
    let export = Folder::new();
    export.write("live.yaml", fleet.text());
    let export = export.path().join("live.yaml");
    for old in ["git:HEAD", export.to_str().unwrap()] {
        let run = folder.run(&["diff", old, "fleet", "--fail-on", "replace", "-o", "json"]);
        let found = run.expect(1, &[]).json();
        assert_eq!(found["clusters"][0]["verdict"], "unknown", "{found:#}");
        assert!(
            found["notes"].to_string().contains("other is not called"),
            "{found:#}"
        );
    }
    assert_eq!(server.connections(), 0);

    folder.run(&[&DIFF[..], &["--allow-exec"]].concat());
    let when_trusted = server.connections();
    assert!(when_trusted > 0);
    commit(&folder);
    folder.run(&DIFF);
    assert!(server.connections() > when_trusted);
}

#[test]
fn a_registry_that_only_the_new_side_names_needs_a_pin_and_gets_no_login() {
    let registry = Registry::new();
    let component = plugins::plugin("gold");
    registry.publish(&component);
    registry.intercept(|request| {
        let challenge = [r#"WWW-Authenticate: Basic realm="test""#];
        request
            .authorization
            .is_none()
            .then(|| response(401, &challenge, ""))
    });
    let config = |pin: &str| {
        format!(
            "version: 1\nplugins: [{{name: test, source: '{}', {pin}}}]\n",
            registry.source()
        )
    };
    let folder = repository(&Manifests::sample(), "version: 1\n");
    let run = |flags: &[&str]| {
        let home = Folder::new();
        home.write(
            "config.json",
            json!({"auths": {&registry.host: {"auth": "Y2k6d29yZA=="}}}).to_string(),
        );
        let mut command = folder.command(&[&DIFF[..], flags].concat());
        command
            .env("DOCKER_CONFIG", home.path())
            .env("CAPIWASM_CACHE_DIR", home.path());
        Finished::of(command.env("NO_PROXY", "127.0.0.1"), "")
    };
    folder.write("capiwasm.yaml", config(""));
    assert_refused(run(&[]), "must be pinned");
    assert_eq!(registry.connections(), 0);

    folder.write(
        "capiwasm.yaml",
        config(&format!("sha256: '{}'", digest(&component))),
    );
    run(&[]).expect(2, &["cannot be pulled", "is sent no login"]);
    let requests = registry.requests();
    assert!(
        !requests.is_empty()
            && requests
                .iter()
                .all(|request| request.authorization.is_none())
    );

    run(&["--allow-exec"]).expect(0, &[]);
    commit(&folder);
    run(&[]).expect(0, &[]);
}

#[test]
fn the_new_side_cannot_raise_a_limit() {
    let config = |limits| {
        format!("version: 1\nplugins: [{{name: test, source: big.wasm, limits: {{{limits}}}}}]\n")
    };
    let past_default_memory = "(drop (memory.grow (i32.const 2100)))";
    let folder = Folder::new();
    folder
        .write("all.yaml", Manifests::sample().text())
        .write("big.wasm", Guest::new(past_default_memory).build())
        .write("capiwasm.yaml", config("deadline: 5m"));
    commit(&folder);
    folder
        .write("all.yaml", plugins::using("test-generate.capiwasm").text())
        .write("capiwasm.yaml", config("memory: 1Gi, deadline: 5m"));
    let run = folder.run(&DIFF);
    let text = &run.expect(1, &[]).stdout;
    assert!(
        text.contains("so it runs with memory: 128Mi\n") && text.contains("limits.memory"),
        "{text}"
    );
    folder
        .run(&[&DIFF[..], &["--allow-exec"]].concat())
        .expect(0, &[]);
}

#[test]
fn a_revisions_copy_is_private_and_a_signal_removes_it() {
    let folder = repository(&Manifests::sample(), "version: 1\n");
    for signal in [Signal::TERM, Signal::INT] {
        let scratch = Folder::new();
        let copies = || {
            Vec::from_iter(
                fs::read_dir(scratch.path())
                    .unwrap()
                    .map(|copy| copy.unwrap().path()),
            )
        };
        // It waits for standard input, which stays open.
        let mut command = folder.command(&["diff", "git:HEAD", "-"]);
        let mut process = command
            .env("TMPDIR", scratch.path())
            .stdin(Stdio::piped())
            .spawn()
            .unwrap();
        let _input = process.stdin.take();
        let start = Instant::now();
        while copies().is_empty() {
            assert!(start.elapsed() < PATIENCE);
            thread::sleep(Duration::from_millis(5));
        }
        assert_eq!(
            copies()[0].metadata().unwrap().permissions().mode() & 0o777,
            0o700
        );
        kill_process(Pid::from_child(&process), signal).unwrap();
        assert_eq!(process.wait().unwrap().signal(), Some(signal.as_raw()));
        assert!(copies().is_empty());
    }
}
