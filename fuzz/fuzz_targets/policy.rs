//! ValidatingAdmissionPolicies with their Bindings, and an object before and after a write.

#![no_main]

use capiwasm_fuzz::{load, parts, show_all};
use capiwasm_policy::{AdmissionPolicy, Object, Write};
use serde_json::Value;

libfuzzer_sys::fuzz_target!(|input: &str| {
    let [text, old, new] = parts(input);
    let read = load(text, None).and_then(|documents| AdmissionPolicy::read_all(&documents));
    let policies = match read {
        Ok(policies) => policies,
        Err(error) => return show_all(&error),
    };
    let old = serde_json::from_str::<Value>(old).ok();
    let new = serde_json::from_str::<Value>(new).ok();
    let old = old.as_ref().map(Object::new);
    let new = new.as_ref().map(Object::new);
    let Some(write) = Write::between(old.as_ref(), new.as_ref()) else {
        return;
    };
    for policy in &policies {
        checks(policy, &write);
    }
});

/// A diff tells an old breach from a new one by its message, so the same write must give the same.
fn checks(policy: &AdmissionPolicy, write: &Write) {
    let breaches = policy.check(write);
    let again = policy.check(write);
    assert_eq!(breaches.len(), again.len());
    for (breach, again) in breaches.iter().zip(&again) {
        assert_eq!(breach.message, again.message);
        policy.fields_behind(write, breach);
    }
}
