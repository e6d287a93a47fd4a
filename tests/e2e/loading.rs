//! Files that are no plugin, pins, and the cache of compiled code.

use std::fs;

use crate::support::{Finished, Folder, Guest, request};

#[test]
fn each_kind_of_bad_file_has_its_message_and_is_still_discovered() {
    let wat = |text: &str| wat::parse_str(text).unwrap();
    let whole = Guest::new("").build();
    let foreign_import = Guest::new("(call $now)")
        .with(r#"(import "other:app/time" "now" (func $now))"#)
        .importing(
            "package other:app; interface time { now: func(); }",
            "import other:app/time;",
        );
    let described = |json| Guest::new("").described_as(json).build();
    for (bytes, words) in [
        (b"version: 1".to_vec(), "is not WebAssembly"),
        (Vec::new(), "is not WebAssembly"),
        (
            wat("(module)"),
            "is a core WebAssembly module, not a component",
        ),
        (
            whole[..whole.len() / 2].to_vec(),
            "is not a valid component: unexpected end",
        ),
        (wat("(component)"), "is a component of another world"),
        (
            foreign_import.build(),
            "does not fit the plugin contract: component imports instance `other:app/time`",
        ),
        (
            Guest::new("").build_for("1.2.0"),
            "@1.2.0, and this capiwasm has version 1.1.0 of the contract; upgrade capiwasm",
        ),
        (described("[]"), "gives a bad description"),
        (
            described(
                r#"{"name": "a", "version": "1", "rules": [{"id": "a b", "level": "error"}]}"#,
            ),
            "a b is no name, version or rule id",
        ),
        (
            described(
                r#"{"name": "a", "version": "1", "rules": [{"id": "dropped-change", "level": "error"}]}"#,
            ),
            "is taken",
        ),
    ] {
        let folder = Folder::new();
        let failure = folder.plugin(&bytes, "").generate().failure();
        assert!(
            failure.contains("plugin test (test.wasm) ") && failure.contains(words),
            "{failure}"
        );
        let handlers = &folder.run(&["call", "discovery"]).json()["handlers"];
        assert_eq!(handlers.as_array().unwrap().len(), 3);
        assert_eq!(handlers[0]["failurePolicy"], "Fail");
    }
}

#[test]
fn a_missing_file_or_bundled_plugin_is_named() {
    let failure = |source| {
        Folder::new()
            .run(&["call", "--plugin", source, "test-variables"])
            .failure()
    };
    assert!(
        failure("test=absent.wasm")
            .contains("plugin test (absent.wasm) cannot be read: No such file")
    );
    assert!(failure("test=builtin:kubeadm@99").contains("builtin:kubeadm@1"));
}

#[test]
fn a_pin_must_match() {
    let (folder, guest) = (Folder::new(), Guest::new("").build());
    let failure = folder
        .plugin(&guest, &format!("sha256: {}", "ab".repeat(32)))
        .generate()
        .failure();
    let digest = failure
        .split_once("has the digest ")
        .unwrap()
        .1
        .split_once(", but is pinned to sha256:abab")
        .unwrap()
        .0;
    folder
        .plugin(&guest, &format!("sha256: '{digest}'"))
        .generate()
        .expect(0, &[]);
    folder
        .plugin(&guest, &format!("sha256: '{}'", &digest["sha256:".len()..]))
        .generate()
        .expect(0, &[]);
}

#[test]
fn the_cache_is_used_only_when_whole_and_private() {
    use std::os::unix::fs::PermissionsExt;

    let (folder, guest) = (Folder::new(), Guest::new("").build());
    let call = |limits: &str, cache: &str| {
        let mut command = folder
            .plugin(&guest, limits)
            .command(&["call", "test-generate"]);
        Finished::of(
            command.env("CAPIWASM_CACHE_DIR", cache),
            &request(1).to_string(),
        )
    };
    // With no time to compile, only a cache hit succeeds.
    let is_hit = || call("limits: {compileTime: 0s}", "cache").status == 0;
    assert!(!is_hit());
    call("", "cache").expect(0, &[]);
    assert!(is_hit());

    let entry = fs::read_dir(folder.path().join("cache/compiled"))
        .unwrap()
        .next()
        .unwrap()
        .unwrap()
        .path();
    let mut code = fs::read(&entry).unwrap();
    code[5000] ^= 1;
    fs::write(&entry, code).unwrap();
    assert!(!is_hit());
    call("", "cache").expect(0, &[]);
    assert!(is_hit());

    fs::set_permissions(&entry, fs::Permissions::from_mode(0o666)).unwrap();
    assert!(!is_hit());
    call("", "test.wasm/not-a-folder").expect(0, &[]);
}
