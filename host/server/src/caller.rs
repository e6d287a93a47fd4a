//! What is known of each connection, and which one gives way when there are too many.

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use tokio::sync::Notify;
use tokio::time::Instant;

use crate::lock;

/// How long a new connection has to make its call before it may have to give way.
const GRACE: Duration = Duration::from_secs(1);

/// The other end of one connection. Bytes alone are no activity, so a trickle keeps nothing open.
pub(crate) struct Caller {
    pub peer: IpAddr,
    /// Closes the connection at once.
    pub cut_off: Arc<Notify>,
    /// Closes the connection once its calls are answered.
    pub dismiss: Notify,
    connected: Instant,
    /// Requests, from their headers to their response.
    requests: Mutex<Activity>,
    /// Calls that have arrived whole, and so wait for the server and not for the caller.
    calls: Mutex<Activity>,
}

#[derive(Clone, Copy, Default)]
struct Activity {
    in_flight: usize,
    last_ended: Option<Instant>,
}

/// Marks a request in flight.
pub(crate) struct InRequest(Arc<Caller>);

/// Marks a whole call in flight.
pub(crate) struct InCall<'a>(&'a Caller);

impl Caller {
    pub fn new(peer: IpAddr) -> Arc<Self> {
        Arc::new(Self {
            peer,
            cut_off: Arc::default(),
            dismiss: Notify::new(),
            connected: Instant::now(),
            requests: Mutex::default(),
            calls: Mutex::default(),
        })
    }

    pub fn begin_request(self: &Arc<Self>) -> InRequest {
        lock(&self.requests).in_flight += 1;
        InRequest(self.clone())
    }

    pub fn begin_call(&self) -> InCall<'_> {
        lock(&self.calls).in_flight += 1;
        InCall(self)
    }

    /// How long no request has been in flight.
    pub fn idle_time(&self) -> Duration {
        let requests = lock(&self.requests);
        if requests.in_flight > 0 {
            return Duration::ZERO;
        }
        requests.last_ended.unwrap_or(self.connected).elapsed()
    }

    pub fn has_made_request(&self) -> bool {
        let requests = lock(&self.requests);
        requests.in_flight > 0 || requests.last_ended.is_some()
    }
}

impl Activity {
    fn end_one(&mut self) {
        self.in_flight -= 1;
        self.last_ended = Some(Instant::now());
    }
}

impl InRequest {
    pub fn caller(&self) -> &Caller {
        &self.0
    }
}

impl Drop for InRequest {
    fn drop(&mut self) {
        lock(&self.0.requests).end_one();
    }
}

impl Drop for InCall<'_> {
    fn drop(&mut self) {
        lock(&self.0.calls).end_one();
    }
}

/// The open connections of one listener.
#[derive(Default)]
pub(crate) struct Crowd(Vec<Weak<Caller>>);

/// Connections that are alike.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Group {
    peer: IpAddr,
    has_called: bool,
}

impl Crowd {
    pub fn add(&mut self, caller: &Arc<Caller>) {
        self.0.retain(|other| other.strong_count() > 0);
        self.0.push(Arc::downgrade(caller));
    }

    /// Closes one connection, unless all that could give way are too new.
    pub fn make_room(&mut self) {
        if let Some(caller) = self.next_to_give_way() {
            self.0
                .retain(|other| other.as_ptr() != Arc::as_ptr(&caller));
            caller.cut_off.notify_one();
        }
    }

    /// Cluster API keeps to one connection, so it is the largest group that gives way, starting
    /// with the connection that has gone longest without a whole call.
    fn next_to_give_way(&self) -> Option<Arc<Caller>> {
        let mut groups = BTreeMap::<Group, Vec<_>>::new();
        for caller in self.0.iter().filter_map(Weak::upgrade) {
            let calls = *lock(&caller.calls);
            if calls.in_flight == 0 {
                let group = Group {
                    peer: caller.peer,
                    has_called: calls.last_ended.is_some(),
                };
                let quiet_since = calls.last_ended.unwrap_or(caller.connected);
                groups.entry(group).or_default().push((quiet_since, caller));
            }
        }
        groups
            .into_values()
            .max_by_key(Vec::len)?
            .into_iter()
            .filter(|(_, caller)| caller.connected.elapsed() >= GRACE)
            .min_by_key(|(quiet_since, _)| *quiet_since)
            .map(|(_, caller)| caller)
    }
}
