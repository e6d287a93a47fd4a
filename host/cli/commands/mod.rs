//! One module for each command, with its `Args` and its `run`.

pub mod admit;
pub mod build;
pub mod call;
pub mod completions;
pub mod diff;
pub mod export;
pub mod init;
pub mod inspect;
pub mod manifests;
pub mod new;
pub mod precompile;
pub mod pull;
pub mod push;
pub mod render;
pub mod serve;
pub mod test;

/// The `--output` of a command that has no other formats.
#[derive(Clone, Copy, clap::ValueEnum)]
enum TextOrJson {
    Text,
    Json,
}
