//! Accepts connections, and closes those that are slow, idle or in the way.

use std::convert::Infallible;
use std::future::poll_fn;
use std::io;
use std::net::{IpAddr, SocketAddr};
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::time::Duration;

use hyper::HeaderMap;
use hyper::body::Incoming;
use hyper::service::service_fn;
use hyper_util::rt::{TokioExecutor, TokioIo};
use hyper_util::server::conn::auto;
use tokio::io::{AsyncRead, AsyncWrite, BufReader};
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, watch};
use tokio::time::{sleep, timeout};
use tracing::warn;

use crate::Error;
use crate::caller::{Caller, Crowd};
use crate::http::Response;
use crate::route::MAX_TIMEOUT;
use crate::turns::Turns;

/// From accepting a connection to the end of its first request's headers.
const FIRST_REQUEST: Duration = Duration::from_secs(10);

/// How long to wait for room for a connection before trying again to make some.
const PAUSE: Duration = Duration::from_millis(100);

/// How long a closing connection has to take its last response.
const LINGER: Duration = Duration::from_secs(2);

/// What one listener does with its connections.
pub(crate) trait Site: Send + Sync + 'static {
    /// The listeners together stay under the usual limit of 1,024 open files.
    const MAX_CONNECTIONS: usize;
    /// How many requests one HTTP/2 connection may have at once.
    const MAX_STREAMS: u32;
    type Stream: AsyncRead + AsyncWrite + Unpin + Send + 'static;

    fn open(
        &self,
        stream: BufReader<TcpStream>,
        peer: IpAddr,
    ) -> impl Future<Output = Option<Self::Stream>> + Send;

    fn respond(
        &self,
        request: hyper::Request<Incoming>,
        caller: &Caller,
    ) -> impl Future<Output = Response> + Send;
}

/// A bound address.
pub(crate) struct Listener {
    socket: TcpListener,
    pub address: SocketAddr,
}

/// What a listener shares with its connections.
struct Shared<S> {
    site: Arc<S>,
    idle_timeout: Duration,
    unstarted_requests: Arc<AtomicUsize>,
    http: auto::Builder<TokioExecutor>,
}

impl Listener {
    pub fn bind(address: SocketAddr) -> Result<Self, Error> {
        let bind = || -> io::Result<Self> {
            let socket = match address {
                SocketAddr::V4(_) => TcpSocket::new_v4()?,
                SocketAddr::V6(_) => TcpSocket::new_v6()?,
            };
            socket.set_reuseaddr(true)?;
            socket.bind(address)?;
            let socket = socket.listen(1024)?;
            let address = socket.local_addr()?;
            Ok(Self { socket, address })
        };
        bind().map_err(|problem| Error::Listen { address, problem })
    }

    /// Serves until `stop` completes, and then until every call in flight is answered.
    pub async fn serve<S: Site>(
        self,
        site: Arc<S>,
        idle_timeout: Duration,
        stop: impl Future<Output = ()>,
    ) {
        let shared = Arc::new(Shared {
            site,
            idle_timeout,
            unstarted_requests: Arc::default(),
            http: http_settings(S::MAX_STREAMS),
        });
        let (closing, _) = watch::channel(false);
        tokio::select! {
            () = self.accept(&shared, &closing) => {}
            () = stop => {}
        }
        drop(self.socket);
        closing.send_replace(true);
        let _ = timeout(MAX_TIMEOUT + LINGER, closing.closed()).await;
    }

    async fn accept<S: Site>(&self, shared: &Arc<Shared<S>>, closing: &watch::Sender<bool>) {
        let slots = Arc::new(Semaphore::new(S::MAX_CONNECTIONS));
        let mut crowd = Crowd::default();
        loop {
            match self.socket.accept().await {
                Ok((stream, peer)) => {
                    let slot = free_slot(&slots, &mut crowd).await;
                    let caller = Caller::new(peer.ip());
                    crowd.add(&caller);
                    let (shared, closing) = (shared.clone(), closing.subscribe());
                    tokio::spawn(async move {
                        tokio::select! {
                            () = shared.converse(stream, &caller, closing) => {}
                            () = caller.cut_off.notified() => {}
                        }
                        drop(slot);
                    });
                }
                Err(error) => {
                    warn!(%error, "cannot accept a connection");
                    crowd.make_room();
                    sleep(PAUSE).await;
                }
            }
        }
    }
}

