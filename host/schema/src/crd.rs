//! The schema of one version of a CRD.

use capiwasm_manifest::FieldPath;
use serde_json::Value;

use crate::decode::{CRD_SCHEMA, Decoder};
use crate::path::Trail;
use crate::schema::Schema;
use crate::{Reason, Violation, defaults, depth, lists, metadata, openapi, prune, rules};

/// What the API server does to a custom resource: [`prune`](Self::prune), then
/// [`apply_defaults`](Self::apply_defaults), then [`validate`](Self::validate).
///
/// Each takes a whole object, with its `apiVersion`, `kind` and `metadata`.
#[derive(Debug)]
pub struct CrdSchema(pub(crate) Schema);

impl CrdSchema {
    /// Reads a version's `schema.openAPIV3Schema`. Patterns and CEL rules are compiled when a
    /// value first reaches them. The paths of violations start at the schema.
    pub fn compile(schema: &Value) -> Result<Self, Vec<Violation>> {
        let (decoded, _) = Decoder::run(CRD_SCHEMA, schema)?;
        let mut schema = Schema::read(&decoded, &Trail::Root)?;
        // Without this, a missing schema would prune every field silently.
        if schema.r#type != "object" && !schema.preserves_unknown {
            return Err(vec![Violation::invalid(
                &Trail::Root.key("type"),
                schema.r#type,
                "must be object at the root",
            )]);
        }
        schema.is_resource = true;
        Ok(Self(schema))
    }

    /// Removes the fields that the schema does not know, and returns their paths. Also removes,
    /// without reporting them, nulls that are neither nullable nor about to be defaulted.
    pub fn prune(&self, object: &mut Value) -> Vec<FieldPath> {
        if depth::check(object).is_err() {
            // `validate` refuses it.
            return Vec::new();
        }
        let unknown = prune::unknown_fields(&self.0, object);
        unknown
            .iter()
            .for_each(|field| prune::remove(object, field));
        defaults::drop_nulls(&self.0, object);
        unknown
    }

    /// Fills in the schema's defaults.
    pub fn apply_defaults(&self, object: &mut Value) {
        defaults::apply(&self.0, object);
    }

    /// Checks a pruned and defaulted object, as a creation or as an update of `old`. An update
    /// runs transition rules, and forgives faults in values that it leaves unchanged.
    pub fn validate(&self, object: &Value, old: Option<&Value>) -> Vec<Violation> {
        if let Err(too_deep) = old.into_iter().chain([object]).try_for_each(depth::check) {
            return too_deep;
        }
        let schema = &self.0;
        let mut found = openapi::validate(schema, object, old);
        metadata::check(schema, object, &Trail::Root, &mut found);
        // An object that already has duplicates anywhere may keep them, and gain more.
        let mut duplicates = lists::duplicates(schema, object);
        if !duplicates.is_empty() && old.is_none_or(|old| lists::duplicates(schema, old).is_empty())
        {
            found.append(&mut duplicates);
        }
        if !found.iter().any(blocks_rules) {
            found.extend(rules::validate(schema, object, old, rules::Ratchet::On));
        }
        found
    }
}

/// See `hasBlockingErr`. CEL rules rely on the types and sizes that the schema promises.
fn blocks_rules(violation: &Violation) -> bool {
    !matches!(violation.reason, Reason::Invalid | Reason::Duplicate)
}
