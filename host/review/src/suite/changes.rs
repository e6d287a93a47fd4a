//! A test's changes to the inputs. One that misses its target is the test's fault, never a refusal.

use std::collections::BTreeSet;

use capiwasm_manifest::{Diagnostic, Document, Placed, first_document, to_yaml};
use capiwasm_protocol::{Role, WorkerKind};
use serde_json::{Map, Value, json};

use super::format::{Edit, Test};
use super::{error_at, listed};

const POOL_LISTS: [(WorkerKind, &str); 2] = [
    (WorkerKind::MachineDeployment, "machineDeployments"),
    (WorkerKind::MachinePool, "machinePools"),
];

/// The Cluster with the test's changes. The fields that they name are the same in every API version.
pub fn to_cluster(test: &Test, cluster: &Document) -> Result<Document, Diagnostic> {
    let mut cluster = cluster.clone();
    for edit in test.set.iter().filter(|edit| is_for_cluster(edit)) {
        if edit
            .name
            .as_deref()
            .is_some_and(|name| Some(name) != cluster.name())
        {
            return Err(
                error_at(edit, "this names another Cluster than the one under test")
                    .help("to edit another object, give its `kind`"),
            );
        }
        set(edit, &mut cluster)?;
    }
    let topology =
        below(&mut cluster.value, &["spec", "topology"]).ok_or_else(|| malformed(test))?;
    if let Some(version) = &test.kubernetes_version {
        *below(topology, &["version"]).ok_or_else(|| malformed(test))? = version.as_str().into();
    }
    for (name, replicas) in &test.replicas {
        *below(group(topology, name, replicas)?, &["replicas"]).ok_or_else(|| malformed(test))? =
            (**replicas).into();
    }
    if !test.variables.is_empty() {
        merge_variables(
            below(topology, &["variables"]).ok_or_else(|| malformed(test))?,
            &test.variables,
        )?;
        drop_if(topology, "variables", &json!([]));
    }
    for (name, values) in &test.overrides {
        let group = group(topology, name, values)?;
        merge_variables(
            below(group, &["variables", "overrides"]).ok_or_else(|| malformed(test))?,
            values,
        )?;
        drop_if(group, "variables", &json!({"overrides": []}));
    }
    Ok(cluster)
}

fn malformed(test: &Test) -> Diagnostic {
    error_at(
        &test.name,
        "the Cluster's topology is malformed, so the test cannot change it",
    )
    .help("`capiwasm render` shows why")
}

/// The classes and templates with the test's changes, if it has any for them.
pub fn to_others(test: &Test, documents: &[Document]) -> Result<Option<Vec<Document>>, Diagnostic> {
    let mut edited: Option<Vec<_>> = None;
    for edit in test.set.iter().filter(|edit| !is_for_cluster(edit)) {
        let found: Vec<_> = (0..documents.len())
            .filter(|index| is_for(edit, &documents[*index]))
            .collect();
        let [index] = found[..] else {
            return Err(no_single_input(edit, found.len(), documents));
        };
        set(
            edit,
            &mut edited.get_or_insert_with(|| documents.to_vec())[index],
        )?;
    }
    // Edits that change nothing must not cost a second fleet, nor pass for an update.
    Ok(edited.filter(|edited| {
        edited
            .iter()
            .zip(documents)
            .any(|(new, old)| new.value != old.value)
    }))
}

fn no_single_input(edit: &Placed<Edit>, matches: usize, documents: &[Document]) -> Diagnostic {
    let kind = edit.kind.as_deref().unwrap_or_default();
    let of_kind = documents.iter().filter(|document| document.kind() == kind);
    let names: BTreeSet<_> = of_kind.filter_map(Document::name).collect();
    let problem = error_at(
        edit,
        format!("`kind` and `name` must match one input, and match {matches}"),
    );
    if !names.is_empty() {
        return problem.note(format!("those of that kind are {}", listed(names)));
    }
    let kinds: BTreeSet<_> = documents.iter().map(Document::kind).collect();
    problem
        .note(format!("the kinds are {}", listed(&kinds)))
        .suggest(kind, kinds)
}

/// An edit with no `name` is for any object of its kind.
fn is_for(edit: &Edit, document: &Document) -> bool {
    Some(document.kind()) == edit.kind.as_deref()
        && edit
            .name
            .as_deref()
            .is_none_or(|name| Some(name) == document.name())
}

