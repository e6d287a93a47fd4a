//! Providers' CRDs: their schemas, and which contract each version follows.

use std::collections::HashMap;
use std::sync::OnceLock;

use capiwasm_manifest::{Diagnostic, Document, Error, FieldPath, Level};
use capiwasm_schema::{CrdSchema, Violation};
use serde_json::Value;

use crate::api::{self, split_api_version};
use crate::{Doubt, Environment, Report, json};

/// Reports a field that a CRD requires and an object lacks. `problem` words and places it.
///
/// The API server checks the schema after a provider's webhook, which often sets such a field.
pub(crate) fn report_required(
    environment: &Environment,
    report: &mut Report,
    problem: impl FnOnce(Level, &str) -> Diagnostic,
) {
    // Nobody asked for installed CRDs to be checked, and their webhooks are surely there.
    if environment.assume_defaults || environment.crds.are_installed {
        let warning = problem(
            Level::Warning,
            "is required by its CRD, and is assumed to be filled in by the provider's webhook",
        );
        report.doubt(Doubt::AssumedDefault, warning);
    } else {
        report.add(
            problem(Level::Error, "is required by its CRD, and is not set")
                .note("a provider's webhook may fill it in before the API server checks, but none runs here")
                .help("set it, or pass --assume-defaults to leave it to the webhook"),
        );
    }
}

/// The CustomResourceDefinitions that the user gave, or that a management cluster has.
#[derive(Debug, Default)]
pub struct Crds {
    by_group_and_kind: HashMap<(String, String), Crd>,
    are_installed: bool,
}

#[derive(Debug)]
pub(crate) struct Crd {
    document: Document,
    /// One for each of `spec.versions`, compiled when first needed.
    schemas: Vec<OnceLock<Result<CrdSchema, Diagnostic>>>,
}

/// The schema of one version of a kind.
#[derive(Clone, Copy)]
pub(crate) struct Schema<'a> {
    pub source: &'a Value,
    pub compiled: &'a CrdSchema,
}

impl Crds {
    /// Keeps the CRDs among `documents`, which may be a provider's whole release.
    pub fn new(documents: Vec<Document>) -> Result<Self, Error> {
        let mut crds = Self::default();
        for document in documents
            .into_iter()
            .filter(|document| document.kind() == "CustomResourceDefinition")
        {
            let key = key_of(&document);
            if let Some(first) = crds.by_group_and_kind.get(&key) {
                let what = format!("the CRD of {}.{}", key.1, key.0);
                return Err(Error::refused(crate::fleet::duplicate(
                    &what,
                    &first.document,
                    &document,
                )));
            }
            crds.by_group_and_kind.insert(key, Crd::new(document));
        }
        Ok(crds)
    }

    /// These CRDs and those of a management cluster, which win.
    #[must_use]
    pub fn with_installed(&self, installed: Vec<Document>) -> Self {
        let given = self.by_group_and_kind.values();
        let documents = given.map(|crd| crd.document.clone()).chain(installed);
        Self {
            by_group_and_kind: documents
                .map(|document| (key_of(&document), Crd::new(document)))
                .collect(),
            are_installed: true,
        }
    }

    /// Whether there is no CRD at all.
    pub fn is_empty(&self) -> bool {
        self.by_group_and_kind.is_empty()
    }

    /// The compiled schema of an object's kind and version, if a CRD has a usable one.
    pub fn schema_of(&self, object: &Value) -> Option<&CrdSchema> {
        Some(self.schema(object)?.ok()?.compiled)
    }

    /// Whether a CRD says that all versions of the object's kind have the same fields.
    pub fn converts_without_webhook(&self, object: &Value) -> bool {
        self.get(json::text(object, "apiVersion"), json::text(object, "kind"))
            .is_some_and(Crd::converts_without_webhook)
    }

    pub(crate) fn get(&self, api_version: &str, kind: &str) -> Option<&Crd> {
        self.by_group_and_kind
            .get(&(split_api_version(api_version).0.to_owned(), kind.to_owned()))
    }

    /// `None` if no CRD has the object's kind.
    pub(crate) fn schema(&self, object: &Value) -> Option<Result<Schema<'_>, Diagnostic>> {
        let api_version = json::text(object, "apiVersion");
        let crd = self.get(api_version, json::text(object, "kind"))?;
        Some(crd.schema(split_api_version(api_version).1))
    }
}

fn key_of(crd: &Document) -> (String, String) {
    let group = json::text(&crd.value, "spec.group");
    let kind = json::text(&crd.value, "spec.names.kind");
    (group.to_owned(), kind.to_owned())
}

impl Crd {
    fn new(document: Document) -> Self {
        let versions = json::items(&document.value, "spec.versions");
        let schemas = versions.iter().map(|_| OnceLock::new()).collect();
        Self { document, schemas }
    }

    fn schema(&self, version: &str) -> Result<Schema<'_>, Diagnostic> {
        let kind = json::text(&self.document.value, "spec.names.kind");
        let versions = json::items(&self.document.value, "spec.versions");
        let at = json::field_path("spec.versions");
        let Some(index) = versions
            .iter()
            .position(|known| known["name"] == version && known["served"] != false)
        else {
            let problem = format!("the CRD of {kind} does not serve {version}");
            return Err(Diagnostic::error(problem).at(self.document.locate(&at)));
        };
        let source = &versions[index]["schema"]["openAPIV3Schema"];
        let compiled = self.schemas[index].get_or_init(|| {
            CrdSchema::compile(source).map_err(|violations| {
                let mut problem = Diagnostic::error(format!(
                    "the CRD of {kind} has no usable schema for {version}"
                ));
                problem.notes = violations.iter().map(Violation::to_string).collect();
                problem.at(self.document.locate(&at.index(index)))
            })
        });
        Ok(Schema {
            source,
            compiled: compiled.as_ref().map_err(Clone::clone)?,
        })
    }

    /// Whether the API server converts between versions by changing `apiVersion` alone. A CRD that
    /// does not say so may be from a provider's sources, to which its release adds a webhook.
    pub fn converts_without_webhook(&self) -> bool {
        json::text(&self.document.value, "spec.conversion.strategy") == "None"
    }

    /// Whether objects are stored as `version`, with a webhook to convert the other versions.
    pub fn is_converted_to(&self, version: &str) -> bool {
        let mut versions = json::items(&self.document.value, "spec.versions").iter();
        !self.converts_without_webhook()
            && versions.any(|known| known["name"] == version && known["storage"] == true)
    }

    /// The contracts whose labels list `version`, oldest first. `None` if it has no such labels.
    pub fn contracts(&self, version: &str) -> Option<Vec<&str>> {
        let labels = self.document.value["metadata"]["labels"].as_object()?;
        let contracts = labels
            .iter()
            .filter_map(|(key, versions)| match split_api_version(key) {
                (api::GROUP, contract) if contract.starts_with("v1") => {
                    Some((contract, versions.as_str()?))
                }
                _ => None,
            });
        let contracts: Vec<_> = contracts.collect();
        // A label's value cannot have a comma, so it joins its versions with `_`.
        let listing = contracts
            .iter()
            .filter(|(_, versions)| versions.split('_').any(|listed| listed == version));
        (!contracts.is_empty()).then(|| listing.map(|(contract, _)| *contract).collect())
    }

    pub fn labels_location(&self) -> capiwasm_manifest::Location {
        self.document
            .locate(&FieldPath::keys(["metadata", "labels"]))
    }
}
