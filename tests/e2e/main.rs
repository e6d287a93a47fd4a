//! The real binary, end to end. One test binary, since each would link the same large libraries.

mod call;
mod config;
mod isolation;
mod limits;
mod loading;
mod support;
