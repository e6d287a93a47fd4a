use wit_component::ComponentEncoder;

/// A module that cannot be made into a component.
#[derive(Debug, thiserror::Error)]
#[error("the module cannot be made into a component: {0}")]
pub struct ComponentError(String);

/// Wraps a core module that carries its WIT, as wit-bindgen's do.
pub fn wrap_module(module: &[u8]) -> Result<Vec<u8>, ComponentError> {
    ComponentEncoder::default()
        .validate(true)
        .module(module)
        .and_then(|mut encoder| encoder.encode())
        .map_err(|error| ComponentError(format!("{error:#}")))
}
