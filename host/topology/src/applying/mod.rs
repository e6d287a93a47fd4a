//! What the controller sends of each object, and whether the API server would take it.

mod checker;
mod health;
mod pool;

use std::collections::HashMap;

use capiwasm_protocol::Role;
use serde_json::Value;

use self::checker::Checker;
use crate::desired::{self, Drafts};
use crate::kinds::Fault;
use crate::render::Context;
use crate::{Report, json, patching};

/// Reduces the drafts to what the controller sends, and adds what the API server says to the report.
pub fn finish(context: &Context, drafts: &mut Drafts, report: &mut Report) {
    let mut found = check(context, drafts, report);
    // Tracing costs more than checking, so only a Cluster that is refused pays for it.
    if found.has_errors() && !context.traced {
        found = check_traced(context, report)
            .filter(Report::has_errors)
            .unwrap_or(found);
    }
    report.diagnostics.append(&mut found.diagnostics);
    report.doubts.append(&mut found.doubts);
    report.assumed.append(&mut found.assumed);
}

/// Makes the objects again, so that each message can point at what set its field.
fn check_traced(context: &Context, so_far: &Report) -> Option<Report> {
    let context = Context {
        traced: true,
        ..*context
    };
    let mut drafts = desired::build(&context, context.cluster.value()).ok()?;
    patching::apply(&context, &mut drafts, &mut Report::default())?;
    Some(check(&context, &mut drafts, so_far))
}

/// Reduces each object to what the controller sends, and returns what the API server says to that.
fn check(context: &Context, drafts: &mut Drafts, so_far: &Report) -> Report {
    for (role, draft) in drafts.iter_mut() {
        keep_applied_fields(role, &mut draft.value);
    }
    let mut report = Report {
        doubts: so_far.doubts.clone(),
        ..Report::default()
    };
    let mut names = HashMap::new();
    for (role, draft) in drafts.iter().filter(|(role, _)| **role != Role::Cluster) {
        // A naming template without its random part can give two pools one name.
        let namesake = names.insert((json::text(&draft.value, "kind"), draft.name()), role);
        Checker {
            context,
            role,
            draft,
        }
        .check(namesake, &mut report);
    }
    report
}

/// The controller's server-side apply sends only these fields. See `AllowedPaths` in its `structuredmerge`.
fn keep_applied_fields(role: &Role, object: &mut Value) {
    json::retain_keys(object, &["apiVersion", "kind", "metadata", "spec"]);
    json::retain_keys(
        &mut object["metadata"],
        &["name", "namespace", "labels", "annotations"],
    );
    // The provider sets the endpoint, and the controller must not claim it with a zero value. See `IgnorePaths`.
    if matches!(role, Role::Infrastructure | Role::ControlPlane(None)) {
        json::remove_if(object, "spec.controlPlaneEndpoint.host", |host| host == "");
        json::remove_if(object, "spec.controlPlaneEndpoint.port", |port| port == 0);
    }
}
