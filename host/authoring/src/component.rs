use wasi_preview1_component_adapter_provider::{
    WASI_SNAPSHOT_PREVIEW1_ADAPTER_NAME, WASI_SNAPSHOT_PREVIEW1_REACTOR_ADAPTER,
};
use wit_component::{ComponentEncoder, DecodedWasm, StringEncoding, embed_component_metadata};
use wit_parser::Resolve;

const CONTRACT: &str = include_str!("../../../wit/plugin.wit");

/// A module that cannot be made into a component.
#[derive(Debug, thiserror::Error)]
#[error("the module cannot be made into a component: {0}")]
pub struct ComponentError(pub(crate) String);

/// Wraps a core module that carries its WIT, as wit-bindgen's do.
pub fn wrap_module(module: &[u8]) -> Result<Vec<u8>, ComponentError> {
    ComponentEncoder::default()
        .validate(true)
        .module(module)
        .and_then(|mut encoder| encoder.encode())
        .map_err(|error| ComponentError(format!("{error:#}")))
}

pub(crate) fn exports_nothing(component: &[u8]) -> bool {
    matches!(
        wit_component::decode(component),
        Ok(DecodedWasm::Component(resolve, world)) if resolve.worlds[world].exports.is_empty()
    )
}

/// Wraps a WASI preview 1 reactor that has every export of the contract but carries no WIT, as
/// Go's do. Each of its imports and exports is checked against the contract. `adapter` is a
/// further module for it to import from, with its name.
pub(crate) fn wrap_reactor(
    mut module: Vec<u8>,
    adapter: Option<(&str, &[u8])>,
) -> Result<Vec<u8>, ComponentError> {
    let mut resolve = Resolve::default();
    resolve
        .push_str("plugin.wit", CONTRACT)
        .and_then(|package| {
            let world = resolve.select_world(&[package], None)?;
            embed_component_metadata(&mut module, &resolve, world, StringEncoding::UTF8)?;
            let mut encoder = ComponentEncoder::default()
                .validate(true)
                .module(&module)?
                .adapter(
                    WASI_SNAPSHOT_PREVIEW1_ADAPTER_NAME,
                    WASI_SNAPSHOT_PREVIEW1_REACTOR_ADAPTER,
                )?;
            if let Some((name, adapter)) = adapter {
                encoder = encoder.adapter(name, adapter)?;
            }
            encoder.encode()
        })
        .map_err(|error| ComponentError(format!("{error:#}")))
}
