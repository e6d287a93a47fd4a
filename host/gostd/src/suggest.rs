//! Suggestions for mistyped names in schemas and expressions.

/// The candidate of which `name` looks like a misspelling.
pub fn closest<'a>(name: &str, candidates: impl Iterator<Item = &'a str>) -> Option<String> {
    // Comparing is quadratic, and nobody mistypes a name this long by hand.
    const LONGEST: usize = 64;
    candidates
        .filter(|candidate| candidate.len().max(name.len()) <= LONGEST)
        .map(|candidate| (strsim::osa_distance(name, candidate), candidate))
        .filter(|(distance, _)| *distance <= (name.len() + 1) / 3)
        .min()
        .map(|(_, candidate)| candidate.to_owned())
}
