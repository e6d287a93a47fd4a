//! Accepts connections, and closes those that are slow, idle or in the way.

use std::convert::Infallible;
use std::io;
use std::net::SocketAddr;
use std::pin::{Pin, pin};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use hyper::body::Incoming;
use hyper::service::service_fn;
use hyper_util::rt::{TokioExecutor, TokioIo};
use hyper_util::server::conn::auto;
use tokio::io::{AsyncRead, AsyncWrite, BufReader};
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::sync::{Notify, Semaphore, watch};
use tokio::time::{Instant, sleep, timeout};
use tracing::warn;

use crate::http::Response;
use crate::route::MAX_TIMEOUT;
use crate::{Error, lock};

/// From accepting a connection to the end of its first request's headers.
const FIRST_REQUEST: Duration = Duration::from_secs(10);

/// When every slot is taken, a connection that has been idle this long gives way.
const IDLE_WHEN_CROWDED: Duration = Duration::from_secs(1);

/// How long a closing connection has to take its last response.
const LINGER: Duration = Duration::from_secs(2);

/// What one listener does with its connections.
pub(crate) trait Site: Send + Sync + 'static {
    /// The listeners together stay under the usual limit of 1,024 open files.
    const MAX_CONNECTIONS: usize;
    type Stream: AsyncRead + AsyncWrite + Unpin + Send + 'static;

    fn open(
        &self,
        stream: BufReader<TcpStream>,
        peer: SocketAddr,
    ) -> impl Future<Output = Option<Self::Stream>> + Send;

    fn respond(&self, request: hyper::Request<Incoming>) -> impl Future<Output = Response> + Send;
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
    crowded: Notify,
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
            crowded: Notify::new(),
            http: http_settings(),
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
        let pause = Duration::from_millis(100);
        let slots = Arc::new(Semaphore::new(S::MAX_CONNECTIONS));
        loop {
            let Ok(Ok(slot)) = timeout(pause, slots.clone().acquire_owned()).await else {
                shared.crowded.notify_waiters();
                continue;
            };
            match self.socket.accept().await {
                Ok((stream, peer)) => {
                    let (shared, closing) = (shared.clone(), closing.subscribe());
                    tokio::spawn(async move {
                        shared.converse(stream, peer, closing).await;
                        drop(slot);
                    });
                }
                Err(error) => {
                    warn!(%error, "cannot accept a connection");
                    shared.crowded.notify_waiters();
                    sleep(pause).await;
                }
            }
        }
    }
}

fn http_settings() -> auto::Builder<TokioExecutor> {
    let mut http = auto::Builder::new(TokioExecutor::new());
    http.http1().max_buf_size(128 << 10);
    // Cluster API sends up to 60 calls at once on one connection. None should wait for a window.
    http.http2()
        .max_concurrent_streams(256)
        .initial_stream_window_size(2 << 20)
        .initial_connection_window_size(16 << 20)
        .max_frame_size(64 << 10);
    http
}

impl<S: Site> Shared<S> {
    async fn converse(
        &self,
        stream: TcpStream,
        peer: SocketAddr,
        mut closing: watch::Receiver<bool>,
    ) {
        let _ = stream.set_nodelay(true);
        // Rustls reads 4 KiB at a time, which would be a system call each.
        let stream = BufReader::with_capacity(32 << 10, stream);
        let activity = Arc::new(Activity::new());
        let stream = tokio::select! {
            stream = self.site.open(stream, peer) => stream,
            () = self.expiry(&activity) => None,
            () = activity.may_close(&mut closing) => None,
        };
        let Some(stream) = stream else { return };
        let service = service_fn(|request| {
            let (site, busy) = (self.site.clone(), Busy::new(&activity));
            // Boxed, since hyper moves a request's future several times.
            Box::pin(async move {
                let response = site.respond(request).await;
                drop(busy);
                Ok::<_, Infallible>(response)
            }) as Pin<Box<dyn Future<Output = _> + Send>>
        });
        let mut connection = pin!(self.http.serve_connection(TokioIo::new(stream), service));
        tokio::select! {
            _ = &mut connection => return,
            () = self.expiry(&activity) => {}
            () = activity.may_close(&mut closing) => {}
        }
        connection.as_mut().graceful_shutdown();
        tokio::select! {
            _ = connection => {}
            () = activity.linger() => {}
        }
    }

    /// Completes when the connection has had no call for too long.
    async fn expiry(&self, activity: &Activity) {
        loop {
            let (idle, has_called) = activity.idle();
            let allowed = if has_called {
                self.idle_timeout
            } else {
                self.idle_timeout.min(FIRST_REQUEST)
            };
            if idle >= allowed {
                return;
            }
            let crowded = timeout(allowed - idle, self.crowded.notified()).await;
            if crowded.is_ok() && activity.idle().0 >= IDLE_WHEN_CROWDED {
                return;
            }
        }
    }
}

/// The calls of one connection. Bytes alone are no activity, so a trickle keeps nothing open.
struct Activity(Mutex<Calls>);

struct Calls {
    in_flight: usize,
    any: bool,
    last_ended: Instant,
}

/// Marks a call in flight.
struct Busy(Arc<Activity>);

impl Activity {
    fn new() -> Self {
        Self(Mutex::new(Calls {
            in_flight: 0,
            any: false,
            last_ended: Instant::now(),
        }))
    }

    /// How long no call has been in flight, and whether there ever was one.
    fn idle(&self) -> (Duration, bool) {
        let calls = lock(&self.0);
        match calls.in_flight {
            0 => (calls.last_ended.elapsed(), calls.any),
            _ => (Duration::ZERO, true),
        }
    }

    /// Completes when the server drains. A connection that was only just made first gets its call in.
    async fn may_close(&self, closing: &mut watch::Receiver<bool>) {
        let _ = closing.wait_for(|closing| *closing).await;
        while matches!(self.idle(), (age, false) if age < LINGER) {
            sleep(LINGER / 20).await;
        }
    }

    async fn linger(&self) {
        sleep(LINGER).await;
        while self.idle().0 < LINGER {
            sleep(LINGER / 4).await;
        }
    }
}

impl Busy {
    fn new(activity: &Arc<Activity>) -> Self {
        let mut calls = lock(&activity.0);
        calls.in_flight += 1;
        calls.any = true;
        Self(activity.clone())
    }
}

impl Drop for Busy {
    fn drop(&mut self) {
        let mut calls = lock(&self.0.0);
        calls.in_flight -= 1;
        calls.last_ended = Instant::now();
    }
}
