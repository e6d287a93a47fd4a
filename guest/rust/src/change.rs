use serde_json::Value;

use crate::{Result, Rule, Template};

/// One role's template on both sides of an update. See
/// [`Topology::changes_since`](crate::Topology::changes_since).
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Change<'a> {
    /// The template as it is live.
    pub before: &'a Template,
    /// The template as it would become. Report findings on this one.
    pub after: &'a Template,
}

impl Change<'_> {
    /// Reports `rule` for each of `paths` that is set, changed or removed.
    pub fn immutable(&self, rule: Rule, paths: &[&str]) -> Result {
        for path in paths {
            let (before, after) = (self.before.at(path)?.value(), self.after.at(path)?.value());
            if before != after {
                self.after.report(rule, path, refusal(before, after));
            }
        }
        Ok(())
    }

    /// Like [`immutable`](Self::immutable), but a field that had no value may get one.
    pub fn immutable_once_set(&self, rule: Rule, paths: &[&str]) -> Result {
        for path in paths {
            if self.before.has(path)? {
                self.immutable(rule, &[path])?;
            }
        }
        Ok(())
    }
}

pub(crate) fn refusal(before: Option<&Value>, after: Option<&Value>) -> String {
    let show = |value: Option<&Value>| value.map_or_else(|| "unset".into(), Value::to_string);
    format!("cannot change from {} to {}", show(before), show(after))
}
