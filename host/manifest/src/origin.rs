//! Where an object was read.

mod built;

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use serde_json::Value;

use crate::source::Source;
use crate::yaml::Outline;
use crate::{FieldPath, Location, Substitution};
use built::Built;
pub use built::Delivered;

/// The text that a value was read from. It is shared, so a clone is cheap.
#[derive(Clone, Debug)]
pub struct Origin {
    document: Arc<DocumentText>,
    /// Where the object is in the document, if that is a list.
    item: FieldPath,
    secret: bool,
    /// What else is known of it, if a program built it or Flux or Argo CD applies it.
    built: Option<Arc<Built>>,
}

#[derive(Debug)]
struct DocumentText {
    source: Arc<Source>,
    span: Range<usize>,
    outline: OnceLock<Outline>,
    substitutions: OnceLock<Option<Box<Substituted>>>,
}

/// A document, and where variables were put into it.
type Substituted = (Value, Vec<Substitution>);

impl Origin {
    /// The first YAML document of any text, to [locate](Self::locate) its fields.
    pub(crate) fn of_text(name: impl Into<String>, text: impl Into<String>) -> Self {
        let source = Source::new(name.into(), text.into());
        let span = 0..source.text().len();
        Self::new(Arc::new(source), span)
    }

    pub(crate) fn new(source: Arc<Source>, span: Range<usize>) -> Self {
        let document = Arc::new(DocumentText {
            source,
            span,
            outline: OnceLock::new(),
            substitutions: OnceLock::new(),
        });
        Self {
            document,
            item: FieldPath::root(),
            secret: false,
            built: None,
        }
    }

    pub(crate) fn list_item(&self, index: usize) -> Self {
        Self {
            document: self.document.clone(),
            item: self.item.key("items").index(index),
            secret: self.secret,
            built: None,
        }
    }

    pub(crate) fn without_excerpts(self) -> Self {
        Self {
            secret: true,
            ..self
        }
    }

    /// The file as the user named it, or a name such as `<stdin>`. For a built object, it is the file
    /// that the object was made from, if the program tells that.
    pub fn file(&self) -> &str {
        self.source_file().unwrap_or(self.input())
    }

    /// The file or the program's output that has the object as it was read.
    pub fn input(&self) -> &str {
        &self.document.source.name
    }

    /// Its document as the file has it, before any variable was substituted. For an item of a list,
    /// that is the whole list.
    pub fn written(&self) -> &str {
        self.document.source.as_written(self.document.span.clone())
    }

    /// The object as it was read, and the fields of it that [sensitive](crate::Variables::private)
    /// variables supplied. `None` if the document uses no such variable.
    ///
    /// The first call parses a document that uses one twice more.
    pub fn substitutions(&self) -> Option<(&Value, Vec<Substitution>)> {
        if let Some((document, traced)) = self.traced() {
            return Some((document, traced.clone()));
        }
        let DocumentText {
            source,
            span,
            substitutions,
            ..
        } = &*self.document;
        let (document, all) = substitutions
            .get_or_init(|| source.substitutions(span.clone()).map(Box::new))
            .as_deref()?;
        // They are in the order of their paths, so those of one item of a list are together.
        let item = self.item.segments();
        let own = all[all.partition_point(|found| found.path.segments() < item)..]
            .iter()
            .map_while(|found| {
                let below = found.path.segments().strip_prefix(item)?;
                Some(Substitution {
                    path: below.iter().cloned().collect(),
                    ..found.clone()
                })
            });
        Some((self.item.get(document)?, own.collect()))
    }

    /// The place of a field, or of the nearest field above it that the text has.
    ///
    /// The first call parses the one document again, so call it only for a message that will be shown.
    pub fn locate(&self, path: &FieldPath) -> Location {
        if let Some(location) = self.locate_in_source(path) {
            return location;
        }
        let DocumentText {
            source,
            span,
            outline,
            ..
        } = &*self.document;
        let outline = outline.get_or_init(|| Outline::of(&source.text()[span.clone()]));
        let object = outline.nearest(self.item.segments());
        // An excerpt stays within its own item, since the next one in a list may be a Secret.
        let within = if self.item.is_root() {
            span.clone()
        } else {
            shifted(&object.span, span.start)
        };
        source.locate(
            shifted(&object.nearest(path.segments()).mark, span.start),
            (!self.secret).then_some(within),
        )
    }
}

/// A span within a document, as a span of the file in which the document starts at `start`.
fn shifted(span: &Range<usize>, start: usize) -> Range<usize> {
    start + span.start..start + span.end
}
