//! Tables that `tests/interop/manifest` computes with the real Go libraries.

use std::path::PathBuf;

use capiwasm_manifest::{
    Input, Loader, Variables, first_document, read_text, to_yaml, write_atomically,
};
use serde_json::{Value, json};

/// The known differences, which `docs/reference/inputs.md` lists. Each is refused, never read differently.
#[rustfmt::skip]
const ONLY_GO_ACCEPTS: &[&str] = &[
    r#""a" b"#, r#""a", "b""#, r#""\'""#, "[-]", "[-, -a]", "[a:]", "{a:}", "[?a]", "a: !!b[ 1", "a:\n|\n  x\n",
    "a: \"x\u{2028}y\"", "a: x\u{85}b: y",
    "# c\n\u{feff}a: 1", "${M%?}",
    // Random cases: odd tags, and text after the root.
    "- 's'\n- !!st! 1\n- &x v\n", "a:\n  a: [!!str-1, 1%]\n", "a] # c\n  - -v\n",
    "-\n  -\n    a: |-\n\n    b: \"q\"\n    c:\n      - !!s,r 1\n  - |-\n    x y\n  - >+\n    x y\n\n\n",
    "a? # c\n  a: \"q\\n\"\n  b: # c\n    a: |-\n       z\n      x y\n      x y\nb: \"q\\n\"\nc:\n  a: 1\n  b: no\n",
];

fn table_path(name: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "tests", "tables", name]
        .iter()
        .collect()
}

/// Holds `compute` to a table. A row without `out` is one that Go refuses.
fn check(table: &str, compute: impl Fn(&str) -> Value) {
    let text = read_text(table_path(table)).unwrap();
    let mut differences = Vec::new();
    for line in text.lines() {
        let mut want: Value = serde_json::from_str(line).unwrap();
        let input = want.as_object_mut().unwrap().remove("in").unwrap();
        let got = compute(input.as_str().unwrap());
        if ONLY_GO_ACCEPTS.contains(&input.as_str().unwrap()) {
            assert!(want.get("out").is_some(), "Go refuses {input} too");
            want = json!({});
        }
        if as_go_writes(got.clone()) != as_go_writes(want.clone()) {
            differences.push(format!("{input}\tGo: {want}\tus: {got}"));
        }
    }
    assert!(text.lines().count() > 20);
    assert!(
        differences.is_empty(),
        "{} rows differ:\n{}",
        differences.len(),
        differences.join("\n")
    );
}

/// Go writes a float just above the `int64`s without an exponent, which serde reads as a `u64`.
fn as_go_writes(value: Value) -> Value {
    match value {
        Value::Number(number) if !number.is_i64() => number.as_f64().into(),
        Value::Array(items) => items.into_iter().map(as_go_writes).collect(),
        Value::Object(map) => map
            .into_iter()
            .map(|(key, value)| (key, as_go_writes(value)))
            .collect(),
        other => other,
    }
}

fn first(text: &str) -> Value {
    first_document(text).map_or(json!({}), |out| json!({"out": out}))
}

#[test]
fn scalars_are_read_as_go_reads_them() {
    check("scalars.jsonl", first);
}

#[test]
fn documents_are_read_as_go_reads_them() {
    check("documents.jsonl", first);
}

#[test]
fn streams_are_read_as_kubectl_reads_them() {
    check("streams.jsonl", |text| {
        let input = Input::Text {
            name: "stream".into(),
            text: text.into(),
        };
        Loader::default().load(&[input]).map_or(json!({}), |loaded| {
            json!({"out": Value::from_iter(loaded.documents.into_iter().map(|document| document.value))})
        })
    });
}

#[test]
fn variables_are_substituted_as_clusterctl_does() {
    let variables = Variables::from_iter([
        ("A", "ab/cd.ab"),
        ("B", "Éßx y"),
        ("E", ""),
        ("M", "世a.é"),
        ("N", "2"),
        ("S", "*b"),
    ]);
    check("substitution.jsonl", |text| {
        match variables.substitute("template", text) {
            Ok(out) => json!({"out": out}),
            Err(error) => {
                let messages = error
                    .diagnostics
                    .iter()
                    .map(|diagnostic| diagnostic.message.as_str());
                let mut unset: Vec<_> = messages
                    .filter_map(|m| m.strip_prefix("the variable ")?.strip_suffix(" is not set"))
                    .collect();
                unset.sort_unstable();
                if unset.is_empty() {
                    json!({})
                } else {
                    json!({"unset": unset})
                }
            }
        }
    });
}

#[rustfmt::skip]
const PIECES: &[&str] = &[
    "a", "b c", " ", "\n", "\n", "\n", "\t", "\r", ":", "-", "#", "?", ",", "[", "}", "'", "\"", "\\", "|", ">", "&", "*", "!", "%",
    "@", "<<", "=", "~", "---", "...", "0", "1", "9", ".", "_", "e", "0x", "no", "y", "null", "2001-12-14", "é", "😀", "\0",
    "\u{1b}", "\u{7f}", "\u{85}", "\u{a0}", "\u{2028}", "\u{feff}", "\u{ffff}",
];

fn random_text(random: &mut fastrand::Rng) -> String {
    (0..random.usize(0..5))
        .map(|_| PIECES[random.usize(..PIECES.len())])
        .collect()
}

fn random_value(random: &mut fastrand::Rng, depth: usize) -> Value {
    match random.usize(if depth == 0 { 4..12 } else { 0..12 }) {
        0 | 1 => (0..random.usize(0..4))
            .map(|_| random_value(random, depth - 1))
            .collect(),
        2 | 3 => (0..random.usize(0..4))
            .map(|_| (random_text(random), random_value(random, depth - 1)))
            .collect(),
        4 => [
            json!(null),
            json!(true),
            json!(i64::MIN),
            json!(0.5),
            json!(1e-7),
            json!(1e300),
        ][random.usize(..6)]
        .clone(),
        _ => random_text(random).into(),
    }
}

/// The Go test reads this table back. `UPDATE=1` rewrites it.
#[test]
fn written_yaml_is_what_go_has_read_back() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut values = vec![
        json!({"k".repeat(1100): {"k".repeat(1100): ["a\nb"]}}),
        json!("a\n---\nb"),
        json!({}),
    ];
    values.extend((0..500).map(|_| json!([random_value(&mut random, 3)])));
    let mut table = String::new();
    for value in values {
        let yaml = to_yaml(&value);
        assert_eq!(first_document(&yaml).as_ref(), Ok(&value), "{yaml}");
        table += &format!("{}\n", json!({"in": yaml, "out": value}));
    }
    if std::env::var_os("UPDATE").is_some() {
        write_atomically(table_path("written.jsonl"), &table).unwrap();
    }
    assert!(
        table == read_text(table_path("written.jsonl")).unwrap(),
        "run this test with UPDATE=1, then `make interop`"
    );
}
