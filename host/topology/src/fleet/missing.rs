//! Errors about a class or a template that is not there, with a guess at what was meant.
//!
//! Every object of a fleet can have such an error, so no guess looks through all of the fleet.

use std::collections::HashMap;

use capiwasm_manifest::{Diagnostic, did_you_mean, nearby};

use super::TemplateKey;
use crate::api::Field;
use crate::{Cluster, Fleet};

/// The objects of a fleet by parts of their keys. It is made for the first error.
#[derive(Debug, Default)]
pub struct Namesakes {
    /// The first namespace that has a class of each name.
    classes: HashMap<String, String>,
    /// The first namespace that has a template of each group, kind and name.
    namespaces: HashMap<(String, String, String), String>,
    /// The templates of each namespace and name.
    templates: HashMap<(String, String), Vec<TemplateKey>>,
}

impl Namesakes {
    fn of(fleet: &Fleet) -> Self {
        let mut found = Self::default();
        for class in fleet.class_names() {
            let first = found.classes.entry(class.name.clone());
            first.or_insert_with(|| class.namespace.clone());
        }
        for key in fleet.templates.keys() {
            let first = found.namespaces.entry(without_namespace(key));
            first.or_insert_with(|| key.namespace.clone());
            let namesakes = found.templates.entry(without_kind(key));
            namesakes.or_default().push(key.clone());
        }
        found
    }
}

fn without_namespace(key: &TemplateKey) -> (String, String, String) {
    (key.group.clone(), key.kind.clone(), key.name.clone())
}

fn without_kind(key: &TemplateKey) -> (String, String) {
    (key.namespace.clone(), key.name.clone())
}

impl Fleet {
    fn namesakes(&self) -> &Namesakes {
        self.namesakes.get_or_init(|| Namesakes::of(self))
    }

    pub(super) fn missing_class(&self, cluster: &Cluster) -> Diagnostic {
        let wanted = cluster.class_name();
        let problem = cluster
            .topology()
            .get("classRef.name")
            .error(format_args!("there is no ClusterClass {wanted}"));
        if let Some(namespace) = self.namesakes().classes.get(&wanted.name) {
            return problem.help(format!(
                "there is one in the namespace `{namespace}`: name that namespace in the Cluster, \
                 or pass --namespace"
            ));
        }
        let neighbours =
            nearby(&self.classes, wanted).filter(|class| class.namespace == wanted.namespace);
        problem
            .help("add the class's file to the inputs")
            .suggest(&wanted.name, neighbours.map(|class| &class.name))
    }

    /// `reference` is the class's `templateRef`, and `what` is what messages call the template.
    pub(crate) fn missing_template(
        &self,
        reference: &Field,
        what: &str,
        key: &TemplateKey,
    ) -> Diagnostic {
        let problem = reference
            .get("name")
            .error(format_args!("there is no {what}"));
        let namesakes = self.namesakes();
        if let Some(namespace) = namesakes.namespaces.get(&without_namespace(key)) {
            return problem.help(format!(
                "there is one in the namespace `{namespace}`, \
                 but a class's templates must be in its own"
            ));
        }
        let same_name = namesakes.templates.get(&without_kind(key));
        let same_name = same_name.into_iter().flatten();
        if let Some(other) = same_name.clone().find(|other| other.kind == key.kind) {
            return problem.help(format!("there is one in the API group `{}`", other.group));
        }
        let same_kind = nearby(&self.templates, key).filter(|other| {
            other.group == key.group && other.kind == key.kind && other.namespace == key.namespace
        });
        let meant = did_you_mean(&key.name, same_kind.map(|other| &other.name))
            .or_else(|| did_you_mean(&key.kind, same_name.map(|other| &other.kind)));
        match meant {
            Some(meant) => problem.help(format!("did you mean `{meant}`?")),
            None => problem.help("add the template's file to the inputs"),
        }
    }
}
