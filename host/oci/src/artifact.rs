//! The CNCF's layout for Wasm in OCI registries: a config, and the component as the one layer.

use std::collections::BTreeMap;
use std::time::SystemTime;

use serde::Deserialize;
use serde_json::{Value, json};
use wit_component::DecodedWasm;

use crate::{Digest, Error, Peer};

pub(crate) const MANIFEST_TYPE: &str = "application/vnd.oci.image.manifest.v1+json";
const CONFIG_TYPE: &str = "application/vnd.wasm.config.v0+json";
const LAYER_TYPE: &str = "application/wasm";

/// What `wasm-to-oci` and Kubewarden's tools write.
const OLDER_LAYER_TYPE: &str = "application/vnd.wasm.content.layer.v1+wasm";

/// A registry answers "not found" for a type that is not listed, which would hide what the tag is.
pub(crate) const ACCEPTED_TYPES: &str = "application/vnd.oci.image.manifest.v1+json, \
    application/vnd.oci.image.index.v1+json, \
    application/vnd.docker.distribution.manifest.v2+json, \
    application/vnd.docker.distribution.manifest.list.v2+json";

/// A plugin, ready to push. The same inputs give the same bytes.
pub struct Artifact<'a> {
    pub(crate) component: &'a [u8],
    pub(crate) config: Vec<u8>,
    pub(crate) manifest: Vec<u8>,
}

/// What an artifact says of its component.
pub struct Metadata<'a> {
    /// The plugin's own name. `oras pull` writes a file `NAME.wasm`.
    pub name: &'a str,
    /// Its version.
    pub version: &'a str,
    /// What it does.
    pub summary: &'a str,
    /// The layout demands a time.
    pub created: SystemTime,
    /// More annotations for the manifest. They win over those made from the other fields.
    pub annotations: &'a [(String, String)],
}

impl<'a> Artifact<'a> {
    /// Wraps a component.
    pub fn new(component: &'a [u8], metadata: &Metadata) -> Result<Self, Error> {
        let Ok(DecodedWasm::Component(resolve, world)) = wit_component::decode(component) else {
            return Err(Error::NotWasm("its imports and exports cannot be listed"));
        };
        let world = &resolve.worlds[world];
        let [imports, exports] = [&world.imports, &world.exports].map(|items| {
            items
                .keys()
                .map(|key| resolve.name_world_key(key))
                .collect::<Vec<_>>()
        });
        let config = json!({
            "created": humantime::format_rfc3339_seconds(metadata.created).to_string(),
            "architecture": "wasm",
            "os": "wasip2",
            "layerDigests": [Digest::of(component)],
            "component": {"imports": imports, "exports": exports},
        });
        let config = config.to_string().into_bytes();

        let own = [
            ("title", metadata.name),
            ("version", metadata.version),
            ("description", metadata.summary),
        ];
        let annotations: BTreeMap<_, _> = own
            .into_iter()
            .filter(|(_, value)| !value.is_empty())
            .map(|(key, value)| (format!("org.opencontainers.image.{key}"), value.to_owned()))
            .chain(metadata.annotations.iter().cloned())
            .collect();
        let mut layer = descriptor(LAYER_TYPE, component);
        layer["annotations"] =
            json!({"org.opencontainers.image.title": format!("{}.wasm", metadata.name)});
        let manifest = json!({
            "schemaVersion": 2,
            "mediaType": MANIFEST_TYPE,
            "config": descriptor(CONFIG_TYPE, &config),
            "layers": [layer],
            "annotations": annotations,
        });
        Ok(Self {
            component,
            config,
            manifest: manifest.to_string().into_bytes(),
        })
    }

    /// What `oci://REPOSITORY@DIGEST` takes.
    pub fn manifest_digest(&self) -> Digest {
        Digest::of(&self.manifest)
    }
}

fn descriptor(media_type: &str, bytes: &[u8]) -> Value {
    json!({"mediaType": media_type, "digest": Digest::of(bytes), "size": bytes.len()})
}

/// A manifest's component. Its `urls` are not read: a manifest cannot send us to another host.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Layer {
    media_type: String,
    pub digest: Digest,
    pub size: usize,
}

impl Layer {
    /// The config is not looked at, since general tools such as `oras` write an empty one.
    pub fn of(manifest: &[u8]) -> Result<Self, Error> {
        #[derive(Deserialize)]
        #[serde(untagged)]
        enum Manifest {
            Image {
                layers: Vec<Layer>,
            },
            Index {
                #[serde(rename = "manifests")]
                _manifests: Vec<Value>,
            },
        }
        match serde_json::from_slice(manifest) {
            Ok(Manifest::Image { layers }) => match <[Self; 1]>::try_from(layers) {
                Ok([layer])
                    if [LAYER_TYPE, OLDER_LAYER_TYPE].contains(&layer.media_type.as_str()) =>
                {
                    Ok(layer)
                }
                _ => Err(Error::NotWasm(
                    "it must have exactly one layer, of the type application/wasm",
                )),
            },
            Ok(Manifest::Index { .. }) => Err(Error::NotWasm("it is an index of images")),
            Err(_) => Err(Error::Malformed(
                Peer::Registry,
                "a manifest that cannot be read",
            )),
        }
    }
}
