//! Which documents are Kubernetes objects.

use std::sync::Arc;

use serde_json::Value;

use super::{Loaded, generators};
use crate::source::Source;
use crate::yaml::{Parsed, Reserve};
use crate::{Diagnostic, Document, Error, FieldPath, Origin, SUBSTITUTION_NOTE};

/// The objects of one input, or all that is wrong with it.
pub(super) fn objects(
    source: Source,
    documents: Vec<Parsed>,
    reserve: &Reserve,
) -> Result<Loaded, Error> {
    let source = Arc::new(source);
    let mut sorter = Sorter::default();
    for parsed in documents {
        let span = parsed.span.clone();
        match parsed.finish(source.text(), reserve) {
            None => {}
            Some(Ok(value)) => sorter.add(value, Origin::new(source.clone(), span)),
            Some(Err(fault)) => {
                let at = span.start + fault.offset;
                let mut error = Diagnostic::error(format!("invalid YAML: {}", fault.message))
                    .at(source.locate(at..at + 1, Some(span)));
                // Within `[]` or `{}`, the brace of an unquoted variable is YAML's own.
                if source.has_unread_variable(at) {
                    error = error.note(SUBSTITUTION_NOTE);
                }
                sorter.errors.push(error);
            }
        }
    }
    sorter
        .errors
        .into_iter()
        .map(Error::refused)
        .reduce(Error::and)
        .map_or(Ok(sorter.loaded), Err)
}

#[derive(Default)]
struct Sorter {
    loaded: Loaded,
    errors: Vec<Diagnostic>,
}

impl Sorter {
    fn add(&mut self, value: Value, origin: Origin) {
        // An empty document, as between two `---`.
        if value.is_null() {
            return;
        }
        let mut document = Document { value, origin };
        if matches!(document.kind(), "Secret" | "SecretList") {
            document.origin = document.origin.without_excerpts();
        }
        let has_metadata = document.value["metadata"].is_object();
        let has_items = matches!(
            document.value.get("items"),
            Some(Value::Array(_) | Value::Null)
        );
        match (document.api_version(), document.kind()) {
            (_, kind) if kind.ends_with("List") && has_items => self.add_items(document),
            ("", "") => self.loaded.foreign.push(document.value),
            // With only one of the two and no metadata, it is more likely another tool's file.
            ("", _) if has_metadata => self.lacks("apiVersion", &document),
            (_, "") if has_metadata => self.lacks("kind", &document),
            ("", _) | (_, "") => self.loaded.foreign.push(document.value),
            (api_version, _) if api_version.starts_with("kustomize.config.k8s.io/") => {
                self.errors.push(generators::stray_kustomization(&document));
            }
            _ => self.loaded.documents.push(document),
        }
    }

    fn add_items(&mut self, mut list: Document) {
        if list.value["metadata"]["continue"]
            .as_str()
            .is_some_and(|token| !token.is_empty())
        {
            let problem = Diagnostic::error("this list is only one page of a longer one")
                .at(list.locate(&FieldPath::keys(["metadata", "continue"])));
            let help = "get the whole list with `kubectl get -o yaml` or `capiwasm export`";
            return self.errors.push(problem.help(help));
        }
        let Value::Array(items) = list.value["items"].take() else {
            return;
        };
        let item_kind = list.kind().strip_suffix("List").unwrap_or_default();
        for (index, mut item) in items.into_iter().enumerate() {
            // The API server leaves both out of the items of a typed list.
            if let Value::Object(item) = &mut item
                && !item.contains_key("apiVersion")
                && !item.contains_key("kind")
            {
                item.insert("apiVersion".into(), list.api_version().into());
                item.insert("kind".into(), item_kind.into());
            }
            self.add(item, list.origin.list_item(index));
        }
    }

    /// An object with half of its type is a mistake, and skipping it would hide that.
    fn lacks(&mut self, field: &str, document: &Document) {
        // Without its kind, it may be a Secret.
        let location = document
            .origin
            .clone()
            .without_excerpts()
            .locate(&FieldPath::keys([field]));
        self.errors.push(
            Diagnostic::error(format!("this object has no `{field}`"))
                .at(location)
                .help("a Kubernetes object needs `apiVersion` and `kind`, both strings"),
        );
    }
}
