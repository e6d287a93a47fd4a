//! The real binary, end to end. One test binary, since each would link the same large libraries.

mod authoring;
mod bundled;
mod call;
mod config;
mod contract;
mod diff;
mod docs;
mod inspect;
mod isolation;
mod kubeadm;
mod limits;
mod loading;
mod manifests;
mod mistakes;
mod oci;
mod progress;
mod promises;
mod reload;
mod render;
mod serve;
mod serving;
mod soak;
mod suites;
mod support;
mod terminal;
mod usage;
