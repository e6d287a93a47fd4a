//! Objects that lose their last field when the topology controller applies an update.
//!
//! The controller uses server-side apply, which leaves null in their place. A CRD refuses that, and
//! the Cluster then stops reconciling.

use capiwasm_fields::Sides;
use capiwasm_manifest::{FieldPath, groups, json};
use capiwasm_protocol::Role;
use capiwasm_protocol::carried::CLONED_FROM_NAME;
use capiwasm_topology::kubeadm::{self, Kind, Version};
use capiwasm_topology::{Environment, Rendered, refused_nulls};
use serde_json::Value;

use super::Finding;
use super::comparison::Judged;
use super::doubts::Doubts;

const LEAVE_OUT: &str = "leave the object out, instead of writing `{}`";

/// One role's object on both sides of an update.
struct Applied<'a> {
    role: &'a Role,
    renders: Sides<&'a Rendered>,
    objects: Sides<&'a Value>,
    judged: &'a [Judged],
    environment: &'a Environment,
}

/// Returns the refusals of kubeadm objects, and adds a doubt for each object of another provider.
pub fn check(
    renders: Sides<&Rendered>,
    judged: &[Judged],
    environment: &Environment,
    doubts: &mut Doubts,
) -> Vec<Finding> {
    let mut refusals = Vec::new();
    for (role, new) in &renders.new.objects {
        let old = renders.old.objects.get(role);
        let Some(old) = old.filter(|old| old["spec"] != new["spec"]) else {
            continue;
        };
        let applied = Applied {
            role,
            renders,
            objects: Sides { old, new },
            judged,
            environment,
        };
        if let Some(kind) = renders.new.kubeadm_kind(role) {
            let nulls = applied.nulls_of_kubeadm(kind);
            refusals.extend(nulls.iter().map(|path| applied.refusal(path)));
        } else if !is_written_from_go_types(new) {
            applied.doubt_provider(doubts);
        }
    }
    refusals
}

/// The controller makes these itself, and leaves out what is empty.
fn is_written_from_go_types(object: &Value) -> bool {
    json::group(object) == groups::CORE
}

impl Applied<'_> {
    fn nulls_of_kubeadm(&self, kind: Kind) -> Vec<FieldPath> {
        let Sides { old, new } = self.objects;
        if self.objects.map(Version::of).both() != [Some(Version::V1Beta1); 2] {
            return self.refused(old, new);
        }
        if self.dry_run_is_converted(kind) {
            return Vec::new();
        }
        // The API server finds out what to take away by converting to v1beta2 and back. That drops
        // some empty objects, and writes others that the template leaves out, such as `dns`.
        let mut new = new.clone();
        if let Some(template) = self.template_edited_in_place() {
            kubeadm::keep_timeouts(template, &mut new);
        }
        let [old, new] = [old, &new].map(|side| kubeadm::read_as(kind, side, Version::V1Beta1));
        let mut nulls = self.refused(&old, &new);
        // This one is a pointer in v1beta2 too, so it is emptied there, and does not come back.
        let vanishes =
            json::field_path(&format!("{}.joinConfiguration.controlPlane", kind.config()));
        nulls.retain(|path| !path.segments().starts_with(vanishes.segments()));
        nulls
    }

    fn refused(&self, old: &Value, new: &Value) -> Vec<FieldPath> {
        refused_nulls(self.environment.emptied(old, new))
    }

    /// A template with another `spec` is only tried in a dry run, and then made anew. In that dry run its
    /// webhook fills in old defaults, and the result comes back through conversion, without the null.
    fn dry_run_is_converted(&self, kind: Kind) -> bool {
        kind == Kind::ConfigTemplate
            && self.differs_at(&json::field_path("spec"))
            && kubeadm::lacks_previous_defaults(kind, self.objects.new)
    }

    fn differs_at(&self, path: &FieldPath) -> bool {
        let mut judged = self.judged.iter();
        judged.any(|judged| judged.touches(self.role, path))
    }

    /// The old side's template of the object, if the new side's has its name.
    fn template_edited_in_place(&self) -> Option<&Value> {
        let names = self
            .objects
            .map(|object| json::annotation(object, CLONED_FROM_NAME));
        let name = names.old.filter(|_| names.old == names.new)?;
        let mut templates = self.renders.old.class().templates();
        templates.find(|template| {
            template["apiVersion"] == self.objects.old["apiVersion"]
                && template["metadata"]["name"] == name
        })
    }

    fn refusal(&self, path: &FieldPath) -> Finding {
        let finding = Finding::error(format!(
            "{}: {path} loses its last field, which the controller's server-side apply turns into null, so the Cluster stops reconciling",
            self.role
        ));
        finding.help(if Version::of(self.objects.new) == Some(Version::V1Beta1) {
            "move the template to v1beta2 and leave the object out, or keep one of its fields"
        } else {
            LEAVE_OUT
        })
    }

    /// Whether a provider's webhook removes the null depends on how it was built.
    fn doubt_provider(&self, doubts: &mut Doubts) {
        let Sides { old, new } = self.objects;
        let has_schema = self.environment.crds.schema_of(new).is_some();
        for found in self.environment.emptied(old, new) {
            if has_schema && !found.is_refused || !self.differs_at(&found.path) {
                continue;
            }
            let why = format!(
                "{}: an object in its spec loses its last field, which the controller's server-side apply turns into null. Unless the provider's webhook removes that, the Cluster stops reconciling",
                self.role
            );
            let why = Finding::unknown(why).help(LEAVE_OUT);
            doubts.about_object(self.role, why);
        }
    }
}
