//! What Kubernetes charges at run time for the calls whose price is a product of sizes. It can be
//! far above the work that they take, so a rule would pass here that Kubernetes stops.

use super::Value;

/// Nothing for a call whose work is a fair price.
pub(super) fn call(name: &str, args: &[Value]) -> usize {
    use Value::{Format, List, String as Text};

    let (left, right) = match (name, args) {
        ("sort" | "distinct", [List(list)]) => {
            return all_pairs(list.items.len(), list.items.first());
        }
        ("sets.contains" | "sets.intersects", [List(left), List(right)]) => {
            (left.items.len(), right.items.len())
        }
        ("sets.equivalent", [List(left), List(right)]) => (2 * left.items.len(), right.items.len()),
        ("@in", [_, List(list)]) => (1, list.items.len()),
        ("contains", [Text(text), Text(part)]) => (scan(text, 0), scan(part, 0)),
        ("validate", [Format(format), Text(text)]) => {
            (scan(text, 1), pattern_length(format).div_ceil(4))
        }
        _ => return 0,
    };
    left.saturating_mul(right)
}

/// The price of reading a text and `extra` characters more: `StringTraversalCostFactor` is a tenth for each.
fn scan(text: &str, extra: usize) -> usize {
    (text.chars().count() + extra).div_ceil(10)
}

/// For sorting `count` items, or dropping their duplicates.
pub(super) fn all_pairs(count: usize, first: Option<&Value>) -> usize {
    let is_text = matches!(first, Some(Value::String(_) | Value::Bytes(_)));
    let tenths = if is_text { 21 } else { 20 };
    count.saturating_mul(count).saturating_mul(tenths) / 10
}

/// Kubernetes prices each named format as a pattern of this length.
fn pattern_length(format: &str) -> usize {
    match format {
        "dns1123Subdomain" | "dns1123SubdomainPrefix" | "qualifiedName" => 60,
        "labelValue" => 40,
        "uri" => 1103,
        "uuid" => 70,
        "byte" => 84,
        "date" | "datetime" => 71,
        _ => 30,
    }
}
