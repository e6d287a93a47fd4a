//! A label selector and an object's labels. The text is also read as the annotation of an override.

#![no_main]

use capiwasm_fuzz::parts;
use capiwasm_policy::{Override, Selector};
use serde_json::{Value, json};

libfuzzer_sys::fuzz_target!(|input: &str| {
    let [text, labels] = parts(input);
    if let Ok(parsed) = text.parse::<Override>() {
        assert!(!parsed.ids.is_empty() && !parsed.reason.is_empty());
    }
    let as_fields = serde_json::from_str::<Selector>(text).ok();
    let Some(selector) = as_fields.or_else(|| text.parse().ok()) else {
        return;
    };
    let labels: Value = serde_json::from_str(labels).unwrap_or_default();
    let object = json!({"metadata": {"labels": labels}});

    // `manifests` writes a selector into the webhook's config, and messages print it.
    let written: Selector = serde_json::from_value(json!(selector)).unwrap();
    assert_eq!(written, selector);
    if !selector.is_empty() {
        let printed: Selector = selector.to_string().parse().unwrap();
        assert_eq!(printed.selects(&object), selector.selects(&object));
    }
});
