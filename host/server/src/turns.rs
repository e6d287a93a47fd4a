//! Makes connections take turns at reading.
//!
//! HTTP/2 keeps all that a connection has read until each request's own task runs, and only then
//! does it count against the [`Budget`](crate::buffer::Budget). Unchecked, every connection could
//! read megabytes, and start hundreds of requests, before the first of those tasks ran.

use std::io::{self, IoSlice};
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::task::{Context, Poll};

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};

/// What one connection reads before the tasks that wait behind it run.
const BYTES_PER_TURN: usize = 128 << 10;

/// No connection reads while this many requests have yet to be looked at.
const MAX_UNSTARTED: usize = 1024;

/// One connection's turns.
#[derive(Clone)]
pub(crate) struct Turns {
    bytes_read: Arc<AtomicUsize>,
    /// Shared by all connections of a listener.
    unstarted: Arc<AtomicUsize>,
}

/// A stream that is read only during its turn.
pub(crate) struct InTurns<S> {
    stream: S,
    turns: Turns,
}

/// Marks a request whose task has not run yet.
pub(crate) struct Unstarted(Arc<AtomicUsize>);

impl Turns {
    pub fn new(unstarted: &Arc<AtomicUsize>) -> Self {
        Self {
            bytes_read: Arc::default(),
            unstarted: unstarted.clone(),
        }
    }

    pub fn stream<S>(&self, stream: S) -> InTurns<S> {
        InTurns {
            stream,
            turns: self.clone(),
        }
    }

    pub fn new_request(&self) -> Unstarted {
        self.unstarted.fetch_add(1, Relaxed);
        Unstarted(self.unstarted.clone())
    }

    /// Gives a turn to the future that reads the stream.
    pub fn poll<F: Future>(
        &self,
        connection: Pin<&mut F>,
        context: &mut Context<'_>,
    ) -> Poll<F::Output> {
        self.bytes_read.store(0, Relaxed);
        connection.poll(context)
    }

    fn is_over(&self) -> bool {
        self.bytes_read.load(Relaxed) >= BYTES_PER_TURN
            || self.unstarted.load(Relaxed) >= MAX_UNSTARTED
    }
}

impl Drop for Unstarted {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Relaxed);
    }
}

impl<S: AsyncRead + Unpin> AsyncRead for InTurns<S> {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        if self.turns.is_over() {
            // This puts the connection at the back of the queue of tasks.
            context.waker().wake_by_ref();
            return Poll::Pending;
        }
        let before = buffer.filled().len();
        let result = Pin::new(&mut self.stream).poll_read(context, buffer);
        let read = buffer.filled().len() - before;
        self.turns.bytes_read.fetch_add(read, Relaxed);
        result
    }
}

impl<S: AsyncWrite + Unpin> AsyncWrite for InTurns<S> {
    fn poll_write(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.stream).poll_write(context, bytes)
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        slices: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.stream).poll_write_vectored(context, slices)
    }

    fn is_write_vectored(&self) -> bool {
        self.stream.is_write_vectored()
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(context)
    }
}
