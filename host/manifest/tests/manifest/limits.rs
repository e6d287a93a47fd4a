//! Each limit from both sides, and input that is simply broken.

use std::io::{self, Read};

use capiwasm_manifest::{
    ErrorKind, FieldPath, Input, Loader, MAX_DEPTH, MAX_INPUT_BYTES, Variables, first_document,
    parse_own_format, read_stream,
};
use serde_json::Value;

use crate::{load_with, refusal, shown};

fn message(text: &str) -> String {
    first_document(text).unwrap_err().message
}

#[test]
fn nesting_stops_at_the_limit() {
    let shapes: [fn(usize) -> String; 4] = [
        |depth| "[".repeat(depth) + &"]".repeat(depth),
        |depth| "- ".repeat(depth),
        |depth| "- ".repeat(50) + &"[".repeat(depth - 50) + &"]".repeat(depth - 50),
        |depth| {
            format!(
                "- &a {}{}\n- {}*a",
                "[".repeat(50),
                "]".repeat(50),
                "- ".repeat(depth - 51)
            )
        },
    ];
    for shape in shapes {
        first_document(&shape(MAX_DEPTH)).unwrap();
        for depth in [MAX_DEPTH + 1, 100_000] {
            assert!(message(&shape(depth)).contains("limit of 100"));
        }
    }
    let json = |depth| r#"{"a":"#.repeat(depth) + "1" + &"}".repeat(depth);
    load_with(&Loader::default(), &json(MAX_DEPTH)).unwrap();
    for depth in [MAX_DEPTH + 1, 100_000] {
        assert!(refusal(&json(depth)).contains("limit of 100"));
    }
}

#[test]
fn alias_bombs_are_refused() {
    let laughs = |levels: usize| {
        let level = |n: usize| format!("- &a{} [{}]\n", n + 1, format!("*a{n},").repeat(9));
        "- &a0 x\n".to_owned() + &(0..levels).map(level).collect::<String>()
    };
    first_document(&laughs(3)).unwrap();
    assert!(message(&laughs(30)).contains("limit of 99%"));

    let copies = |count| format!("- &a {}\n{}", "x".repeat(100_000), "- *a\n".repeat(count));
    first_document(&copies(90)).unwrap();
    assert!(message(&copies(200)).contains("limit of 100 times its size"));
}

/// A document in which `count` aliases repeat `anchored`.
fn repeating(anchored: &str, count: usize) -> String {
    let aliases = "*a,".repeat(count);
    format!("---\napiVersion: v1\nkind: A\na: &a {anchored}\nb: [{aliases}]\n")
}

fn load_files(count: usize, text: &str) -> Result<usize, String> {
    let file = |index| Input::Text {
        name: format!("{index}.yaml"),
        text: text.into(),
    };
    let loaded = Loader::default().load(&(0..count).map(file).collect::<Vec<_>>());
    loaded
        .map(|loaded| loaded.documents.len())
        .map_err(|error| error.to_string())
}

#[test]
fn the_limit_on_aliases_covers_all_documents_and_files() {
    // Each copies 91 * 1,001 nodes, which is 88,780 more than its 2,311 bytes allow by themselves.
    let document = repeating(&format!("[{}]", "1,".repeat(1000)), 90);
    assert_eq!(load_files(11, &document), Ok(11));
    for (files, documents, place) in [(1, 100, "0.yaml:60:"), (100, 1, "11.yaml:5:")] {
        let error = load_files(files, &document.repeat(documents)).unwrap_err();
        assert!(error.starts_with(place), "{error}");
        assert!(error.contains("limit of 1000000 nodes"), "{error}");
        assert_eq!(error.lines().count(), 1, "{error}");
    }

    let document = repeating(&"x".repeat(100_000), 90);
    assert_eq!(load_files(8, &document), Ok(8));
    assert!(load_files(9, &document).unwrap_err().contains("64 MiB"));
}

#[test]
fn nested_anchors_count_as_copies() {
    let nested = |depth| "&a [".repeat(depth) + &"1,".repeat(20_000) + &"]".repeat(depth);
    first_document(&nested(5)).unwrap();
    assert!(message(&nested(90)).contains("limit of 1000000 nodes"));
}

