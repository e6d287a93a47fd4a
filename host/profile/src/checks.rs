//! Values that a provider refuses, whatever was there before.

use serde_json::Value;

use crate::defaults::Site;
use crate::expression::{self, OF_SPEC};
use crate::{Kind, Names};

/// A check that a spec does not pass. It quotes no value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Violation {
    /// The fields concerned, as the profile writes them.
    pub paths: Vec<String>,
    /// The profile's reason.
    pub why: String,
    /// False if the check's expression failed, or if it depends on a release that is not pinned.
    pub is_certain: bool,
}

impl Kind<'_> {
    /// The checks that a spec does not pass, as it is sent.
    pub fn violations(&self, spec: &Value, names: &Names) -> Vec<Violation> {
        let site = Site::whole(spec, names);
        let mut violations = Vec::new();
        for check in &self.entry.checks {
            let is_released = self.holds(check.versions.as_ref());
            let mut paths = check.paths.iter();
            if is_released == Some(false) || paths.any(|path| path.values(spec).next().is_none()) {
                continue;
            }
            let fails =
                expression::holds(check.when.as_ref(), &OF_SPEC, |name| site.variable(name));
            if fails != Some(false) {
                violations.push(Violation {
                    paths: check.paths.iter().map(ToString::to_string).collect(),
                    why: check.why.clone(),
                    is_certain: fails.is_some() && is_released.is_some(),
                });
            }
        }
        violations
    }
}
