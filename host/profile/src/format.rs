//! A profile as it is written. Its JSON Schema is generated from these types.

use std::collections::BTreeMap;

use capiwasm_manifest::Placed;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Versions;
use crate::expression::Expression;
use crate::pattern::Pattern;

/// What one provider fills in, refuses, ignores, restarts and replaces.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "Profile")]
pub struct File {
    /// The format's version: 1.
    #[schemars(range(min = 1, max = 1))]
    pub(crate) version: Placed<u32>,
    /// The name by which a config's `providers` pins its release, such as aws.
    pub(crate) provider: Placed<String>,
    /// The provider's releases for which the profile holds, such as ">=2.11.0 <2.12.0".
    pub(crate) versions: Option<Versions>,
    /// How its rules were checked.
    #[serde(default)]
    pub(crate) evidence: Evidence,
    /// The repository and revision that the rules' sources refer to.
    pub(crate) source: Option<String>,
    /// The provider's kinds.
    pub(crate) kinds: Vec<Entry>,
}

/// How a profile's rules were checked.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Evidence {
    /// They were read from the provider's source.
    #[default]
    Read,
    /// They were compared with the provider's own code, running.
    Tested,
}

/// One kind and its template. Paths start at `spec`, or in a template at `spec.template.spec`.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Entry {
    /// Such as AWSCluster, which also stands for AWSClusterTemplate.
    pub kind: Placed<String>,
    /// Its API group.
    pub group: Placed<String>,
    /// The API versions that have these fields, such as v1beta2.
    pub api_versions: Placed<Vec<String>>,
    /// The contract with Cluster API that a control plane follows.
    pub contract: Option<Contract>,
    /// The provider's releases for which this entry holds.
    pub versions: Option<Versions>,
    /// What the provider does when a class's template is edited in place.
    pub edit: Option<Edit>,
    /// Rules for a template that is edited in place. They are tried before `edit`.
    #[serde(default)]
    pub edits: Vec<Rule>,
    /// What the provider fills in, in order.
    #[serde(default)]
    pub defaults: Vec<Placed<FieldDefault>>,
    /// The lists whose order means nothing, each with the fields that identify an item, or `set`.
    #[serde(default)]
    pub lists: BTreeMap<Pattern, Placed<ListKeys>>,
    /// What a changed field does. The first rule that matches decides.
    #[serde(default)]
    pub changes: Vec<Rule>,
    /// The effect of any other field of the spec. Without it, that is unknown.
    pub otherwise: Option<Effect>,
    /// Values that the provider refuses, whatever was there before.
    #[serde(default)]
    pub checks: Vec<Check>,
    /// The fields that hold a Kubernetes component's extra arguments.
    #[serde(default)]
    pub arguments: BTreeMap<Component, Vec<Placed<Pattern>>>,
}

/// A version of Cluster API's contract with providers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Contract {
    /// Machine settings are in `spec.machineTemplate`, and timeouts are durations.
    V1Beta1,
    /// Machine settings are in `spec.machineTemplate.spec`, and timeouts are seconds.
    V1Beta2,
}

/// What the provider does when a class's template is edited in place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Edit {
    /// It refuses any change of the spec.
    Refused,
    /// It accepts any.
    Allowed,
    /// It refuses what `changes` refuses of an object.
    LikeObject,
}

/// One field that the provider fills in, moves or drops.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct FieldDefault {
    /// The field. `*` stands for each item of a list.
    pub path: Option<Pattern>,
    /// Its value.
    pub value: Option<Value>,
    /// CEL that gives its value, over self, name, cluster, item and index. Null sets nothing.
    pub expr: Option<Expression>,
    /// Whether the provider makes up a new value for each template or object.
    #[serde(default)]
    pub generated: bool,
    /// CEL over the same variables, which must be true.
    pub when: Option<Expression>,
    /// Which values are overwritten.
    #[serde(default)]
    pub over: Over,
    /// Whether it applies only where the field's parent exists, as a CRD's default does.
    #[serde(default)]
    pub if_parent: bool,
    /// Fields that are removed once the default has applied.
    #[serde(default)]
    pub drop: Vec<Pattern>,
    /// Whether a template that gets this default also gets an empty spec.template.metadata.
    #[serde(default)]
    pub adds_metadata: bool,
    /// Where it applies.
    #[serde(default, rename = "in")]
    pub scope: Scope,
    /// The provider's releases that have it.
    pub versions: Option<Versions>,
    /// Where the provider's code does this.
    #[serde(rename = "source")]
    _source: Option<String>,
}

