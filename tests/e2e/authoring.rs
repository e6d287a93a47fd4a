//! `new` and `build`, as far as they need no compiler. `tests/interop/authoring` builds plugins.

use std::os::unix::fs::PermissionsExt;
use std::{env, fs};

use crate::support::{Finished, Folder, checkout};

fn read(folder: &Folder, name: &str) -> String {
    fs::read_to_string(folder.path().join(name)).unwrap()
}

#[test]
fn new_brings_the_sdk_as_it_is_in_the_checkout() {
    let folder = Folder::new();
    for (language, file) in [
        ("rust", "src/lib.rs"),
        ("rust", "wit/plugin.wit"),
        ("go", "internal/contract/exports_wasip1.go"),
    ] {
        let project = format!("{}/naming", file.replace('/', "-"));
        folder
            .run(&["new", &project, "--lang", language])
            .expect(0, &["capiwasm build"]);
        assert_eq!(
            read(&folder, &format!("{project}/sdk/{file}")),
            fs::read_to_string(checkout(&format!("guest/{language}/{file}"))).unwrap()
        );
        assert!(read(&folder, &format!("{project}/capiwasm.yaml")).contains("dist/naming.wasm"));
        assert!(read(&folder, &format!("{project}/.gitignore")).contains("/dist"));
    }
}

#[test]
fn new_overwrites_nothing() {
    let folder = Folder::new();
    folder.write("folder/README.md", "mine").write("file", "");
    for name in ["folder", "file"] {
        folder.run(&["new", name]).expect(2, &["already exists"]);
    }
    assert_eq!(read(&folder, "folder/README.md"), "mine");
    assert_eq!(folder.path().join("folder").read_dir().unwrap().count(), 1);
}

#[test]
fn new_refuses_a_name_that_would_fail_later() {
    let folder = Folder::new();
    for name in ["My_Plugin", "9lives", "end-", ".", "a/..", &"a".repeat(54)] {
        folder
            .run(&["new", name])
            .expect(2, &["cannot name a plugin"]);
    }
    folder.run(&["new", "sdk"]).expect(2, &["taken"]);
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
    folder.run(&["new", &"a".repeat(53)]).expect(0, &[]);
}

#[test]
fn an_update_replaces_the_sdk_and_nothing_else() {
    let folder = Folder::new();
    folder.run(&["new", "mine", "--lang", "go"]).expect(0, &[]);
    folder.write("mine/plugin.go", "edited");
    // An older copy, as git may check it out. Every release must compute this checksum.
    let sdk = folder.path().join("mine/sdk");
    fs::remove_dir_all(&sdk).unwrap();
    let checksum = "b396bd6cfdcf259a1c6663d8f844cf65cf56955ab8377bd223f6c214270417f6";
    folder
        .write("mine/sdk/README.md", format!("Checksum: {checksum}\r\n"))
        .write("mine/sdk/go.mod", "module capiwasm\r\n")
        .write("mine/sdk/old/old.go", "package old\n");

    folder.run(&["new", "--update-sdk", "mine"]).expect(0, &[]);
    assert!(sdk.join("plugin.go").exists() && !sdk.join("old").exists());
    assert_eq!(read(&folder, "mine/plugin.go"), "edited");
}

#[test]
fn an_update_loses_no_edit() {
    for file in ["sdk/src/lib.rs", "sdk/notes.txt", "sdk/README.md"] {
        let folder = Folder::new();
        folder.run(&["new", "mine"]).expect(0, &[]);
        let (file, update) = (format!("mine/{file}"), ["new", "--update-sdk", "mine"]);
        folder.write(&file, "edited");
        folder.run(&update).expect(2, &["mine/sdk", "move it away"]);
        assert_eq!(read(&folder, &file), "edited");

        fs::rename(folder.path().join("mine/sdk"), folder.path().join("away")).unwrap();
        folder.run(&update).expect(0, &[]);
        assert!(read(&folder, "mine/sdk/src/lib.rs").contains("pub mod kubeadm"));
    }
}

/// PATH, after the Rust that `make setup` installs where rustup cannot add the wasm target.
fn path_with_wasm_rust() -> String {
    let cache = env::var("XDG_CACHE_HOME")
        .ok()
        .filter(|path| !path.is_empty());
    let cache = cache.unwrap_or_else(|| env::var("HOME").unwrap() + "/.cache");
    format!("{cache}/capiwasm/rust/bin:{}", env::var("PATH").unwrap())
}

#[test]
fn build_says_what_a_folder_lacks() {
    let folder = Folder::new();
    folder
        .write("both/Cargo.toml", "")
        .write("both/go.mod", "")
        .write("program/src/main.rs", "fn main() {}")
        .write(
            "program/Cargo.toml",
            "[package]\nname = \"program\"\nedition = \"2024\"\n[workspace]\n",
        );
    for (path, words) in [
        (".", "capiwasm new NAME"),
        ("absent", "cannot use absent"),
        ("both", "has both"),
        ("program", "cdylib"),
    ] {
        let mut command = folder.command(&["build", path]);
        Finished::of(command.env("PATH", path_with_wasm_rust()), "").expect(2, &[words]);
    }
}

#[test]
fn a_missing_compiler_or_target_gets_its_command() {
    let folder = Folder::new();
    folder.write("rust/Cargo.toml", "").write("go/go.mod", "");
    let build = |project| {
        let mut command = folder.command(&["build", project]);
        command.env("PATH", folder.path().join("bin"));
        Finished::of(&mut command, "")
    };
    build("go").expect(2, &["https://go.dev/dl"]);
    build("rust").expect(2, &["sh.rustup.rs"]);

    // Like rustup, this one answers by the folder that it runs in.
    folder.write("bin/rustc", "#!/bin/sh\necho \"$PWD\"\n");
    fs::set_permissions(
        folder.path().join("bin/rustc"),
        fs::Permissions::from_mode(0o755),
    )
    .unwrap();
    build("rust").expect(2, &["rustup target add wasm32-unknown-unknown"]);
    folder.write("rust/lib/rustlib/wasm32-unknown-unknown/lib/std", "");
    build("rust").expect(2, &["cannot use cargo"]);
}
