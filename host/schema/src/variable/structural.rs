//! What makes a schema structural: every node has a type, and branches only constrain values.

use capiwasm_gostd::{Error, regexp};

use crate::path::Trail;
use crate::schema::{Part, Schema};
use crate::{Reason, Violation};

pub(super) fn check(schema: &Schema, at: &Trail<'_>) -> Vec<Violation> {
    let mut found = Vec::new();
    check_node(Part::Property, schema, at, &mut found);
    found
}

fn check_node(part: Part, schema: &Schema, at: &Trail<'_>, found: &mut Vec<Violation>) {
    if schema.r#type == "array" && schema.items.is_none() {
        found.push(Violation::new(
            &at.key("items"),
            Reason::Required,
            "must be specified",
        ));
    }
    if schema.r#type.is_empty() && !schema.int_or_string && !schema.preserves_unknown {
        let what = if part == Part::Items {
            "array items"
        } else {
            "object fields"
        };
        found.push(Violation::new(
            &at.key("type"),
            Reason::Required,
            format!("must not be empty for specified {what}"),
        ));
    }
    if schema.int_or_string && schema.preserves_unknown {
        let at = at.key("x-kubernetes-preserve-unknown-fields");
        found.push(Violation::invalid(
            &at,
            true,
            "must be false if x-kubernetes-int-or-string is true",
        ));
    }
    check_pattern(schema, at, found);
    schema.each_part(at, |part, schema, at| check_node(part, schema, at, found));

    // The one place where a branch may have a type: the spelled-out form of int-or-string.
    let exempt: Vec<_> = [Some(schema), schema.all_of.first()]
        .into_iter()
        .flatten()
        .filter(|holder| {
            holder
                .any_of
                .iter()
                .map(|branch| branch.r#type.as_str())
                .eq(["integer", "string"])
        })
        .filter(|holder| !holder.any_of.iter().any(constrains_values))
        .flat_map(|holder| &holder.any_of)
        .collect();
    schema.each_branch(at, |branch, at| check_branch(branch, &exempt, at, found));
}

fn constrains_values(schema: &Schema) -> bool {
    let counts = [
        schema.min_length,
        schema.max_length,
        schema.min_items,
        schema.max_items,
        schema.min_properties,
        schema.max_properties,
    ];
    let mut has_children = false;
    schema.each_branch(&Trail::Root, |_, _| has_children = true);
    schema.each_part(&Trail::Root, |_, _, _| has_children = true);
    has_children
        || counts.iter().any(Option::is_some)
        || schema.minimum.or(schema.maximum).is_some()
        || schema.pattern.is_some()
        || !(schema.format.is_empty() && schema.r#enum.is_empty() && schema.required.is_empty())
        || schema.exclusive_minimum
        || schema.exclusive_maximum
        || schema.unique_items
}

fn check_branch(branch: &Schema, exempt: &[&Schema], at: &Trail<'_>, found: &mut Vec<Violation>) {
    let may_have_type = exempt.iter().any(|exempt| std::ptr::eq(*exempt, branch));
    let forbidden = [
        ("type", !branch.r#type.is_empty() && !may_have_type, "empty"),
        (
            "additionalProperties",
            branch.additional_properties.is_some(),
            "undefined",
        ),
        ("default", branch.default.is_some(), "undefined"),
        (
            "x-kubernetes-preserve-unknown-fields",
            branch.preserves_unknown,
            "false",
        ),
        ("x-kubernetes-int-or-string", branch.int_or_string, "false"),
        (
            "x-kubernetes-validations",
            !branch.rules.is_empty(),
            "empty",
        ),
    ];
    for (keyword, _, wanted) in forbidden.into_iter().filter(|(_, is_set, _)| *is_set) {
        found.push(Violation::new(
            &at.key(keyword),
            Reason::Forbidden,
            format!("must be {wanted} to be structural"),
        ));
    }
    if branch.properties.contains_key("metadata") {
        let detail = "must not be specified in a nested context";
        found.push(Violation::new(
            &at.key("properties").key("metadata"),
            Reason::Forbidden,
            detail,
        ));
    }
    check_pattern(branch, at, found);
    branch.each_branch(at, |branch, at| check_branch(branch, exempt, at, found));
    branch.each_part(at, |part, branch, at| {
        if part != Part::Values {
            check_branch(branch, exempt, at, found);
        }
    });
}

fn check_pattern(schema: &Schema, at: &Trail<'_>, found: &mut Vec<Violation>) {
    let Some(pattern) = schema.pattern.as_deref() else {
        return;
    };
    let at = at.key("pattern");
    found.extend(regexp::check(pattern).err().map(|error| match error {
        Error::Invalid(why) => Violation::invalid(
            &at,
            pattern,
            format!("must be a valid regular expression, but isn't: {why}"),
        ),
        why => Violation::new(&at, Reason::Unchecked, why.to_string()),
    }));
}
