use capiwasm_protocol::{Answer, Cause, Extension, Patch, Request};
use serde_json::Value;

/// An extension that is not called. Every answer is [`Cause::Skipped`].
#[derive(Clone, Copy, Debug)]
pub struct Skipped;

fn unknown<T>() -> Answer<T> {
    Answer::failed(Cause::Skipped, "the config says to skip this extension")
}

impl Extension for Skipped {
    fn generate_patches(&self, _: &str, _: &Request) -> Answer<Vec<Patch>> {
        unknown()
    }

    fn validate_topology(&self, _: &str, _: &Request) -> Answer<()> {
        unknown()
    }

    fn discover_variables(&self, _: &str, _: &Request) -> Answer<Vec<Value>> {
        unknown()
    }
}
