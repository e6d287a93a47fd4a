//! How `render` writes its output, one Cluster at a time.

use capiwasm_manifest::{to_json, to_yaml};
use capiwasm_protocol::ClusterName;
use capiwasm_review::secrets::Mask;
use capiwasm_topology::{Rendered, Report};
use serde::Serialize;
use serde_json::json;

use super::explanation::Explanation;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Format {
    /// A document for each object, or one for the explanation
    Yaml,
    /// One v1 List, or one object for the explanation
    Json,
}

#[derive(Clone, Copy)]
pub struct Layout {
    pub explain: bool,
    pub format: Option<Format>,
}

impl Layout {
    /// What comes before, between and after the Clusters.
    pub fn frame(self) -> [&'static str; 3] {
        match (self.explain, self.format) {
            (false, None | Some(Format::Yaml)) => ["", "", ""],
            (false, Some(Format::Json)) => [
                "{\n  \"apiVersion\": \"v1\",\n  \"kind\": \"List\",\n  \"items\": [\n",
                ",\n",
                "\n  ]\n}\n",
            ],
            (true, None) => ["", "\n", ""],
            (true, Some(Format::Yaml)) => ["clusters:\n", "", ""],
            (true, Some(Format::Json)) => ["{\n  \"clusters\": [\n", ",\n", "\n  ]\n}\n"],
        }
    }

    /// One Cluster's part. A refused Cluster has an explanation, but no objects.
    ///
    /// `mask` applies to an explanation, and `report` has already been through it.
    pub fn text(
        self,
        name: &ClusterName,
        rendered: Option<&Rendered>,
        report: &Report,
        mask: &Mask,
    ) -> Option<String> {
        Some(match (self.explain, self.format) {
            (false, None | Some(Format::Yaml)) => yaml_documents(rendered?),
            (false, Some(Format::Json)) => {
                let items: Vec<_> = rendered?.objects.values().map(json_item).collect();
                items.join(",\n")
            }
            (true, None) => Explanation::new(name, rendered, report, mask).to_string(),
            (true, Some(Format::Yaml)) => {
                to_yaml(&json!([Explanation::new(name, rendered, report, mask)]))
            }
            (true, Some(Format::Json)) => {
                json_item(&Explanation::new(name, rendered, report, mask))
            }
        })
    }
}

fn yaml_documents(rendered: &Rendered) -> String {
    let cluster = rendered.cluster().name();
    rendered
        .objects
        .iter()
        .map(|(role, object)| format!("---\n# {cluster} {role}\n{}", to_yaml(object)))
        .collect()
}

/// Indented as an item of the output's one list.
fn json_item(item: &impl Serialize) -> String {
    format!("    {}", to_json(item).replace('\n', "\n    "))
}
