//! The fields of the kubeadm kinds, as their CRDs and Go types have them.
//!
//! `tests/interop/kubeadm` writes the two tables from Cluster API's Go module. Each names the Go
//! structs, and gives every field its CRD's keywords and, under `go`, how Go reads and writes it.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use capiwasm_protocol::CapiVersion;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::{Kind, Version};

/// The structs of one API version, by name. A kind's own struct has the kind's name.
#[derive(Deserialize)]
pub struct Facts(BTreeMap<String, Fields>);

pub type Fields = BTreeMap<String, Field>;

#[derive(Deserialize)]
pub struct Field {
    #[serde(default)]
    pub go: GoType,
    pub items: Option<Box<Field>>,
    /// The first release that has the field, unless all do.
    pub since: Option<CapiVersion>,
    pub default: Option<Value>,
    #[serde(flatten)]
    pub other_keywords: Map<String, Value>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct GoType {
    r#struct: Option<String>,
    /// Whether a zero value, such as `false` or `{}`, differs from none.
    pub pointer: bool,
    /// Whether a list is written even if it is empty.
    pub keeps_empty: bool,
    /// What is written for the field when it is not set.
    pub unset: Option<Value>,
    pub text: Option<Text>,
}

/// A type that parses its own text.
#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Text {
    Duration,
    Quantity,
    Time,
    Token,
}

impl Field {
    pub fn is_struct(&self) -> bool {
        self.go.r#struct.is_some()
    }
}

impl Facts {
    pub fn of(version: Version) -> &'static Self {
        fn read(table: &str) -> Facts {
            serde_json::from_str(table).expect("the table has the form of `Facts`")
        }
        static V1BETA1: LazyLock<Facts> = LazyLock::new(|| read(include_str!("v1beta1.json")));
        static V1BETA2: LazyLock<Facts> = LazyLock::new(|| read(include_str!("v1beta2.json")));
        match version {
            Version::V1Beta1 => &V1BETA1,
            Version::V1Beta2 => &V1BETA2,
        }
    }

    /// A kind's only field here is `spec`.
    pub fn of_kind(&self, kind: Kind) -> &Fields {
        &self.0[kind.name()]
    }

    /// The fields below `field`, if it is a struct.
    pub fn fields(&self, field: &Field) -> Option<&Fields> {
        field.go.r#struct.as_ref().map(|name| &self.0[name])
    }
}
