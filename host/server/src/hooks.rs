//! Answers Cluster API: reads a call, hands it to a worker, and sends the reply.

use std::net::IpAddr;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::{Duration, Instant};

use arc_swap::ArcSwap;
use capiwasm_protocol::wire::Reply;
use capiwasm_protocol::{Cause, Extension, Hook};
use hyper::body::Incoming;
use hyper::header::{CONNECTION, HeaderValue};
use hyper::{Method, StatusCode};
use tokio::io::BufReader;
use tokio::net::TcpStream;
use tokio::sync::oneshot;
use tokio::time::timeout_at;

use crate::PANICKED;
use crate::buffer::NoRoom;
use crate::caller::Caller;
use crate::connection::Site;
use crate::http::{self, Response};
use crate::metrics::{Event, Metrics};
use crate::outcome::Outcome;
use crate::plugin_set::PluginSet;
use crate::port::{Port, Refusal, Stream};
use crate::report::Call;
use crate::route::{self, Route};
use crate::run::Service;
use crate::unread::Unread;

/// Stands for the plugin of every handler that has none. No plugin can have this name.
pub(crate) const NO_PLUGIN: &str = "(unknown)";

const ROUTES: &str = "capiwasm serves discovery, generatepatches/HANDLER, validatetopology/HANDLER \
    and discovervariables/HANDLER, under /hooks.runtime.cluster.x-k8s.io/v1alpha1/\n";

pub(crate) struct Hooks {
    port: Arc<Port>,
    plugins: Arc<ArcSwap<PluginSet>>,
}

impl Service for Hooks {
    type Source = Arc<dyn Extension>;
    type Config = PluginSet;

    fn metrics() -> Metrics {
        Metrics::default()
    }

    fn prepare(extension: Self::Source) -> PluginSet {
        PluginSet::load_quickly(extension)
    }

    fn with_compiled(config: &PluginSet) -> Option<PluginSet> {
        config.with_compiled()
    }

    fn plugins(config: &PluginSet) -> &PluginSet {
        config
    }

    fn plugins_mut(config: &mut PluginSet) -> &mut PluginSet {
        config
    }

    fn new(port: Arc<Port>, plugins: Arc<ArcSwap<PluginSet>>) -> Self {
        Self { port, plugins }
    }
}

impl Site for Hooks {
    const MAX_CONNECTIONS: usize = 512;
    const MAX_STREAMS: u32 = 256;
    type Stream = Stream;

    async fn open(&self, stream: BufReader<TcpStream>, peer: IpAddr) -> Option<Self::Stream> {
        self.port.open(stream, peer).await
    }

    async fn respond(&self, request: hyper::Request<Incoming>, caller: &Caller) -> Response {
        let (head, body) = request.into_parts();
        let mut body = self.port.discarder.guard(body);
        match Route::of(head.uri.path()) {
            None => http::text(StatusCode::NOT_FOUND, self.port.outgoing(caller, ROUTES)),
            Some(_) if head.method != Method::POST => self.port.only_post(caller),
            Some(Route::Discovery) => {
                self.port.metrics.count(Event::Discovery);
                http::json(
                    self.port
                        .outgoing(caller, self.plugins.load().discovery.clone()),
                )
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
        let mut response = http::json(self.port.outgoing(caller, answer));
        // Cluster API would retry on this connection, and so on this replica, for as long as it is open.
        if outcome.is_for_another_replica {
            let close = HeaderValue::from_static("close");
            response.headers_mut().insert(CONNECTION, close);
            caller.dismiss.notify_one();
        }
        pending.account(outcome);
        response
    }

    async fn run(
        &self,
        call: &mut Call,
        deadline: Instant,
        body: &mut Unread<'_>,
        caller: &Caller,
    ) -> (Vec<u8>, Outcome) {
        let hook = call.hook;
        match self.port.receive(&call.plugin, body, caller).await {
            Ok(request) => call.request = Some(Arc::new(request)),
            Err(refusal) => return Outcome::split(refusal.reply(call)),
        }
        let _in_call = caller.begin_call();
        let (send, reply) = oneshot::channel();
        let job = call.clone();
        self.port.pool.submit(&call.plugin, move || {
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
            .port
            .metrics
            .answered(&call.plugin, call.hook, started.elapsed(), &outcome);
        hooks.port.reporter.call(call, outcome);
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
