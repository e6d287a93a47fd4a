//! A variable definition of a `ClusterClass`.

mod admit;
mod rule_fields;
mod sizes;
mod structural;

use capiwasm_gostd::strconv;
use capiwasm_gostd::suggest::did_you_mean;
use capiwasm_manifest::{FieldPath, Segment};
use serde_json::{Value, json};

use crate::decode::{Decoder, VARIABLE};
use crate::path::{Trail, as_printed};
use crate::rules::Ratchet;
use crate::schema::Schema;
use crate::violation::stop_at;
use crate::{Reason, Violation, defaults, depth, numbers, openapi, prune, rules};

/// A variable definition that Cluster API admits.
///
/// Rules about a list of variables (unique names, undefined or missing ones) are the caller's.
#[derive(Debug)]
pub struct Variable {
    canonical: Value,
    ignored: Vec<FieldPath>,
    schema: Schema,
}

impl Variable {
    /// Admits `{name, required, schema: {openAPIV3Schema}}`, an item of a class's `spec.variables`.
    /// Its metadata may be under `metadata` (v1beta1) or `deprecatedV1Beta1Metadata`.
    /// The paths of violations start at the definition.
    pub fn compile(definition: &Value) -> Result<Self, Vec<Violation>> {
        let mut variable = Self::compile_discovered(definition)?;
        // The class's CRD has this default, and describes only the top level of a schema.
        let rules = variable
            .canonical
            .pointer_mut("/schema/openAPIV3Schema/x-kubernetes-validations");
        for rule in rules.and_then(Value::as_array_mut).into_iter().flatten() {
            if rule.get("reason").is_none() {
                rule["reason"] = json!("FieldValueInvalid");
            }
        }
        Ok(variable)
    }

    /// As [`compile`](Self::compile), for an item of a `DiscoverVariables` response. That does not
    /// pass through the API server, so a top-level rule's `reason` gets no default, and a rule
    /// without one conflicts with the same rule in a class.
    pub fn compile_discovered(definition: &Value) -> Result<Self, Vec<Violation>> {
        let (mut canonical, ignored) = Decoder::run(VARIABLE, definition)?;
        if let Some(metadata) = canonical
            .as_object_mut()
            .and_then(|fields| fields.remove("metadata"))
        {
            canonical["deprecatedV1Beta1Metadata"] = metadata;
        }
        stop_at(sizes::check(&canonical))?;
        stop_at(check_name(canonical["name"].as_str().unwrap_or_default()))?;

        let at = Trail::Root.key("schema");
        let at = at.key("openAPIV3Schema");
        let Some(decoded) = canonical.pointer("/schema/openAPIV3Schema") else {
            return Err(vec![Violation::new(&at, Reason::Required, "")]);
        };
        let schema = Schema::read(decoded, &at)?;
        stop_at(structural::check(&schema, &at))?;
        admit::check(&schema, &at)?;
        Ok(Self {
            canonical,
            ignored,
            schema,
        })
    }

    /// The variable's name.
    pub fn name(&self) -> &str {
        self.canonical["name"].as_str().unwrap_or_default()
    }

    /// Whether a Cluster must have a value, after defaulting.
    pub fn required(&self) -> bool {
        self.canonical["required"] == true
    }

    /// The definition as Cluster API keeps it, in v1beta2 form and without empty values.
    /// Two definitions of one name conflict if these differ.
    pub fn canonical(&self) -> &Value {
        &self.canonical
    }

    /// Keys of the definition that Cluster API does not know and drops, such as `nullable`.
    pub fn ignored(&self) -> &[FieldPath] {
        &self.ignored
    }

    /// The value of a Cluster that does not set the variable, nested defaults included.
    /// `None` without a top-level `default`.
    pub fn default_value(&self) -> Option<Value> {
        let mut value = self.schema.default.clone()?;
        self.apply_defaults(&mut value);
        Some(value)
    }

    /// Fills in the defaults of a value that is set (null takes the top-level default), and
    /// passes its numbers through float64 as Cluster API does.
    pub fn apply_defaults(&self, value: &mut Value) {
        // `validate` refuses what is too deep.
        if depth::check(value).is_ok() {
            defaults::apply(&self.schema, value);
            numbers::pass_through_float(value);
        }
    }

    /// Checks a defaulted value: OpenAPI, then unknown fields, then CEL, stopping at the first
    /// stage that fails. Rules that use `oldSelf` run only where `old` has a value.
    /// The paths of violations start at the value.
    pub fn validate(&self, value: &Value, old: Option<&Value>) -> Vec<Violation> {
        self.check_in_stages(value, old).err().unwrap_or_default()
    }

    fn check_in_stages(&self, value: &Value, old: Option<&Value>) -> Result<(), Vec<Violation>> {
        old.into_iter().chain([value]).try_for_each(depth::check)?;
        let mut found = openapi::validate(&self.schema, value, None);
        // At the root there is no name before these words, and Cluster API cuts them off.
        for violation in &mut found {
            if let Some(detail) = violation.detail.strip_prefix(" in body ") {
                violation.detail = detail.to_owned();
            }
        }
        stop_at(found)?;
        stop_at(self.unknown_fields(value).into_iter().collect())?;
        if !capiwasm_cel::has_type(&self.schema) {
            return Ok(());
        }
        stop_at(rules::validate(&self.schema, value, old, Ratchet::Off))
    }

    /// One violation that names all unknown fields, at the first of them.
    fn unknown_fields(&self, value: &Value) -> Option<Violation> {
        let fields = prune::unknown_fields(&self.schema, value);
        let path = fields.first()?.clone();
        let names: Vec<_> = fields.iter().map(as_printed).collect();
        let detail = format!(
            "failed validation: {} field(s) are not specified in the variable schema of variable {}",
            strconv::quoted(&names.join(",")),
            strconv::quoted(self.name()),
        );
        Some(Violation {
            suggestion: self.suggest(&path),
            path,
            reason: Reason::Invalid,
            value: None,
            detail,
        })
    }

    fn suggest(&self, unknown: &FieldPath) -> Option<String> {
        let (Segment::Key(name), way) = unknown.segments().split_last()? else {
            return None;
        };
        let parent = way
            .iter()
            .try_fold(&self.schema, |schema, segment| match segment {
                Segment::Key(key) => schema.member(key),
                Segment::Index(_) => schema.items.as_deref(),
            })?;
        did_you_mean(name, parent.properties.keys()).cloned()
    }
}

/// See `validateClusterClassVariableName`.
fn check_name(name: &str) -> Vec<Violation> {
    let at = Trail::Root.key("name");
    let violation = if name.is_empty() {
        Violation::new(&at, Reason::Required, "variable name must be defined")
    } else if name == "builtin" {
        Violation::invalid(&at, name, "\"builtin\" is a reserved variable name")
    } else if name.contains('.') {
        // A patch could not tell such a name from a path into a variable.
        Violation::invalid(&at, name, "variable name cannot contain \".\"")
    } else {
        return Vec::new();
    };
    vec![violation]
}
