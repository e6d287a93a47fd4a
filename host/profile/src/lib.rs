//! What each provider fills in, refuses, ignores, restarts and replaces.
//!
//! A [`Profile`] is one YAML file in the format of `docs/reference/profiles.md`. [`Profiles`] holds the bundled
//! ones, those of plugins and the user's, and [finds](Profiles::find) the [`Kind`] of an object. A
//! kind [fills in](Kind::fill) defaults, and [judges](Kind::judge_specs) the update of one spec to another.

mod bundled;
mod changes;
mod checks;
mod defaults;
mod expression;
mod format;
mod kind;
mod pattern;
mod profile;
mod profiles;
mod validation;
mod versions;

pub use capiwasm_fields::{Difference, Sides};
pub use changes::{Answer, Changed, Judge, Uncertainty};
pub use checks::Violation;
pub use defaults::{Failed, Stage};
pub use format::{Component, Contract, Effect, Evidence, File, Reach};
pub use kind::{Kind, Names, Update};
pub use pattern::Anchor;
pub use profile::{About, Origin, Profile};
pub use profiles::{Absence, Pins, Profiles};
pub use versions::{Release, Versions};
