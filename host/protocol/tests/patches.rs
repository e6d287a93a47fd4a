//! Holds `Patcher` to the library that Cluster API uses. `make interop` computes the table.

use capiwasm_protocol::{PatchType, Patcher};
use serde::Deserialize;
use serde_json::Value;

#[derive(Deserialize)]
struct Row {
    name: String,
    #[serde(rename = "type")]
    patch_type: PatchType,
    document: Value,
    patch: Value,
    result: Option<Value>,
}

#[test]
fn patches_apply_as_in_cluster_api() {
    let rows: Vec<Row> = serde_json::from_str(include_str!("patches.json")).unwrap();
    assert!(rows.len() > 100);
    let differs = |row: &&Row| {
        let mut document = row.document.clone();
        let applied =
            Patcher::default().apply(&mut document, row.patch_type, &row.patch.to_string());
        applied.ok().map(|()| document) != row.result
    };
    let different: Vec<_> = rows.iter().filter(differs).map(|row| &row.name).collect();
    assert!(different.is_empty(), "{different:?}");
}
