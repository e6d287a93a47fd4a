//! What qualifies the verdicts against a snapshot.

use std::collections::BTreeSet;

use capiwasm_live::{Coverage, Provider};
use capiwasm_manifest::words;
use capiwasm_protocol::CapiVersion;
use capiwasm_topology::{Absence, LiveFleet, parse_version};

use super::absence::Absences;
use crate::{Note, NoteKind};

/// How many Clusters a note names.
const NAMED: usize = 5;

pub struct Found<'a> {
    /// What messages call the snapshot.
    pub name: &'a str,
    pub live: &'a LiveFleet,
    pub coverage: Option<&'a Coverage>,
    pub providers: &'a BTreeSet<Provider>,
    pub absences: &'a Absences,
    /// How many of the new side's objects are of kinds that were not read.
    pub unread: usize,
}

/// The release that is installed, or the nearest that capiwasm can imitate.
pub fn installed_release(providers: &BTreeSet<Provider>) -> Option<CapiVersion> {
    let version = parse_version(&core(providers)?.version)?;
    Some(match (version.major, version.minor) {
        (0, _) | (1, ..=13) => CapiVersion::V1_13,
        _ => CapiVersion::V1_14,
    })
}

fn core(providers: &BTreeSet<Provider>) -> Option<&Provider> {
    providers
        .iter()
        .find(|provider| provider.kind == "CoreProvider")
}

impl Found<'_> {
    pub fn notes(&self, imitated: CapiVersion) -> Vec<Note> {
        let about_live = [
            self.no_cluster(),
            self.no_real_objects(),
            self.foreign_clusters(),
            self.unread_kinds(),
        ];
        let about_live = about_live.into_iter().flatten();
        let mut notes: Vec<_> = about_live
            .map(|text| Note::new(NoteKind::Live, text))
            .collect();
        notes.extend(self.release(imitated));
        notes.extend(self.namespaces());
        notes
    }

    fn has_clusters(&self) -> bool {
        self.live.written().any(|(key, _)| key.is_cluster())
    }

    fn no_cluster(&self) -> Option<String> {
        (!self.has_clusters()).then(|| format!("{} has no Cluster", self.name))
    }

    fn no_real_objects(&self) -> Option<String> {
        (self.coverage.is_none() && self.has_clusters() && !self.live.has_made_objects()).then(|| {
            format!(
                "{} has no control plane and no pool, so real sizes, rollouts, drift and changes of plugins are not seen",
                self.name
            )
        })
    }

    fn foreign_clusters(&self) -> Option<String> {
        let absent = self.absences.each.iter();
        let foreign =
            absent.filter(|(key, absence)| key.is_cluster() && **absence == Absence::Foreign);
        let names: Vec<_> = foreign
            .map(|(key, _)| format!("{}/{}", key.namespace, key.name))
            .collect();
        let named = words::abridged(names.iter(), NAMED);
        let reason = match &self.absences.gap {
            None => "the new side never had".to_owned(),
            Some(gap) => format!("a deletion is not seen, since {gap}. The new side lacks"),
        };
        (!names.is_empty())
            .then(|| format!("{reason} these Clusters, so they are assumed to stay: {named}"))
    }

    fn unread_kinds(&self) -> Option<String> {
        (self.unread > 0).then(|| {
            format!(
                "objects of kinds that are not read from a cluster, such as add-ons and Flux's own, are not compared; the new side has {}",
                self.unread
            )
        })
    }

    fn release(&self, imitated: CapiVersion) -> Option<Note> {
        let Some(core) = core(self.providers) else {
            let text = format!(
                "{} does not record its version of Cluster API, so {imitated} is assumed",
                self.name
            );
            return self.coverage.map(|_| Note::new(NoteKind::Live, text));
        };
        let text = format!(
            "{} runs Cluster API {}, and capiwasm imitates {imitated}",
            self.name, core.version
        );
        let is_imitated = core.version.starts_with(&format!("{imitated}."));
        (!is_imitated).then(|| Note::new(NoteKind::NotExact, text))
    }

    fn namespaces(&self) -> Option<Note> {
        let read = Vec::from_iter(self.coverage?.namespaces.iter().map(String::as_str));
        let text = format!(
            "Clusters outside of these namespaces are not reviewed, though they may use their classes: {}",
            read.join(", ")
        );
        (!read.is_empty()).then(|| Note::new(NoteKind::Flag, text))
    }
}
