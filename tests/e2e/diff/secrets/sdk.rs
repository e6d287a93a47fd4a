//! The canary of [`super::canary`], through each helper of the SDK that takes a value.
//!
//! The plugin runs natively, on the SDK's own fixture, so that the test compiles no WebAssembly.

use std::collections::BTreeMap;
use std::sync::Arc;

use capiwasm_manifest::{Input, Loader};
use capiwasm_protocol::{self as protocol, Answer, Cause, Consequence, Extension, Request};
use capiwasm_review::diff::Update;
use capiwasm_review::secrets::{Outcome, Secrets, Side};
use capiwasm_sdk::prelude::*;
use capiwasm_sdk::testing::{self, Fixture};
use capiwasm_topology::{Environment, Fleet, RenderOptions};

use super::Manifests;
use super::canary::{assert_same, canaries};

const RULE: Rule = Rule::warning("CAN01", "Says what it is given.");

type Helper = fn(&mut Template, &str) -> Result;

/// Each gets the control plane's template, and the canary in upper case or as it is.
const HELPERS: &[(&str, Helper)] = &[
    ("set", |t, s| t.set("x", s)),
    ("set, as a key", |t, s| t.set(&format!("x[\"{s}\"]"), 1)),
    ("set, a length", |t, s| t.set("x", s.len())),
    ("set, bytes", |t, s| t.set("x", &s.as_bytes()[..5])),
    ("merge", |t, s| t.merge("x", json!({s: {"y": s}}))),
    ("set_entries", |t, s| {
        t.set_entries("x", "name", [json!({"name": s, "y": s})])
    }),
    ("merge_entries", |t, s| {
        t.merge_entries("x", "name", [json!({"name": s, "y": s})])
    }),
    ("remove", |t, s| {
        t.set("x", s).and(t.remove(&format!("x[name={s}]")))
    }),
    ("get", |t, s| t.set("x", s).and(t.get::<u8>("x").map(drop))),
    ("items", |t, s| t.set("x", s).and(t.items("x").map(drop))),
    ("error", |t, s| Err(t.error(&format!("x[name={s}]"), s))),
    ("Error::new", |_, s| Err(Error::new(s))),
    ("report", |t, s| {
        t.report(RULE, &format!("x[name={s}]"), s);
        Ok(())
    }),
    ("required", |t, s| {
        t.at("x")?.required(RULE, &format!("y[\"{s}\"]"))
    }),
    ("one_of", |t, s| {
        t.set("x", s).and(t.at("")?.one_of(RULE, "x", &["a"]))
    }),
    ("in_range", |t, s| {
        t.set("x", s.len())
            .and(t.at("")?.in_range(RULE, "x", 0..=1))
    }),
    ("parse", |t, s| {
        t.set("x", s)
            .and(t.at("")?.parse::<Cidr>(RULE, "x").map(drop))
    }),
    ("set_files", |t, s| {
        let file = kubeadm::File::new(format!("/{s}"), format!("a\n{s}\n"));
        kubeadm::set_files(t, [file.owner(s)])
    }),
    ("File::from_secret", |t, s| {
        kubeadm::set_files(t, [kubeadm::File::from_secret("/a", s, s)])
    }),
    ("set_args", |t, s| {
        kubeadm::set_args(t, "clusterConfiguration.scheduler.extraArgs", [(s, s)])
    }),
    ("set_kubelet_args", |t, s| {
        kubeadm::set_kubelet_args(t, [("v", s)])
    }),
    ("Cidr", |t, s| {
        let range: Cidr = format!("10.{}.0.0/16", s.len()).parse()?;
        t.set("x", range.subnet(24, 1).map(|part| part.to_string()))
    }),
    ("Cidr, an error", |_, s| s.parse::<Cidr>().map(drop)),
    ("Version", |t, s| {
        t.set(
            "x",
            format!("1.{}.0", s.len()).parse::<Version>()?.to_string(),
        )
    }),
    ("Version, an error", |_, s| s.parse::<Version>().map(drop)),
];

#[derive(Deserialize, JsonSchema)]
struct Login(String);

struct Leaky;

impl Plugin for Leaky {
    const VARIABLES: &[Variable] = &[Variable::optional::<Login>("passphrase")];
    const RULES: &[Rule] = &[RULE];

    fn generate(topology: &mut Topology, variables: &Variables) -> Result {
        let settings: BTreeMap<String, String> = topology.settings()?;
        let login = variables.for_cluster::<Login>()?;
        let is_canary = login
            .as_ref()
            .is_some_and(|login| canaries().contains(&login.0));
        if settings["case"] == "picky" && !is_canary {
            return Err(Error::new("this is no canary"));
        }
        let Some(login) = login else {
            return Ok(());
        };
        let (_, helper) = HELPERS
            .iter()
            .find(|(name, _)| *name == settings["helper"])
            .unwrap();
        let text = match settings["case"].as_str() {
            "same" => login.0.clone(),
            _ => login.0.to_uppercase(),
        };
        for template in topology.select_mut(&[kubeadm::CONTROL_PLANE])? {
            template.set("public", "for all to see")?;
            helper(template, &text)?;
        }
        Ok(())
    }

    fn compare(before: &Topology, after: &Topology) -> Result {
        for change in after.changes_since(before, kubeadm::CONTROL_PLANE)? {
            change.immutable(RULE, &["x"])?;
            change.immutable_once_set(RULE, &["x"])?;
            change
                .after
                .at("")?
                .unchanged_since(&change.before.at("")?, RULE, "x", None)?;
        }
        Ok(())
    }
}

