//! One Cluster, from admission to the objects that the controller applies.

use std::sync::Arc;

use capiwasm_manifest::{Diagnostic, Level, Location};
use capiwasm_protocol::Role;
use serde_json::Value;

use crate::class::naming::stand_in_uid;
use crate::cluster::{admission, variables};
use crate::desired::Drafts;
use crate::patching::{self, Templates};
use crate::{
    Class, Cluster, Doubt, Environment, Observed, Provenance, Refusal, Rendered, Report, api,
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
    // Even a trial cannot go on with a pool whose class does not exist.
    if fits_class {
        strictness.excuse(report);
    }
    report.proceed()?;

    let stand_in = stand_in_uid(cluster.name());
    let given_uid = json::get(cluster.value(), "metadata.uid").and_then(Value::as_str);
    // A Cluster keeps its uid through an update, so that patches which read it give the same result.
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
    let roles: Vec<_> = drafts
        .iter()
        .filter(|(role, draft)| {
            templates.read_uid_for(role)
                || json::any_text(&draft.value, &mut |text| text.contains(uid))
        })
        .map(|(role, _)| role.to_string())
        .collect();
    (!roles.is_empty()).then(|| {
        Diagnostic::warning(format!(
            "builtin.cluster.uid is used in {}, and is a placeholder until the Cluster exists",
            roles.join(", ")
        ))
        .help("give the Cluster its metadata.uid, as `kubectl get` does")
    })
}
