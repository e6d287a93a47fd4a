//! A variable's schema as a flat list of fields.

use std::collections::HashSet;

use serde_json::Value;

pub struct Field {
    /// Such as `kubeadm.users[].name`.
    pub path: String,
    /// Such as `string list, required, 1 to 100 items`.
    pub shape: String,
    pub description: String,
}

pub fn of(definition: &Value) -> Vec<Field> {
    let mut fields = Vec::new();
    let name = definition["name"].as_str().unwrap_or_default();
    walk(
        name,
        &definition["schema"]["openAPIV3Schema"],
        definition["required"] == true,
        &mut fields,
    );
    fields
}

fn walk(path: &str, schema: &Value, required: bool, fields: &mut Vec<Field>) {
    let (innermost, steps, type_name) = unwrap_collections(schema);
    let mut facts = vec![type_name];
    facts.extend(required.then(|| "required".into()));
    facts.extend(
        schema
            .get("default")
            .map(|default| format!("default {default}")),
    );
    facts.extend(innermost["enum"].as_array().map(|values| {
        format!(
            "one of {}",
            values
                .iter()
                .map(Value::to_string)
                .collect::<Vec<_>>()
                .join(", ")
        )
    }));
    facts.extend(range(schema, "minItems", "maxItems", " items"));
    facts.extend(range(schema, "minProperties", "maxProperties", " keys"));
    facts.extend(range(innermost, "minLength", "maxLength", " characters"));
    facts.extend(range(innermost, "minimum", "maximum", ""));
    for (bound, exclusive) in [
        ("minimum", "exclusiveMinimum"),
        ("maximum", "exclusiveMaximum"),
    ] {
        let excluded = innermost
            .get(bound)
            .filter(|_| innermost[exclusive] == true);
        facts.extend(excluded.map(|number| format!("not {number}")));
    }
    facts.extend(
        ["format", "pattern"]
            .iter()
            .filter_map(|key| Some(format!("{key} {}", innermost.get(key)?))),
    );
    let description = schema["description"].as_str().unwrap_or_default();
    fields.push(Field {
        path: path.to_owned(),
        shape: facts.join(", "),
        description: description.split_whitespace().collect::<Vec<_>>().join(" "),
    });
    let required = innermost["required"].as_array().into_iter().flatten();
    let required: HashSet<_> = required.filter_map(Value::as_str).collect();
    for (name, property) in innermost["properties"].as_object().into_iter().flatten() {
        let required = required.contains(name.as_str());
        walk(&format!("{path}{steps}.{name}"), property, required, fields);
    }
}

/// The schema inside any lists and maps, the path to it, and the name of the whole type.
fn unwrap_collections(schema: &Value) -> (&Value, String, String) {
    for (keyword, step, noun) in [
        ("items", "[]", "list"),
        ("additionalProperties", ".*", "map"),
    ] {
        if schema[keyword].is_object() {
            let (innermost, steps, name) = unwrap_collections(&schema[keyword]);
            return (
                innermost,
                format!("{step}{steps}"),
                format!("{name} {noun}"),
            );
        }
    }
    let untyped = if schema["x-kubernetes-int-or-string"] == true {
        "integer or string"
    } else {
        "any"
    };
    (
        schema,
        String::new(),
        schema["type"].as_str().unwrap_or(untyped).to_owned(),
    )
}

fn range(schema: &Value, least: &str, most: &str, unit: &str) -> Option<String> {
    match (schema.get(least), schema.get(most)) {
        (Some(least), Some(most)) => Some(format!("{least} to {most}{unit}")),
        (Some(least), None) => Some(format!("{least} or more{unit}")),
        (None, Some(most)) => Some(format!("at most {most}{unit}")),
        (None, None) => None,
    }
}
