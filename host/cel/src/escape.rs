//! How a property's name is written as a CEL field.

/// Ordered so that escaping the first does not touch the escapes of the others.
const ESCAPES: [(&str, &str); 4] = [
    ("__", "__underscores__"),
    (".", "__dot__"),
    ("-", "__dash__"),
    ("/", "__slash__"),
];

/// Whether CEL keeps this word for itself, so that it cannot be a name.
pub fn is_reserved(word: &str) -> bool {
    const RESERVED: &str = "true false null in as break const continue else for function if import let loop \
        package namespace return var void while";
    RESERVED.split(' ').any(|reserved| reserved == word)
}

pub(super) fn field_for(property: &str) -> String {
    if is_reserved(property) {
        return format!("__{property}__");
    }
    ESCAPES
        .iter()
        .fold(property.to_owned(), |field, (plain, escaped)| {
            field.replace(plain, escaped)
        })
}

pub(super) fn property_for(mut field: &str) -> String {
    if let Some(word) = field
        .strip_prefix("__")
        .and_then(|rest| rest.strip_suffix("__"))
        && is_reserved(word)
    {
        return word.to_owned();
    }
    let mut property = String::new();
    while let Some(start) = field.find("__") {
        let known = ESCAPES
            .into_iter()
            .find(|(_, escaped)| field[start..].starts_with(escaped));
        let (plain, escaped) = known.unwrap_or(("_", "_"));
        property.extend([&field[..start], plain]);
        field = &field[start + escaped.len()..];
    }
    property + field
}
