//! What a profile knows of one kind, at the pinned release.

use capiwasm_fields::{Difference, Pairing, Sides, Step, differences, differences_with};
use serde_json::Value;

use crate::format::{Edit, Entry, ListKeys};
use crate::{About, Anchor, Answer, Changed, Component, Contract, Judge, Release, Versions};

/// A kind and its template. All that it takes and gives is a spec: an object's `spec`, or a
/// template's `spec.template.spec`.
#[derive(Clone, Copy, Debug)]
pub struct Kind<'a> {
    pub(crate) about: &'a About,
    pub(crate) entry: &'a Entry,
    pub(crate) pin: Option<&'a Release>,
}

/// What a provider's webhook knows of an object besides its spec.
#[derive(Clone, Copy, Debug, Default)]
pub struct Names<'a> {
    /// Its namespace.
    pub namespace: &'a str,
    /// Its name.
    pub name: &'a str,
    /// The name of its Cluster. It is empty for a class's template.
    pub cluster: &'a str,
}

/// How a new spec reaches the provider.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Update {
    /// The controller patches an object under its name.
    Object,
    /// The controller tries it on a Cluster's machine or bootstrap template, and then makes another template.
    Rotation,
    /// A user edits a class's template in place.
    Edit,
}

impl<'a> Kind<'a> {
    /// The profile that has it.
    pub fn about(&self) -> &'a About {
        self.about
    }

    /// The provider's pinned release.
    pub fn pin(&self) -> Option<&'a Release> {
        self.pin
    }

    /// The contract that it follows, if the profile says.
    pub fn contract(&self) -> Option<Contract> {
        self.entry.contract
    }

    /// Whether the provider lets a template be edited in place, some fields of its spec aside.
    pub fn allows_edits(&self) -> bool {
        matches!(self.entry.edit, Some(Edit::Allowed | Edit::LikeObject))
    }

    /// Whether a part of the entry holds for the release. `None` if only a pin could tell.
    pub(crate) fn holds(&self, versions: Option<&Versions>) -> Option<bool> {
        versions.map_or(Some(true), |versions| Some(versions.contains(self.pin?)))
    }

    /// The lists and maps in `spec` that hold extra arguments, each with its component.
    pub fn arguments<'v>(&self, spec: &'v Value) -> Vec<(Component, &'v Value)> {
        let mut found = Vec::new();
        for (component, paths) in &self.entry.arguments {
            let values = paths.iter().flat_map(|path| path.values(spec));
            found.extend(values.map(|value| (*component, value)));
        }
        found
    }

    /// How to pair the items of the list at `steps`, if its order means nothing.
    pub fn pairing(&self, steps: &[Step]) -> Option<Pairing<'a>> {
        let (_, keys) = self.entry.lists.iter().find(|(list, _)| list.is(steps))?;
        Some(match &**keys {
            ListKeys::Fields(fields) => Pairing::ByKeys(fields),
            ListKeys::Set(_) => Pairing::AsSet,
        })
    }

    /// Judges the fields in which two [stored](Self::stored) specs differ, and what changes around them.
    pub fn judge(&self, specs: Sides<&'a Value>, names: Names<'a>) -> Judge<'a> {
        Judge::new(*self, specs, names)
    }

    /// Each field that differs once both specs are stored, with what its change does. `None` where no rule says.
    pub fn judge_specs(
        &self,
        sent: Sides<&Value>,
        update: Update,
        names: &Names,
    ) -> Vec<(Difference, Option<Answer>)> {
        let (stored, failures) = self.stored(sent, update, names);
        let Sides { old, new } = &stored;
        let found = match update {
            // Cluster API compares a template itself, and to it every order counts.
            Update::Rotation => differences(old, new),
            // A webhook that refuses every edit compares the specs as they are written.
            Update::Edit if self.entry.edit == Some(Edit::Refused) => differences(old, new),
            _ => differences_with(old, new, &|steps| self.pairing(steps)),
        };
        let specs = Sides { old, new };
        let judge = Judge::new(*self, specs, *names).after(failures);
        let mut judged = Vec::new();
        for difference in found {
            let changed = Changed::within(Anchor::Spec, specs, &[], &difference);
            let answer = changed.and_then(|changed| judge.answer(update, &changed));
            judged.push((difference, answer));
        }
        judged
    }
}
