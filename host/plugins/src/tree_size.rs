//! How much memory JSON text takes as a `serde_json::Value`, which can be a hundred times its length.

/// The first node of an object's `BTreeMap`, which has room for eleven members.
const OBJECT_BYTES: usize = 640;

/// The first allocation of a list, which has room for four items.
const LIST_BYTES: usize = 128;

/// Each further member or item, in a node that is half empty or a list that has just doubled.
const ENTRY_BYTES: usize = 160;

/// An estimate from above.
fn tree_bytes(json: &str) -> usize {
    let mut size = json.len();
    let mut in_string = false;
    let mut bytes = json.bytes();
    while let Some(byte) = bytes.next() {
        match (byte, in_string) {
            (b'\\', _) => _ = bytes.next(),
            (b'"', _) => in_string = !in_string,
            (b'{', false) => size += OBJECT_BYTES,
            (b'[', false) => size += LIST_BYTES,
            (b',', false) => size += ENTRY_BYTES,
            _ => {}
        }
    }
    size
}

/// Whether these texts together take at most this much. Short ones are not even read.
pub(crate) fn fit<'a>(texts: impl Iterator<Item = &'a str> + Clone, most_bytes: usize) -> bool {
    let length: usize = texts.clone().map(str::len).sum();
    length <= most_bytes / (OBJECT_BYTES + 1) || texts.map(tree_bytes).sum::<usize>() <= most_bytes
}
