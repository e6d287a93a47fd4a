//! The bundled plugins, built from source and embedded.

/// Each plugin's name, version and component.
pub static PLUGINS: &[(&str, u32, &[u8])] = include!(concat!(env!("OUT_DIR"), "/plugins.rs"));
