//! From what a user names to the fleets that offline commands work on.
//!
//! A *project* is a [`Config`] and what it names: one management cluster. [`find_config`] finds the
//! config, and a [`Session`] joins it with the command line's [`Options`]. A [`Comparison`] reads
//! the two sides of a diff project by project, without trusting their files, and
//! [reviews](Comparison::review) the update. [`suites`] finds what each suite runs against.

mod adoption;
mod builds;
mod comparison;
mod config;
mod history;
pub mod init;
mod leftovers;
mod listing;
mod live;
mod lookup;
mod loosening;
mod note;
mod options;
mod policies;
mod review;
mod revision;
mod selection;
mod session;
mod side;
mod state;
mod succession;
pub mod suites;
mod trust;
mod unread;

pub use builds::{BuildRecord, check_builds, limits_for_build, names_an_older_build};
pub use capiwasm_inputs::remove_copies_and;
pub use comparison::{Comparison, ProjectUpdate};
pub use config::{
    AdmissionConfig, AdmissionMode, CONFIG_FILE, Config, ExtensionConfig, HelmInput, InputConfig,
    PolicyConfig, TypedInput,
};
pub use leftovers::Leftovers;
pub use live::LiveOptions;
pub use lookup::{find_common_config, find_config};
pub use note::{Note, NoteKind};
pub use options::Options;
pub use review::{ProjectReview, Review, ReviewOptions, Values};
pub use selection::Selection;
pub use session::Session;
pub use state::State;
