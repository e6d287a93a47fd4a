//! The variables of a Flux Kustomization's `postBuild`.
//!
//! A dry run reads no ConfigMap or Secret, so flux is given their values as if they were inline.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use capiwasm_manifest::{Document, Uncertainty, json, names_a_secret};
use regex::Regex;
use serde_json::{Map, Value, json};

use super::Job;
use super::known::{Key, data_of, is_encrypted};
use crate::build::Build;
use crate::digest::fingerprint_of;
use crate::kustomization::Tree;
use crate::{edit, signs};

/// As a label or an annotation, it turns substitution off for one object.
const SWITCH: &str = "kustomize.toolkit.fluxcd.io/substitute";

enum Variable {
    Known { value: String, is_sensitive: bool },
    Encrypted { ciphertext: String, source: Key },
}

#[derive(Default)]
pub struct Substitutions {
    variables: BTreeMap<String, Variable>,
    /// The sources that the repository does not have, and whether each is optional.
    missing: Vec<(Key, bool)>,
    strategy: Value,
}

impl Substitutions {
    /// As in Flux, later sources win, and `substitute` wins over them all. A source that the
    /// repository lacks is taken to override nothing.
    pub fn of(job: &Job, build: &mut Build, post_build: &Value) -> Self {
        let mut found = Self {
            strategy: post_build["substituteStrategy"].clone(),
            ..Self::default()
        };
        for reference in json::items(post_build, "substituteFrom") {
            let key = Key::referred_to(job.cluster, job.document, reference);
            let Some(source) = job.known.get(&key) else {
                found.missing.push((key, reference["optional"] == true));
                continue;
            };
            let data = data_of(&build.marks.object(source));
            build.depends_on(&format!("{data:?}"));
            job.inherit_uncertainty(build, source);
            for (name, value) in data {
                if is_encrypted(&value) {
                    let source = key.clone();
                    found.variables.insert(
                        name,
                        Variable::Encrypted {
                            ciphertext: value,
                            source,
                        },
                    );
                } else {
                    found.set(name, value, key.kind == "Secret");
                }
            }
        }
        for (name, value) in json::members(post_build, "substitute") {
            found.set(name.clone(), edit::printed(value), false);
        }
        found.fill_from_env_file(job);
        found
    }

    fn set(&mut self, name: String, value: String, is_sensitive: bool) {
        let is_sensitive = is_sensitive || names_a_secret(&name);
        self.variables.insert(
            name,
            Variable::Known {
                value,
                is_sensitive,
            },
        );
    }

    /// An env file stands in for what is missing or encrypted, and for nothing else.
    fn fill_from_env_file(&mut self, job: &Job) {
        let Some(file) = job.variables else { return };
        for name in file.names() {
            let is_needed = match self.variables.get(name) {
                Some(variable) => matches!(variable, Variable::Encrypted { .. }),
                None => !self.missing.is_empty(),
            };
            if is_needed {
                let value = file.get(name).unwrap_or_default().to_owned();
                self.set(name.clone(), value, file.is_sensitive(name));
            }
        }
    }

    pub fn is_incomplete(&self) -> bool {
        let mut variables = self.variables.values();
        !self.missing.is_empty()
            || variables.any(|found| matches!(found, Variable::Encrypted { .. }))
    }

    /// Leaves `${NAME}` in the place of each unknown value, and says which each of `objects` needs.
    pub fn stand_in_for_unknowns(&mut self, objects: &[Document]) -> Vec<Vec<Uncertainty>> {
        let mut stand_ins = BTreeSet::new();
        let mut all = Vec::new();
        for object in objects {
            let mut own = Vec::new();
            for (name, has_default) in variables_in(object) {
                let Some(uncertainty) = self.uncertainty(&name, has_default) else {
                    continue;
                };
                own.push(uncertainty);
                // A variable that may be absent is left to its default, which a stand-in would override.
                if !has_default || self.variables.contains_key(&name) {
                    stand_ins.insert(name);
                }
            }
            all.push(own);
        }
        for name in stand_ins {
            let value = format!("${{{name}}}");
            self.variables.insert(
                name,
                Variable::Known {
                    value,
                    is_sensitive: false,
                },
            );
        }
        all
    }

    fn uncertainty(&self, name: &str, has_default: bool) -> Option<Uncertainty> {
        let (place, about) = match self.variables.get(name) {
            Some(Variable::Known { .. }) => return None,
            Some(Variable::Encrypted { ciphertext, source }) => {
                (format!("is encrypted in {source}"), ciphertext.clone())
            }
            None => {
                // An optional source and a default together are how one says that there may be no value.
                let sources = self.missing.iter();
                let sources: Vec<_> = sources
                    .filter(|(_, is_optional)| !(*is_optional && has_default))
                    .map(|(key, _)| key.to_string())
                    .collect();
                if sources.is_empty() {
                    return None;
                }
                let sources = sources.join(" or ");
                (
                    format!("may be in {sources}, which the repository lacks"),
                    sources,
                )
            }
        };
        Some(Uncertainty {
            reason: format!("the value of ${{{name}}} {place}"),
            fingerprint: fingerprint_of(&[name.as_bytes(), about.as_bytes()]),
        })
    }

    /// `None` if Flux would substitute nothing, not even defaults.
    pub fn post_build(&self, build: &mut Build, tree: &Tree, spec: &Value) -> Option<Value> {
        let is_off =
            self.variables.is_empty() && self.missing.iter().all(|(_, is_optional)| *is_optional);
        if is_off && self.strategy != "Always" {
            return None;
        }
        let contents = tree.contents().map(String::from_utf8_lossy);
        let text = contents.collect::<String>() + &spec.to_string();
        // Flux substitutes only if there is a variable.
        let mut values = Map::from_iter([("_".to_owned(), Value::from(""))]);
        for (name, variable) in &self.variables {
            let Variable::Known {
                value,
                is_sensitive,
            } = variable
            else {
                continue;
            };
            // Most Kustomizations use none of the secrets that they are given, and need no second build.
            let value = if *is_sensitive && text.contains(name) {
                build.marks.text(name, &value.replace('\n', ""))
            } else {
                value.clone()
            };
            values.insert(name.clone(), value.into());
        }
        Some(json!({"substitute": values}))
    }
}

/// The variables in an object that can reach machines, and whether each use has a default.
fn variables_in(object: &Document) -> BTreeSet<(String, bool)> {
    static VARIABLE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\$\$|\$\{#?([A-Za-z_]\w*)(:?[-=])?").expect("a valid pattern")
    });
    let metadata = &object.value["metadata"];
    let is_off = ["labels", "annotations"]
        .iter()
        .any(|map| metadata[map][SWITCH] == "disabled");
    if is_off || !signs::matters(object) {
        return BTreeSet::new();
    }
    let text = object.value.to_string();
    let uses = VARIABLE.captures_iter(&text);
    uses.filter_map(|found| Some((found.get(1)?.as_str().to_owned(), found.get(2).is_some())))
        .collect()
}
