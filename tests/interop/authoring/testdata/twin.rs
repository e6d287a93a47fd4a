//! Does what its variable `steps` says, and reports what it reads and each error. `twin.go` is the
//! same plugin in Go.

use std::collections::BTreeMap;

use capiwasm_sdk::prelude::*;

/// What to do.
#[derive(Deserialize, JsonSchema)]
struct Steps(Vec<Step>);

#[derive(Deserialize, JsonSchema)]
struct Step {
    op: String,
    path: String,
    #[serde(default)]
    value: Value,
}

/// One of each kind of field.
#[derive(Deserialize, JsonSchema)]
#[allow(dead_code)]
struct Shapes {
    /// A name.
    #[schemars(length(min = 1, max = 9), pattern(r"^\w+$"))]
    name: String,
    tier: Option<Tier>,
    #[serde(default = "three")]
    count: i32,
    port: Option<u16>,
    ratio: Option<f64>,
    #[schemars(length(max = 4))]
    flags: Vec<bool>,
    sizes: BTreeMap<String, i64>,
    extra: Option<BTreeMap<String, Value>>,
}

#[derive(Deserialize, JsonSchema)]
#[schemars(extend("x-kubernetes-validations" = [{"rule": "self == oldSelf"}]))]
enum Tier {
    Free,
    Paid,
}

fn three() -> i32 {
    3
}

const SEEN: Rule = Rule::warning("SEEN", "What was read.");
const FAILED: Rule = Rule::warning("FAILED", "What went wrong.");
const FROZEN: Rule = Rule::error("FROZEN", "The files do not change.");
const REPLACES: Rule = Rule::replaces("REPLACES", "Nothing changes.");
const MAY_REPLACE: Rule = Rule::unknown("MAY_REPLACE", "");

struct Twin;
export!(Twin);

impl Plugin for Twin {
    const VARIABLES: &[Variable] = &[
        Variable::optional::<Steps>("steps"),
        Variable::optional::<Shapes>("shapes"),
    ];
    const RULES: &[Rule] = &[SEEN, FAILED, FROZEN, REPLACES, MAY_REPLACE];
    const UPDATED_IN_PLACE: &[Kind] = &[kubeadm::WORKER];

    fn generate(topology: &mut Topology, variables: &Variables) -> Result {
        let (cluster, settings) = (topology.cluster()?, topology.settings::<Value>()?);
        let seen = format!("{} {} {settings}", cluster.name, cluster.network.pods.join(","));
        topology.report(SEEN, "builtin.cluster", seen);
        for template in topology.select_mut(kubeadm::KINDS)? {
            let steps = variables.for_template::<Steps>(template)?;
            for (number, step) in steps.iter().flat_map(|steps| &steps.0).enumerate() {
                if step.op == "fail" {
                    return Err(template.error(&step.path, "as told"));
                }
                if let Err(error) = run(template, step) {
                    template.report(FAILED, "", format!("{number}: {error}"));
                }
            }
        }
        Ok(())
    }

    fn validate(topology: &Topology) -> Result {
        for template in topology.templates() {
            let machines = template.machines()?;
            let version = machines.map_or("", |machines| &machines.version);
            let (owner, pool) = (template.owner(), template.pool().unwrap_or_default());
            template.report(SEEN, ".kind", format!("{owner} {pool} {version}"));
        }
        Ok(())
    }

    fn compare(before: &Topology, after: &Topology) -> Result {
        if let Some(cost) = after.cost()? {
            let seen = format!("{} {} {}", cost.metadata.name, cost.replaced.join(","), cost.at_risk);
            after.report(SEEN, "cost", seen);
        }
        after.report(REPLACES, "", "as every update does");
        for change in after.changes_since(before, kubeadm::WORKER)? {
            change.immutable(FROZEN, &["files"])?;
        }
        Ok(())
    }
}

fn run(template: &mut Template, Step { op, path, value }: &Step) -> Result {
    let entries = value.as_array().into_iter().flatten();
    let texts = || serde_json::from_value::<BTreeMap<String, String>>(value.clone());
    match op.as_str() {
        "set" => template.set(path, value)?,
        "merge" => template.merge(path, value)?,
        "setEntries" => template.set_entries(path, "name", entries)?,
        "mergeEntries" => template.merge_entries(path, "name", entries)?,
        "remove" => template.remove(path)?,
        "get" => template.report(SEEN, path, json!(template.get::<Value>(path)?)),
        "items" => {
            for item in template.items(path)? {
                item.report(SEEN, "name", item.has("name")?);
            }
        }
        "args" => kubeadm::set_args(template, path, texts()?)?,
        "kubelet" => kubeadm::set_kubelet_args(template, &texts()?)?,
        "file" => kubeadm::set_files(template, [kubeadm::File::new(path, value.to_string())])?,
        "secret" => {
            let file = kubeadm::File::from_secret(path, "name", "key").permissions("0600");
            kubeadm::set_files(template, [file])?;
        }
        _ => panic!("no op {op}"),
    }
    Ok(())
}
