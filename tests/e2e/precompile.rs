//! `precompile`, and how its folder is found and trusted.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::PathBuf;
use std::process::Command;

use crate::serving::{marker, with_ntp_server};
use crate::support::{Finished, Folder, request};

/// With no time to compile, a plugin loads only from code on disk.
const NO_COMPILING: &str = "limits: {compileTime: 0s}";

const FOLDER: &str = "lib/capiwasm";

/// Writes the config's plugin into [`FOLDER`], and returns its file.
fn precompile(folder: &Folder) -> PathBuf {
    let run = folder.run(&["precompile", FOLDER]);
    run.expect(0, &["Compiled test"]);
    let mut files = fs::read_dir(folder.path().join(FOLDER)).unwrap();
    files.next().unwrap().unwrap().path()
}

fn call_without_cache(mut command: Command) -> Finished {
    command
        .args(["call", "--verbose", "test-generate"])
        .env("CAPIWASM_CACHE_DIR", "cache");
    let request = with_ntp_server(request(2), "ntp.example.com");
    Finished::of(&mut command, &request.to_string())
}

fn call_precompiled(folder: &Folder) -> Finished {
    let mut command = folder.command(&[]);
    command.env("CAPIWASM_PRECOMPILED_DIR", FOLDER);
    call_without_cache(command)
}

fn fuel(run: &Finished) -> &str {
    let line = run.stderr.lines().find(|line| line.starts_with("fuel: "));
    line.unwrap().split(' ').nth(1).unwrap()
}

#[test]
fn portable_code_gives_the_patches_and_fuel_of_native_code() {
    let folder = Folder::new();
    let config = "version: 1\nplugins: [{name: test, source: 'builtin:kubeadm@1', KEYS}]";
    folder.write("capiwasm.yaml", config.replace("KEYS", ""));
    let request = with_ntp_server(request(2), "ntp.example.com");
    let native = folder.call("test-generate", &request);
    assert_ne!(
        native.expect(0, &[]).json()["items"][0]["patch"].as_str(),
        None
    );

    precompile(&folder);
    folder.write("capiwasm.yaml", config.replace("KEYS", NO_COMPILING));
    let portable = call_precompiled(&folder);
    assert_eq!(portable.stdout, native.stdout);
    assert_eq!(fuel(&portable), fuel(&native));
    assert!(!folder.path().join("cache").exists());
}

#[test]
fn it_is_used_only_when_whole_and_not_writable_by_others() {
    let folder = Folder::new();
    let file = precompile(folder.plugin(&marker(1), ""));
    let code = fs::read(&file).unwrap();
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o644);
    let is_used = || call_precompiled(&folder).status == 0;
    folder.plugin(&marker(2), NO_COMPILING);
    assert!(!is_used());
    folder.plugin(&marker(1), NO_COMPILING);
    assert!(is_used());

    fs::set_permissions(&file, Permissions::from_mode(0o664)).unwrap();
    assert!(!is_used());
    fs::set_permissions(&file, Permissions::from_mode(0o644)).unwrap();
    fs::write(&file, &code[1..]).unwrap();
    assert!(!is_used());

    folder.plugin(&marker(1), "");
    call_precompiled(&folder).expect(0, &[]);
    assert_eq!(fs::read(precompile(&folder)).unwrap(), code);
}

#[test]
fn it_is_found_beside_the_binary_even_through_a_link() {
    let folder = Folder::new();
    precompile(folder.plugin(&marker(1), ""));
    folder.plugin(&marker(1), NO_COMPILING);
    let (binary, link) = (
        folder.path().join("bin/capiwasm"),
        folder.path().join("link"),
    );
    fs::create_dir(folder.path().join("bin")).unwrap();
    // Were it copied by this process, a test that forks meanwhile would keep it open for writing.
    let mut copy = folder.program("cp");
    Finished::of(copy.arg(env!("CARGO_BIN_EXE_capiwasm")).arg(&binary), "").expect(0, &[]);
    symlink(binary, &link).unwrap();
    call_without_cache(folder.program(link.to_str().unwrap())).expect(0, &[]);
}

#[test]
fn a_broken_plugin_or_folder_is_an_error() {
    let folder = Folder::new();
    let other_world = wat::parse_str("(component)").unwrap();
    for (component, target, status, words) in [
        (
            b"text".to_vec(),
            FOLDER,
            1,
            "test (test.wasm) is not WebAssembly",
        ),
        (other_world, FOLDER, 1, "is a component of another world"),
        (
            marker(1),
            "test.wasm/below",
            2,
            "cannot write to test.wasm/below",
        ),
    ] {
        let run = folder.plugin(&component, "").run(&["precompile", target]);
        run.expect(status, &[words]);
    }
}
