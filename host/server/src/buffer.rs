//! Bounds the memory that requests and responses hold.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use crate::lock;

/// What a call is charged besides its body. This also bounds how many calls may wait.
const CALL_BYTES: usize = 64 << 10;

/// Bytes shared as the workers are: a plugin may hold no more than it leaves free.
///
/// A call that does not fit is refused. Were it to wait unread, it would use up its HTTP/2
/// connection's window, and Cluster API calls every plugin over one connection.
pub(crate) struct Budget {
    capacity: usize,
    ledger: Mutex<Ledger>,
}

#[derive(Default)]
struct Ledger {
    total: usize,
    by_plugin: BTreeMap<Arc<str>, usize>,
}

/// Bytes that count against a [`Budget`] until they are dropped.
pub(crate) struct Buffer {
    bytes: Vec<u8>,
    budget: Arc<Budget>,
    plugin: Arc<str>,
    charged: usize,
}

/// The plugin holds its share already.
#[derive(Debug)]
pub(crate) struct Full;

impl Budget {
    pub fn new(capacity: usize) -> Arc<Self> {
        Arc::new(Self {
            capacity,
            ledger: Mutex::default(),
        })
    }

    /// An empty buffer. Bytes are charged as they arrive, so a length that is only claimed takes
    /// nothing from other callers.
    pub fn request(self: &Arc<Self>, plugin: &Arc<str>, expected: usize) -> Result<Buffer, Full> {
        let mut buffer = self.uncharged(plugin, Vec::new());
        buffer.check_room(CALL_BYTES)?;
        buffer.charge(CALL_BYTES);
        buffer.bytes.reserve_exact(expected.min(1 << 20));
        Ok(buffer)
    }

    /// A response is never refused, but while its caller is slow to read it there is less room
    /// for requests.
    pub fn response(self: &Arc<Self>, plugin: &Arc<str>, bytes: Vec<u8>) -> Buffer {
        let mut buffer = self.uncharged(plugin, bytes);
        buffer.charge(buffer.bytes.len());
        buffer
    }

    pub fn used(&self) -> usize {
        lock(&self.ledger).total
    }

    fn uncharged(self: &Arc<Self>, plugin: &Arc<str>, bytes: Vec<u8>) -> Buffer {
        Buffer {
            bytes,
            budget: self.clone(),
            plugin: plugin.clone(),
            charged: 0,
        }
    }
}

impl Buffer {
    pub fn append(&mut self, bytes: &[u8]) -> Result<(), Full> {
        self.check_room(bytes.len())?;
        self.charge(bytes.len());
        self.bytes.extend_from_slice(bytes);
        Ok(())
    }

    /// Only the I/O thread charges, so the room is still there when it does.
    fn check_room(&self, bytes: usize) -> Result<(), Full> {
        let ledger = lock(&self.budget.ledger);
        let held = ledger.by_plugin.get(&self.plugin).unwrap_or(&0) + bytes;
        let free = self.budget.capacity.saturating_sub(ledger.total + bytes);
        if held <= free { Ok(()) } else { Err(Full) }
    }

    fn charge(&mut self, bytes: usize) {
        let mut ledger = lock(&self.budget.ledger);
        ledger.total += bytes;
        *ledger.by_plugin.entry(self.plugin.clone()).or_default() += bytes;
        self.charged += bytes;
    }
}

impl AsRef<[u8]> for Buffer {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        let mut ledger = lock(&self.budget.ledger);
        ledger.total -= self.charged;
        if let Some(held) = ledger.by_plugin.get_mut(&self.plugin) {
            *held -= self.charged;
            if *held == 0 {
                ledger.by_plugin.remove(&self.plugin);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_plugin_holds_at_most_half_and_gives_it_back() {
        let budget = Budget::new(16 * CALL_BYTES);
        let (greedy, other) = ("greedy".into(), "other".into());
        let mut large = budget.request(&greedy, usize::MAX).unwrap();
        large.append(&vec![0; 7 * CALL_BYTES]).unwrap();
        assert!(large.append(&[0]).is_err());
        assert!(budget.request(&greedy, 0).is_err());
        assert!(budget.request(&other, 0).is_ok());

        let response = budget.response(&greedy, vec![0; 100]);
        drop(large);
        assert_eq!(budget.used(), 100);
        drop(response);
        assert_eq!(budget.used(), 0);
        assert!(lock(&budget.ledger).by_plugin.is_empty());
    }
}
