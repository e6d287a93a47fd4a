//! Answers Cluster API: reads a call, hands it to a worker, and sends the reply.

use std::net::IpAddr;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::{Duration, Instant};

use arc_swap::ArcSwap;
use bytes::Bytes;
use capiwasm_protocol::wire::{MAX_REQUEST_BYTES, Reply};
use capiwasm_protocol::{Cause, Hook};
use http_body_util::BodyExt;
use hyper::body::{Body, Incoming};
use hyper::header::{ALLOW, CONNECTION, HeaderValue};
use hyper::{Method, StatusCode};
use rustls::ServerConfig;
use tokio::io::BufReader;
use tokio::net::TcpStream;
use tokio::sync::{Notify, oneshot};
use tokio::time::timeout_at;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::server::TlsStream;

use crate::PANICKED;
use crate::buffer::{Budget, Buffer, NoRoom, Upload};
use crate::caller::Caller;
use crate::connection::Site;
use crate::http::{self, Response};
use crate::metrics::{Event, Metrics};
use crate::outcome::Outcome;
use crate::plugin_set::PluginSet;
use crate::pool::Pool;
use crate::report::{Call, Reporter};
use crate::route::{self, Route};
use crate::unread::{Discarder, Unread};

/// Stands for the plugin of every handler that has none. No plugin can have this name.
pub(crate) const NO_PLUGIN: &str = "(unknown)";

const ROUTES: &str = "capiwasm serves discovery, generatepatches/HANDLER, validatetopology/HANDLER \
    and discovervariables/HANDLER, under /hooks.runtime.cluster.x-k8s.io/v1alpha1/\n";

pub(crate) struct Hooks {
    pub tls: Arc<ArcSwap<ServerConfig>>,
    pub plugins: Arc<ArcSwap<PluginSet>>,
    pub pool: Arc<Pool>,
    pub budget: Arc<Budget>,
    pub metrics: Arc<Metrics>,
    pub discarder: Discarder,
    pub reporter: Reporter,
}

impl Site for Hooks {
    const MAX_CONNECTIONS: usize = 512;
    const MAX_STREAMS: u32 = 256;
    type Stream = TlsStream<BufReader<TcpStream>>;

    async fn open(&self, stream: BufReader<TcpStream>, peer: IpAddr) -> Option<Self::Stream> {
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

    async fn respond(&self, request: hyper::Request<Incoming>, caller: &Caller) -> Response {
        let (head, body) = request.into_parts();
        let mut body = self.discarder.guard(body);
        match Route::of(head.uri.path()) {
            None => http::text(StatusCode::NOT_FOUND, self.outgoing(caller, ROUTES)),
            Some(_) if head.method != Method::POST => {
                let mut response = http::text(
                    StatusCode::METHOD_NOT_ALLOWED,
                    self.outgoing(caller, "hooks take POST\n"),
                );
                let allowed = HeaderValue::from_static("POST");
                response.headers_mut().insert(ALLOW, allowed);
                response
            }
            Some(Route::Discovery) => {
                self.metrics.count(Event::Discovery);
                http::json(self.outgoing(caller, self.plugins.load().discovery.clone()))
            }
            Some(Route::Handler(hook, handler)) => {
                let timeout = route::timeout(head.uri.query());
                self.call(hook, handler, timeout, &mut body, caller).await
            }
        }
    }
}

impl Hooks {
    async fn call(
        &self,
        hook: Hook,
        handler: &str,
        timeout: Duration,
        body: &mut Unread<'_>,
        caller: &Caller,
    ) -> Response {
        let started = Instant::now();
        // A little early, so that the caller gets a message that names the handler.
        let deadline = started + (timeout - timeout / 20);
        let mut pending = Pending {
            hooks: self,
            call: Call::new(self.plugins.load_full(), hook, handler),
            started,
            answered: false,
        };
        let call = &mut pending.call;
        let reply = timeout_at(deadline.into(), self.run(call, deadline, body, caller)).await;
        // The sandbox watches the same deadline. Whichever notices first, the message is one.
        let reply = reply.ok().filter(|_| Instant::now() < deadline);
        let (answer, outcome) = reply.unwrap_or_else(|| {
            let timeout = humantime::format_duration(timeout);
            let message = match call.request {
                Some(_) => {
                    format!("{handler:.80} did not answer within the caller's timeout of {timeout}")
                }
                None => {
                    format!("the request did not arrive within the caller's timeout of {timeout}")
                }
            };
            Outcome::split(Reply::failed(hook, Cause::Timeout, message))
        });
        let mut response = http::json(self.outgoing(caller, answer));
        // Cluster API would retry on this connection, and so on this replica, for as long as it is open.
        if outcome.is_for_another_replica {
            let close = HeaderValue::from_static("close");
            response.headers_mut().insert(CONNECTION, close);
            caller.dismiss.notify_one();
        }
        pending.account(outcome);
        response
    }

