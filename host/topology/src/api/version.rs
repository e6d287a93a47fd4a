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
    let is_number = |part: &str| {
        part == "0"
            || !part.is_empty()
                && !part.starts_with('0')
                && part.bytes().all(|b| b.is_ascii_digit())
    };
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

/// Reads a version as Cluster API does when it compares two: `v1.33` is 1.33.0.
pub fn parse_version(text: &str) -> Option<Version> {
    let text = text.trim();
    let mut parts: Vec<_> = text
        .strip_prefix('v')
        .unwrap_or(text)
        .splitn(3, '.')
        .map(String::from)
        .collect();
    for part in parts.iter_mut().filter(|part| part.len() > 1) {
        *part = part.trim_start_matches('0').to_owned();
        if !part.starts_with(|c: char| c.is_ascii_digit()) {
            part.insert(0, '0');
        }
    }
    parts.resize(3, "0".into());
    Version::parse(&parts.join(".")).ok()
}

/// Whether `version` may follow `previous` in a class's list. Builds with other names may.
pub fn follows(version: &Version, previous: &Version) -> bool {
    let identifiers = |version: &Version| -> Vec<Result<u64, String>> {
        let parts = version.build.split('.').filter(|part| !part.is_empty());
        parts
            .map(|part| part.parse().map_err(|_| part.to_owned()))
            .collect()
    };
    let (build, previous_build) = (identifiers(version), identifiers(previous));
    let by_build = match build.iter().zip(&previous_build).find(|(a, b)| a != b) {
        Some((Err(_), Err(_))) => Ordering::Greater,
        _ => build.cmp(&previous_build),
    };
    version.cmp_precedence(previous).then(by_build).is_gt()
}