/// Which values a default overwrites.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Over {
    /// None. The field must be absent or null.
    #[default]
    Absent,
    /// Also "", 0, false, [] and {}.
    Empty,
    /// Any.
    Any,
}

/// Where a default applies.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Scope {
    /// In templates, before patches run.
    Template,
    /// In the objects that are made from templates.
    Object,
    /// In templates and objects.
    #[default]
    Both,
    /// Only on both sides of a comparison. It is never stored.
    Comparison,
}

/// What identifies an item of a list.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a list of fields, or `set`")]
pub enum ListKeys {
    /// Its values for these fields.
    Fields(Vec<String>),
    /// Its whole value.
    Set(Set),
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Set {
    Set,
}

/// What a change of some fields does.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    /// The fields, each with all that is below it. `*` stands for any item or key.
    pub paths: Placed<Vec<Pattern>>,
    /// CEL over old, new, before, after, oldItem, newItem, name and cluster, which must be true.
    pub when: Option<Expression>,
    /// What the change does.
    pub effect: Placed<Effect>,
    /// Whose machines it does that to, if not to the object's own.
    pub reaches: Option<Reach>,
    /// The reason, as a clause that messages put after a colon.
    pub why: Option<String>,
    /// A name for the rule, with which its messages start.
    pub id: Option<Placed<String>>,
    /// The provider's releases for which it holds.
    pub versions: Option<Versions>,
    /// Where the provider's code does this.
    #[serde(rename = "source")]
    _source: Option<String>,
}

/// What a changed field does, the least serious first.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize, JsonSchema,
)]
#[serde(rename_all = "camelCase")]
pub enum Effect {
    /// The provider applies it, and no machine is replaced.
    InPlace,
    /// The provider accepts it, and never applies it to what runs.
    Ignored,
    /// Processes or Pods restart, and no machine is replaced.
    Restarted,
    /// The files do not tell.
    Unknown,
    /// The cluster or the pool is deleted.
    Removed,
    /// Machines are replaced or reimaged.
    Replaced,
    /// The provider refuses it.
    Refused,
}

/// Whose machines a change reaches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Reach {
    /// Those of every MachineDeployment and MachinePool.
    Pools,
    /// Those of the control plane too.
    All,
}

/// Values that the provider refuses, whatever was there before.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Check {
    /// The fields concerned. The check applies only if all of them are set.
    pub paths: Placed<Vec<Pattern>>,
    /// CEL over self, name and cluster, which is true for what is refused.
    pub when: Option<Expression>,
    /// The reason, as a clause that messages put after a colon.
    pub why: String,
    /// The provider's releases that have the check.
    pub versions: Option<Versions>,
    /// Where the provider's code does this.
    #[serde(rename = "source")]
    _source: Option<String>,
}

/// A program of Kubernetes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Component {
    /// The API server.
    KubeApiserver,
    /// The controller manager.
    KubeControllerManager,
    /// The scheduler.
    KubeScheduler,
    /// The kubelet.
    Kubelet,
}

impl Component {
    /// The name of its program.
    pub fn name(self) -> &'static str {
        match self {
            Self::KubeApiserver => "kube-apiserver",
            Self::KubeControllerManager => "kube-controller-manager",
            Self::KubeScheduler => "kube-scheduler",
            Self::Kubelet => "kubelet",
        }
    }
}
