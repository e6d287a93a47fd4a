//! Suggestions for mistyped names.

/// Longer names are not typed by hand, and comparing them costs the square of their length.
const MAX_NAME_BYTES: usize = 256;

/// The candidate that `name` is most likely a typo of, if any is close.
///
/// One character in three may be wrong, and case does not count. The answer does not depend on the
/// order of the candidates.
pub fn did_you_mean<S: AsRef<str>>(
    name: &str,
    candidates: impl IntoIterator<Item = S>,
) -> Option<S> {
    if name.len() > MAX_NAME_BYTES {
        return None;
    }
    let lowercase = name.to_lowercase();
    let length = name.chars().count();
    let tolerance = length.max(3) / 3;
    candidates
        .into_iter()
        .filter(|candidate| candidate.as_ref() != name)
        .filter(|candidate| candidate.as_ref().len() <= MAX_NAME_BYTES)
        .filter(|candidate| candidate.as_ref().chars().count().abs_diff(length) <= tolerance)
        .map(|candidate| {
            let distance = strsim::osa_distance(&lowercase, &candidate.as_ref().to_lowercase());
            (distance, candidate)
        })
        .filter(|(distance, _)| *distance <= tolerance)
        .min_by(|a, b| (a.0, a.1.as_ref()).cmp(&(b.0, b.1.as_ref())))
        .map(|(_, candidate)| candidate)
}
