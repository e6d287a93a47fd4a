//! The limit on what anchors and aliases copy, in all documents together.
//!
//! Each document may copy about as much as its own text could spell out. What it copies beyond that
//! comes from a [`Reserve`] that all inputs share, so memory grows no faster than the input.

use std::cell::Cell;

const OWN_NODES_PER_BYTE: usize = 1;
const OWN_TEXT_PER_BYTE: usize = 10;

/// Up to about 250 MiB once read, and about what Kubernetes allows for one document.
const RESERVED_NODES: usize = 1_000_000;
const RESERVED_TEXT_MIB: usize = 64;

/// An amount of YAML.
#[derive(Clone, Copy, Default)]
pub(super) struct Size {
    pub nodes: usize,
    pub bytes: usize,
}

impl Size {
    pub fn add(&mut self, other: Self) {
        self.nodes += other.nodes;
        self.bytes += other.bytes;
    }

    /// What a document of this many bytes may copy without the reserve.
    pub fn allowed_for(length: usize) -> Self {
        Self {
            nodes: length.saturating_mul(OWN_NODES_PER_BYTE),
            bytes: length.saturating_mul(OWN_TEXT_PER_BYTE),
        }
    }

    /// Takes as much of `wanted` as there is, and returns the rest.
    pub fn take(&mut self, wanted: Self) -> Self {
        Self {
            nodes: take_from(&mut self.nodes, wanted.nodes),
            bytes: take_from(&mut self.bytes, wanted.bytes),
        }
    }
}

/// Returns how much of `wanted` was not there.
fn take_from(left: &mut usize, wanted: usize) -> usize {
    let taken = wanted.min(*left);
    *left -= taken;
    wanted - taken
}

/// What documents may still copy beyond their own allowance.
///
/// It cannot be shared between threads, so the same document always passes the limit first.
pub(crate) struct Reserve {
    left: Cell<Size>,
    is_overdrawn: Cell<bool>,
}

impl Reserve {
    pub fn full() -> Self {
        Self::of(Size {
            nodes: RESERVED_NODES,
            bytes: RESERVED_TEXT_MIB << 20,
        })
    }

    pub(super) fn empty() -> Self {
        Self::of(Size::default())
    }

    fn of(size: Size) -> Self {
        Self {
            left: Cell::new(size),
            is_overdrawn: Cell::new(false),
        }
    }

    /// Whether a document was refused for this limit.
    pub fn is_overdrawn(&self) -> bool {
        self.is_overdrawn.get()
    }

    pub(super) fn draw(&self, wanted: Size) -> Result<(), String> {
        let mut left = self.left.get();
        let missing = left.take(wanted);
        self.left.set(left);
        let limit = if missing.nodes > 0 {
            format!("{RESERVED_NODES} nodes")
        } else if missing.bytes > 0 {
            format!("{RESERVED_TEXT_MIB} MiB of text")
        } else {
            return Ok(());
        };
        self.is_overdrawn.set(true);
        Err(format!(
            "anchors and aliases expand the inputs, all together, by more than the limit of \
             {limit}: use fewer of them, or read fewer files at once"
        ))
    }
}
