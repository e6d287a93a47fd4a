//! Uploads and responses that wait for the network, and which of them gives way.

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::sync::Arc;
use std::time::Instant;

use tokio::sync::Notify;

/// A caller decides how long its transfer takes, so none may keep memory from another caller.
///
/// The address that holds the most gives way, and its oldest transfer goes first. Cluster API's own
/// last for milliseconds, and sending a byte now and then makes a transfer no younger.
#[derive(Default)]
pub(crate) struct Transfers {
    bytes: usize,
    by_peer: BTreeMap<IpAddr, Peer>,
    opened: u64,
}

#[derive(Default)]
struct Peer {
    bytes: usize,
    by_age: BTreeMap<Age, Entry>,
}

/// The number tells apart transfers of one instant.
type Age = (Instant, u64);

struct Entry {
    bytes: usize,
    cancel: Arc<Notify>,
}

/// Names one transfer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Ticket {
    peer: IpAddr,
    age: Age,
}

impl Transfers {
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// `cancel` is notified if the transfer has to give way.
    pub fn open(&mut self, peer: IpAddr, since: Instant, cancel: Arc<Notify>) -> Ticket {
        self.opened += 1;
        let age = (since, self.opened);
        let entry = Entry { bytes: 0, cancel };
        self.by_peer
            .entry(peer)
            .or_default()
            .by_age
            .insert(age, entry);
        Ticket { peer, age }
    }

    /// Gives none if the transfer has been cancelled.
    pub fn grow(&mut self, ticket: Ticket, bytes: usize) -> Option<()> {
        let peer = self.by_peer.get_mut(&ticket.peer)?;
        peer.by_age.get_mut(&ticket.age)?.bytes += bytes;
        peer.bytes += bytes;
        self.bytes += bytes;
        Some(())
    }

    pub fn close(&mut self, ticket: Ticket) {
        self.remove(ticket);
    }

    /// Cancels transfers other than `spared`, until no more than `bytes` are held.
    pub fn shrink_to(&mut self, bytes: usize, spared: Option<Ticket>) {
        while self.bytes > bytes
            && let Some(ticket) = self.next_to_give_way(spared)
            && let Some(entry) = self.remove(ticket)
        {
            entry.cancel.notify_one();
        }
    }

    fn next_to_give_way(&self, spared: Option<Ticket>) -> Option<Ticket> {
        self.by_peer
            .iter()
            .filter_map(|(&peer, held)| {
                let mut tickets = held.by_age.keys().map(|&age| Ticket { peer, age });
                Some((held.bytes, tickets.find(|ticket| Some(*ticket) != spared)?))
            })
            .max_by_key(|(bytes, _)| *bytes)
            .map(|(_, ticket)| ticket)
    }

    fn remove(&mut self, ticket: Ticket) -> Option<Entry> {
        let peer = self.by_peer.get_mut(&ticket.peer)?;
        let entry = peer.by_age.remove(&ticket.age)?;
        peer.bytes -= entry.bytes;
        self.bytes -= entry.bytes;
        if peer.by_age.is_empty() {
            self.by_peer.remove(&ticket.peer);
        }
        Some(entry)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_oldest_transfer_of_the_address_that_holds_the_most_gives_way() {
        let mut transfers = Transfers::default();
        let tickets = [(1, 30), (2, 20), (2, 20), (2, 20)].map(|(host, bytes)| {
            let ticket = transfers.open([127, 0, 0, host].into(), Instant::now(), Arc::default());
            transfers.grow(ticket, bytes);
            ticket
        });
        transfers.shrink_to(80, Some(tickets[1]));
        let open = tickets.map(|ticket| transfers.grow(ticket, 0).is_some());
        assert_eq!(open, [true, true, false, true]);

        for ticket in tickets {
            transfers.close(ticket);
        }
        assert_eq!((transfers.bytes, transfers.by_peer.len()), (0, 0));
    }
}
