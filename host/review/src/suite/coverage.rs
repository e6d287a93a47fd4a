//! Which patches, selectors and rules the tests made fire.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

use capiwasm_manifest::{FieldPath, Location};
use capiwasm_topology::{Class, ClassName, Fleet, Report};
use serde::Serialize;

use super::real_path;

/// The kinds of thing that can fire.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum CoveredKind {
    /// A patch of a class. It fires when its operations run, or its extension returns some.
    Patch,
    /// The selector of one definition of an inline patch. It fires when that definition runs.
    Selector,
    /// A rule of a plugin that a class names. It fires when it is reported.
    Rule,
}

/// A patch, a selector or a rule.
#[derive(Debug, Serialize)]
pub struct Covered {
    /// Which of those it is.
    pub kind: CoveredKind,
    /// The class or the plugin that has it.
    pub owner: String,
    /// The patch's name, that with `definitions[N]`, or the rule's id.
    pub name: String,
    /// Where it is written, unless it is a rule.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub location: Option<Location>,
    /// Whether any test made it fire.
    pub fired: bool,
}

/// What has fired, over all suites. Suites that read one class file, or name one plugin, add up.
#[derive(Debug, Default)]
pub struct Coverage(BTreeMap<Key, Covered>);

/// The kind, the class's real file, the owner, and the position within the owner.
type Key = (CoveredKind, PathBuf, String, (usize, usize, String));

/// What fired in some tests of one suite.
#[derive(Default)]
pub(super) struct Hits {
    /// The class, the patch's name, and the definition unless it stands for the whole patch.
    patches: HashSet<(ClassName, String, Option<usize>)>,
    /// The plugin and the id.
    rules: HashSet<(String, String)>,
}

impl Hits {
    pub fn add_report(&mut self, class: &ClassName, report: &Report) {
        for patch in &report.patches {
            for effect in patch.effects.iter().filter(|effect| effect.outcome.fired()) {
                self.patches.extend(
                    [None, effect.definition]
                        .map(|definition| (class.clone(), patch.name.clone(), definition)),
                );
            }
        }
        self.add_rules(
            report
                .findings()
                .map(|finding| (finding.plugin.clone(), finding.rule.clone())),
        );
    }

    pub fn add_rules(&mut self, rules: impl Iterator<Item = (String, String)>) {
        self.rules.extend(rules);
    }

    pub fn extend(&mut self, other: Self) {
        self.patches.extend(other.patches);
        self.rules.extend(other.rules);
    }
}

impl Coverage {
    /// Everything that could fire: patches, then selectors, then rules.
    pub fn items(&self) -> impl Iterator<Item = &Covered> {
        self.0.values()
    }

    pub(super) fn add_class(&mut self, fleet: &Fleet, class: &Class, hits: &Hits) {
        let owner = class.name().to_string();
        let patches = FieldPath::keys(["spec", "patches"]);
        let file = real_path(class.locate(&patches).file);
        for (index, patch) in class.patches().iter().enumerate() {
            for definition in [None]
                .into_iter()
                .chain((0..patch.definition_count()).map(Some))
            {
                let at = patches.index(index);
                let (kind, name, path) = match definition {
                    None => (CoveredKind::Patch, patch.name.clone(), at.key("name")),
                    Some(definition) => (
                        CoveredKind::Selector,
                        format!("{} definitions[{definition}]", patch.name),
                        at.key("definitions").index(definition).key("selector"),
                    ),
                };
                let fired =
                    hits.patches
                        .contains(&(class.name().clone(), patch.name.clone(), definition));
                let key = (
                    kind,
                    file.clone(),
                    owner.clone(),
                    (index, definition.unwrap_or_default(), name.clone()),
                );
                self.add(
                    key,
                    Covered {
                        kind,
                        owner: owner.clone(),
                        name,
                        location: Some(class.locate(&path)),
                        fired,
                    },
                );
            }
            let handlers = patch
                .external()
                .into_iter()
                .flat_map(|external| [&external.generate].into_iter().chain(&external.validate));
            for plugin in handlers.filter_map(|handler| handler.plugin.as_deref()) {
                self.add_rules(fleet, plugin, hits);
            }
        }
    }

    fn add_rules(&mut self, fleet: &Fleet, plugin: &str, hits: &Hits) {
        let info = fleet
            .environment()
            .extensions
            .plugins
            .as_ref()
            .and_then(|plugins| plugins.plugin(plugin));
        for rule in info.into_iter().flat_map(|info| info.rules) {
            let fired = hits.rules.contains(&(plugin.to_owned(), rule.id.clone()));
            let key = (
                CoveredKind::Rule,
                PathBuf::new(),
                plugin.to_owned(),
                (0, 0, rule.id.clone()),
            );
            self.add(
                key,
                Covered {
                    kind: CoveredKind::Rule,
                    owner: plugin.to_owned(),
                    name: rule.id,
                    location: None,
                    fired,
                },
            );
        }
    }

    fn add(&mut self, key: Key, item: Covered) {
        let fired = item.fired;
        self.0.entry(key).or_insert(item).fired |= fired;
    }
}
