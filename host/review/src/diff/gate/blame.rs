//! From a violation to the line that its user must edit.
//!
//! In an update, that is the edit that changed the field. Otherwise it is what set the field: the
//! Cluster's variable if a patch read one, else the patch, the template, the class or the Cluster.

mod files;

use std::cell::OnceCell;

use capiwasm_fields::Sides;
use capiwasm_manifest::{FieldPath, Location, Segment};
use capiwasm_protocol::Role;
use capiwasm_topology::{Provenance, RenderOptions, Rendered, Source};
use serde_json::Value;

use super::Written;
use crate::diff::{Cause, Change, ClusterDiff, Effect};
use files::{Files, find_leaf, first_difference};

pub struct Blame<'a> {
    written: Written<'a>,
    files: Sides<Option<Files<'a>>>,
    rendered: Option<&'a Rendered>,
    diff: Option<&'a ClusterDiff>,
    provenance: OnceCell<Option<Provenance>>,
}

/// Of the fields that a policy read, one that the update changes, or else the last one read.
/// A `name` is mostly read to find an item, and what is wrong is beside it.
pub fn most_telling<'f>(
    fields: &'f [FieldPath],
    objects: Sides<Option<&Value>>,
) -> Option<&'f FieldPath> {
    fields.iter().min_by_key(|field| {
        let values = objects.map(|object| field.get(object?));
        let is_name = field.segments().last() == Some(&"name".into());
        (is_name, objects.old.is_some() && values.old == values.new)
    })
}

impl<'a> Blame<'a> {
    pub fn new(
        written: Written<'a>,
        rendered: Option<&'a Rendered>,
        diff: Option<&'a ClusterDiff>,
    ) -> Self {
        Self {
            written,
            files: written.map(|side| Files::of(side?)),
            rendered,
            diff,
            provenance: OnceCell::new(),
        }
    }

    /// For the object of a role, of which a policy read `fields`.
    pub fn of_object(
        &self,
        role: &Role,
        fields: &[FieldPath],
        objects: Sides<Option<&Value>>,
    ) -> Option<Location> {
        let field = most_telling(fields, objects).filter(|_| objects.new.is_some());
        let place = field.and_then(|field| self.of_field(role, field));
        place.or_else(|| self.of_role(role))
    }

    /// A plugin names a field of a role's template, or with no role one of the variables.
    pub fn of_plugin_field(&self, role: Option<&Role>, field: &str) -> Option<Location> {
        let steps = field.split(['.', '[', ']']).filter(|step| !step.is_empty());
        let mut steps: Vec<_> = steps
            .map(|step| step.parse().map_or_else(|_| step.into(), Segment::Index))
            .collect();
        let Some(role) = role else {
            let place = self.files.new.as_ref()?.variable(&Role::Cluster, &steps);
            return place.or_else(|| self.of_role(&Role::Cluster));
        };
        if !role.stays_a_template() && steps.starts_with(&["spec".into(), "template".into()]) {
            steps.drain(..2);
        }
        self.of_field(role, &steps.into_iter().collect())
            .or_else(|| self.of_role(role))
    }

    /// For the update as a whole: the edit that does the most to machines.
    pub fn of_change(&self) -> Option<Location> {
        let changes = self.diff?.changes.iter().rev();
        let costliest = changes.max_by_key(|change| (change.effect, change.role != Role::Cluster));
        let Some(change) = costliest else {
            return self.of_role(&Role::Cluster);
        };
        if change.effect == Effect::Removed && change.after.is_none() {
            return self.of_role(&change.role);
        }
        self.of_edit(change).or_else(|| self.of_role(&change.role))
    }

    /// The part of the Cluster that asks for a role, on the old side if the update removes it.
    fn of_role(&self, role: &Role) -> Option<Location> {
        let mut sides = self.files.new.iter().chain(&self.files.old);
        let place = sides.find_map(|files| Some(files.cluster.locate(&files.group(role)?)));
        place.or_else(|| {
            let side = self.written.new.or(self.written.old)?;
            Some(side.cluster.locate(&FieldPath::keys(["metadata", "name"])))
        })
    }

    fn of_field(&self, role: &Role, field: &FieldPath) -> Option<Location> {
        let files = self.files.new.as_ref()?;
        if *role == Role::Cluster {
            let stored = self.rendered.map_or(&files.cluster, Rendered::cluster);
            return Some(files.in_cluster(stored.value(), field));
        }
        let mut changes = self.diff.into_iter().flat_map(|diff| &diff.changes);
        let change = changes.find(|change| change.role == *role && overlaps(change, field));
        change
            .and_then(|change| self.of_edit(change))
            .or_else(|| self.of_setter(files, role, field))
    }

