//! Bodies that are answered before they are read. The rest is discarded in the background: a
//! client whose upload is cut off reports that, and never sees the answer.

use std::sync::Arc;
use std::time::Duration;

use http_body_util::BodyExt;
use hyper::body::{Body, Incoming};
use tokio::sync::Semaphore;
use tokio::time::timeout;

/// How long the rest of an answered request is read and thrown away.
const DISCARD_TIME: Duration = Duration::from_secs(5);

/// Each body keeps a task and a stream in memory. Past this many, uploads are cut off after all.
const MAX_DISCARDS: usize = 1024;

pub(crate) struct Discarder(Arc<Semaphore>);

/// A body whose rest is discarded when this is dropped.
pub(crate) struct Unread<'a> {
    /// None once all of it has been read.
    pub body: Option<Incoming>,
    discarder: &'a Discarder,
}

impl Default for Discarder {
    fn default() -> Self {
        Self(Arc::new(Semaphore::new(MAX_DISCARDS)))
    }
}

impl Discarder {
    pub fn guard(&self, body: Incoming) -> Unread<'_> {
        Unread {
            body: Some(body),
            discarder: self,
        }
    }
}

impl Drop for Unread<'_> {
    fn drop(&mut self) {
        if let Some(mut body) = self.body.take().filter(|body| !body.is_end_stream())
            && let Ok(slot) = self.discarder.0.clone().try_acquire_owned()
        {
            tokio::spawn(timeout(DISCARD_TIME, async move {
                while let Some(Ok(_)) = body.frame().await {}
                drop(slot);
            }));
        }
    }
}
