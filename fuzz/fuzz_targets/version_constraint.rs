//! A version and two constraints, for Sprig's `semver` and `semverCompare`.

#![no_main]

use std::sync::LazyLock;

use capiwasm_fuzz::parts;
use capiwasm_gotemplate::{Dialect, Template};
use serde_json::Map;

static ALLOWS: LazyLock<Template> = LazyLock::new(|| parse("{{ semverCompare .a .b }}"));
static CANONICAL: LazyLock<Template> = LazyLock::new(|| parse("{{ semver .a }}"));
static ORDER: LazyLock<Template> = LazyLock::new(|| parse("{{ (semver .a).Compare (semver .b) }}"));

libfuzzer_sys::fuzz_target!(|input: &str| {
    let [version, first, second] = parts(input);
    constraints_combine(version, first, second);
    versions_are_ordered(version, first);
});

fn parse(source: &str) -> Template {
    Template::parse(source, Dialect::Patch).unwrap()
}

fn run(template: &Template, a: &str, b: &str) -> Option<String> {
    let data = Map::from_iter([("a".into(), a.into()), ("b".into(), b.into())]);
    template.render(&data).ok().map(|rendered| rendered.text)
}

fn allows(constraint: &str, version: &str) -> Option<bool> {
    run(&ALLOWS, constraint, version).map(|text| text.parse().unwrap())
}

fn constraints_combine(version: &str, first: &str, second: &str) {
    let (Some(one), Some(other)) = (allows(first, version), allows(second, version)) else {
        return;
    };
    let joined = |separator| allows(&format!("{first} {separator} {second}"), version);
    assert!(joined("||").is_none_or(|either| either == (one || other)));
    // One prerelease in a list of comparisons lets all of them match prereleases.
    if !version.contains('-') && !first.contains('|') && !second.contains('|') {
        assert!(joined(",").is_none_or(|both| both == (one && other)));
    }
}

fn versions_are_ordered(a: &str, b: &str) {
    let Some(canonical) = run(&CANONICAL, a, "") else {
        return;
    };
    let order = |a, b| run(&ORDER, a, b).map(|text| text.parse::<i8>().unwrap());
    assert!(order(a, &canonical).is_none_or(|order| order == 0));
    let Some(b_to_a) = order(b, a) else { return };
    assert_eq!(order(a, b), Some(-b_to_a));
    for (operator, holds) in [("<", b_to_a < 0), ("=", b_to_a == 0), (">", b_to_a > 0)] {
        let allowed = allows(&format!("{operator}{canonical}"), b);
        assert!(b.contains('-') || allowed.is_none_or(|allowed| allowed == holds));
    }
}
