//! The suite file. Doc comments on its fields become the schema that editors show.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use capiwasm_manifest::{Diagnostic, Error, Input, Placed, parse_own_format, read_text};
use capiwasm_policy::Selector;
use capiwasm_protocol::{CapiVersion, Role};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Number, Value};

use super::check::{self, Check};
use super::error_at;
use super::query::Query;

const VERSION: u32 = 1;

/// As a `cluster`, stands for each Cluster.
pub(super) const EACH: &str = "*";

/// Tests of a ClusterClass and its Clusters. Paths are relative to the file.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Suite {
    /// The format's version: 1.
    #[schemars(range(min = 1, max = 1))]
    version: Placed<u32>,
    /// The config. The default is the nearest capiwasm.yaml in this folder or above it.
    pub config: Option<PathBuf>,
    /// Files and folders with classes, templates and Clusters. The default is the config's inputs.
    #[serde(default)]
    inputs: Vec<PathBuf>,
    /// The Cluster of tests that name none: NAME, NAMESPACE/NAME, or `*` for each.
    pub cluster: Option<Placed<String>>,
    /// In place of `cluster`: those tests run for each Cluster that has these labels.
    pub selector: Option<Placed<Selector>>,
    /// The release of Cluster API to imitate.
    #[schemars(with = "Option<String>", extend("enum" = ["v1.13", "v1.14"]))]
    pub capi_version: Option<CapiVersion>,
    /// As `--namespace`.
    pub namespace: Option<String>,
    /// As `--env-file`.
    pub env_file: Option<PathBuf>,
    /// As `--crds`.
    pub crds: Option<Vec<PathBuf>>,
    /// As `--assume-defaults`.
    pub assume_defaults: Option<bool>,
    /// As `--as-written`.
    pub as_written: Option<bool>,
    /// The tests. Each starts from the inputs, whatever the others change.
    #[schemars(length(min = 1))]
    pub(super) tests: Placed<Vec<Test>>,
    /// The file that this was read from.
    #[serde(skip)]
    pub file: PathBuf,
    /// The expectations of each test.
    #[serde(skip)]
    pub(super) checks: Vec<Vec<Check>>,
}

/// Changes to the inputs, and what must then hold.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(super) struct Test {
    /// What it shows. No other test of the suite has this name.
    pub name: Placed<String>,
    /// NAME, NAMESPACE/NAME, or `*` for each. It is needed if the inputs hold several Clusters.
    pub cluster: Option<Placed<String>>,
    /// In place of `cluster`: the test runs for each Cluster that has these labels.
    pub selector: Option<Placed<Selector>>,
    /// The Cluster's Kubernetes version.
    pub kubernetes_version: Option<String>,
    /// Replicas, by the name of a pool or `control-plane`.
    #[serde(default)]
    pub replicas: BTreeMap<String, Placed<u32>>,
    /// Merged into the Cluster's variables: maps merge, null removes, and all else replaces.
    #[serde(default)]
    pub variables: Placed<Map<String, Value>>,
    /// Merged in the same way into the overrides of a pool, by its name, or of `control-plane`.
    #[serde(default)]
    pub overrides: BTreeMap<String, Placed<Map<String, Value>>>,
    /// Edits of any field of the Cluster, the class or a template.
    #[serde(default)]
    pub set: Vec<Placed<Edit>>,
    /// Applies the changes to the running Cluster in this way, so that the rules for updates hold.
    pub apply: Option<Placed<ApplyMode>>,
    /// What must hold.
    #[schemars(length(min = 1))]
    pub expect: Vec<Placed<Expectation>>,
}

/// Sets or removes one field of an input.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Edit {
    /// The object's kind. The default is the Cluster under test.
    pub kind: Option<String>,
    /// The object's name, if the inputs hold several of that kind.
    pub name: Option<String>,
    /// The field, as the input is written, such as `spec.patches[name=ntp].enabledIf`.
    #[schemars(with = "String")]
    pub path: Query,
    /// Its new value, or null to remove it.
    // A plain `Value` would take a forgotten key for null.
    #[serde(deserialize_with = "Value::deserialize")]
    pub value: Value,
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(super) enum ApplyMode {
    /// Server-side apply, which keeps the defaults that the webhook stored.
    Server,
    /// Client-side apply.
    Client,
}

