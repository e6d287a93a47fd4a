//! What `inspect` shows of a plugin.

use serde_json::json;

use crate::support::{Folder, Guest};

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
    for (source, help) in [
        ("kubeadm", "builtin:kubeadm@1"),
        (".", "into dist/"),
        ("b.wasm", "not built yet"),
    ] {
        folder.run(&["inspect", source]).expect(2, &[help]);
        let config = format!("version: 1\nplugins: [{{name: a, source: {source}}}]\n");
        let run = folder
            .write("capiwasm.yaml", config)
            .run(&["manifests", "--image=a"]);
        assert!(run.stderr.contains(help), "{run:#?}");
    }
}

#[test]
fn a_schema_is_shown_field_by_field() {
    let pool = json!({"type": "object", "required": ["share"], "properties": {
        "share": {"type": "number", "minimum": 0, "exclusiveMinimum": true, "maximum": 1, "description": "Of all\npods."},
        "zones": {"type": "object", "additionalProperties": {"type": "string", "enum": ["a", "b"]}},
    }});
    let guest = Guest::defining(&json!({"type": "array", "maxItems": 9, "items": pool}));
    let folder = Folder::new();
    let shown = folder
        .write("a.wasm", guest.build())
        .run(&["inspect", "a.wasm"]);
    let expected = r#"
Variables:
  v (object list, at most 9 items)
  v[].share (number, required, 0 to 1, not 0)
      Of all pods.
  v[].zones (string map, one of "a", "b")

"#;
    assert!(shown.stdout.contains(expected), "{shown:#?}");
}
