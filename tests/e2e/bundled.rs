//! What holds of the bundled plugins beyond their own tests. `promises` freezes their output.

mod user_data;

/// The name of a plugin's folder in `policies/`, and of its page in the docs.
pub fn folder_of(name: &str, version: u32) -> String {
    match version {
        1 => name.to_owned(),
        _ => format!("{name}-v{version}"),
    }
}
