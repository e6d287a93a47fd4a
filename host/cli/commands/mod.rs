//! One module for each command, with its `Args` and its `run`.

pub mod call;
pub mod completions;
pub mod inspect;
pub mod manifests;
pub mod render;
pub mod serve;
