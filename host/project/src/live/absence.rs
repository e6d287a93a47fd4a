//! What it means that the new side lacks a stored object.
//!
//! A management cluster often has Clusters from elsewhere: another repository, a portal, or
//! `kubectl`. An object counts as deleted only if the new side's own history had it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use capiwasm_manifest::{Diagnostic, Document, Error, FieldPath, real_path};
use capiwasm_topology::{Absence, Deliverer, LiveFleet, ObjectKey};

use super::history::Past;
use crate::CONFIG_FILE;
use crate::lookup::repository_of;
use crate::side::Side;

pub struct Absences {
    /// For each stored object that the files lack.
    pub each: BTreeMap<ObjectKey, Absence>,
    /// Why the history may have held more than was found.
    pub gap: Option<String>,
}

/// `folder` is the project's within `side`, and `namespace` that of files which name none.
pub fn judge(
    live: &LiveFleet,
    files: &[Document],
    namespace: &str,
    side: &Side,
    folder: &Path,
) -> Result<Absences, Error> {
    let keys: BTreeSet<_> = files
        .iter()
        .map(|file| ObjectKey::of(file, namespace))
        .collect();
    let (present, absent): (Vec<_>, Vec<_>) =
        live.written().partition(|(key, _)| keys.contains(key));
    check_for_namesakes(live, files, namespace, &keys)?;
    let deliverers: BTreeMap<_, _> = absent
        .iter()
        .filter(|(key, _)| key.is_cluster())
        .filter_map(|(key, stored)| Some((*key, Deliverer::of(&stored.value)?)))
        .collect();
    let names = absent.iter().map(|(key, _)| key.name.as_str());
    let names = names.chain(deliverers.values().map(|deliverer| deliverer.name.as_str()));
    let past = Past::search(side, folder, &names.collect());
    let own = present
        .iter()
        .filter_map(|(_, stored)| Deliverer::of(&stored.value));
    let judge = Judge {
        past: &past,
        own: own.filter(|_| is_whole_project(side, folder)).collect(),
        namespaces: keys.iter().map(|key| key.namespace.as_str()).collect(),
        is_export: is_export(files),
    };
    let each = absent
        .iter()
        .map(|(key, _)| ((*key).clone(), judge.absence(key, deliverers.get(key))));
    Ok(Absences {
        each: each.collect(),
        gap: past.gap.clone(),
    })
}

struct Judge<'a> {
    past: &'a Past,
    /// Those that applied the objects which the new side has.
    own: BTreeSet<Deliverer>,
    /// Those in which the new side has objects.
    namespaces: BTreeSet<&'a str>,
    /// Whether the new side is an export too, and so a whole state.
    is_export: bool,
}

impl Judge<'_> {
    /// A chart or an overlay may compute a Cluster's name, so that no file ever had it. The marks of
    /// the tool that applied it then tell whether it may be the new side's.
    fn absence(&self, key: &ObjectKey, deliverer: Option<&Deliverer>) -> Absence {
        if self.is_export || self.was_held(key) {
            return Absence::Deleted;
        }
        match deliverer {
            Some(deliverer) if self.own.contains(deliverer) => Absence::MayBePruned(format!(
                "the {deliverer} applied it with objects that the new side has, so it may be pruned"
            )),
            Some(deliverer) if self.past.has_lost(deliverer) => Absence::MayBePruned(format!(
                "the {deliverer} that applied it is no longer there either, so it may be pruned"
            )),
            _ => Absence::Foreign,
        }
    }

    /// A file with no namespace may have been applied to any. Classes and templates have the same
    /// names in many, so for those only the new side's own namespaces count.
    fn was_held(&self, key: &ObjectKey) -> bool {
        let without_namespace = ObjectKey {
            namespace: String::new(),
            ..key.clone()
        };
        let may_be_meant = key.is_cluster() || self.namespaces.contains(key.namespace.as_str());
        self.past.had(key) || may_be_meant && self.past.had(&without_namespace)
    }
}

fn is_export(files: &[Document]) -> bool {
    let mut clusters = files
        .iter()
        .filter(|file| file.kind() == "Cluster")
        .peekable();
    clusters.peek().is_some() && clusters.all(Document::is_stored)
}

/// A part of a repository lacks Clusters that the same tool applies from another part.
fn is_whole_project(side: &Side, folder: &Path) -> bool {
    let has_config = folder.ends_with(CONFIG_FILE) || folder.join(CONFIG_FILE).exists();
    let is_root = match &side.revision {
        Some(revision) => revision
            .in_repository(folder)
            .is_some_and(|path| path.as_os_str().is_empty()),
        None => repository_of(folder).is_none_or(|root| real_path(root) == real_path(folder)),
    };
    has_config || is_root
}

/// A tool may give a file its namespace. The Cluster would seem to be new, and the real one to be
/// someone else's, so that any change of it would pass.
fn check_for_namesakes(
    live: &LiveFleet,
    files: &[Document],
    namespace: &str,
    keys: &BTreeSet<ObjectKey>,
) -> Result<(), Error> {
    let stored: BTreeSet<_> = live.written().map(|(key, _)| key).collect();
    let absent = stored
        .iter()
        .filter(|key| is_cluster_or_class(key) && !keys.contains(key));
    let absent: BTreeMap<_, _> = absent
        .map(|key| ((key.kind.as_str(), key.name.as_str()), key))
        .collect();
    for file in files.iter().filter(|file| file.namespace().is_none()) {
        let key = ObjectKey::of(file, namespace);
        if let Some(other) = absent.get(&(key.kind.as_str(), key.name.as_str()))
            && is_cluster_or_class(&key)
            && !stored.contains(&key)
        {
            let problem = Diagnostic::error(format!(
                "{} {} has no namespace, and the stored one is in {}, not in {namespace}",
                key.kind, key.name, other.namespace
            ));
            let help = format!(
                "pass --namespace {}, or write the namespace into the file",
                other.namespace
            );
            let at = file.locate(&FieldPath::keys(["metadata", "name"]));
            return Err(Error::unreadable(problem.at(at).help(help)));
        }
    }
    Ok(())
}

fn is_cluster_or_class(key: &ObjectKey) -> bool {
    key.is_cluster() || key.kind == "ClusterClass"
}
