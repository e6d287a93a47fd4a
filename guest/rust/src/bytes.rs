//! Compares eight bytes at a time. WebAssembly's own `memcmp` takes them one by one, and every key
//! of every JSON object goes through it.

use std::slice;

/// Takes the place of the standard library's, which is a weak symbol.
///
/// # Safety
///
/// Both addresses must have `length` readable bytes.
#[cfg_attr(not(test), unsafe(no_mangle))]
unsafe extern "C" fn memcmp(a: *const u8, b: *const u8, length: usize) -> i32 {
    // SAFETY: the caller's promise. Only Rust calls it here, and a slice's address is never null.
    let (a, b) = unsafe {
        (
            slice::from_raw_parts(a, length),
            slice::from_raw_parts(b, length),
        )
    };
    let ((a_words, a_rest), (b_words, b_rest)) = (a.as_chunks::<8>(), b.as_chunks::<8>());
    for (a, b) in a_words.iter().zip(b_words) {
        let (a, b) = (u64::from_le_bytes(*a), u64::from_le_bytes(*b));
        if a != b {
            let first = (a ^ b).trailing_zeros() & !7;
            return i32::from((a >> first) as u8) - i32::from((b >> first) as u8);
        }
    }
    let differing = a_rest.iter().zip(b_rest).find(|(a, b)| a != b);
    differing.map_or(0, |(a, b)| i32::from(*a) - i32::from(*b))
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_first_differing_byte_decides() {
        for length in 0..20 {
            for at in 0..=length {
                for (first, later) in [(0, 255), (255, 0), (129, 127)] {
                    let a = vec![128; length];
                    let byte = |index| {
                        if index < at {
                            128
                        } else if index == at {
                            first
                        } else {
                            later
                        }
                    };
                    let b: Vec<u8> = (0..length).map(byte).collect();
                    // SAFETY: both have that length.
                    let order = unsafe { super::memcmp(a.as_ptr(), b.as_ptr(), length) };
                    assert_eq!(order.cmp(&0), a.cmp(&b));
                }
            }
        }
    }
}
