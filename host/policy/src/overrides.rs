//! The annotations that approve one change.

use std::str::FromStr;

/// On a Cluster, class or template: approves the write that adds or changes its value.
pub const OVERRIDE: &str = "capiwasm/override";
/// On a stored object: approves its deletion.
pub const OVERRIDE_DELETE: &str = "capiwasm/override-delete";
/// On a ValidatingAdmissionPolicy: lets an override name it.
pub const OVERRIDABLE: &str = "capiwasm/overridable";
/// The id that stands for capiwasm's own refusals.
pub const REFUSED: &str = "refused";

/// The value of an override annotation, such as `replace-budget, keep-production: CHG-1234`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Override {
    /// The rules whose errors it makes warnings.
    pub ids: Vec<String>,
    /// Why. It is never empty.
    pub reason: String,
}

impl FromStr for Override {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (ids, reason) = text.split_once(':').unwrap_or((text, ""));
        let ids = ids.split(|c: char| c == ',' || c.is_whitespace());
        let ids: Vec<_> = ids.filter(|id| !id.is_empty()).map(str::to_owned).collect();
        if ids.is_empty() {
            return Err("names no rule");
        }
        // A reason may be folded over several lines, and a report shows it on one.
        let words: Vec<_> = reason.split_whitespace().collect();
        if words.is_empty() {
            return Err("gives no reason");
        }
        Ok(Self {
            ids,
            reason: words.join(" "),
        })
    }
}
