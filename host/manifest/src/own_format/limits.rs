//! The limits of a config or a suite. The parser enforces them, and they are reported in our words.

use serde_saphyr::budget::BudgetBreach;
use serde_saphyr::granit_parser::ErrorKind;
use serde_saphyr::{Budget, Error, ExternalMessageSource};

use crate::Diagnostic;

const MAX_NODES: usize = 250_000;
const MAX_DEPTH: usize = 64;
const MAX_TEXT_MIB: usize = 64;

pub fn budget() -> Option<Budget> {
    serde_saphyr::budget! {
        max_nodes: MAX_NODES,
        max_depth: MAX_DEPTH,
        max_total_scalar_bytes: MAX_TEXT_MIB << 20,
        // Each of these stands for a node, so they need no limit of their own.
        max_aliases: MAX_NODES,
        max_anchors: MAX_NODES,
        max_merge_keys: MAX_NODES,
        // It would refuse a suite in which a hundred tests share one anchor.
        enforce_alias_anchor_ratio: false,
    }
}

/// The error for the file `name`, if `error` is about a limit.
pub fn passed(name: &str, error: &Error) -> Option<Diagnostic> {
    let breach = match error {
        Error::AliasError { error, .. } => return passed(name, error),
        Error::AliasReplayLimitExceeded { .. } => return Some(too_many_nodes(name)),
        Error::AliasReplayStackDepthExceeded { .. } => return Some(too_deep(name)),
        Error::ExternalMessage { source, .. } if is_about_depth(source) => {
            return Some(too_deep(name));
        }
        Error::Budget { breach, .. } => breach,
        _ => return None,
    };
    Some(match breach {
        BudgetBreach::Depth { .. } => too_deep(name),
        BudgetBreach::Documents { .. } => Diagnostic::error(format!(
            "{name} must contain exactly one YAML document, but has many"
        )),
        BudgetBreach::ScalarBytes { .. }
        | BudgetBreach::CommentBytes { .. }
        | BudgetBreach::RecordedAnchorBytes { .. } => {
            too_large(name, &format!("{MAX_TEXT_MIB} MiB of text"))
        }
        BudgetBreach::SequenceUnbalanced => return None,
        _ => too_many_nodes(name),
    })
}

/// Within `[` and `{`, the scanner reads ahead and meets a limit of its own first.
fn is_about_depth(source: &ExternalMessageSource) -> bool {
    matches!(source, ExternalMessageSource::Parser(error)
        if matches!(error.kind(), ErrorKind::RecursionLimitExceeded))
}

fn too_many_nodes(name: &str) -> Diagnostic {
    too_large(name, &format!("{MAX_NODES} YAML nodes"))
}

fn too_large(name: &str, limit: &str) -> Diagnostic {
    Diagnostic::error(format!(
        "{name} is larger than the limit of {limit}, with aliases expanded"
    ))
    .help("split a suite into several files")
}

fn too_deep(name: &str) -> Diagnostic {
    Diagnostic::error(format!(
        "{name} nests maps and lists deeper than the limit of {MAX_DEPTH}"
    ))
}
