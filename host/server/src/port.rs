//! What `serve` and `admit` share behind their HTTPS address: TLS, memory for bodies, and workers.

use std::net::IpAddr;
use std::sync::Arc;

use arc_swap::ArcSwap;
use bytes::Bytes;
use capiwasm_protocol::wire::MAX_REQUEST_BYTES;
use http_body_util::BodyExt;
use hyper::StatusCode;
use hyper::body::{Body, Incoming};
use hyper::header::{ALLOW, HeaderValue};
use rustls::ServerConfig;
use tokio::io::BufReader;
use tokio::net::TcpStream;
use tokio::sync::Notify;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::server::TlsStream;

use crate::buffer::{Budget, Buffer, NoRoom, Upload};
use crate::caller::Caller;
use crate::http::{self, Response};
use crate::metrics::{Event, Metrics};
use crate::pool::Pool;
use crate::report::Reporter;
use crate::unread::{Discarder, Unread};

pub(crate) type Stream = TlsStream<BufReader<TcpStream>>;

pub(crate) struct Port {
    pub tls: Arc<ArcSwap<ServerConfig>>,
    pub pool: Arc<Pool>,
    pub budget: Arc<Budget>,
    pub metrics: Arc<Metrics>,
    pub discarder: Discarder,
    pub reporter: Reporter,
}

impl Port {
    pub async fn open(&self, stream: BufReader<TcpStream>, peer: IpAddr) -> Option<Stream> {
        self.metrics.count(Event::Connection);
        let handshake = TlsAcceptor::from(self.tls.load_full()).accept(stream);
        handshake
            .await
            .map_err(|error| {
                self.metrics.count(Event::FailedHandshake);
                self.reporter.failed_handshake(peer, error);
            })
            .ok()
    }

    /// A response's body, which counts against the budget until the caller has taken it.
    pub fn outgoing(&self, caller: &Caller, body: impl AsRef<[u8]> + Send + 'static) -> Bytes {
        self.budget
            .response(body, caller.peer, caller.cut_off.clone())
    }

    /// The answer to any method but POST.
    pub fn only_post(&self, caller: &Caller) -> Response {
        let body = self.outgoing(caller, "hooks take POST\n");
        let mut response = http::text(StatusCode::METHOD_NOT_ALLOWED, body);
        let allowed = HeaderValue::from_static("POST");
        response.headers_mut().insert(ALLOW, allowed);
        response
    }

    /// Reads a whole body into the share of `lane`, which is a plugin or a webhook.
    pub async fn receive(
        &self,
        lane: &Arc<str>,
        unread: &mut Unread<'_>,
        caller: &Caller,
    ) -> Result<Buffer, Refusal> {
        let body = unread.body.as_mut().ok_or(Refusal::BrokenOff)?;
        let length = match body.size_hint().exact().map(usize::try_from) {
            None => MAX_REQUEST_BYTES,
            Some(Ok(length)) if length <= MAX_REQUEST_BYTES => length,
            Some(_) => return Err(Refusal::TooLarge),
        };
        let cancel = Arc::new(Notify::new());
        let mut upload = self
            .budget
            .upload(lane, length, caller.peer, cancel.clone())?;
        tokio::select! {
            biased;
            read = read_to_end(body, &mut upload) => read?,
            () = cancel.notified() => return Err(NoRoom::GaveWay.into()),
        }
        unread.body = None;
        Ok(upload.finish()?)
    }
}

async fn read_to_end(body: &mut Incoming, upload: &mut Upload) -> Result<(), Refusal> {
    while let Some(frame) = body.frame().await {
        if let Some(bytes) = frame.map_err(|_| Refusal::BrokenOff)?.data_ref() {
            if upload.received() + bytes.len() > MAX_REQUEST_BYTES {
                return Err(Refusal::TooLarge);
            }
            upload.append(bytes)?;
        }
    }
    Ok(())
}

/// Why a request was not read to its end.
pub(crate) enum Refusal {
    TooLarge,
    NoRoom(NoRoom),
    BrokenOff,
}

impl From<NoRoom> for Refusal {
    fn from(reason: NoRoom) -> Self {
        Self::NoRoom(reason)
    }
}
