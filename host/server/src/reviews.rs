//! Answers the API server: reads an AdmissionReview, hands it to a worker, and sends the decision.

use std::net::IpAddr;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Instant;

use arc_swap::ArcSwap;
use hyper::body::Incoming;
use hyper::{Method, StatusCode};
use tokio::io::BufReader;
use tokio::net::TcpStream;
use tokio::sync::oneshot;
use tokio::time::timeout_at;

use crate::buffer::Buffer;
use crate::caller::Caller;
use crate::connection::Site;
use crate::http::{self, Response};
use crate::metrics::Metrics;
use crate::plugin_set::PluginSet;
use crate::port::{Port, Refusal, Stream};
use crate::run::Service;
use crate::unread::Unread;
use crate::{Decision, Reviewer, Unreviewed, Webhook, route};

/// The share of the caller's timeout after which a review stops, and answers with what it has.
const REVIEW_TIME: f64 = 0.8;

/// The share after which the server answers without the review.
const ANSWER_TIME: f64 = 0.95;

const ROUTES: &str = "capiwasm admit serves /clusters, /clusterclasses and /templates\n";

pub(crate) struct Reviews {
    port: Arc<Port>,
    config: Arc<ArcSwap<Loaded>>,
}

pub(crate) struct Loaded {
    reviewer: Arc<dyn Reviewer>,
    plugins: PluginSet,
}

#[derive(Clone, Copy)]
struct Deadlines {
    review: Instant,
    answer: Instant,
}

impl Service for Reviews {
    type Source = Arc<dyn Reviewer>;
    type Config = Loaded;

    fn metrics() -> Metrics {
        Metrics::of_reviews()
    }

    /// Any review may need any plugin, so none is left to compile later.
    fn prepare(reviewer: Self::Source) -> Loaded {
        Loaded {
            plugins: PluginSet::load_all(reviewer.plugins()),
            reviewer,
        }
    }

    fn plugins(config: &Loaded) -> &PluginSet {
        &config.plugins
    }

    fn plugins_mut(config: &mut Loaded) -> &mut PluginSet {
        &mut config.plugins
    }

    fn follow(config: &Loaded, metrics: &Metrics) {
        metrics.follow(&config.plugins);
        metrics.follow_policies(&config.reviewer.policies());
    }

    fn new(port: Arc<Port>, config: Arc<ArcSwap<Loaded>>) -> Self {
        Self { port, config }
    }
}

impl Site for Reviews {
    const MAX_CONNECTIONS: usize = 512;
    const MAX_STREAMS: u32 = 256;
    type Stream = Stream;

    async fn open(&self, stream: BufReader<TcpStream>, peer: IpAddr) -> Option<Stream> {
        self.port.open(stream, peer).await
    }

    async fn respond(&self, request: hyper::Request<Incoming>, caller: &Caller) -> Response {
        let (head, body) = request.into_parts();
        let mut body = self.port.discarder.guard(body);
        let name = head.uri.path().trim_start_matches('/');
        let Some(webhook) = Webhook::ALL.into_iter().find(|one| one.name() == name) else {
            return http::text(StatusCode::NOT_FOUND, self.port.outgoing(caller, ROUTES));
        };
        if head.method != Method::POST {
            return self.port.only_post(caller);
        }
        let started = Instant::now();
        let timeout = route::timeout(head.uri.query());
        let deadlines = Deadlines {
            review: started + timeout.mul_f64(REVIEW_TIME),
            answer: started + timeout.mul_f64(ANSWER_TIME),
        };
        let decided = self.decide(webhook, deadlines, &mut body, caller).await;
        self.port
            .metrics
            .reviewed(webhook, started.elapsed(), &decided);
        match decided {
            Ok(decision) => http::json(self.port.outgoing(caller, decision.response)),
            Err(cause) => self.without_decision(cause, caller),
        }
    }
}

impl Reviews {
    /// An error is a request whose uid is not known, so that no AdmissionReview can answer it.
    async fn decide(
        &self,
        webhook: Webhook,
        deadlines: Deadlines,
        body: &mut Unread<'_>,
        caller: &Caller,
    ) -> Result<Decision, Unreviewed> {
        let lane = webhook.name().into();
        let received = self.port.receive(&lane, body, caller);
        let request = match timeout_at(deadlines.answer.into(), received).await {
            Ok(Ok(request)) => Arc::new(request),
            Ok(Err(Refusal::NoRoom(_))) => return Err(Unreviewed::Overloaded),
            Ok(Err(Refusal::TooLarge | Refusal::BrokenOff)) => return Err(Unreviewed::BadRequest),
            Err(_) => return Err(Unreviewed::Timeout),
        };
        let _in_call = caller.begin_call();
        let reviewer = self.config.load().reviewer.clone();
        let (send, decision) = oneshot::channel();
        let job = Job {
            reviewer: reviewer.clone(),
            request: request.clone(),
            deadline: deadlines.review,
        };
        self.port.pool.submit(&lane, move || job.run(send));
        let cause = match timeout_at(deadlines.answer.into(), decision).await {
            Ok(Ok(decision)) => return Ok(decision),
            Ok(Err(_)) => Unreviewed::Panic,
            Err(_) => Unreviewed::Timeout,
        };
        let decision = reviewer.give_up(Buffer::as_ref(&request), cause);
        decision.ok_or(Unreviewed::BadRequest)
    }

    /// The webhook's `failurePolicy` then decides.
    fn without_decision(&self, cause: Unreviewed, caller: &Caller) -> Response {
        let (status, text) = match cause {
            Unreviewed::BadRequest => (
                StatusCode::BAD_REQUEST,
                "the body is too large, or is no AdmissionReview of admission.k8s.io/v1\n",
            ),
            _ => (
                StatusCode::SERVICE_UNAVAILABLE,
                "capiwasm admit is too busy to read the request\n",
            ),
        };
        http::text(status, self.port.outgoing(caller, text))
    }
}

struct Job {
    reviewer: Arc<dyn Reviewer>,
    request: Arc<Buffer>,
    deadline: Instant,
}

impl Job {
    fn run(self, send: oneshot::Sender<Decision>) {
        if send.is_closed() {
            return;
        }
        let mut send = Some(send);
        let mut reply = |decision| _ = send.take().map(|send| send.send(decision));
        let request = Buffer::as_ref(&self.request);
        _ = catch_unwind(AssertUnwindSafe(|| {
            self.reviewer.review(request, self.deadline, &mut reply);
        }));
    }
}
