//! One module for each command, with its `Args` and its `run`.

pub mod call;
pub mod manifests;
pub mod serve;
