//! Kubernetes versions, as Cluster API reads and orders them.

use std::cmp::Ordering;

use capiwasm_protocol::CapiVersion;
use semver::Version;

/// Whether a Cluster may have this version, which starts with `v`.
pub fn is_valid(version: &str, capi: CapiVersion) -> bool {
    let version = version.strip_prefix('v').unwrap_or_default();
    if capi >= CapiVersion::V1_14 {
        return Version::parse(version).is_ok();
    }
    // Up to v1.13 the webhook has only the pattern `KubeSemver`, which accepts more.
    match version.splitn(3, '.').collect::<Vec<_>>()[..] {
        [major, minor, rest] => {
            is_number(major)
                && is_number(minor)
                && rest.starts_with(|c: char| c.is_ascii_digit())
                && rest
                    .bytes()
                    .all(|b| b.is_ascii_alphanumeric() || b"-_.+".contains(&b))
        }
        _ => false,
    }
}

/// Digits with no leading zero.
fn is_number(text: &str) -> bool {
    text == "0"
        || !text.is_empty()
            && !text.starts_with('0')
            && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Reads a version as Cluster API does when it compares two: `v1.33` is 1.33.0.
pub fn parse_version(text: &str) -> Option<Version> {
    let text = text.trim();
    let mut parts: Vec<_> = text
        .strip_prefix('v')
        .unwrap_or(text)
        .splitn(3, '.')
        .map(String::from)
        .collect();
    // As in `ParseTolerant`, leading zeros go, and one stays if the number was zero.
    for part in parts.iter_mut().filter(|part| part.len() > 1) {
        *part = part.trim_start_matches('0').to_owned();
        if !part.starts_with(|c: char| c.is_ascii_digit()) {
            part.insert(0, '0');
        }
    }
    parts.resize(3, "0".into());
    Version::parse(&parts.join(".")).ok()
}

/// How one version stands to another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    Less,
    Equal,
    Greater,
    /// They differ only in the name of their build, such as a commit's hash, which has no order.
    OtherBuild,
}

/// See `Compare` with `WithBuildTags` in Cluster API.
pub fn compare(version: &Version, other: &Version) -> Order {
    let precedence = version.cmp_precedence(other);
    let build = build_identifiers(version);
    let other_build = build_identifiers(other);
    let first_difference = build.iter().zip(&other_build).find(|(a, b)| a != b);
    if precedence.is_eq() && matches!(first_difference, Some((Err(_), Err(_)))) {
        return Order::OtherBuild;
    }
    match precedence.then(build.cmp(&other_build)) {
        Ordering::Less => Order::Less,
        Ordering::Equal => Order::Equal,
        Ordering::Greater => Order::Greater,
    }
}

/// Numbers, which sort first, and names.
fn build_identifiers(version: &Version) -> Vec<Result<u64, &str>> {
    let parts = version.build.split('.').filter(|part| !part.is_empty());
    parts.map(|part| part.parse().map_err(|_| part)).collect()
}

/// Whether `version` may follow `previous` in a class's list or in a plan.
pub fn follows(version: &Version, previous: &Version) -> bool {
    matches!(
        compare(version, previous),
        Order::Greater | Order::OtherBuild
    )
}

/// How many minor versions `version` is ahead of `previous`. `None` if it is behind.
pub fn minors_ahead(version: &Version, previous: &Version) -> Option<u64> {
    version.minor.checked_sub(previous.minor)
}
