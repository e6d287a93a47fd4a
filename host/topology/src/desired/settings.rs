//! What a class and a topology say about the control plane or one pool.

use chrono::{DateTime, SecondsFormat};
use serde_json::Value;

use super::draft::Draft;
use crate::{Source, json};

pub const TIMEOUTS: [&str; 3] = [
    "nodeDrainTimeout",
    "nodeVolumeDetachTimeout",
    "nodeDeletionTimeout",
];

#[derive(Clone, Copy)]
pub struct Settings<'a> {
    pub class: &'a Value,
    pub topology: &'a Value,
}

impl<'a> Settings<'a> {
    /// The topology's value if it has one, else the class's.
    pub fn get(self, path: &str) -> Option<(&'a Value, Source)> {
        let sources = [
            (self.topology, Source::Cluster),
            (self.class, Source::Class),
        ];
        sources.into_iter().find_map(|(settings, source)| {
            let value = json::get(settings, path).filter(|value| !json::is_empty(value))?;
            Some((value, source))
        })
    }

    pub fn copy(self, from: &str, draft: &mut Draft, to: &str) {
        if let Some((value, source)) = self.get(from) {
            draft.set(to, value.clone(), source);
        }
    }

    pub fn copy_metadata(self, draft: &mut Draft, to: &str) {
        draft.overlay_metadata(to, &self.class["metadata"], &Source::Class);
        draft.overlay_metadata(to, &self.topology["metadata"], &Source::Cluster);
    }

    /// Copies `rollout.after` as Kubernetes writes a time: in UTC, to the second.
    pub fn copy_rollout_time(self, draft: &mut Draft) {
        if let Ok(time) = DateTime::parse_from_rfc3339(json::text(self.topology, "rollout.after")) {
            let time = time.to_utc().to_rfc3339_opts(SecondsFormat::Secs, true);
            // Go's zero time stands for none.
            if time != "0001-01-01T00:00:00Z" {
                draft.set("spec.rollout.after", time, Source::Cluster);
            }
        }
    }
}