async fn free_slot(slots: &Arc<Semaphore>, crowd: &mut Crowd) -> OwnedSemaphorePermit {
    loop {
        if slots.available_permits() == 0 {
            crowd.make_room();
        }
        if let Ok(Ok(slot)) = timeout(PAUSE, slots.clone().acquire_owned()).await {
            return slot;
        }
    }
}

fn http_settings(max_streams: u32) -> auto::Builder<TokioExecutor> {
    let mut http = auto::Builder::new(TokioExecutor::new());
    http.http1().max_buf_size(128 << 10);
    // Cluster API sends up to 60 calls at once on one connection. None should wait for a window.
    http.http2()
        .max_concurrent_streams(max_streams)
        .initial_stream_window_size(2 << 20)
        .initial_connection_window_size(16 << 20)
        .max_frame_size(64 << 10);
    http
}

impl<S: Site> Shared<S> {
    async fn converse(
        &self,
        stream: TcpStream,
        caller: &Arc<Caller>,
        mut closing: watch::Receiver<bool>,
    ) {
        let _ = stream.set_nodelay(true);
        // Rustls reads 4 KiB at a time, which would be a system call each.
        let stream = BufReader::with_capacity(32 << 10, stream);
        let stream = tokio::select! {
            stream = self.site.open(stream, caller.peer) => stream,
            () = self.expiry(caller) => None,
            () = may_close(caller, &mut closing) => None,
        };
        let Some(stream) = stream else { return };
        let turns = Turns::new(&self.unstarted_requests);
        let service = service_fn(|mut request: hyper::Request<Incoming>| {
            // No site reads a header, and a few compressed bytes can stand for hundreds of them.
            *request.headers_mut() = HeaderMap::new();
            let site = self.site.clone();
            let in_request = caller.begin_request();
            let unstarted = turns.new_request();
            // Boxed, since hyper moves a request's future several times.
            Box::pin(async move {
                drop(unstarted);
                Ok::<_, Infallible>(site.respond(request, in_request.caller()).await)
            }) as Pin<Box<dyn Future<Output = _> + Send>>
        });
        let stream = TokioIo::new(turns.stream(stream));
        let mut connection = pin!(self.http.serve_connection(stream, service));
        tokio::select! {
            _ = poll_fn(|context| turns.poll(connection.as_mut(), context)) => return,
            () = self.expiry(caller) => {}
            () = may_close(caller, &mut closing) => {}
            () = caller.dismiss.notified() => {}
        }
        connection.as_mut().graceful_shutdown();
        tokio::select! {
            _ = poll_fn(|context| turns.poll(connection.as_mut(), context)) => {}
            () = linger(caller) => {}
        }
    }

    /// Completes when the connection has had no request for too long.
    async fn expiry(&self, caller: &Caller) {
        loop {
            let allowed = if caller.has_made_request() {
                self.idle_timeout
            } else {
                self.idle_timeout.min(FIRST_REQUEST)
            };
            let idle = caller.idle_time();
            if idle >= allowed {
                return;
            }
            sleep(allowed - idle).await;
        }
    }
}

/// Completes when the server drains. A connection that was only just made first gets its call in.
async fn may_close(caller: &Caller, closing: &mut watch::Receiver<bool>) {
    let _ = closing.wait_for(|closing| *closing).await;
    while !caller.has_made_request() && caller.idle_time() < LINGER {
        sleep(LINGER / 20).await;
    }
}

async fn linger(caller: &Caller) {
    sleep(LINGER).await;
    while caller.idle_time() < LINGER {
        sleep(LINGER / 4).await;
    }
}
