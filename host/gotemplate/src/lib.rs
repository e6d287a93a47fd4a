//! Go's text/template with Sprig's hermetic functions, as Cluster API runs them.
//!
//! A template gives the bytes that Go gives, or an [`Error`]. Nothing is approximated: what cannot
//! be reproduced is refused as [`ErrorKind::Unsupported`].

mod artifact;
mod context;
mod error;
mod eval;
mod format;
mod functions;
mod limits;
mod order;
mod reads;
mod syntax;
mod value;
mod x509;

use std::collections::BTreeSet;

pub use artifact::{Artifact, ArtifactKind};
pub use error::{Error, ErrorKind, Position, Warning};

use context::Context;
use limits::Budget;
use order::KeyOrder;
use reads::Reads;
use syntax::Tree;

/// Which of Cluster API's two kinds of template a source is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// `valueFrom.template` and `enabledIf`: Sprig is there, and a missing key prints `<no value>`.
    Patch,
    /// A naming template: no Sprig, and a missing key is an error.
    Name,
}

/// The result of running a template.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rendered {
    /// The output.
    pub text: String,
    /// In order of position, each once.
    pub warnings: Vec<Warning>,
    /// What Go printed in place of a value, in order, and each text once.
    pub artifacts: Vec<Artifact>,
}

/// A parsed template, to be rendered any number of times from any thread.
#[derive(Debug)]
pub struct Template {
    tree: Tree,
    reads: Reads,
}

impl Template {
    /// Parses `source`. A function that the dialect lacks is an error, even where it would never run.
    pub fn parse(source: &str, dialect: Dialect) -> Result<Self, Error> {
        let tree = syntax::parse(source, dialect)?;
        let reads = Reads::of(&tree);
        Ok(Self { tree, reads })
    }

    /// Runs the template with `data` as its dot. Every number in `data` is read as a float64.
    ///
    /// Only the parts of `data` that [`Template::reads`] names are looked at.
    pub fn render(
        &self,
        data: &serde_json::Map<String, serde_json::Value>,
    ) -> Result<Rendered, Error> {
        let budget = Budget::default();
        let context = Context::new(&budget, KeyOrder::default());
        let text = self.run(&context, data)?;
        let warnings = context
            .order
            .warnings(&self.tree.source, &text, |context| self.run(context, data));
        let artifacts = context.artifacts.take(&self.tree.source);
        Ok(Rendered {
            text,
            warnings,
            artifacts,
        })
    }

    /// Each run imports the data again, since a template may change its dicts.
    fn run(
        &self,
        context: &Context,
        data: &serde_json::Map<String, serde_json::Value>,
    ) -> Result<String, Error> {
        let root = self.reads.import(context, data);
        let root = root.map_err(|fault| fault.at(&self.tree.source, 0))?;
        eval::run(&self.tree, context, root)
    }

    /// The paths into the data that the template may read, such as `["builtin", "cluster", "name"]`.
    ///
    /// A path stands for all that is below it, so the empty path means that any variable may be read.
    pub fn reads(&self) -> BTreeSet<Vec<String>> {
        self.reads.paths()
    }
}
