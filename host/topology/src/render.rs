//! One Cluster, from admission to the objects that the controller applies.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use capiwasm_manifest::{Diagnostic, Level, Location};
use capiwasm_protocol::{Request, Role};
use serde_json::{Map, Value};

use crate::class::naming::stand_in_uid;
use crate::cluster::{admission, variables};
use crate::desired::Drafts;
use crate::patching::{self, Templates};
use crate::{
    Class, Cluster, Doubt, Environment, ExternalPatch, Observed, Provenance, Refusal, Report, api,
    applying, desired, json,
};

/// How to render one Cluster. The default is a creation, without an explanation.
#[derive(Clone, Copy, Debug, Default)]
pub struct RenderOptions<'a> {
    /// The live state, for an update: objects keep the names of their roles in it, and rules that
    /// use `oldSelf` see its variables. See also [`Cluster::applied_over`].
    ///
    /// The result is the state after any upgrade. Whether the update is admitted is not checked.
    pub previous: Option<&'a Rendered>,
    /// Whether to fill in [`Rendered::provenance`] and [`Report::patches`].
    pub explain: bool,
}

/// A Cluster's objects, as the topology controller would apply them.
#[derive(Clone, Debug)]
pub struct Rendered {
    /// Each object by its role, the Cluster included.
    pub objects: BTreeMap<Role, Value>,
    /// Warnings, calls and what each patch did.
    pub report: Report,
    /// Where each field came from, if an explanation was asked for.
    pub provenance: Option<Provenance>,
    /// What the real objects say, if the render stands for a Cluster that exists and they were read.
    pub observed: Observed,
    cluster: Cluster,
    class: Arc<Class>,
    templates: Templates,
    uid: String,
}

impl Rendered {
    /// Whether nothing is known that could make the controller's result differ.
    pub fn is_exact(&self) -> bool {
        self.report.doubts.is_empty()
    }

    /// Whether the control planes of two renders have the same machine settings under either contract.
    ///
    /// The objects alone do not show that: a patch that the controller undoes under one contract takes
    /// effect under the other. So the patched templates are compared too.
    pub fn has_same_machine_settings(&self, other: &Self) -> bool {
        self.machine_settings().eq(other.machine_settings())
    }

    /// The fields of `machineTemplate` in the patched template and then in the object. `metadata` is
    /// left out, since both contracts have it at the same path.
    fn machine_settings(&self) -> impl Iterator<Item = Vec<(&String, &Value)>> {
        let role = Role::ControlPlane(None);
        let item = self
            .templates
            .position(&role)
            .map(|position| &self.templates.items[position]);
        let patched =
            item.and_then(|item| json::get(&item.template, "spec.template.spec.machineTemplate"));
        let object = self
            .objects
            .get(&role)
            .and_then(|object| json::get(object, "spec.machineTemplate"));
        [patched, object].into_iter().map(|settings| {
            let fields = settings.and_then(Value::as_object).into_iter().flatten();
            fields.filter(|(key, _)| *key != "metadata").collect()
        })
    }

    /// Refuses the Cluster if it breaks a [rule](crate::Rule) whose level is `error`.
    ///
    /// The controller knows nothing of those rules, so the live side of an update skips this.
    pub fn enforce_rules(self) -> Result<Self, Refusal> {
        if self.report.has_errors() {
            return Err(Refusal {
                report: self.report,
            });
        }
        Ok(self)
    }

    /// The Cluster as the webhook stores it, with its variables and overrides defaulted.
    pub fn cluster(&self) -> &Cluster {
        &self.cluster
    }

    /// Its class.
    pub fn class(&self) -> &Arc<Class> {
        &self.class
    }

    /// Every variable as the templates of a role see it: defaulted, overridden, and with `builtin`.
    pub fn variables(&self, role: &Role) -> Map<String, Value> {
        let owner = role.owner();
        let item = self
            .templates
            .items
            .iter()
            .find(|item| item.role.owner() == owner);
        self.templates
            .variables(&self.cluster, item.map_or(0, |item| item.scope), |_| true)
    }

    /// The templates after all patches, with the variables and settings that `patch` is sent.
    pub fn request(&self, patch: &ExternalPatch) -> Request<'_> {
        self.templates
            .request(&self.cluster, &patch.variables, &patch.settings)
    }

    /// The same with only the builtin variables, for a plugin that the class does not name.
    pub fn request_for_policies(&self) -> Request<'_> {
        self.templates
            .request(&self.cluster, &BTreeSet::new(), &BTreeMap::new())
    }
}

/// Which errors end a render.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Strictness {
    /// All, as in the controller.
    Real,
    /// Only those after which there are no objects. See [`Fleet::render_trial`](crate::Fleet::render_trial).
    Trial,
}

impl Strictness {
    /// In a trial, makes warnings of the errors so far.
    pub fn excuse(self, report: &mut Report) {
        if self == Self::Trial {
            for diagnostic in &mut report.diagnostics {
                diagnostic.level = Level::Warning;
            }
        }
    }
}

