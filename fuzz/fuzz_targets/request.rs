//! The body of a hook call, or a document and a patch for it.

#![no_main]

use capiwasm_fuzz::{fields, parts};
use capiwasm_protocol::{
    Answer, Extension, Hook, MAX_TEMPLATE_DEPTH, Patch, PatchType, Patcher, Request, wire,
};
use serde_json::Value;

libfuzzer_sys::fuzz_target!(|input: &str| {
    let [body, patch] = parts(input);
    for hook in Hook::ALL {
        request_can_be_passed_on(hook, body);
    }
    if let Ok(response) = serde_json::from_str::<wire::Response>(body) {
        patches_can_be_passed_on(response.items);
    }
    if let Ok(document @ Value::Object(_)) = serde_json::from_str(body)
        && depth(&document) <= MAX_TEMPLATE_DEPTH
    {
        json_patch_follows_the_rfc(&document, patch);
        merge_patch_follows_the_rfc(&document, patch);
    }
});

fn depth(value: &Value) -> usize {
    let (deepest, _) = fields(value).pop().unwrap();
    deepest.segments().len()
}

fn request_can_be_passed_on(hook: Hook, body: &str) {
    let Ok(request) = wire::parse_request(hook, body.as_bytes()) else {
        return;
    };
    let sent = wire::request_body(hook, &request);
    let received = wire::parse_request(hook, &sent).unwrap();
    assert_eq!(wire::request_body(hook, &received), sent);
    assert_eq!(received.cluster(), request.cluster());
    for (item, original) in received.items.iter().zip(&request.items) {
        assert_eq!(item.role(None), original.role(None));
    }
}

/// Answers every request with these patches.
struct Replay(Vec<Patch>);

impl Extension for Replay {
    fn generate_patches(&self, _: &str, _: &Request) -> Answer<Vec<Patch>> {
        Ok(self.0.clone()).into()
    }

    fn validate_topology(&self, _: &str, _: &Request) -> Answer<()> {
        Ok(()).into()
    }

    fn discover_variables(&self, _: &str, _: &Request) -> Answer<Vec<Value>> {
        Ok(Vec::new()).into()
    }
}

fn patches_can_be_passed_on(patches: Vec<Patch>) {
    let request = include_bytes!("../seeds/request/generate");
    let replay = Replay(patches);
    let reply = wire::answer(&replay, Hook::GeneratePatches, "", request, None);
    let received: wire::Response = serde_json::from_slice(&reply.body).unwrap();
    assert_eq!(received.status, "Success");
    assert_eq!(received.items, replay.0);
}

fn patched(document: &Value, patch_type: PatchType, patch: &str) -> Option<Value> {
    let mut patched = document.clone();
    let applied = Patcher::default().apply(&mut patched, patch_type, patch);
    assert!(depth(&patched) <= MAX_TEMPLATE_DEPTH);
    applied.ok().map(|()| patched)
}

/// Cluster API's library and the RFC accept different patches, and agree on those that both accept.
fn json_patch_follows_the_rfc(document: &Value, patch: &str) {
    let ours = patched(document, PatchType::Json, patch);
    let mut standard = document.clone();
    if let (Some(ours), Ok(json_patch::Patch(operations))) = (ours, serde_json::from_str(patch))
        // But for the root as the target of `move` and `copy`.
        && operations.iter().all(|operation| !operation.path().is_root())
        && json_patch::patch(&mut standard, &operations).is_ok()
    {
        assert_eq!(ours, standard);
    }
}

/// But for nulls within arrays.
fn merge_patch_follows_the_rfc(document: &Value, patch: &str) {
    if let Some(ours) = patched(document, PatchType::Merge, patch)
        && !(patch.contains('[') && patch.contains("null"))
        && let Ok(patch) = serde_json::from_str(patch)
    {
        let mut standard = document.clone();
        json_patch::merge(&mut standard, &patch);
        assert_eq!(ours, standard);
    }
}
