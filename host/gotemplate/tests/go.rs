//! Holds the crate to what Go made of the same templates. `tests/interop/gotemplate` writes the tables.

use std::collections::BTreeMap;
use std::path::PathBuf;

use capiwasm_gotemplate::{Dialect, Error, ErrorKind, Rendered, Template};
use data_encoding::BASE64;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Map, Value, json};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Row {
    template: String,
    #[serde(default)]
    naming: bool,
    #[serde(flatten)]
    outcome: Outcome,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
enum Outcome {
    Output(String),
    /// The output is not UTF-8.
    Binary(IgnoredAny),
    ParseError(String),
    Error(String),
}

impl Row {
    fn run(&self, data: &Map<String, Value>) -> Result<Rendered, Error> {
        let dialect = if self.naming {
            Dialect::Name
        } else {
            Dialect::Patch
        };
        Template::parse(&self.template, dialect)?.render(data)
    }

    fn agrees(&self, ours: &Result<Rendered, Error>, same_words: bool) -> bool {
        let is_like = |error: &Error, kind, message: &str| {
            let cause = error
                .message
                .split_once(">: ")
                .map_or(&*error.message, |(_, cause)| cause);
            error.kind == kind && (!same_words || message.contains(cause))
        };
        match (&self.outcome, ours) {
            (Outcome::Output(text), Ok(rendered)) => {
                rendered.text == *text && rendered.warnings.is_empty()
            }
            (Outcome::Binary(_), Err(error)) => error.kind == ErrorKind::Unsupported,
            (Outcome::ParseError(message), Err(error)) => is_like(error, ErrorKind::Parse, message),
            (Outcome::Error(message), Err(error)) => is_like(error, ErrorKind::Execute, message),
            _ => false,
        }
    }
}

/// Fails on any disagreement, and returns the share of the rows that was refused instead.
fn check(table: &str, data: &Map<String, Value>, same_words: bool) -> f64 {
    let rows: Vec<Row> = table
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    let (mut wrong, mut refused) = (0, 0);
    for row in &rows {
        let ours = row.run(data);
        if row.agrees(&ours, same_words) {
            continue;
        }
        let is_refusal = ours
            .as_ref()
            .is_err_and(|error| error.kind == ErrorKind::Unsupported);
        *(if is_refusal { &mut refused } else { &mut wrong }) += 1;
        let verdict = if is_refusal { "refused" } else { "WRONG" };
        println!(
            "{verdict} {:?}\n    Go:   {:?}\n    ours: {ours:?}",
            row.template, row.outcome
        );
    }
    println!("{} rows, {wrong} wrong, {refused} refused", rows.len());
    assert_eq!(wrong, 0);
    f64::from(refused) / rows.len() as f64
}

fn data() -> Map<String, Value> {
    serde_json::from_str(include_str!("tables/data.json")).unwrap()
}

#[test]
fn written_templates_give_gos_output_or_gos_words() {
    assert_eq!(
        check(include_str!("tables/written.jsonl"), &data(), true),
        0.0
    );
}

#[test]
fn random_templates_never_give_anything_but_gos_result() {
    let committed = || PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("tests/tables/random.jsonl");
    let path = std::env::var_os("RANDOM_TEMPLATES").map_or_else(committed, PathBuf::from);
    assert!(check(&std::fs::read_to_string(path).unwrap(), &data(), false) < 0.03);
}

#[test]
fn sprigs_functions_run_or_are_refused_by_name_or_are_absent() {
    for line in include_str!("tables/functions.txt").lines() {
        let (name, status) = line.split_once(' ').unwrap();
        let dead_branch = Template::parse(
            &format!("{{{{ if false }}}}{{{{ {name} }}}}{{{{ end }}}}"),
            Dialect::Patch,
        );
        if status == "absent" {
            assert!(
                dead_branch.unwrap_err().help.unwrap().contains("hermetic"),
                "{name}"
            );
            continue;
        }
        assert_eq!(dead_branch.unwrap().render(&Map::new()).unwrap().text, "");
        let call = Template::parse(&format!("{{{{ {name} }}}}"), Dialect::Patch)
            .unwrap()
            .render(&Map::new());
        let is_refused = call.is_err_and(|error| {
            error
                .message
                .contains(&format!("cannot reproduce `{name}`"))
        });
        assert_eq!(is_refused, status == "refused", "{name}");
    }
}

const THROWAWAY_KEYS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/throwaway-keys");

fn key_file(name: &str) -> String {
    std::fs::read_to_string(format!("{THROWAWAY_KEYS}/{name}")).unwrap()
}

#[test]
fn a_custom_certificate_behaves_as_gos_struct() {
    let mut data = json!({});
    for entry in std::fs::read_dir(THROWAWAY_KEYS).unwrap() {
        let name = entry.unwrap().file_name().into_string().unwrap();
        let (stem, extension) = name.split_once('.').unwrap();
        data[extension][stem] = BASE64.encode(key_file(&name).as_bytes()).into();
    }
    let table = include_str!("tables/certificates.jsonl");
    assert_eq!(check(table, data.as_object().unwrap(), true), 0.0);
}

/// Whether Go accepts a file as it is, and with one bit of each byte flipped in turn.
#[derive(Deserialize)]
struct Verdicts {
    file: String,
    intact: bool,
    flipped: BTreeMap<u8, String>,
}

#[test]
fn no_certificate_or_key_passes_that_go_fails_on() {
    let build = Template::parse(
        "{{ $_ := buildCustomCert (b64enc .crt) (b64enc .key) }}",
        Dialect::Patch,
    )
    .unwrap();
    let sound = json!({"crt": key_file("ed25519.crt"), "key": key_file("ed25519.key")});
    let (mut wrong, mut refused_intact) = (Vec::new(), Vec::new());
    let (mut go_accepts, mut refused) = (0, 0);
    for line in include_str!("tables/damaged-certificates.jsonl").lines() {
        let Verdicts {
            file,
            intact,
            flipped,
        } = serde_json::from_str(line).unwrap();
        let text = key_file(&file);
        let [_, begin, body @ .., end] = &text.lines().collect::<Vec<_>>()[..] else {
            panic!("{file} is not a label and a block");
        };
        let accepts = |bytes: &[u8]| {
            let mut data = sound.clone();
            data[file.split_once('.').unwrap().1] =
                [begin, &*BASE64.encode(bytes), end].join("\n").into();
            let result = build.render(data.as_object().unwrap());
            result
                .inspect_err(|error| assert_eq!(error.kind, ErrorKind::Unsupported))
                .is_ok()
        };
        let bytes = BASE64.decode(body.concat().as_bytes()).unwrap();
        match (accepts(&bytes), intact) {
            (true, false) => wrong.push(file.clone()),
            (false, true) => {
                refused_intact.push(file);
                continue;
            }
            _ => {}
        }
        for (bit, verdicts) in flipped {
            assert_eq!(verdicts.len(), bytes.len());
            for (index, verdict) in verdicts.chars().enumerate() {
                let mut damaged = bytes.clone();
                damaged[index] ^= 1 << bit;
                go_accepts += usize::from(verdict == '+');
                match (accepts(&damaged), verdict) {
                    (true, '-') => wrong.push(format!("{file}: bit {bit} of byte {index}")),
                    (false, '+') => refused += 1,
                    _ => {}
                }
            }
        }
    }
    assert_eq!(wrong, [""; 0]);
    assert_eq!(refused_intact, ["three_primes.key"]);
    println!("refused {refused} of the {go_accepts} damaged files that Go accepts");
    assert!(refused * 10 < go_accepts);
}
