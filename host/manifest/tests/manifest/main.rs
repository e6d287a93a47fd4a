//! Tests of the crate's public interface.

mod diagnostics;
mod go_tables;
mod limits;
mod loading;
mod variables;

use capiwasm_manifest::{Document, Error, Input, Loaded, Loader};

fn load_with(loader: &Loader, text: &str) -> Result<Loaded, Error> {
    loader.load(&[Input::Text {
        name: "in.yaml".into(),
        text: text.into(),
    }])
}

fn documents(text: &str) -> Vec<Document> {
    load_with(&Loader::default(), text).unwrap().documents
}

/// All that a user would see of an error.
fn shown(error: &Error) -> String {
    let rendered: Vec<_> = error
        .diagnostics
        .iter()
        .map(|diagnostic| diagnostic.render(false))
        .collect();
    rendered.join("\n")
}

fn refusal(text: &str) -> String {
    shown(&load_with(&Loader::default(), text).unwrap_err())
}