    /// Causes are sorted, so a variable comes before the patch that reads it.
    fn of_edit(&self, change: &Change) -> Option<Location> {
        let new = self.files.new.as_ref()?;
        let old = self.files.old.as_ref()?;
        let role = &change.role;
        match change.causes.first()? {
            Cause::Variable { name } => {
                let mut path: Vec<Segment> = name.split('.').map(Into::into).collect();
                if let Some((before, after)) =
                    old.value_of(role, name).zip(new.value_of(role, name))
                {
                    path.extend_from_slice(first_difference(before, after).segments());
                }
                new.variable(role, &path)
            }
            Cause::Patch { name } => {
                let (path, after) = new.patch(name)?;
                let within = old
                    .patch(name)
                    .map(|(_, before)| first_difference(before, after));
                Some(
                    new.class
                        .as_ref()?
                        .locate(&path.join(&within.unwrap_or_default())),
                )
            }
            Cause::Template { kind, name } => {
                let field = in_template(role, &FieldPath::keys(change.path.keys()));
                Some(new.template(kind, name)?.locate(&field))
            }
            Cause::Class { .. } => {
                let class = new.class.as_ref()?;
                let within =
                    first_difference(&old.class.as_ref()?.value()["spec"], &class.value()["spec"]);
                Some(class.locate(&FieldPath::keys(["spec"]).join(&within)))
            }
            Cause::Cluster => Some(new.cluster.locate(&edit_of_cluster(old, new, role))),
            Cause::Plugin { .. } => None,
        }
    }

    fn of_setter(&self, files: &Files, role: &Role, field: &FieldPath) -> Option<Location> {
        let rendered = self.rendered?;
        let class = rendered.class();
        let value = field.get(rendered.objects.get(role)?);
        let key = match field.segments().last() {
            Some(Segment::Key(key)) => Some(key.as_str()),
            _ => None,
        };
        let sources = self.provenance()?.sources_below(role, field);
        match sources
            .into_iter()
            .min_by_key(|source| source.patch().is_none())?
        {
            Source::Patch {
                patch,
                definition,
                operation,
                variables,
            } => {
                let condition = class
                    .patches()
                    .iter()
                    .find(|other| other.name == *patch)?
                    .condition_reads();
                let place = files.likeliest_variable(role, variables, value);
                place
                    .or_else(|| files.likeliest_variable(role, &condition, None))
                    .or_else(|| {
                        let path = files.patch(patch)?.0.key("definitions").index(*definition);
                        Some(class.locate(&path.key("jsonPatches").index(*operation)))
                    })
            }
            Source::Extension { patch, .. } => {
                let external = class
                    .patches()
                    .iter()
                    .find(|other| other.name == *patch)?
                    .external()?;
                let place = files.likeliest_variable(
                    role,
                    &Vec::from_iter(external.variables.clone()),
                    value,
                );
                place.or_else(|| Some(class.locate(&files.patch(patch)?.0)))
            }
            Source::Template { kind, name } => Some(
                files
                    .template(kind, name)?
                    .locate(&in_template(role, field)),
            ),
            Source::Class => Some(class.locate(&find_leaf(class.value(), key, value?)?)),
            Source::Cluster => files.setting(role, key, value?),
            Source::Default { .. } | Source::Controller => None,
        }
    }

    fn provenance(&self) -> Option<&Provenance> {
        let rendered = self.rendered?;
        rendered.provenance.as_ref().or_else(|| {
            let traced = self.provenance.get_or_init(|| {
                let options = RenderOptions {
                    previous: Some(rendered),
                    explain: true,
                };
                self.written
                    .new?
                    .fleet
                    .render_trial(rendered.cluster(), options)
                    .ok()?
                    .provenance
            });
            traced.as_ref()
        })
    }
}

/// Where the class's template has a field of the object that is made from it.
fn in_template(role: &Role, field: &FieldPath) -> FieldPath {
    if role.stays_a_template() {
        return field.clone();
    }
    FieldPath::keys(["spec", "template"]).join(field)
}

/// Whether a change is to this field, or to one above or below it. A new object has no one edit.
fn overlaps(change: &Change, field: &FieldPath) -> bool {
    let keys = field.segments().iter().filter_map(|segment| match segment {
        Segment::Key(key) => Some(key.as_str()),
        Segment::Index(_) => None,
    });
    !change.path.is_root()
        && change
            .path
            .keys()
            .zip(keys)
            .all(|(changed, read)| changed == read)
}

/// The field of the Cluster whose edit reaches a role: its version, else one of that role's, else any.
fn edit_of_cluster(old: &Files, new: &Files, role: &Role) -> FieldPath {
    if old.cluster.version() != new.cluster.version() {
        return FieldPath::keys(["spec", "topology", "version"]);
    }
    let spec = FieldPath::keys(["spec"]);
    let groups = old.group(role).zip(new.group(role));
    for (old_path, new_path) in groups.into_iter().chain([(spec.clone(), spec)]) {
        let before = old_path.get(old.cluster.value()).unwrap_or(&Value::Null);
        let after = new_path.get(new.cluster.value()).unwrap_or(&Value::Null);
        if before != after {
            return new_path.join(&first_difference(before, after));
        }
    }
    FieldPath::keys(["metadata"])
}
