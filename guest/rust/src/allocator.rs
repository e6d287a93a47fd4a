//! A quicker allocator for the many small blocks of a JSON tree: a free list for each size, in
//! front of the standard one. It never merges blocks, which suits an instance that lives for one call.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::{Cell, UnsafeCell};
use std::mem::MaybeUninit;
use std::ptr;

/// The step between sizes, and the alignment of every block.
const STEP: usize = 16;
const LARGEST: usize = 2048;
/// Enough for a Cluster with a few pools, so that most calls never grow their memory.
const CHUNK: usize = 256 << 10;

#[cfg(not(test))]
#[global_allocator]
static ALLOCATOR: Allocator = Allocator::new();

#[repr(align(16))]
struct Chunk(#[expect(dead_code, reason = "reached by pointer")] [MaybeUninit<u8>; CHUNK]);

/// It must not move once it is in use, since it hands out parts of itself.
struct Allocator {
    /// By size in steps. Each free block starts with the address of the next, or null.
    free: [Cell<*mut u8>; LARGEST / STEP + 1],
    /// What is left of the latest chunk.
    next: Cell<*mut u8>,
    left: Cell<usize>,
    first: UnsafeCell<Chunk>,
}

// SAFETY: this module is compiled for wasm32 without atomics, where there is only one thread.
#[cfg(not(test))]
unsafe impl Sync for Allocator {}

fn steps(layout: Layout) -> Option<usize> {
    (layout.size() <= LARGEST && layout.align() <= STEP).then(|| layout.size().div_ceil(STEP))
}

impl Allocator {
    const fn new() -> Self {
        Self {
            free: [const { Cell::new(ptr::null_mut()) }; _],
            next: Cell::new(ptr::null_mut()),
            left: Cell::new(0),
            // All zero, so it takes no room in the component.
            first: UnsafeCell::new(Chunk([MaybeUninit::new(0); CHUNK])),
        }
    }

    #[cold]
    fn start_chunk(&self) -> bool {
        let chunk = if self.next.get().is_null() {
            self.first.get().cast()
        } else {
            // SAFETY: a chunk's size is not zero.
            unsafe { System.alloc(Layout::new::<Chunk>()) }
        };
        if !chunk.is_null() {
            self.next.set(chunk);
            self.left.set(CHUNK);
        }
        !chunk.is_null()
    }
}

// SAFETY: a small block is a run of whole steps in an aligned chunk that is never released, so it is
// as large and as aligned as its layout asks. It is either in use or on the list of its own size.
// `steps` depends on the layout alone, so a block goes back to the allocator that it came from.
unsafe impl GlobalAlloc for Allocator {
    #[inline(never)]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let Some(steps) = steps(layout) else {
            // SAFETY: the caller's promises are passed on.
            return unsafe { System.alloc(layout) };
        };
        let reused = self.free[steps].get();
        if !reused.is_null() {
            // SAFETY: `dealloc` wrote an address at the start of this block.
            self.free[steps].set(unsafe { reused.cast::<*mut u8>().read() });
            return reused;
        }
        let size = steps * STEP;
        if self.left.get() < size && !self.start_chunk() {
            return ptr::null_mut();
        }
        self.left.set(self.left.get() - size);
        self.next.replace(self.next.get().wrapping_add(size))
    }

    #[inline(never)]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        match steps(layout) {
            // SAFETY: the block is no longer in use, and one step has room for an address.
            Some(steps) => unsafe {
                block
                    .cast::<*mut u8>()
                    .write(self.free[steps].replace(block))
            },
            // SAFETY: the block came from there, with this layout.
            None => unsafe { System.dealloc(block, layout) },
        }
    }

    #[inline(never)]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller promises that the new size suits the alignment, and that the block is
        // ours. Only the bytes that both blocks have are copied.
        unsafe {
            let wanted = Layout::from_size_align_unchecked(size, layout.align());
            match (steps(layout), steps(wanted)) {
                (None, None) => System.realloc(block, layout, size),
                (old, new) if old == new => block,
                _ => {
                    let moved = self.alloc(wanted);
                    if !moved.is_null() {
                        moved.copy_from_nonoverlapping(block, layout.size().min(size));
                        self.dealloc(block, layout);
                    }
                    moved
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::slice;

    use super::*;

    #[test]
    fn blocks_are_aligned_and_keep_their_bytes() {
        let allocator = Box::new(Allocator::new());
        let mut blocks: Vec<(*mut u8, Layout, u8)> = Vec::new();
        let mut state = 1_u32;
        let mut below = |limit: usize| {
            state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            (state >> 8) as usize % limit
        };
        for round in 0..20_000 {
            let largest = [40, 2 * LARGEST][below(2)];
            let (size, mark) = (1 + below(largest), round as u8);
            // SAFETY: each block is used within its size, and given back once with its own layout.
            unsafe {
                let holds = |block: *mut u8, size, mark| {
                    slice::from_raw_parts(block, size)
                        .iter()
                        .all(|&byte| byte == mark)
                };
                let (block, align) = if blocks.is_empty() || below(2) == 0 {
                    let layout = Layout::from_size_align(size, 1 << below(7)).unwrap();
                    (allocator.alloc(layout), layout.align())
                } else {
                    let (block, layout, mark) = blocks.swap_remove(below(blocks.len()));
                    assert!(holds(block, layout.size(), mark));
                    if below(2) == 0 {
                        allocator.dealloc(block, layout);
                        continue;
                    }
                    let block = allocator.realloc(block, layout, size);
                    assert!(holds(block, size.min(layout.size()), mark));
                    (block, layout.align())
                };
                assert!(block.addr().is_multiple_of(align));
                block.write_bytes(mark, size);
                blocks.push((block, Layout::from_size_align(size, align).unwrap(), mark));
            }
        }
    }
}
