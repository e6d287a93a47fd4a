//! Where a class gets its upgrade plans from.

use capiwasm_protocol::{Cause, UpgradePlan, UpgradeRequest};

use super::PlanError;
use super::check::parse;
use crate::api::version::{Order, compare};
use crate::{Class, Extensions, json};

pub enum Source<'a> {
    /// A handler of GenerateUpgradePlan, as the class names it.
    Extension(&'a str, &'a Extensions),
    /// The class's `kubernetesVersions`.
    Listed(Vec<&'a str>),
    OneMinor,
}

impl<'a> Source<'a> {
    /// In the order of `Generate` in Cluster API.
    pub fn of(class: &'a Class, extensions: &'a Extensions) -> Self {
        let spec = &class.value()["spec"];
        let handler = json::text(spec, "upgrade.external.generateUpgradePlanExtension");
        let listed = json::items(spec, "kubernetesVersions");
        if !handler.is_empty() {
            Self::Extension(handler, extensions)
        } else if !listed.is_empty() {
            Self::Listed(listed.iter().filter_map(|item| item.as_str()).collect())
        } else {
            Self::OneMinor
        }
    }

    pub fn plan(&self, request: UpgradeRequest) -> Result<UpgradePlan, PlanError> {
        let control_plane = match self {
            Self::Extension(handler, extensions) => return ask(handler, extensions, request),
            Self::Listed(versions) => through_listed(versions, request),
            Self::OneMinor => one_minor(request),
        };
        Ok(UpgradePlan {
            control_plane: control_plane.map_err(PlanError::Invalid)?,
            workers: Vec::new(),
        })
    }
}

/// See `GetUpgradePlanFromExtension`.
fn ask(
    handler: &str,
    extensions: &Extensions,
    request: UpgradeRequest,
) -> Result<UpgradePlan, PlanError> {
    let Some((name, config)) = handler.split_once('.') else {
        return Err(PlanError::Invalid(format!(
            "{handler:?} does not name an ExtensionConfig"
        )));
    };

    let Some(extension) = extensions.others.get(config) else {
        return Err(not_asked(
            handler,
            format!("the config has no extension `{config}`"),
        ));
    };
    let answer = extension.generate_upgrade_plan(name, request);
    answer.result.map_err(|failure| match failure.cause {
        Cause::Skipped | Cause::Unreachable => not_asked(handler, failure.message),
        _ => PlanError::Failed {
            handler: handler.to_owned(),
            reason: failure.message,
        },
    })
}

fn not_asked(handler: &str, reason: String) -> PlanError {
    let handler = handler.to_owned();
    PlanError::NotAsked { handler, reason }
}

/// See `GetUpgradePlanOneMinor`.
fn one_minor(request: UpgradeRequest) -> Result<Vec<String>, String> {
    let from = parse(request.control_plane)?;
    let target = parse(request.target)?;
    if from == target {
        return Ok(Vec::new());
    }
    if target.minor > from.minor.saturating_add(1) {
        return Err(format!(
            "v{from} to v{target} skips a minor version, and the class lists no kubernetesVersions"
        ));
    }
    Ok(vec![request.target.to_owned()])
}

/// See `GetUpgradePlanFromClusterClassVersions`: the last listed version of each later minor.
fn through_listed(listed: &[&str], request: UpgradeRequest) -> Result<Vec<String>, String> {
    let from = parse(request.control_plane)?;
    let target = parse(request.target)?;
    let mut plan: Vec<String> = Vec::new();
    let mut minor = from.minor;
    for text in listed.iter().filter(|_| from != target) {
        let version = parse(text)?;
        if version.cmp_precedence(&from).is_le() {
            continue;
        }
        if compare(&version, &target) == Order::Greater {
            break;
        }
        // A later patch release takes the place of the one before it.
        if version.minor == minor {
            plan.pop();
        }
        // The current minor version gets a step only if the target is within it.
        if version.minor != from.minor || from.minor == target.minor {
            plan.push((*text).to_owned());
        }
        minor = version.minor;
        if version == target {
            break;
        }
    }
    Ok(plan)
}
