//! `inspect` and `completions`.

use serde_json::json;

use crate::support::{Finished, Folder, Guest};

#[test]
fn json_has_the_description_and_the_digest_of_the_file() {
    let (folder, guest) = (Folder::new(), Guest::new("").build());
    let mut inspection = folder
        .write("a.wasm", &guest)
        .run(&["inspect", "a.wasm", "-o", "json"])
        .expect(0, &[])
        .json();
    let digest = inspection["digest"].take();
    folder
        .plugin(&guest, &format!("sha256: {digest}"))
        .generate()
        .expect(0, &[]);
    let rule = |id, level| json!({"id": id, "level": level, "summary": ""});
    let expected = json!({
        "name": "test", "version": "1.2.3", "summary": "", "digest": null, "size": guest.len(), "contractVersion": "1.0.0",
        "hooks": ["patches"], "variables": [], "updatedInPlace": [],
        "rules": [rule("T1a", "error"), rule("T1b", "error"), rule("T2", "warning")],
    });
    assert_eq!(inspection, expected);
}

#[test]
fn a_plugins_words_stay_text() {
    let guest = Guest::new("").described_as(
        r#"{"name": "a", "version": "1", "summary": "<b>x</b> [y](z) \u0060<k>|\u0060 \u001b[2J"}"#,
    );
    let folder = Folder::new();
    folder.write("a.wasm", guest.build());
    let page = folder.run(&["inspect", "a.wasm", "-o", "markdown"]).stdout;
    assert_eq!(
        page,
        "# a 1\n\n\\<b\\>x\\</b\\> \\[y\\](z) `<k>\\|` \\\\u{1b}\\[2J\n"
    );
    assert!(
        folder
            .run(&["inspect", "a.wasm"])
            .stdout
            .contains("`<k>|` \\u{1b}[2J\n")
    );
}

#[test]
fn a_bad_file_is_refused_and_a_missing_one_is_unreadable() {
    let folder = Folder::new();
    folder
        .write("a.wasm", "text")
        .run(&["inspect", "a.wasm"])
        .expect(1, &["is not WebAssembly"]);
    folder
        .run(&["inspect", "b.wasm"])
        .expect(2, &["cannot be read"]);
}

#[test]
fn bash_completes_public_commands() {
    let folder = Folder::new();
    folder.write("completions", folder.run(&["completions", "bash"]).stdout);
    let script = r#". ./completions; COMP_WORDS=(capiwasm in); COMP_CWORD=1; _capiwasm capiwasm in capiwasm; echo "${COMPREPLY[@]}""#;
    assert_eq!(
        Finished::of(folder.program("bash").args(["-c", script]), "").stdout,
        "inspect\n"
    );
}
