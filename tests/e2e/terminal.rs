//! No output lets users' text act on a terminal.

use serde_json::json;

use crate::support::{Folder, Guest};

const FLEET: &str = include_str!("../../host/topology/tests/topology/mistakes.yaml");

/// DEL, a C1 control, and one of each group of bidirectional controls.
const CONTROLS: &str = "\u{7f}\u{9b}\u{61c}\u{200f}\u{202e}\u{2066}";
const ESCAPED: &str = r"\u007f\u009b\u061c\u200f\u202e\u2066";

#[test]
fn json_escapes_controls_and_keeps_their_value() {
    let folder = Folder::new();
    let suite = format!(
        "version: 1\ninputs: [new.yaml]\ntests: [{{name: \"{ESCAPED}\", expect: [refused: false]}}]"
    );
    let schema = json!({"type": "string", "description": CONTROLS});
    folder
        .plugin(&Guest::defining(&schema).build(), "")
        .write("old.yaml", FLEET)
        .write(
            "new.yaml",
            FLEET.replace("[first]", &format!("[\"{ESCAPED}\"]")),
        )
        .write("a.test.yaml", suite);
    for command in [
        "render new.yaml -o json",
        "render new.yaml --explain -o json",
        "diff old.yaml new.yaml -o json",
        "test -o json",
        "inspect test.wasm -o json",
        "call test-variables",
    ] {
        let run = folder.run(&Vec::from_iter(command.split(' ')));
        assert!(run.stdout.contains(ESCAPED), "{command}: {run:#?}");
        assert!(!run.stdout.contains(|c| CONTROLS.contains(c)), "{command}");
        assert!(run.json().to_string().contains(CONTROLS), "{command}");
    }
}
