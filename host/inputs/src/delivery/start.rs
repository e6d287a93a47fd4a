//! A `flux` or `argocd` input, and the objects with which following starts.

use std::path::PathBuf;

use capiwasm_manifest::{Document, Entry, Error, Input, Loaded, Variables, json, real_path};

use super::flux_source;
use crate::repository::Repository;
use crate::signs;

/// An entry, ready to follow.
pub struct Start<'a> {
    pub entry: &'a Entry,
    pub repository: Repository<'a>,
    pub variables: Option<Variables>,
    pub objects: Loaded,
}

impl Start<'_> {
    /// Of a bootstrapped folder only Flux's own objects are read, since they say how the rest is.
    pub fn read(&mut self) -> Result<(), Error> {
        let own = self.entry.path.join(flux_source::BOOTSTRAP);
        if own.is_dir() {
            self.objects = self.objects_at(own)?;
        }
        if !self
            .objects
            .documents
            .iter()
            .any(|document| self.is_applied_by(document))
        {
            self.objects = self.objects_at(self.entry.path.clone())?;
        }
        Ok(())
    }

    fn objects_at(&self, path: PathBuf) -> Result<Loaded, Error> {
        let input = [Input::Path(path)];
        let mut objects = self.repository.loader.load(&input)?;
        objects
            .built_from
            .extend(self.repository.loader.files(&input));
        Ok(objects)
    }

    /// The cluster whose objects count. It is empty for the one in which Flux or Argo CD runs.
    pub fn wanted(&self) -> &str {
        self.entry.destination.as_deref().unwrap_or_default()
    }

    /// Whether it is the Kustomization with which `flux bootstrap` applies this entry's folder.
    pub fn is_applied_by(&self, document: &Document) -> bool {
        let spec = &document.value["spec"];
        signs::is_delivery(document)
            && document.kind() == "Kustomization"
            && document.name() == Some(flux_source::BOOTSTRAP)
            && spec["sourceRef"]["kind"] == "GitRepository"
            && real_path(self.repository.path(json::text(spec, "path")))
                == real_path(&self.entry.path)
    }
}
