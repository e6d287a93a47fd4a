use capiwasm_sdk::prelude::*;
use capiwasm_sdk::testing::Fixture;

use crate::editing;

const ROLE: &str = "infrastructure";

fn spec(spec: Value) -> Fixture {
    Fixture::new().template(ROLE, "example.com/v1", "Thing", spec)
}

#[test]
fn creates_every_missing_parent() -> Result {
    let bare = Fixture::new().object(ROLE, json!({"kind": "Thing", "spec": null}));
    let outcome = editing!(bare, |t| t.set("nics[0].tags[\"a.b/c\"]", 1))?;
    assert_eq!(
        outcome.spec(ROLE),
        &json!({"nics": [{"tags": {"a.b/c": 1}}]})
    );
    Ok(())
}

#[test]
fn nothing_changed_is_no_patch() -> Result {
    let outcome = editing!(spec(json!({"a": {"b": 1}})), |t| {
        t.remove("a")?;
        t.set("a.b", 1)?;
        t.set("x.y", None::<bool>)?;
        t.merge("x", json!({"y": {"z": null}}))?;
        t.merge_entries("x.list", "name", Vec::<Value>::new())?;
        t.remove("x.y")
    })?;
    assert!(outcome.patches.is_empty());
    Ok(())
}

#[test]
fn the_patch_names_only_what_changed() -> Result {
    let before = json!({"keep": 1, "gone": 1, "grows": [1], "turns": [1, 2], "map": {}});
    let outcome = editing!(spec(before), |t| {
        t.remove("gone")?;
        t.set("grows[1]", 2)?;
        t.remove("turns[0]")?;
        t.merge("map", json!({"a/~b": "", "unset": null}))?;
        t.set(".metadata.labels.tier", "web")
    })?;
    let expected = json!([
        {"op": "add", "path": "/metadata/labels", "value": {"tier": "web"}},
        {"op": "remove", "path": "/spec/template/spec/gone"},
        {"op": "add", "path": "/spec/template/spec/grows/-", "value": 2},
        {"op": "add", "path": "/spec/template/spec/map/a~1~0b", "value": ""},
        {"op": "replace", "path": "/spec/template/spec/turns", "value": [2]},
    ]);
    assert_eq!(outcome.patches[ROLE], expected);
    Ok(())
}

#[test]
fn lists_merge_by_key_and_keep_their_order() -> Result {
    let before = spec(json!({"l": [{"name": "b", "old": 1}, {"name": "a"}]}));
    fn entries() -> [Value; 2] {
        [json!({"name": "c"}), json!({"name": "b", "new": 2})]
    }
    let merged = editing!(before, |t| t.merge_entries("l", "name", entries()))?;
    assert_eq!(
        merged.spec(ROLE)["l"],
        json!([{"name": "b", "old": 1, "new": 2}, {"name": "a"}, {"name": "c"}])
    );
    let set = editing!(before, |t| t.set_entries("l", "name", entries()))?;
    assert_eq!(
        set.spec(ROLE)["l"],
        json!([{"name": "b", "new": 2}, {"name": "a"}, {"name": "c"}])
    );
    Ok(())
}

#[test]
fn finds_an_entry_by_a_field() -> Result {
    let before = spec(json!({"resources": [{"kind": "Group"}, {"kind": "Pool", "size": 2}]}));
    let outcome = editing!(before, |t| {
        assert_eq!(t.get::<u8>("resources[kind=Other].size")?, None);
        let size = t.get::<u8>("resources[kind=Pool].size")?;
        t.set("resources[kind=Pool].spec.count", size)?;
        t.remove("resources[kind=Group]")
    })?;
    assert_eq!(
        outcome.spec(ROLE)["resources"],
        json!([{"kind": "Pool", "size": 2, "spec": {"count": 2}}])
    );
    Ok(())
}

#[test]
fn fails_closed() {
    #[derive(Deserialize)]
    enum Mode {
        On,
        Off,
    }
    let before = spec(json!({"text": "secret", "l": [{"k": "x"}, {"k": "x"}]}));
    macro_rules! refuses {
        ($(|$t:ident| $body:expr => $message:expr,)*) => {$(
            let error = editing!(before, |$t| $body).unwrap_err().to_string();
            assert_eq!(error, format!("infrastructure: spec.template.spec.{}", $message));
        )*};
    }
    refuses! {
        |t| t.set("text.a", 1) => "text.a: expected an object that holds a, found a string",
        |t| t.merge("text", json!({"a": 1})) => "text: expected an object, found a string",
        |t| t.get::<bool>("text").map(drop) => "text: expected a boolean",
        |t| t.items("text").map(drop) => "text: expected a list, found a string",
        |t| t.items("l")?[1].get::<u8>("k").map(drop) => "l[1].k: expected u8",
        |t| t.get::<Mode>("text").map(drop) => "text: expected `On` or `Off`",
        |t| t.at("l")?.get::<u8>(".spec.template.spec.text").map(drop) => "text: expected u8",
        |t| t.set("l[3]", 1) => "l[3]: cannot add entry 3 to a list of 2",
        |t| t.set("l[k=y].a", 1) => "l[k=y].a: no entry has k \"y\"",
        |t| t.has("l[k=x]").map(drop) => "l[k=x]: several entries have k \"x\"",
        |t| t.set_entries("l", "k", [json!({"k": "x"})]) => "l: several entries have k \"x\"",
        |t| t.set_entries("m", "k", [json!({"k": "y"}), json!({"k": "y"})]) => "m: k \"y\" is given twice",
        |t| t.set_entries("m", "k", [json!({})]) => "m: a new entry has no string k",
        |t| t.set("l[+1]", 1) => r#"l[+1]: not a path: write a.b, list[0], list[name=x] or map["a.b"]"#,
        |t| t.set("l[4294967296]", 1) => r#"l[4294967296]: not a path: write a.b, list[0], list[name=x] or map["a.b"]"#,
        |t| t.set("a..b", 1) => r#"a..b: not a path: write a.b, list[0], list[name=x] or map["a.b"]"#,
    }
}

