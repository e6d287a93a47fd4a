//! Bounds the memory that requests and responses hold.

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use bytes::Bytes;
use tokio::sync::Notify;

use crate::lock;
use crate::transfers::{Ticket, Transfers};

/// What a call is charged besides its body. This also bounds how many calls may wait.
const CALL_BYTES: usize = 64 << 10;

/// What a response is charged besides its body: the least that is allocated for one, and its stream.
const RESPONSE_BYTES: usize = 12 << 10;

/// A response counts as this much younger than it is. It has cost a call, and to cancel it closes
/// its connection, so uploads go first unless it is not being read.
const RESPONSE_HEAD_START: Duration = Duration::from_secs(1);

/// A body's declared length is believed up to this many times what has arrived. An ordinary body
/// is then allocated once, and a length that is only claimed takes next to nothing.
const CREDIT: usize = 64;

/// Bytes for whole calls, and for [`Transfers`] in the room that those leave.
///
/// Whole calls share them as they do the workers: a plugin may hold no more than it leaves free.
/// A call that does not fit is refused. Were it to wait unread, it would use up its HTTP/2
/// connection's window, and Cluster API calls every plugin over one connection.
pub(crate) struct Budget {
    capacity: usize,
    ledger: Mutex<Ledger>,
}

#[derive(Default)]
struct Ledger {
    calls: usize,
    by_plugin: BTreeMap<Arc<str>, usize>,
    transfers: Transfers,
}

/// A request's body while it arrives.
pub(crate) struct Upload {
    bytes: Vec<u8>,
    /// The most that it will come to.
    length: usize,
    plugin: Arc<str>,
    transfer: Transfer,
}

/// A whole request's body, which counts against its plugin's share until it is dropped.
pub(crate) struct Buffer {
    bytes: Vec<u8>,
    budget: Arc<Budget>,
    plugin: Arc<str>,
}

/// A response's body until all of it is sent.
struct Download<T> {
    bytes: T,
    _transfer: Transfer,
}

struct Transfer {
    budget: Arc<Budget>,
    ticket: Ticket,
}

/// Why a request gets no memory.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum NoRoom {
    /// Its plugin holds its share already.
    ShareTaken,
    /// It had not arrived when a newer transfer needed its memory.
    GaveWay,
}

impl Budget {
    pub fn new(capacity: usize) -> Arc<Self> {
        Arc::new(Self {
            capacity,
            ledger: Mutex::default(),
        })
    }

    /// Starts on a body of at most `length` bytes. `cancel` is notified if it has to give way.
    pub fn upload(
        self: &Arc<Self>,
        plugin: &Arc<str>,
        length: usize,
        peer: IpAddr,
        cancel: Arc<Notify>,
    ) -> Result<Upload, NoRoom> {
        self.check_share(&lock(&self.ledger), plugin, 0)?;
        Ok(Upload {
            bytes: Vec::new(),
            length,
            plugin: plugin.clone(),
            transfer: self.transfer(peer, Instant::now(), cancel, CALL_BYTES),
        })
    }

    /// A response is never refused. `cancel` is notified if it has to give way.
    pub fn response(
        self: &Arc<Self>,
        bytes: impl AsRef<[u8]> + Send + 'static,
        peer: IpAddr,
        cancel: Arc<Notify>,
    ) -> Bytes {
        let since = Instant::now() + RESPONSE_HEAD_START;
        let charge = RESPONSE_BYTES + bytes.as_ref().len();
        Bytes::from_owner(Download {
            bytes,
            _transfer: self.transfer(peer, since, cancel, charge),
        })
    }

    pub fn used(&self) -> usize {
        let ledger = lock(&self.ledger);
        ledger.calls + ledger.transfers.bytes()
    }

    fn transfer(
        self: &Arc<Self>,
        peer: IpAddr,
        since: Instant,
        cancel: Arc<Notify>,
        bytes: usize,
    ) -> Transfer {
        let mut ledger = lock(&self.ledger);
        let ticket = ledger.transfers.open(peer, since, cancel);
        ledger.transfers.grow(ticket, bytes);
        self.make_room(&mut ledger, Some(ticket));
        Transfer {
            budget: self.clone(),
            ticket,
        }
    }

    fn make_room(&self, ledger: &mut Ledger, spared: Option<Ticket>) {
        let room = self.capacity.saturating_sub(ledger.calls);
        ledger.transfers.shrink_to(room, spared);
    }

    fn check_share(&self, ledger: &Ledger, plugin: &str, body: usize) -> Result<(), NoRoom> {
        let bytes = CALL_BYTES + body;
        let held = ledger.by_plugin.get(plugin).unwrap_or(&0) + bytes;
        let free = self.capacity.saturating_sub(ledger.calls + bytes);
        if held <= free {
            Ok(())
        } else {
            Err(NoRoom::ShareTaken)
        }
    }
}

