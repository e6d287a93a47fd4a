//! Which patches, selectors, rules and policies the tests made fire.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::PathBuf;

use capiwasm_manifest::{FieldPath, Location, real_path};
use capiwasm_policy::{Body, Policies};
use capiwasm_topology::{Class, ClassName, Fleet, Report};
use serde::Serialize;

use crate::diff::Finding;

/// The kinds of [`Subject`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum CoveredKind {
    /// [`Subject::Patch`].
    Patch,
    /// [`Subject::Selector`].
    Selector,
    /// [`Subject::Rule`].
    Rule,
    /// [`Subject::Policy`].
    Policy,
}

/// Something that can fire.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "camelCase", tag = "type")]
pub enum Subject {
    /// It fires when its operations run, or its extension returns some.
    Patch {
        /// The class that has it.
        class: ClassName,
        /// Its name.
        patch: String,
    },
    /// It fires when its definition of an inline patch runs.
    Selector {
        /// The class that has it.
        class: ClassName,
        /// The patch's name.
        patch: String,
        /// The index in the patch's `definitions`.
        definition: usize,
    },
    /// It fires when it is reported.
    Rule {
        /// The name in the config of a plugin that a class names.
        plugin: String,
        /// Its id.
        rule: String,
    },
    /// It fires when it is violated.
    Policy {
        /// Its name.
        policy: String,
        /// One of a plugin's rules, or else the policy's name again.
        rule: String,
    },
}

/// A patch, a selector or a rule, and what came of it.
#[derive(Debug, Serialize)]
pub struct Covered {
    /// Which it is.
    #[serde(flatten)]
    pub subject: Subject,
    /// Where it is written, unless it is a rule.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub location: Option<Location>,
    /// Whether any test made it fire.
    pub fired: bool,
}

/// What has fired, over all suites. Suites that read one class file, or name one plugin, add up.
#[derive(Debug, Default)]
pub struct Coverage(BTreeMap<Key, Covered>);

type Key = (CoveredKind, Option<Place>, Subject);

/// What can fire in one fleet, and which item of the [`Coverage`] each is.
pub(super) type Subjects = HashMap<Subject, Key>;

/// A real file and a line.
type Place = (PathBuf, usize);

/// What fired in some tests of one suite.
pub(super) type Hits = HashSet<Subject>;

impl Subject {
    /// Its kind.
    pub fn kind(&self) -> CoveredKind {
        match self {
            Self::Patch { .. } => CoveredKind::Patch,
            Self::Selector { .. } => CoveredKind::Selector,
            Self::Rule { .. } => CoveredKind::Rule,
            Self::Policy { .. } => CoveredKind::Policy,
        }
    }

    /// The rule of a plugin or a policy that reported a finding.
    pub(super) fn of_finding(finding: &Finding) -> Option<Self> {
        let rule = finding.rule.clone()?;
        match (finding.policy.clone(), finding.plugin.clone()) {
            (Some(policy), _) => Some(Self::Policy { policy, rule }),
            (None, plugin) => Some(Self::Rule {
                plugin: plugin?,
                rule,
            }),
        }
    }

    /// The selector of a definition, or without one the whole patch.
    fn of_patch(class: &ClassName, patch: &str, definition: Option<usize>) -> Self {
        let (class, patch) = (class.clone(), patch.to_owned());
        match definition {
            Some(definition) => Self::Selector {
                class,
                patch,
                definition,
            },
            None => Self::Patch { class, patch },
        }
    }
}

/// What fired in one render of a Cluster of `class`.
pub(super) fn hits(class: &ClassName, report: &Report) -> Hits {
    let rules = report.findings().map(|finding| Subject::Rule {
        plugin: finding.plugin.clone(),
        rule: finding.rule.clone(),
    });
    let mut hits: Hits = rules.collect();
    for patch in &report.patches {
        for effect in patch.effects.iter().filter(|effect| effect.outcome.fired()) {
            hits.insert(Subject::of_patch(class, &patch.name, None));
            hits.insert(Subject::of_patch(class, &patch.name, effect.definition));
        }
    }
    hits
}

impl Coverage {
    /// Everything that could fire: patches, selectors, rules and last policies.
    pub fn items(&self) -> impl Iterator<Item = &Covered> {
        self.0.values()
    }

    /// Counts all that can fire in the fleet's valid classes, and every policy.
    pub(super) fn add_fleet(&mut self, fleet: &Fleet, policies: &Policies) -> Subjects {
        let mut subjects = Subjects::new();
        for class in fleet
            .class_names()
            .filter_map(|name| fleet.class(name)?.ok())
        {
            self.add_class(fleet, &class, &mut subjects);
        }
        for policy in policies {
            let rules = match &policy.body {
                Body::Admission { .. } => vec![policy.name.clone()],
                Body::Plugin { plugin, .. } => {
                    plugin.rules().into_iter().map(|rule| rule.id).collect()
                }
            };
            for rule in rules {
                let subject = Subject::Policy {
                    policy: policy.name.clone(),
                    rule,
                };
                self.add(subject, policy.location.clone(), &mut subjects);
            }
        }
        subjects
    }

    pub(super) fn fire<'a>(
        &mut self,
        subjects: &Subjects,
        hits: impl Iterator<Item = &'a Subject>,
    ) {
        for key in hits.filter_map(|hit| subjects.get(hit)) {
            if let Some(item) = self.0.get_mut(key) {
                item.fired = true;
            }
        }
    }

    fn add_class(&mut self, fleet: &Fleet, class: &Class, subjects: &mut Subjects) {
        let plugins = fleet.environment().extensions.plugins.as_ref();
        for (index, patch) in class.patches().iter().enumerate() {
            let at = FieldPath::keys(["spec", "patches"]).index(index);
            let selectors = (0..patch.definition_count()).map(|index| {
                (
                    Some(index),
                    at.key("definitions").index(index).key("selector"),
                )
            });
            for (definition, path) in selectors.chain([(None, at.key("name"))]) {
                let subject = Subject::of_patch(class.name(), &patch.name, definition);
                self.add(subject, Some(class.locate(&path)), subjects);
            }
            let handlers = patch
                .external()
                .into_iter()
                .flat_map(|external| [&external.generate].into_iter().chain(&external.validate));
            for plugin in handlers.filter_map(|handler| handler.plugin.as_deref()) {
                let info = plugins.and_then(|plugins| plugins.plugin(plugin));
                for rule in info.into_iter().flat_map(|info| info.rules) {
                    let (plugin, rule) = (plugin.to_owned(), rule.id);
                    self.add(Subject::Rule { plugin, rule }, None, subjects);
                }
            }
        }
    }

    fn add(&mut self, subject: Subject, location: Option<Location>, subjects: &mut Subjects) {
        let place = location.as_ref().map(|at| (real_path(&at.file), at.line));
        let key = (subject.kind(), place, subject.clone());
        subjects.insert(subject.clone(), key.clone());
        let item = Covered {
            subject,
            location,
            fired: false,
        };
        self.0.entry(key).or_insert(item);
    }
}
