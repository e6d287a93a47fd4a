//! The Runtime Extension server: HTTPS, discovery, reload and metrics.
//!
//! It knows plugins only as an [`Extension`](capiwasm_protocol::Extension). One thread does all
//! I/O and never runs a plugin; a pool of workers runs the calls; reloading, compiling and logging have
//! threads of their own. Whatever becomes of a call, its answer is HTTP 200, since a failure policy can
//! swallow any other status.
//!
//! [`admit`] runs the same server as an admission webhook, over a [`Reviewer`].

mod buffer;
mod caller;
mod compiling;
mod config;
mod connection;
mod error;
mod health;
mod hooks;
mod http;
mod log;
mod metrics;
mod options;
mod outcome;
mod plugin_set;
mod pool;
mod port;
mod record;
mod reload;
mod report;
mod reviewer;
mod reviews;
mod route;
mod run;
#[cfg(test)]
mod tests;
mod tls;
mod transfers;
mod turns;
mod unread;
mod validity;
mod watch;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use error::Error;
pub use log::Log;
pub use options::{Endpoints, Identity, Options};
pub use reviewer::{Decision, Reviewer, Ruling, Unreviewed, Violation, Webhook};
pub use run::{admit, serve};
pub use tls::check_authorities;
pub use watch::Watch;

const PANICKED: &str = "capiwasm itself panicked; this is a bug, and its log says where";

/// Locks here guard only counts and queues, and a server that is down is worse than a wrong count.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