impl Upload {
    pub fn received(&self) -> usize {
        self.bytes.len()
    }

    pub fn append(&mut self, bytes: &[u8]) -> Result<(), NoRoom> {
        let needed = self.bytes.len() + bytes.len();
        if needed > self.bytes.capacity() {
            self.reserve((needed * CREDIT).min(self.length).max(needed))?;
        }
        self.bytes.extend_from_slice(bytes);
        Ok(())
    }

    /// Moves the body into its plugin's share.
    pub fn finish(mut self) -> Result<Buffer, NoRoom> {
        // A body that declared no length has room to spare.
        self.bytes.shrink_to_fit();
        let budget = &self.transfer.budget;
        let mut ledger = lock(&budget.ledger);
        budget.check_share(&ledger, &self.plugin, self.bytes.len())?;
        let charge = CALL_BYTES + self.bytes.len();
        ledger.transfers.close(self.transfer.ticket);
        ledger.calls += charge;
        *ledger.by_plugin.entry(self.plugin.clone()).or_default() += charge;
        budget.make_room(&mut ledger, None);
        drop(ledger);
        Ok(Buffer {
            bytes: self.bytes,
            budget: budget.clone(),
            plugin: self.plugin,
        })
    }

    fn reserve(&mut self, capacity: usize) -> Result<(), NoRoom> {
        let Transfer { budget, ticket } = &self.transfer;
        let mut ledger = lock(&budget.ledger);
        budget.check_share(&ledger, &self.plugin, self.bytes.len())?;
        let more = capacity - self.bytes.capacity();
        ledger
            .transfers
            .grow(*ticket, more)
            .ok_or(NoRoom::GaveWay)?;
        budget.make_room(&mut ledger, Some(*ticket));
        drop(ledger);
        self.bytes.reserve_exact(capacity - self.bytes.len());
        Ok(())
    }
}

impl AsRef<[u8]> for Buffer {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

impl<T: AsRef<[u8]>> AsRef<[u8]> for Download<T> {
    fn as_ref(&self) -> &[u8] {
        self.bytes.as_ref()
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        let charge = CALL_BYTES + self.bytes.len();
        let mut ledger = lock(&self.budget.ledger);
        ledger.calls -= charge;
        if let Some(held) = ledger.by_plugin.get_mut(&self.plugin) {
            *held -= charge;
            if *held == 0 {
                ledger.by_plugin.remove(&self.plugin);
            }
        }
    }
}

impl Drop for Transfer {
    fn drop(&mut self) {
        lock(&self.budget.ledger).transfers.close(self.ticket);
    }
}

#[cfg(test)]
mod tests {
    use std::net::Ipv4Addr;

    use super::*;

    const PEER: IpAddr = IpAddr::V4(Ipv4Addr::LOCALHOST);

    fn call(budget: &Arc<Budget>, plugin: &str, bytes: usize) -> Result<Buffer, NoRoom> {
        let mut upload = budget.upload(&plugin.into(), bytes, PEER, Arc::default())?;
        upload.append(&vec![0; bytes])?;
        upload.finish()
    }

    #[test]
    fn a_plugin_holds_at_most_half_and_gives_it_back() {
        let budget = Budget::new(16 * CALL_BYTES);
        let refusal = |plugin, bytes| call(&budget, plugin, bytes).err();
        assert_eq!(
            refusal("greedy", 7 * CALL_BYTES + 1),
            Some(NoRoom::ShareTaken)
        );
        let large = call(&budget, "greedy", 7 * CALL_BYTES).unwrap();
        assert_eq!(refusal("greedy", 0), Some(NoRoom::ShareTaken));
        assert_eq!(refusal("other", 0), None);

        let response = budget.response(vec![0; 100], PEER, Arc::default());
        drop(large);
        assert_eq!(budget.used(), RESPONSE_BYTES + 100);
        drop(response);
        assert_eq!(budget.used(), 0);
        assert!(lock(&budget.ledger).by_plugin.is_empty());
    }

    #[test]
    fn stalled_uploads_give_way_to_a_call_and_stay_within_the_budget() {
        let budget = Budget::new(16 * CALL_BYTES);
        let mut stalled: Vec<_> = (0..100)
            .map(|_| budget.upload(&"a".into(), 9, PEER, Arc::default()).unwrap())
            .collect();
        let whole = call(&budget, "a", 7 * CALL_BYTES).unwrap();
        assert_eq!(budget.used(), 16 * CALL_BYTES);
        drop(whole);
        assert_eq!(stalled[0].append(b"{"), Err(NoRoom::GaveWay));
        assert_eq!(stalled[99].append(b"{"), Ok(()));
    }
}