#[test]
fn a_refused_path_creates_nothing() -> Result {
    let outcome = editing!(spec(json!({})), |t| {
        assert!(t.set("a.b[k=x].c", 1).is_err());
        Ok(())
    })?;
    assert!(outcome.patches.is_empty());
    Ok(())
}

fn random(rng: &mut fastrand::Rng, depth: u8) -> Value {
    match rng.u8(..if depth == 0 { 2 } else { 6 }) {
        0 => rng.u8(..2).into(),
        1 => "text".into(),
        2 => (0..rng.u8(..4)).map(|_| random(rng, depth - 1)).collect(),
        _ => (0..rng.u8(..4))
            .map(|_| {
                (
                    ["a", "", "-", "~0/1"][rng.usize(..4)],
                    random(rng, depth - 1),
                )
            })
            .collect(),
    }
}

#[test]
fn a_derived_patch_gives_the_edited_object() -> Result {
    struct Replace;
    impl Plugin for Replace {
        fn generate(topology: &mut Topology, _: &Variables) -> Result {
            let new: Value = topology.settings()?;
            topology
                .templates_mut()
                .try_for_each(|template| template.set("", &new))
        }
    }
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..1000 {
        let (old, new) = (random(&mut rng, 3), random(&mut rng, 3));
        let outcome = spec(old.clone())
            .settings(new.clone())
            .generate::<Replace>()?;
        assert_eq!(outcome.spec(ROLE), &new);
        assert_eq!(outcome.patches.is_empty(), old == new);
    }
    Ok(())
}

/// The SDK keeps `spec.template.spec` apart until a path starts at the root.
#[test]
fn a_path_from_the_root_gives_the_same_patch_as_its_short_form() -> Result {
    const SEEN: Rule = Rule::warning("SEEN", "What each read and edit gave.");
    struct Replay;
    impl Plugin for Replay {
        const RULES: &[Rule] = &[SEEN];

        fn generate(topology: &mut Topology, _: &Variables) -> Result {
            let edits: Vec<(u8, String, Value)> = topology.settings()?;
            let template = topology.templates_mut().next().unwrap();
            let mut seen = Vec::new();
            for (how, path, value) in edits {
                let result = match how {
                    0 => template.remove(&path),
                    1 => template.merge(&path, value),
                    2 => template
                        .get::<Value>(&path)
                        .map(|value| seen.push(json!(value))),
                    _ => template.set(&path, value),
                };
                seen.push(json!(result.map_err(|error| error.to_string())));
            }
            topology.report(SEEN, "", json!(seen));
            Ok(())
        }
    }
    let mut rng = fastrand::Rng::with_seed(2);
    for _ in 0..2000 {
        let inner = random(&mut rng, 2);
        let objects = [
            json!({}),
            json!({"spec": null}),
            json!({"spec": {"other": 1}}),
            json!({"spec": {"template": {}}}),
            json!({"spec": {"template": {"spec": null, "metadata": {}}}}),
            json!({"spec": {"template": {"spec": inner}}}),
        ];
        let before = Fixture::new().object(ROLE, objects[rng.usize(..10).min(5)].clone());
        let (mut mixed, mut rooted) = (Vec::new(), Vec::new());
        for _ in 0..rng.u8(1..5) {
            let path = ["", "a", "a.a", "a[0]", "b.c[0].d"][rng.usize(..5)];
            let long = format!(".spec.template.spec.{path}");
            let long = long.trim_end_matches('.');
            let (how, value) = (rng.u8(..5), random(&mut rng, 1));
            mixed.push(json!([
                how,
                if rng.u8(..4) == 0 { long } else { path },
                value
            ]));
            rooted.push(json!([how, long, value]));
        }
        let replay = |edits: &[Value]| {
            let outcome = before.clone().settings(json!(edits)).generate::<Replay>();
            outcome.map(|outcome| (outcome.patches, outcome.findings))
        };
        assert_eq!(replay(&mixed)?, replay(&rooted)?, "{mixed:?}");
    }
    Ok(())
}