    /// A response's body, which counts against the budget until the caller has taken it.
    fn outgoing(&self, caller: &Caller, body: impl AsRef<[u8]> + Send + 'static) -> Bytes {
        self.budget
            .response(body, caller.peer, caller.cut_off.clone())
    }

    async fn run(
        &self,
        call: &mut Call,
        deadline: Instant,
        body: &mut Unread<'_>,
        caller: &Caller,
    ) -> (Vec<u8>, Outcome) {
        let hook = call.hook;
        match self.receive(call, body, caller).await {
            Ok(request) => call.request = Some(Arc::new(request)),
            Err(refusal) => return Outcome::split(refusal.reply(call)),
        }
        let _in_call = caller.begin_call();
        let (send, reply) = oneshot::channel();
        let job = call.clone();
        self.pool.submit(&call.plugin, move || {
            if let Some(request) = job.request().filter(|_| !send.is_closed()) {
                let answer = || job.plugins.answer(hook, &job.handler, request, deadline);
                if let Ok(reply) = catch_unwind(AssertUnwindSafe(answer)) {
                    let _ = send.send(reply);
                }
            }
        });
        reply
            .await
            .unwrap_or_else(|_| Outcome::split(Reply::failed(hook, Cause::Trap, PANICKED)))
    }

    async fn receive(
        &self,
        call: &Call,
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
            .upload(&call.plugin, length, caller.peer, cancel.clone())?;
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
enum Refusal {
    TooLarge,
    NoRoom(NoRoom),
    BrokenOff,
}

impl From<NoRoom> for Refusal {
    fn from(reason: NoRoom) -> Self {
        Self::NoRoom(reason)
    }
}

impl Refusal {
    fn reply(self, call: &Call) -> Reply {
        let Call { hook, plugin, .. } = call;
        match self {
            Self::TooLarge => Reply::too_large(*hook),
            Self::NoRoom(NoRoom::GaveWay) => {
                let message = "the request had not arrived when newer ones needed its memory";
                Reply::failed(*hook, Cause::Overloaded, message)
            }
            Self::NoRoom(NoRoom::ShareTaken) => {
                let message = format!("plugin {plugin} has too many calls waiting");
                Reply::failed(*hook, Cause::Overloaded, message)
            }
            Self::BrokenOff => {
                Reply::failed(*hook, Cause::BadRequest, "the request's body broke off")
            }
        }
    }
}

/// A call that is accounted for exactly once, even if its caller hangs up.
struct Pending<'a> {
    hooks: &'a Hooks,
    call: Call,
    started: Instant,
    answered: bool,
}

impl Pending<'_> {
    fn account(&mut self, outcome: Outcome) {
        let Self {
            hooks,
            call,
            started,
            ..
        } = self;
        hooks
            .metrics
            .answered(&call.plugin, call.hook, started.elapsed(), &outcome);
        hooks.reporter.call(call, outcome);
        self.answered = true;
    }
}

impl Drop for Pending<'_> {
    fn drop(&mut self) {
        if !self.answered {
            let message = "the caller hung up before the answer";
            let (_, outcome) =
                Outcome::split(Reply::failed(self.call.hook, Cause::Timeout, message));
            self.account(outcome);
        }
    }
}
