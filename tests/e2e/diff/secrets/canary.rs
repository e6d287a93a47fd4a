//! A canary goes through each template function, and no output has it in any encoding.
//!
//! No list of encodings is complete. So each command runs with two canaries, and must print the same
//! for both: output that does not depend on the canary cannot have it.

use std::collections::BTreeSet;
use std::fs;

use capiwasm_gotemplate::{Dialect, Template};
use serde_json::json;

use super::{Manifests, patch, printed, sides};
use crate::support::checkout;

const SEED: u64 = 1729;

/// Go's own functions. Sprig's are in the table that is checked against Sprig.
const BUILTINS: &str =
    "and call eq ge gt html index js le len lt ne not or print printf println slice urlquery";

/// The first four have the canary.
const ARGUMENTS: [&str; 6] = [
    ".login",
    "(len .login)",
    "(list .login 1)",
    "(dict \"k\" .login)",
    "3",
    "\"k\"",
];

const SUITE: &str = "version: 1
inputs: [new.yaml]
cluster: '*'
tests:
  - {name: snapshot, expect: [{snapshot: snapshots/}]}
  - {name: equals, expect: [{role: infrastructure, path: spec, equals: {region: south}}]}
  - {name: same, expect: [{sameAs: [old.yaml]}]}
";

/// Two that have different lengths, and the characters that functions treat specially.
pub fn canaries() -> [String; 2] {
    let mut random = fastrand::Rng::with_seed(SEED);
    [5, 7].map(|length| {
        let mut word = || -> String { (0..length).map(|_| random.alphabetic()).collect() };
        format!("{}&{} x/{}.9", word(), word(), word())
    })
}

fn functions() -> BTreeSet<String> {
    let table = fs::read_to_string(checkout("host/gotemplate/tests/tables/functions.txt")).unwrap();
    let sprig = table.lines().filter_map(|line| line.strip_suffix(" exact"));
    sprig.chain(BUILTINS.split(' ')).map(Into::into).collect()
}

/// A template that calls a function with the canary, and whether it runs.
///
/// Of the calls that are tried, it is the first whose result depends on the canary.
fn call_of(function: &str, random: &mut fastrand::Rng) -> (String, bool) {
    let mut best = None;
    for attempt in 0..120 {
        let count = 1 + attempt / 24;
        let mut arguments: Vec<_> = (0..count).map(|_| ARGUMENTS[random.usize(..6)]).collect();
        arguments[random.usize(..count)] = ARGUMENTS[random.usize(..4)];
        let source = format!(
            "{{{{ {function} {} | toString | toJson }}}}",
            arguments.join(" ")
        );
        let template = Template::parse(&source, Dialect::Patch).unwrap();
        let [first, second] = canaries().map(|canary| {
            let data = json!({"login": canary});
            let result = template.render(data.as_object().unwrap());
            result
                .map(|rendered| rendered.text)
                .map_err(|error| error.message)
        });
        let rank = (first.is_ok() && second.is_ok(), first != second);
        if best.as_ref().is_none_or(|(_, best)| rank > *best) {
            best = Some((source, rank));
        }
        if rank == (true, true) {
            break;
        }
    }
    let (source, (runs, _)) = best.unwrap();
    (source, runs)
}

/// The Cluster `demo` has a patch for each call that runs. Each call that fails ends a render, so it
/// has a Cluster and a class of its own.
fn fleets(calls: &[(String, (String, bool))], login: &str) -> [Manifests; 2] {
    let mut old = Manifests::sample().with_login(login);
    let mut new = old.clone();
    let class = old.object("ClusterClass").clone();
    let cluster = old.object("Cluster").clone();
    let patches = new.object("ClusterClass")["spec"]["patches"]
        .as_array_mut()
        .unwrap();
    let running = calls.iter().filter(|(_, (_, runs))| *runs);
    patches.extend(running.map(|(function, (source, _))| patch(function, source)));

    let failing = calls.iter().filter(|(_, (_, runs))| !runs);
    for (number, (function, (source, _))) in failing.enumerate() {
        let (mut class, mut cluster) = (class.clone(), cluster.clone());
        let name = json!(format!("failing-{number}"));
        class["metadata"]["name"] = name.clone();
        cluster["metadata"]["name"] = name.clone();
        cluster["spec"]["topology"]["classRef"]["name"] = name;
        old.0.extend([class.clone(), cluster.clone()]);
        class["spec"]["patches"] = json!([patch(function, source)]);
        new.0.extend([class, cluster]);
    }
    [old, new]
}

/// All that the commands print and write, by what it is.
fn outputs([old, new]: &[Manifests; 2], env: &str, flags: &str) -> Vec<(&'static str, String)> {
    let folder = sides(old, new, env);
    folder.write("a.test.yaml", SUITE);
    let commands = [
        "diff old.yaml new.yaml",
        "diff old.yaml new.yaml -o markdown",
        "diff new.yaml old.yaml -o json",
        "render new.yaml --explain -o json",
        "test --update",
        "test -o json --junit report.xml",
    ];
    let mut outputs: Vec<_> = commands
        .map(|command| (command, printed(&folder, &format!("{command} {flags}"))))
        .into();
    for file in ["report.xml", "snapshots/default/demo.snap"] {
        let text = fs::read_to_string(folder.path().join(file));
        let text = text.unwrap_or_else(|error| panic!("{file}: {error}\n{}", outputs[0].1));
        let timeless = text.split(' ').filter(|word| !word.starts_with("time="));
        outputs.push((file, timeless.collect::<Vec<_>>().join(" ")));
    }
    outputs
}

#[track_caller]
pub fn assert_same(what: &str, first: &str, second: &str) {
    let difference = first.lines().zip(second.lines()).find(|(a, b)| a != b);
    assert_eq!(difference, None, "{what} depends on the canary");
    assert_eq!(first.len(), second.len(), "{what} depends on the canary");
    for canary in canaries() {
        for word in canary
            .split(['&', ' ', '/', '.'])
            .filter(|word| word.len() > 4)
        {
            assert!(!first.contains(word), "{what} has {word}");
        }
    }
}

#[test]
fn no_template_function_lets_a_canary_out() {
    let mut random = fastrand::Rng::with_seed(SEED);
    let calls: Vec<_> = functions()
        .into_iter()
        .map(|function| {
            let call = call_of(&function, &mut random);
            (function, call)
        })
        .collect();
    let running = calls.iter().filter(|(_, (_, runs))| *runs).count();
    assert!(running > 170, "only {running} of {} calls run", calls.len());

    let [first, second] = canaries();
    let password = |canary| outputs(&fleets(&calls, canary), "", "--env-file ci.env");
    let hidden = password(&first);
    for ((what, first), (_, second)) in hidden.iter().zip(password(&second)) {
        assert_same(what, first, &second);
        assert!(first.contains("(hidden)"), "{what} hides nothing:\n{first}");
    }

    // The same as a plain variable, which is sensitive only because the flag supplies it.
    let plain = fleets(&calls, "${A}").map(|fleet| fleet.replacing(r#""format":"password","#, ""));
    let explained = |canary: &str, flags: &str| {
        let folder = sides(&plain[0], &plain[1], &format!("A='{canary}'"));
        printed(
            &folder,
            &format!("render new.yaml --explain -o json --env-file ci.env{flags}"),
        )
    };
    // A function such as `title` leaves one canary as it is, which then shows as its name.
    let unnamed = |canary| explained(canary, "").replace("${A}", "(hidden)");
    assert_same("--explain", &unnamed(&first), &unnamed(&second));
    assert!(explained(&first, " --show-values").contains(&first));
}
