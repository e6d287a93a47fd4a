//! Every limit on a template. All count work, never time, so a result is the same on any machine.

use std::cell::Cell;

use crate::error::{Fault, Result};

/// A template. Cluster API allows 10,240 characters: at most 40 KiB.
pub const SOURCE_BYTES: usize = 64 << 10;
/// A version is copied and compared at the cost of one step.
pub const VERSION_BYTES: usize = 512;
/// Blocks and parentheses within each other.
pub const NESTING: usize = 100;
/// `template` calls within each other.
pub const CALL_DEPTH: usize = 1000;
/// Lists and dicts within each other.
const VALUE_DEPTH: usize = 200;
/// The output, and any one string. etcd stores no object over 1.5 MiB by default.
const TEXT_BYTES: usize = 4 << 20;
/// Whatever is allocated is paid for in steps, so they bound memory as well as time.
const STEPS: usize = 5_000_000;
const BYTES_PER_STEP: usize = 16;

/// The work that one rendering has done.
#[derive(Default)]
pub struct Budget {
    spent: Cell<usize>,
}

impl Budget {
    pub fn spend(&self, steps: usize) -> Result<()> {
        self.spent.set(self.spent.get().saturating_add(steps));
        if self.spent.get() > STEPS {
            return Err(Fault::limit(format!(
                "the template takes more than the limit of {STEPS} steps"
            ))
            .help("look for a loop or a list that is far longer than was meant"));
        }
        Ok(())
    }

    pub fn spend_bytes(&self, bytes: usize) -> Result<()> {
        self.spend(bytes / BYTES_PER_STEP)
    }
}

/// For the limits on what is parsed. `what` is a noun with its article.
pub fn check_length(what: &str, text: &str, limit: usize) -> Result<()> {
    if text.len() > limit {
        return Err(Fault::limit(format!(
            "{what} of {} bytes is over the limit of {limit}",
            text.len()
        )));
    }
    Ok(())
}

/// To be called before a string of `bytes` is built.
pub fn check_text(bytes: usize) -> Result<()> {
    if bytes > TEXT_BYTES {
        return Err(Fault::limit(format!(
            "text of {bytes} bytes is over the limit of {} MiB",
            TEXT_BYTES >> 20
        )));
    }
    Ok(())
}

/// Appends, unless `text` would grow too long.
pub fn append(text: &mut Vec<u8>, more: impl AsRef<[u8]>) -> Result<()> {
    check_text(text.len() + more.as_ref().len())?;
    text.extend_from_slice(more.as_ref());
    Ok(())
}

/// The depth of the members of a list or dict at `depth`.
pub fn deeper(depth: usize) -> Result<usize> {
    if depth >= VALUE_DEPTH {
        return Err(Fault::limit(format!(
            "a value is nested deeper than the limit of {VALUE_DEPTH}"
        ))
        .help("look for a dict that contains itself"));
    }
    Ok(depth + 1)
}

/// Runs `work` with room for the deepest value, whatever the stack of the caller's thread.
pub fn with_stack<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(1 << 20, 8 << 20, work)
}
