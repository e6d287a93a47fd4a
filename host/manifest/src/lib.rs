//! Reads and writes Kubernetes manifests as Kubernetes tools do, keeping source positions.
//!
//! A [`Loader`] turns [`Input`]s into [`Document`]s. Each can [locate](Document::locate) a
//! [`FieldPath`] in its file, and a [`Diagnostic`] shows that place to the user.

mod diagnostic;
mod document;
mod error;
mod exposure;
mod field_path;
mod file;
pub mod groups;
pub mod json;
mod load;
mod location;
mod origin;
mod own_format;
mod paths;
mod secret_names;
mod source;
mod suggest;
mod terminal;
mod variables;
pub mod words;
mod yaml;

pub use diagnostic::{Diagnostic, Label, Level};
pub use document::Document;
pub use error::{Error, ErrorKind};
pub use exposure::may_expose_secret;
pub use field_path::{FieldPath, Segment};
pub use file::{MAX_INPUT_BYTES, read_stream, read_text, write_atomically};
pub use load::{
    Bounds, Builder, Entry, Fingerprint, Finished, Gap, GapKind, Input, Loaded, Loader, Patterns,
    Reached, Release, Subject, Uncertainty, finish, has_manifest_ending, is_kustomization,
    real_path, without_dots,
};
pub use location::Location;
pub use origin::{Delivered, Origin};
pub use own_format::{Placed, parse_own_format};
pub use paths::{absolute, relative};
pub use secret_names::names_a_secret;
pub use suggest::{did_you_mean, nearby};
pub use terminal::{escape_json, terminal_safe, terminal_safe_lines, to_json};
pub use variables::{Piece, SUBSTITUTION_NOTE, Substitution, Variables, is_field_name, mark};
pub use yaml::{MAX_DEPTH, YamlError, first_document, to_yaml};
