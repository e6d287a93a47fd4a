//! The shapes of check that providers' CRDs and webhooks repeat.

use std::ops::RangeInclusive;

use serde_json::Value;

use crate::{Field, Result, Rule};

/// Each check reports `rule` with the value and what is allowed. Only
/// [`required`](Self::required) minds a field that is absent.
impl Field<'_> {
    /// Checks that `path` holds a value, and not the empty string.
    pub fn required(&self, rule: Rule, path: &str) -> Result {
        if self.at(path)?.value().is_none_or(|value| value == "") {
            self.report(rule, path, "is missing");
        }
        Ok(())
    }

    /// Checks that the string at `path` is one of `allowed`.
    pub fn one_of(&self, rule: Rule, path: &str, allowed: &[&str]) -> Result {
        if let Some(text) = self.get::<&str>(path)?
            && !allowed.contains(&text)
        {
            let allowed = allowed.join(", ");
            self.report(rule, path, format_args!("{text:?} is not one of {allowed}"));
        }
        Ok(())
    }

    /// Checks that the integer at `path` is in `allowed`.
    pub fn in_range(&self, rule: Rule, path: &str, allowed: RangeInclusive<i64>) -> Result {
        if let Some(number) = self.get::<i64>(path)?
            && !allowed.contains(&number)
        {
            let (least, most) = allowed.into_inner();
            self.report(
                rule,
                path,
                format_args!("is {number}; it must be {least} to {most}"),
            );
        }
        Ok(())
    }

    /// Checks that `path` holds what it held below `before`. Where it is absent or the empty
    /// string it counts as `default`, the provider's, so that spelling that out is no change.
    pub fn unchanged_since(
        &self,
        before: &Field,
        rule: Rule,
        path: &str,
        default: Option<&str>,
    ) -> Result {
        let (old, new) = (before.at(path)?.value(), self.at(path)?.value());
        let default = default.map(Value::from);
        let [effective_old, effective_new] =
            [old, new].map(|value| value.filter(|value| *value != "").or(default.as_ref()));
        if effective_old != effective_new {
            self.report(rule, path, crate::change::refusal(old, new));
        }
        Ok(())
    }
}
