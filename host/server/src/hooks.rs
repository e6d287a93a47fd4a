//! Answers Cluster API: reads a call, hands it to a worker, and sends the reply.

use std::net::SocketAddr;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::{Duration, Instant};

use arc_swap::ArcSwap;
use bytes::Bytes;
use capiwasm_protocol::wire::{self, MAX_REQUEST_BYTES, Reply};
use capiwasm_protocol::{Cause, Hook};
use http_body_util::BodyExt;
use hyper::body::{Body, Incoming};
use hyper::header::{ALLOW, HeaderValue};
use hyper::{Method, StatusCode};
use rustls::ServerConfig;
use tokio::io::BufReader;
use tokio::net::TcpStream;
use tokio::sync::oneshot;
use tokio::time::{timeout, timeout_at};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::server::TlsStream;

use crate::PANICKED;
use crate::buffer::{Budget, Buffer, Full};
use crate::connection::Site;
use crate::http::{self, Response};
use crate::metrics::{Event, Metrics};
use crate::outcome::Outcome;
use crate::plugin_set::PluginSet;
use crate::pool::Pool;
use crate::report::{Call, Reporter};
use crate::route::{self, Route};

/// Stands for the plugin of every handler that has none. No plugin can have this name.
pub(crate) const NO_PLUGIN: &str = "(unknown)";

/// How long the rest of an answered request is read and thrown away.
const DISCARD: Duration = Duration::from_secs(5);

pub(crate) struct Hooks {
    pub tls: Arc<ArcSwap<ServerConfig>>,
    pub plugins: Arc<ArcSwap<PluginSet>>,
    pub pool: Arc<Pool>,
    pub budget: Arc<Budget>,
    pub metrics: Arc<Metrics>,
    pub reporter: Reporter,
}

impl Site for Hooks {
    const MAX_CONNECTIONS: usize = 512;
    type Stream = TlsStream<BufReader<TcpStream>>;

    async fn open(&self, stream: BufReader<TcpStream>, peer: SocketAddr) -> Option<Self::Stream> {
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

    async fn respond(&self, request: hyper::Request<Incoming>) -> Response {
        let (head, body) = request.into_parts();
        let mut body = Unread(Some(body));
        match Route::of(head.uri.path()) {
            None => http::text(
                StatusCode::NOT_FOUND,
                "capiwasm serves discovery, generatepatches/HANDLER, validatetopology/HANDLER and \
                 discovervariables/HANDLER, under /hooks.runtime.cluster.x-k8s.io/v1alpha1/\n",
            ),
            Some(_) if head.method != Method::POST => {
                let mut response = http::text(StatusCode::METHOD_NOT_ALLOWED, "hooks take POST\n");
                let allowed = HeaderValue::from_static("POST");
                response.headers_mut().insert(ALLOW, allowed);
                response
            }
            Some(Route::Discovery) => {
                self.metrics.count(Event::Discovery);
                http::json(self.plugins.load().discovery.clone())
            }
            Some(Route::Handler(hook, handler)) => {
                let timeout = route::timeout(head.uri.query());
                http::json(self.call(hook, handler, timeout, &mut body).await)
            }
        }
    }
}

impl Hooks {
    async fn call(&self, hook: Hook, handler: &str, timeout: Duration, body: &mut Unread) -> Bytes {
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
        let reply = timeout_at(deadline.into(), self.run(call, deadline, body)).await;
        // The sandbox watches the same deadline. Whichever notices first, the message is one.
        let reply = reply.ok().filter(|_| Instant::now() < deadline);
        let reply = reply.unwrap_or_else(|| {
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
        pending.answer(reply)
    }

    async fn run(
        &self,
        call: &mut Call,
        deadline: Instant,
        body: &mut Unread,
    ) -> (Vec<u8>, Outcome) {
        let hook = call.hook;
        match self.receive(call, body).await {
            Ok(request) => call.request = Some(Arc::new(request)),
            Err(refusal) => return Outcome::split(refusal.reply(call)),
        }
        let (send, reply) = oneshot::channel();
        let job = call.clone();
        self.pool.submit(&call.plugin, move || {
            if let Some(request) = job.request().filter(|_| !send.is_closed()) {
                let extension = &*job.plugins.extension;
                let answer = || {
                    Outcome::split(wire::answer(
                        extension,
                        hook,
                        &job.handler,
                        request,
                        Some(deadline),
                    ))
                };
                if let Ok(reply) = catch_unwind(AssertUnwindSafe(answer)) {
                    let _ = send.send(reply);
                }
            }
        });
        reply
            .await
            .unwrap_or_else(|_| Outcome::split(Reply::failed(hook, Cause::Trap, PANICKED)))
    }

    async fn receive(&self, call: &Call, unread: &mut Unread) -> Result<Buffer, Refusal> {
        let body = unread.0.as_mut().ok_or(Refusal::BrokenOff)?;
        let expected = usize::try_from(body.size_hint().lower()).unwrap_or(usize::MAX);
        if expected > MAX_REQUEST_BYTES {
            return Err(Refusal::TooLarge);
        }
        let mut buffer = self.budget.request(&call.plugin, expected)?;
        while let Some(frame) = body.frame().await {
            if let Some(bytes) = frame.map_err(|_| Refusal::BrokenOff)?.data_ref() {
                if buffer.as_ref().len() + bytes.len() > MAX_REQUEST_BYTES {
                    return Err(Refusal::TooLarge);
                }
                buffer.append(bytes)?;
            }
        }
        unread.0 = None;
        Ok(buffer)
    }
}

/// Why a request was not read to its end.
enum Refusal {
    TooLarge,
    NoRoom,
    BrokenOff,
}

impl From<Full> for Refusal {
    fn from(_: Full) -> Self {
        Self::NoRoom
    }
}

impl Refusal {
    fn reply(self, call: &Call) -> Reply {
        let Call { hook, plugin, .. } = call;
        match self {
            Self::TooLarge => Reply::too_large(*hook),
            Self::NoRoom => {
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
    fn answer(&mut self, (body, outcome): (Vec<u8>, Outcome)) -> Bytes {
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
        Bytes::from_owner(hooks.budget.response(&call.plugin, body))
    }
}

impl Drop for Pending<'_> {
    fn drop(&mut self) {
        if !self.answered {
            let message = "the caller hung up before the answer";
            self.answer(Outcome::split(Reply::failed(
                self.call.hook,
                Cause::Timeout,
                message,
            )));
        }
    }
}

/// A body that may be answered before it is read. The rest is then discarded in the background:
/// a client whose upload is cut off reports that, and never sees the answer.
struct Unread(Option<Incoming>);

impl Drop for Unread {
    fn drop(&mut self) {
        if let Some(mut body) = self.0.take().filter(|body| !body.is_end_stream()) {
            tokio::spawn(timeout(DISCARD, async move {
                while let Some(Ok(_)) = body.frame().await {}
            }));
        }
    }
}
