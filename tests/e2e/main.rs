//! The real binary, end to end. One test binary, since each would link the same large libraries.

mod call;
mod config;
mod docs;
mod inspect;
mod isolation;
mod limits;
mod loading;
mod manifests;
mod reload;
mod serve;
mod serving;
mod soak;
mod support;
