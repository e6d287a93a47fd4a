//! One stored object.

use capiwasm_manifest::Document;
use capiwasm_manifest::json::{self, split_api_version};
use serde_json::Value;

/// The controller puts it on all that it makes, and on the Cluster.
const OWNED_LABEL: &str = "topology.cluster.x-k8s.io/owned";

/// An object as the API server returned it. Messages call it `live:KIND/NAMESPACE/NAME`.
pub fn document(mut object: Value) -> Document {
    if let Some(Value::Array(managers)) = json::get_mut(&mut object, "metadata.managedFields") {
        // Who wrote the status is of no use, and is much of an object's size.
        managers.retain(|manager| manager["subresource"] != "status");
    }
    drop_join_token(&mut object);
    let metadata = &object["metadata"];
    let parts = [&object["kind"], &metadata["namespace"], &metadata["name"]];
    let parts: Vec<_> = parts.into_iter().filter_map(Value::as_str).collect();
    Document::without_text(format!("live:{}", parts.join("/")), object)
}

/// The kubeadm bootstrap provider keeps a valid join token in the KubeadmConfig of a MachinePool.
/// No comparison needs it, and it must not end up in an export.
fn drop_join_token(object: &mut Value) {
    if object["kind"] == "KubeadmConfig" {
        json::take(
            object,
            "spec.joinConfiguration.discovery.bootstrapToken.token",
        );
    }
}

/// Whether a class made it, or it is a Cluster that has a class.
pub fn is_of_a_topology(object: &Document) -> bool {
    object.value["metadata"]["labels"]
        .get(OWNED_LABEL)
        .is_some()
        || object.kind() == "Cluster" && object.value["spec"]["topology"].is_object()
}

/// The API version in which its file was last applied, if that is known.
pub fn applied_version(object: &Document) -> Option<&str> {
    let managers = object.value["metadata"]["managedFields"].as_array()?;
    let authors = managers
        .iter()
        .filter(|manager| manager["fieldsV1"].get("f:spec").is_some());
    let author = authors.min_by_key(|manager| manager["operation"] != "Apply")?;
    Some(split_api_version(author["apiVersion"].as_str()?).1)
}
