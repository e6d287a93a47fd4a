//! Probes and metrics.

use std::net::IpAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use hyper::StatusCode;
use hyper::body::Incoming;
use tokio::io::BufReader;
use tokio::net::TcpStream;

use crate::buffer::Budget;
use crate::caller::Caller;
use crate::connection::Site;
use crate::http::{self, Response};
use crate::log::Log;
use crate::metrics::{self, Metrics};
use crate::pool::Pool;

/// Answers from before the plugins load until the process ends.
///
/// Readiness ignores broken plugins and load: Cluster API's manager cannot start without
/// Discovery, and every replica would go unready together.
pub(crate) struct Health {
    pub ready: AtomicBool,
    pub metrics: Arc<Metrics>,
    pub pool: Arc<Pool>,
    pub budget: Arc<Budget>,
    pub log: Arc<Log>,
}

impl Site for Health {
    const MAX_CONNECTIONS: usize = 64;
    const MAX_STREAMS: u32 = 2;
    type Stream = BufReader<TcpStream>;

    async fn open(&self, stream: Self::Stream, _: IpAddr) -> Option<Self::Stream> {
        Some(stream)
    }

    async fn respond(&self, request: hyper::Request<Incoming>, _: &Caller) -> Response {
        match request.uri().path() {
            "/readyz" if !self.ready.load(Ordering::Relaxed) => {
                http::text(StatusCode::SERVICE_UNAVAILABLE, "starting or stopping\n")
            }
            "/healthz" | "/readyz" => http::text(StatusCode::OK, "ok\n"),
            "/metrics" => http::ok(
                metrics::CONTENT_TYPE,
                self.metrics
                    .page(&self.pool.load(), self.budget.used(), self.log.lost()),
            ),
            _ => http::text(
                StatusCode::NOT_FOUND,
                "this address serves /healthz, /readyz and /metrics\n",
            ),
        }
    }
}