/// One check. `role`, `kind` and `path` say what it looks at.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(super) struct Expectation {
    /// The object with this role, such as `MachineDeployment/md-0/bootstrap`.
    #[schemars(with = "Option<String>")]
    pub role: Option<Role>,
    /// Every object of this kind.
    pub kind: Option<String>,
    /// A field, such as `spec.files[path=/etc/motd].content` or `metadata.labels["a.b/c"]`.
    #[schemars(with = "Option<String>")]
    pub path: Option<Query>,
    /// The field has this value.
    pub equals: Option<Value>,
    /// The field has this text, this item or these items, or these keys and values.
    pub contains: Option<Value>,
    /// The field is there, and has none of this.
    pub lacks: Option<Value>,
    /// The field is text in which this regular expression finds a match.
    pub matches: Option<String>,
    /// The field is a number, and is this or more.
    pub at_least: Option<Number>,
    /// The field is a number, and is this or less.
    pub at_most: Option<Number>,
    /// The field is a number, and is more than this.
    pub greater_than: Option<Number>,
    /// The field is a number, and is less than this.
    pub less_than: Option<Number>,
    /// Whether the field is missing.
    pub absent: Option<bool>,
    /// The objects are as this file says, which `test --update` writes. `NAME/` has a file for each Cluster.
    pub snapshot: Option<PathBuf>,
    /// The test's changes replace the machines of exactly these: `control-plane` and pools' roles.
    #[schemars(with = "Option<Vec<String>>")]
    pub replaces: Option<Vec<Role>>,
    /// Moving from these inputs to the suite's changes no object but the Cluster itself.
    pub same_as: Option<Vec<PathBuf>>,
    /// The Cluster is refused with this rule id, this policy or these words. `false` says that it is accepted.
    pub refused: Option<Words>,
    /// There is a warning with this rule id, this policy or these words. `false` says that there is none.
    pub warns: Option<Words>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(
    untagged,
    expecting = "expected a rule id, words of the message, or false"
)]
pub(super) enum Words {
    Any(#[schemars(extend("const" = false))] bool),
    These(String),
}

/// The Clusters that a test is about.
#[derive(Clone, Copy)]
pub(super) enum Scope<'a> {
    /// The only one that there is.
    Only,
    Named(&'a Placed<String>),
    Each,
    Selected(&'a Placed<Selector>),
}

impl<'a> Scope<'a> {
    fn of(
        cluster: Option<&'a Placed<String>>,
        selector: Option<&'a Placed<Selector>>,
    ) -> Option<Self> {
        match cluster {
            Some(name) if **name == EACH => Some(selector.map_or(Self::Each, Self::Selected)),
            Some(name) => Some(Self::Named(name)),
            None => selector.map(Self::Selected),
        }
    }

    /// Whether it may be several.
    pub fn is_for_each(self) -> bool {
        matches!(self, Self::Each | Self::Selected(_))
    }
}

impl Test {
    pub fn has_changes(&self) -> bool {
        self.kubernetes_version.is_some()
            || !(self.replicas.is_empty()
                && self.variables.is_empty()
                && self.overrides.is_empty()
                && self.set.is_empty())
    }
}

impl Suite {
    /// Reads and checks a file. In the result, paths are ready to open.
    pub fn read(file: &Path) -> Result<Self, Error> {
        let mut suite = parse(&file.display().to_string(), &read_text(file)?)?;
        suite.file = file.to_owned();
        let folder = suite.folder().to_owned();
        let options = suite.config.iter_mut().chain(&mut suite.env_file);
        for path in options
            .chain(suite.crds.iter_mut().flatten())
            .chain(&mut suite.inputs)
        {
            *path = folder.join(&path);
        }
        let mut problems = suite.check_outline();
        suite.checks = suite
            .tests
            .iter()
            .map(|test| check::read_all(&suite, test, &mut problems))
            .collect();
        problems
            .into_iter()
            .map(Error::unreadable)
            .reduce(Error::and)
            .map_or(Ok(suite), Err)
    }

    /// The folder that its paths are relative to. It is empty for the working folder.
    pub fn folder(&self) -> &Path {
        self.file.parent().unwrap_or(Path::new(""))
    }

    /// Its `inputs`, for a loader.
    pub fn inputs(&self) -> Vec<Input> {
        self.inputs.iter().cloned().map(Input::Path).collect()
    }

    /// The `sameAs` inputs and the snapshots that its expectations read.
    pub fn expected_files(&self) -> Vec<PathBuf> {
        self.checks
            .iter()
            .flatten()
            .flat_map(|check| check.files(self))
            .collect()
    }

    /// What a test says, or else the suite, of the Clusters to run it for.
    pub(super) fn scope_of<'a>(&'a self, test: &'a Test) -> Scope<'a> {
        let own = Scope::of(test.cluster.as_ref(), test.selector.as_ref());
        own.or(Scope::of(self.cluster.as_ref(), self.selector.as_ref()))
            .unwrap_or(Scope::Only)
    }

    fn check_outline(&self) -> Vec<Diagnostic> {
        let mut problems = Vec::from_iter(unknown_version(&self.version));
        if self.tests.is_empty() {
            problems.push(error_at(&self.tests, "the suite has no test"));
        }
        let of_tests = self
            .tests
            .iter()
            .map(|test| (&test.cluster, &test.selector));
        for scope in of_tests.chain([(&self.cluster, &self.selector)]) {
            if let (Some(name), Some(selector)) = scope
                && **name != EACH
            {
                problems.push(error_at(selector, "give either `cluster` or `selector`"));
            }
        }
        let mut names = HashSet::new();
        for Test { name, .. } in self.tests.iter() {
            if name.trim().is_empty() {
                problems.push(error_at(name, "a test needs a name"));
            } else if !names.insert(name.as_str()) {
                problems.push(error_at(
                    name,
                    format!("there is already a test named {:?}", **name),
                ));
            }
        }
        problems
    }
}

/// A later version has keys that this one lacks, and is refused for its version.
fn parse(name: &str, text: &str) -> Result<Suite, Error> {
    #[derive(Deserialize)]
    struct AnyVersion {
        version: Placed<u32>,
    }
    parse_own_format(name, text).map_err(|error| {
        let any = parse_own_format::<AnyVersion>(name, text).ok();
        any.and_then(|any| unknown_version(&any.version))
            .map_or(error, Error::unreadable)
    })
}

fn unknown_version(version: &Placed<u32>) -> Option<Diagnostic> {
    (**version != VERSION).then(|| {
        error_at(version, format!("suite version {} is unknown", **version))
            .help("write `version: 1`, or upgrade capiwasm")
    })
}
