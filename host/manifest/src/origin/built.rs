//! What a builder knows of an object, beyond the output that it was read from.

use std::sync::Arc;

use serde_json::Value;

use super::{Origin, Substituted};
use crate::{Document, FieldPath, Location, Uncertainty, variables};

#[derive(Clone, Debug, Default)]
pub(super) struct Built {
    file: Option<String>,
    /// The object as it was built, and as that file has it.
    forms: Option<(Value, Document)>,
    traced: Option<Substituted>,
    uncertainties: Vec<Uncertainty>,
    delivered: Option<Delivered>,
}

/// What came of a Flux or Argo CD object that was followed, or of a ConfigMap that one reads.
#[derive(Clone, Debug, Default)]
pub struct Delivered {
    /// Whether it applies Cluster API objects, directly or through other such objects.
    pub has_cluster_api: bool,
    /// The branches that it takes them from, for which the files at hand stand in.
    pub branches: Vec<String>,
}

impl Origin {
    fn built_mut(&mut self) -> &mut Built {
        Arc::make_mut(self.built.get_or_insert_default())
    }

    pub(super) fn source_file(&self) -> Option<&str> {
        self.built.as_ref()?.file.as_deref()
    }

    pub(super) fn traced(&self) -> Option<&Substituted> {
        self.built.as_ref()?.traced.as_ref()
    }

    /// A field that the build has changed is not in the file, so the object's start stands for it.
    pub(super) fn locate_in_source(&self, path: &FieldPath) -> Option<Location> {
        let built = self.built.as_ref()?;
        let Some((value, source)) = &built.forms else {
            return Some(Location::new(built.file.as_ref()?, 1, 1));
        };
        let is_written_there = match (path.get(value), path.get(&source.value)) {
            (None, _) | (Some(Value::Object(_) | Value::Array(_)), Some(_)) => true,
            (Some(_), None) => false,
            (Some(built), Some(written)) => {
                built == written || written.as_str().is_some_and(|text| text.contains("${"))
            }
        };
        let start = FieldPath::keys(["kind"]);
        Some(source.locate(if is_written_there { path } else { &start }))
    }

    /// Says which file a program made the object from.
    pub fn set_source_file(&mut self, file: String) {
        self.built_mut().file = Some(file);
    }

    /// Says which object of a file a program made `built` from.
    pub fn set_source(&mut self, built: &Value, source: Document) {
        self.set_source_file(source.origin.file().to_owned());
        self.built_mut().forms = Some((built.clone(), source));
    }

    /// Records which fields of `real` are sensitive: those that differ in `marked`, which was built
    /// with a [mark](crate::mark) in the place of each of `supplied`, a name and a value.
    pub fn trace(&mut self, real: &Value, marked: &Value, supplied: &[(String, String)]) {
        let mut found = variables::compare(real, marked, supplied);
        if !found.is_empty() {
            let earlier = self.substitutions().map(|(_, earlier)| earlier);
            found.extend(earlier.unwrap_or_default());
            self.built_mut().traced = Some((real.clone(), found));
        }
    }

    /// Why the object may differ from the one that is applied, sorted.
    pub fn uncertainties(&self) -> &[Uncertainty] {
        self.built
            .as_ref()
            .map_or(&[], |built| &built.uncertainties)
    }

    /// Adds one of those.
    pub fn add_uncertainty(&mut self, uncertainty: Uncertainty) {
        if let Err(place) = self.uncertainties().binary_search(&uncertainty) {
            self.built_mut().uncertainties.insert(place, uncertainty);
        }
    }

    /// `None` unless all that the object does is among the inputs, or is a [`Gap`](crate::Gap).
    pub fn delivered(&self) -> Option<&Delivered> {
        self.built.as_ref()?.delivered.as_ref()
    }

    /// Says what came of it.
    pub fn set_delivered(&mut self, delivered: Delivered) {
        self.built_mut().delivered = Some(delivered);
    }
}
