//! Which providers are installed, as clusterctl and the Cluster API Operator record it.

use capiwasm_manifest::{Document, json};

const CLUSTERCTL: &str = "clusterctl.cluster.x-k8s.io";
const OPERATOR: &str = "operator.cluster.x-k8s.io";

/// The groups and kinds of those records.
pub const KINDS: [(&str, &str); 5] = [
    (CLUSTERCTL, "Provider"),
    (OPERATOR, "CoreProvider"),
    (OPERATOR, "BootstrapProvider"),
    (OPERATOR, "ControlPlaneProvider"),
    (OPERATOR, "InfrastructureProvider"),
];

/// An installed provider.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Provider {
    /// Such as `InfrastructureProvider`. Cluster API itself is the `CoreProvider`.
    pub kind: String,
    /// Such as `aws`.
    pub name: String,
    /// Such as `v2.10.3`.
    pub version: String,
}

impl Provider {
    /// Whether an object is such a record.
    pub fn is_record(object: &Document) -> bool {
        KINDS.contains(&(json::group(&object.value), object.kind()))
    }

    /// `None` unless the object is such a record, and has a version.
    pub(crate) fn of(record: &Document) -> Option<Self> {
        let value = &record.value;
        let (kind, name, version) = match json::group(&record.value) {
            CLUSTERCTL => (&value["type"], &value["providerName"], &value["version"]),
            OPERATOR => (
                &value["kind"],
                &value["metadata"]["name"],
                &value["status"]["installedVersion"],
            ),
            _ => return None,
        };
        Some(Self {
            kind: kind.as_str()?.into(),
            name: name.as_str()?.into(),
            version: version.as_str()?.into(),
        })
    }
}