#[test]
fn our_own_files_are_refused_in_our_words_past_their_limits() {
    let read = |text: &str| parse_own_format::<Value>("a.yaml", text).map_err(|e| e.to_string());
    let too_large = "a.yaml is larger than the limit of 250000 YAML nodes, with aliases expanded";
    let too_deep = "a.yaml nests maps and lists deeper than the limit of 64";
    let list = |items| "- 1\n".repeat(items);
    let aliases = |count| format!("- &a [{}]\n{}", "1,".repeat(999), "- *a\n".repeat(count));
    let nested = |depth| "[".repeat(depth) + &"]".repeat(depth);
    for (within, past, words) in [
        (list(249_999), list(250_000), too_large),
        (aliases(240), aliases(260), too_large),
        (nested(64), nested(65), too_deep),
        (nested(64), nested(100_000), too_deep),
        (
            list(1),
            "---\na\n".repeat(2000),
            "must contain exactly one YAML document",
        ),
    ] {
        read(&within).unwrap();
        let error = read(&past).map(drop).unwrap_err();
        assert!(error.contains(words), "{error}");
    }
}

#[test]
fn keys_that_kubernetes_would_pick_between_are_refused() {
    for text in [
        "1: a\n'1': b",
        "'true': a\nyes: b",
        "1: a\n1.0: b",
        "0.1: a\n0.10000000001: b",
        "<<: {1: a}\n'1': b",
        "<<: [{1: a}, {'1': b}]",
    ] {
        assert!(message(text).contains("at random"), "{text}");
    }
}

#[test]
fn comments_that_touch_stop_at_the_limit() {
    let items = |count| "- 'a'#b\n".repeat(count);
    assert_eq!(first_document(&items(32)), Ok(vec!["a"; 32].into()));
    assert_eq!(
        first_document(&items(33)).unwrap_err().to_string(),
        "line 33, column 6: put a space before this `#`: comments without one are over the limit of 32"
    );
    load_with(&Loader::default(), &[items(32), items(32)].join("---\n")).unwrap();
}

#[test]
fn a_stream_stops_at_the_limit() {
    let largest = read_stream("<stdin>", io::repeat(b'#').take(MAX_INPUT_BYTES as u64));
    assert_eq!(largest.unwrap().len(), MAX_INPUT_BYTES);
    let error = read_stream("<stdin>", io::repeat(b'#')).unwrap_err();
    assert_eq!(error.kind, ErrorKind::Refused);
    assert!(
        error
            .to_string()
            .contains("<stdin> is larger than the limit of 256 MiB")
    );
}

#[test]
fn substitution_cannot_nest_or_grow_without_end() {
    let variables = Variables::from_iter([("A", "a".repeat(1000))]);
    let nested =
        |operator: &str, depth| format!("${{A{operator}").repeat(depth) + "x" + &"}".repeat(depth);
    let error = |text: &str| {
        variables
            .substitute("in.yaml", text)
            .unwrap_err()
            .to_string()
    };
    variables.substitute("in.yaml", &nested(":-", 32)).unwrap();
    assert!(error(&nested(":-", 33)).contains("limit of 32"));
    assert!(error(&nested("//a/", 4).replace('x', "xx")).contains("limit of 256 MiB"));
}

#[test]
fn random_text_gives_objects_or_an_error_that_can_be_shown() {
    #[rustfmt::skip]
    const PIECES: &[&str] = &[
        "apiVersion: v1\n", "kind: List\n", "kind: A\n", "items:\n", "- ", "  ", "a: ", "\n", "\r", "\t", "---", "...", "é", "\u{feff}", "{", "}", "[",
        "]", "\"", "'", "#", "|", "? ", "&a ", "*a", "!t ", "<<: ", "${A}", "${ B }", "${U}", "$$", "${", "\\",
    ];
    let mut random = fastrand::Rng::with_seed(1);
    let variables = Some(Variables::from_iter([("A", "é\nb: 1"), ("B", "")]));
    let loaders = [
        Loader::default(),
        Loader {
            variables,
            ..Loader::default()
        },
    ];
    let (mut loaded, mut refused) = (0, 0);
    for round in 0..4000 {
        let tail: String = (0..random.usize(0..8))
            .map(|_| PIECES[random.usize(..PIECES.len())])
            .collect();
        let head = ["", "apiVersion: v1\nkind: A\na: "][random.usize(..2)];
        match load_with(&loaders[round % 2], &format!("{head}{tail}")) {
            Ok(all) => {
                loaded += all
                    .documents
                    .iter()
                    .filter(|document| document.locate(&FieldPath::keys(["a"])).line > 0)
                    .count()
            }
            Err(error) => refused += usize::from(shown(&error).contains("in.yaml:")),
        }
    }
    assert!(
        loaded > 200 && refused > 200,
        "{loaded} loaded, {refused} refused"
    );
}