fn fixture(request: &Request) -> Fixture {
    let mut fixture = Fixture::new().settings(json!(request.settings));
    for item in &request.items {
        fixture = fixture.object(&item.uid, json!(item.object));
    }
    for variable in &request.variables {
        fixture = fixture.variable(&variable.name, json!(variable.value));
    }
    fixture
}

/// It also logs all that it wrote.
fn answer(result: Result<testing::Outcome>) -> Answer<Vec<protocol::Patch>> {
    let outcome = match result {
        Ok(outcome) => outcome,
        Err(error) => return Answer::failed(Cause::Error, error.to_string()),
    };
    let patches = outcome.patches.iter().map(|(role, patch)| protocol::Patch {
        uid: role.clone(),
        patch_type: protocol::PatchType::Json,
        patch: patch.to_string(),
    });
    let findings = outcome
        .findings
        .into_iter()
        .map(|finding| protocol::Finding {
            level: protocol::Level::Warning,
            plugin: "leaky".into(),
            rule: finding.rule,
            role: finding.role.and_then(|role| role.parse().ok()),
            field: finding.field,
            message: finding.message,
        });
    Answer {
        result: Ok(patches.collect()),
        findings: findings.collect(),
        usage: None,
        logs: vec![protocol::LogLine {
            level: protocol::LogLevel::Warn,
            message: json!(outcome.patches).to_string(),
        }],
    }
}

impl Extension for Leaky {
    fn generate_patches(&self, _: &str, request: &Request) -> Answer<Vec<protocol::Patch>> {
        answer(fixture(request).generate::<Self>())
    }

    fn validate_topology(&self, _: &str, _: &Request) -> Answer<()> {
        Ok(()).into()
    }

    fn discover_variables(&self, _: &str, _: &Request) -> Answer<Vec<Value>> {
        let schema = json!({"openAPIV3Schema": {"type": "string"}});
        Ok(vec![
            json!({"name": "passphrase", "required": false, "schema": schema}),
        ])
        .into()
    }

    fn compare(
        &self,
        _: &str,
        before: &Request,
        after: &Request,
    ) -> Option<Answer<Vec<Consequence>>> {
        Some(answer(fixture(before).compare::<Self>(&fixture(after))).map(|_| Vec::new()))
    }

    fn plugin_names(&self) -> Vec<&str> {
        vec!["leaky"]
    }
}

fn fleet(helper: &str, case: &str, passphrase: Option<&str>) -> Fleet {
    let external = json!({"name": "leaky", "external": {
        "generatePatchesExtension": "leaky-generate.capiwasm",
        "discoverVariablesExtension": "leaky-variables.capiwasm",
        "settings": {"helper": helper, "case": case},
    }});
    let mut manifests = Manifests::sample().appended("ClusterClass", "/spec/patches", external);
    if let Some(passphrase) = passphrase {
        manifests = manifests.setting("passphrase", passphrase.into());
    }
    let input = Input::Text {
        name: "fleet.yaml".into(),
        text: super::yaml(&manifests),
    };
    // The helpers write fields that the kubeadm kinds do not have.
    let mut environment = Environment {
        as_written: true,
        ..Environment::default()
    };
    environment.extensions.plugins = Some(Arc::new(Leaky));
    Fleet::new(
        Loader::default().load(&[input]).unwrap().documents,
        environment,
    )
}

/// The data that every format is made from: the diffs that add and remove the secret, and the
/// objects and messages as an explanation or a test has them.
fn shown(without: &Fleet, with: &Fleet, hides: bool) -> String {
    let secrets = Secrets::new([without, with]);
    let hiding = hides.then_some(&secrets);
    let name = with.cluster_names().next().unwrap();
    let diffs = [(without, with), (with, without)]
        .map(|(old, new)| Update::new(old, new, hiding).cluster(name));

    let result = with.render(&with.cluster(name).unwrap(), RenderOptions::default());
    let outcome = Outcome::from(&result);
    let side = Side {
        fleet: with,
        cluster: with.document(name).unwrap(),
    };
    let mask = hiding
        .map(|secrets| secrets.mask(side, None, outcome))
        .unwrap_or_default();
    let objects = outcome
        .rendered()
        .into_iter()
        .flat_map(|rendered| &rendered.objects);
    let objects: Vec<_> = objects
        .map(|(role, object)| mask.value(role, "", object))
        .collect();
    let report = mask.report(outcome.report());
    format!(
        "{:#}",
        json!([diffs, objects, report.diagnostics, report.calls])
    )
}

#[test]
fn no_helper_of_the_sdk_lets_a_canary_out() {
    for (helper, _) in HELPERS {
        for case in ["same", "upper"] {
            let without = fleet(helper, case, None);
            let fleets = canaries().map(|canary| fleet(helper, case, Some(&canary)));
            let [first, second] = fleets.each_ref().map(|with| shown(&without, with, true));
            assert_same(&format!("{helper} in {case} case"), &first, &second);
            let open = shown(&without, &fleets[0], false);
            assert_eq!(
                first.contains("for all to see"),
                open.contains("for all to see"),
                "{helper}: {first}"
            );
        }
    }
}

#[test]
fn all_that_a_plugin_wrote_is_hidden_if_it_takes_no_stand_in() {
    for helper in ["set", "merge", "set_files", "report", "error"] {
        let without = fleet(helper, "same", None);
        let fleets = canaries().map(|canary| fleet(helper, "picky", Some(&canary)));
        let [first, second] = fleets.each_ref().map(|with| shown(&without, with, true));
        assert_same(helper, &first, &second);
        assert!(
            first.contains("hidden") && !first.contains("for all to see"),
            "{first}"
        );
    }
}
