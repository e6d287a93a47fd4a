//! Places, excerpts and how they are shown.

use std::collections::BTreeMap;

use capiwasm_manifest::{
    Diagnostic, Document, FieldPath, Input, Loader, did_you_mean, first_document, parse_own_format,
    terminal_safe,
};
use serde_json::json;

use crate::{documents, refusal};

const CLUSTER: &str = "\
# é
---
apiVersion: v1
kind: Cluster
spec:
  é: &shared {a: 1}
  pools:
  - name: one
  - name: two
    copy: *shared
  on: 1
";

fn show(document: &Document, path: &FieldPath) -> String {
    Diagnostic::error("bad")
        .at(document.locate(path))
        .render(false)
}

#[test]
fn a_path_is_located_at_the_nearest_field_that_exists() {
    let pools = FieldPath::keys(["spec", "pools"]);
    let cases = [
        (FieldPath::root(), "3:1"),
        (FieldPath::keys(["spec", "é", "a"]), "6:15"),
        (pools.index(1), "9:5"),
        (pools.index(1).key("missing").key("below"), "9:5"),
        (pools.index(1).key("copy").key("a"), "10:5"),
        (pools.index(7), "7:3"),
        (FieldPath::keys(["spec", "true"]), "11:3"),
    ];
    for text in [CLUSTER.to_owned(), CLUSTER.replace('\n', "\r\n")] {
        let document = &documents(&text)[0];
        for (path, place) in &cases {
            assert_eq!(
                document.locate(path).to_string(),
                format!("in.yaml:{place}"),
                "{path}"
            );
        }
    }
}

#[test]
fn places_are_right_far_into_a_file_and_within_lists() {
    let item = r#"{"apiVersion":"v1","kind":"É"}"#;
    let kind = FieldPath::keys(["kind"]);
    let stream = documents(&"---\napiVersion: v1\nkind: É\n".repeat(1000));
    let yaml = documents(&format!(
        "apiVersion: v1\nkind: List\nitems:\n{}",
        "- apiVersion: v1\n  kind: É\n".repeat(1000)
    ));
    let json = documents(&format!(
        r#"{{"kind":"List","items":[{}]}}"#,
        [item; 1000].join(",")
    ));
    for index in 0..1000 {
        let place =
            |all: &[Document]| Some(all[index].locate(&kind)).map(|at| (at.line, at.column));
        assert_eq!(place(&stream), Some((3 * index + 3, 1)));
        assert_eq!(place(&yaml), Some((2 * index + 5, 3)));
        assert_eq!(place(&json), Some((1, 31 * index + 44)));
    }
    assert!(show(&yaml[1], &FieldPath::root()).contains("6 | - apiVersion: v1"));
    assert!(show(&json[999], &kind).contains("in.yaml:1:31013"));
}

#[test]
fn json_that_is_no_yaml_to_kubernetes_is_located() {
    let document =
        &documents("\t{\"apiVersion\": \"a\\/v1\", \"x\": \"\\ud83d\\ude00\",\n\"kind\": \"A\"}")
            [0];
    assert_eq!(
        document.locate(&FieldPath::keys(["kind"])).to_string(),
        "in.yaml:2:1"
    );
}

#[test]
fn a_diagnostic_looks_like_one_of_rustc() {
    let name = FieldPath::keys(["spec", "pools"]).index(1).key("name");
    let diagnostic = Diagnostic::error("no pool `two`")
        .label(documents(CLUSTER)[0].locate(&name), "named here")
        .note("in Cluster eu-7")
        .suggest("two", ["one", "tow"]);
    let expected = "\
error: no pool `two`
 --> in.yaml:9:5
  |
9 |   - name: two
  |     ^^^^^^^^^ named here
  |
  = note: in Cluster eu-7
  = help: did you mean `tow`?";
    assert_eq!(diagnostic.render(false), expected);
    assert!(diagnostic.render(true).contains("\u{1b}["));
    assert_eq!(
        diagnostic.to_string(),
        "in.yaml:9:5: no pool `two` (did you mean `tow`?)"
    );
    assert_eq!(
        json!(diagnostic),
        json!({
            "level": "error",
            "message": "no pool `two`",
            "locations": [{"file": "in.yaml", "line": 9, "column": 5, "label": "named here"}],
            "notes": ["in Cluster eu-7"],
            "help": "did you mean `tow`?",
        })
    );
}

