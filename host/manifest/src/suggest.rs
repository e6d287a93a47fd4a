//! Candidates for a suggestion, where there are too many names to try them all.

use std::collections::BTreeMap;

pub use capiwasm_gostd::suggest::did_you_mean;

/// How many keys on each side [`nearby`] gives.
const NEARBY: usize = 32;

/// The keys that sort closest to `missing`, as candidates for [`did_you_mean`].
///
/// Use it where each object of the input can have such an error. To compare every wrong name with
/// every right one would cost the square of the input.
pub fn nearby<'a, K: Ord, V>(
    map: &'a BTreeMap<K, V>,
    missing: &K,
) -> impl Iterator<Item = &'a K> + Clone + use<'a, K, V> {
    let before = map.range(..missing).rev().take(NEARBY);
    let after = map.range(missing..).take(NEARBY);
    before.chain(after).map(|(key, _)| key)
}