/// What every step of one render reads.
pub(crate) struct Context<'a> {
    /// With its variables defaulted.
    pub cluster: &'a Cluster,
    pub class: &'a Class,
    pub environment: &'a Environment,
    pub previous: Option<&'a Rendered>,
    pub uid: &'a str,
    /// Whether writes and effects are recorded.
    pub traced: bool,
    pub strictness: Strictness,
}

impl Context<'_> {
    /// The place in the Cluster that asks for an object.
    pub fn place_of(&self, role: &Role) -> Location {
        let topology = self.cluster.topology();
        let place = match role {
            Role::Cluster | Role::Infrastructure => topology,
            Role::ControlPlane(_) => topology.get("controlPlane"),
            Role::Worker(kind, name, _) => {
                let list = api::pool_list(*kind);
                let mut pools = json::items(topology.value, list).iter();
                let index = pools.position(|pool| pool["name"] == *name);
                let index = index.expect("a role comes from the topology");
                topology.below(&json::field_path(list).index(index))
            }
        };
        place.location()
    }
}

pub(crate) fn render(
    cluster: &Cluster,
    class: Arc<Class>,
    environment: &Environment,
    options: RenderOptions,
    strictness: Strictness,
) -> Result<Rendered, Refusal> {
    let mut report = class.report.clone();
    let rendered = try_render(
        cluster,
        class,
        environment,
        options,
        strictness,
        &mut report,
    );
    report.drop_repeats();
    environment
        .rules
        .apply(cluster.name(), &mut report.diagnostics);
    if !options.explain {
        report.patches.clear();
    }
    match rendered {
        Some(rendered) => Ok(Rendered { report, ..rendered }),
        None => Err(Refusal { report }),
    }
}

fn try_render(
    written: &Cluster,
    class: Arc<Class>,
    environment: &Environment,
    options: RenderOptions,
    strictness: Strictness,
    report: &mut Report,
) -> Option<Rendered> {
    let RenderOptions { previous, explain } = options;
    admission::check_against(written, &class, report);
    let fits_class = !report.has_errors();
    let cluster = variables::settle(
        written,
        &class.variables,
        previous.map(Rendered::cluster),
        report,
    );
    if fits_class {
        strictness.excuse(report);
    }
    report.proceed()?;

    let stand_in = stand_in_uid(cluster.name());
    let given_uid = json::get(cluster.value(), "metadata.uid").and_then(Value::as_str);
    let uid = previous
        .map(|previous| previous.uid.as_str())
        .or(given_uid)
        .unwrap_or(&stand_in)
        .to_owned();
    // With CRDs, a field that they refuse is traced to the patch that set it.
    let traced = explain || !environment.crds.is_empty();
    let context = Context {
        cluster: &cluster,
        class: &class,
        environment,
        previous,
        uid: &uid,
        traced,
        strictness,
    };

    if let Some(warning) = &class.contract_warning
        && desired::depends_on_contract(&context)
    {
        report.doubt(Doubt::GuessedContract, warning.clone());
    }
    let mut drafts = desired::build(&context, written.value())
        .map_err(|problem| report.add(problem))
        .ok()?;
    let templates = patching::apply(&context, &mut drafts, report)?;
    drafts.retain(|role, _| cluster.is_written(role));
    applying::finish(&context, &mut drafts, report);
    strictness.excuse(report);
    report.proceed()?;

    if uid == stand_in {
        report
            .diagnostics
            .extend(stand_in_warning(&uid, &drafts, &templates));
    }
    let writes = drafts
        .iter_mut()
        .filter_map(|(role, draft)| Some((role.clone(), draft.writes.take()?)));
    let provenance = explain.then(|| Provenance::new(writes));
    let objects = drafts
        .into_iter()
        .map(|(role, draft)| (role, draft.value))
        .collect();
    Some(Rendered {
        objects,
        report: Report::default(),
        provenance,
        observed: Observed::default(),
        cluster,
        class,
        templates,
        uid,
    })
}

/// Names the objects that hold the uid, or for which a patch computed something from it.
fn stand_in_warning(uid: &str, drafts: &Drafts, templates: &Templates) -> Option<Diagnostic> {
    let was_read_for = |role| {
        let position = templates.position(role);
        position.is_some_and(|position| templates.items[position].read_uid)
    };
    let roles: Vec<_> = drafts
        .iter()
        .filter(|(role, draft)| {
            was_read_for(role) || json::any_text(&draft.value, &mut |text| text.contains(uid))
        })
        .map(|(role, _)| role.to_string())
        .collect();
    (!roles.is_empty()).then(|| {
        Diagnostic::warning(format!(
            "builtin.cluster.uid reaches {}, and is a stand-in until the Cluster exists",
            roles.join(", ")
        ))
        .help("give the Cluster its metadata.uid, as `kubectl get` does")
    })
}