fn is_for_cluster(edit: &Edit) -> bool {
    edit.kind.as_deref().is_none_or(|kind| kind == "Cluster")
}

fn set(edit: &Placed<Edit>, document: &mut Document) -> Result<(), Diagnostic> {
    edit.path
        .set(&mut document.value, &as_manifest(&edit.value, edit)?)
        .map_err(|problem| problem.at(edit.location()))
}

/// The value as it would be read from a manifest, where `1.0` is `1` and nesting has a limit.
fn as_manifest<T>(value: &Value, place: &Placed<T>) -> Result<Value, Diagnostic> {
    first_document(&to_yaml(value)).map_err(|error| error_at(place, error.message))
}

/// Makes the maps on the way. `None` if something else is in their place.
fn below<'a>(value: &'a mut Value, keys: &[&str]) -> Option<&'a mut Value> {
    keys.iter().try_fold(value, |value, key| {
        (value.is_object() || value.is_null()).then(|| &mut value[key])
    })
}

/// v1beta2 refuses an empty list.
fn drop_if(parent: &mut Value, key: &str, empty: &Value) {
    if let Some(members) = parent
        .as_object_mut()
        .filter(|members| members.get(key) == Some(empty))
    {
        members.remove(key);
    }
}

/// The entry of the control plane or a pool, by its role or by the pool's name alone.
fn group<'a, T>(
    topology: &'a mut Value,
    name: &str,
    place: &Placed<T>,
) -> Result<&'a mut Value, Diagnostic> {
    let control_plane = Role::ControlPlane(None).to_string();
    if name == control_plane {
        return below(topology, &["controlPlane"])
            .ok_or_else(|| error_at(place, "the Cluster's topology is malformed"));
    }
    let mut known = vec![control_plane];
    let mut found = Vec::new();
    for (kind, list) in POOL_LISTS {
        for (index, pool) in topology["workers"][list]
            .as_array()
            .into_iter()
            .flatten()
            .enumerate()
        {
            let own = pool["name"].as_str().unwrap_or_default();
            if name == own || name == Role::Worker(kind, own.into(), None).to_string() {
                found.push((list, index));
            }
            known.push(own.into());
        }
    }
    match found[..] {
        [(list, index)] => Ok(&mut topology["workers"][list][index]),
        [] => Err(error_at(place, format!("the Cluster has no pool {name:?}"))
            .note(format!("it has {}", listed(&known)))
            .suggest(name, &known)),
        _ => Err(
            error_at(place, format!("several pools are named {name:?}")).help(format!(
                "write `MachineDeployment/{name}` or `MachinePool/{name}`"
            )),
        ),
    }
}

fn merge_variables(
    list: &mut Value,
    values: &Placed<Map<String, Value>>,
) -> Result<(), Diagnostic> {
    if list.is_null() {
        *list = json!([]);
    }
    let list = list
        .as_array_mut()
        .ok_or_else(|| error_at(values, "the Cluster's variables are not a list"))?;
    for (name, change) in values.iter() {
        let position = list.iter().position(|variable| variable["name"] == *name);
        if change.is_null() {
            list.remove(position.ok_or_else(|| not_set(values, name))?);
            continue;
        }
        let index = position.unwrap_or_else(|| {
            list.push(json!({"name": name}));
            list.len() - 1
        });
        merge(&mut list[index]["value"], &as_manifest(change, values)?)
            .map_err(|below| not_set(values, &format!("{name}.{below}")))?;
    }
    Ok(())
}

fn not_set<T>(place: &Placed<T>, name: &str) -> Diagnostic {
    error_at(
        place,
        format!("{name} is not set, so null cannot remove it"),
    )
}

/// A JSON merge patch, except that removing what is not there fails, with its path.
fn merge(target: &mut Value, change: &Value) -> Result<(), String> {
    let Value::Object(changes) = change else {
        target.clone_from(change);
        return Ok(());
    };
    let mut members = match target.take() {
        Value::Object(members) => members,
        _ => Map::new(),
    };
    for (key, change) in changes {
        match change {
            Value::Null => _ = members.remove(key).ok_or_else(|| key.clone())?,
            _ => merge(members.entry(key).or_insert(Value::Null), change)
                .map_err(|below| format!("{key}.{below}"))?,
        }
    }
    *target = members.into();
    Ok(())
}