#[test]
fn a_no_break_space_is_named_where_it_is_the_cause() {
    let odd = |text: &str| text.replace('_', "\u{a0}");
    let cause =
        "a no-break space (U+00A0) is not white space in YAML: replace it with a plain space";
    for (text, place) in [
        ("apiVersion:_v1\nkind: A\n", "1:12"),
        ("apiVersion: v1\nkind:_A\nspec: {}\n", "2:6"),
        ("apiVersion: v1\nkind:_A", "2:6"),
        ("apiVersion:_v1 # a\nkind: A\n", "1:12"),
        ("# a\napiVersion:_v1\nkind:_A\n", "2:12"),
        ("a:\n- b:_c\n\n  d: e\nf: g: h\n", "2:5"),
        ("a:\n- b\n-_c\n- d\n", "3:2"),
        ("a: |\n  b:_c\nd:_e\nf: g\n", "3:3"),
    ] {
        let shown = refusal(&odd(text));
        assert!(
            shown.contains(cause) && shown.contains(&format!("in.yaml:{place}\n")),
            "{shown}"
        );
    }
    let text = odd("a: 1\nb:_2\nc: 3\n");
    assert_eq!(first_document(&text).unwrap_err().message, cause);
    let error = parse_own_format::<BTreeMap<String, u8>>("own.yaml", &text).unwrap_err();
    assert_eq!(error.to_string(), format!("own.yaml:2:3: {cause}"));

    assert!(refusal("a: 1\nb:\u{3000}2\n").contains("a special space (U+3000)"));
    assert!(!refusal(&odd("a: |\n  b:_c\nd: e: f\n")).contains(cause));
}

#[test]
fn a_line_with_a_login_gets_no_excerpt() {
    for (value, is_shown) in [
        ("http://proxy:hunter2@10.0.0.1:3128", false),
        ("https://hunter2@git.example/fleet", false),
        ("ci:hunter2@registry.example/a@sha256:00", false),
        ("oci://registry.example:5000/a:1@sha256:00", true),
        ("builtin:aws-network@1", true),
        ("ssh-ed25519 AAAA admin@example.com", true),
    ] {
        let text = format!("apiVersion: v1\nkind: A\nspec: {value}\nnext: a:b@c\n");
        let shown = show(&documents(&text)[0], &FieldPath::keys(["spec"]));
        assert!(shown.contains("in.yaml:3:"), "{shown}");
        assert_eq!(shown.contains(value), is_shown, "{shown}");
    }
}

#[test]
fn no_excerpt_shows_a_secret() {
    let secret = r#"{"apiVersion":"v1","kind":"Secret","data":{"k":"hunter2"}}"#;
    let other = r#"{"apiVersion":"v1","kind":"A"}"#;
    let valid = [
        "apiVersion: v1\nkind: !!str Secret\ndata: {k: hunter2}".to_owned(),
        "apiVersion: v1\nkind: SecretList\nitems:\n- data: {k: hunter2}".to_owned(),
        format!("apiVersion: v1\nkind: ConfigMap\ndata: {{k: '{secret}'}}"),
        format!(r#"{{"kind":"List","items":[{other},{secret},{other}]}}"#),
        format!("{other}{secret}{other}"),
    ];
    for document in valid.iter().flat_map(|text| documents(text)) {
        for path in [FieldPath::root(), FieldPath::keys(["data", "k"])] {
            let shown = show(&document, &path);
            assert!(
                shown.contains("in.yaml:") && !shown.contains("hunter2"),
                "{shown}"
            );
        }
    }
    for broken in [
        "data: {k: hunter2",
        "data: !!int hunter2",
        "data: *hunter2",
        "data: hunter2: x",
    ] {
        let shown = refusal(&format!("apiVersion: v1\n{broken}\nkind: Secret\n"));
        assert!(
            shown.contains("in.yaml:") && !shown.contains("hunter2"),
            "{shown}"
        );
    }
}

#[test]
fn users_text_cannot_act_on_a_terminal() {
    let attack = "\u{1b}[2J\u{9b}\u{202e}\r";
    let input = Input::Text {
        name: attack.into(),
        text: format!("a: 1 # {attack}"),
    };
    let error = Loader::default().load(&[input]).unwrap_err();
    let location = error.diagnostics[0].location().unwrap().clone();
    let diagnostic = Diagnostic::warning(attack)
        .label(location, attack)
        .note(attack)
        .help(attack);
    for shown in [diagnostic.render(false), diagnostic.to_string()] {
        assert!(
            !shown.contains(['\u{1b}', '\u{9b}', '\u{202e}', '\r']),
            "{shown:?}"
        );
    }
    assert!(diagnostic.render(false).contains("1 | a: 1 # \u{fffd}[2J"));
    assert_eq!(terminal_safe("é\n\u{1b}\\"), r"é\n\u{1b}\");
}

#[test]
fn paths_quote_the_keys_that_need_it() {
    let path = FieldPath::keys(["spec", "a"])
        .index(0)
        .key("x.y/z")
        .key("")
        .key("b-c");
    assert_eq!(path.to_string(), r#"spec.a[0]["x.y/z"][""].b-c"#);
    assert_eq!(FieldPath::root().to_string(), ".");
}

#[test]
fn only_close_names_are_suggested() {
    assert_eq!(
        did_you_mean("imagerepo", ["region", "imageRepo"]),
        Some("imageRepo")
    );
    assert_eq!(did_you_mean("md-3", ["md-2", "md-1"]), Some("md-1"));
    assert_eq!(did_you_mean("proxy", ["region", "proxy"]), None);
}

#[test]
fn line_ends_that_hide_a_document_are_named() {
    let text = "apiVersion: v1\rkind: A\r---\rapiVersion: v1\rkind: B\r";
    assert!(refusal(text).contains("lines end in CR alone"));
    assert_eq!(documents(&text.replace('\r', "\r\n")).len(), 2);
}
