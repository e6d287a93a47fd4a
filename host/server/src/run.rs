//! A server's life, from binding its addresses to its last answer.

use std::fmt::Display;
use std::future::pending;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use arc_swap::ArcSwap;
use capiwasm_protocol::Extension;
use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::sync::oneshot;
use tokio::time::{sleep, timeout};
use tracing::{info, warn};

use crate::buffer::Budget;
use crate::config::Config;
use crate::connection::{Listener, Site};
use crate::health::Health;
use crate::hooks::Hooks;
use crate::metrics::Metrics;
use crate::plugin_set::PluginSet;
use crate::pool::{Pool, STACK_BYTES};
use crate::port::Port;
use crate::record::Recorder;
use crate::reload::{self, Subject};
use crate::report::Reporter;
use crate::reviews::Reviews;
use crate::tls::Tls;
use crate::unread::Discarder;
use crate::{Endpoints, Error, Identity, Options, Reviewer, Watch};

/// What a server answers, and what it reloads.
pub(crate) trait Service: Site + Sized {
    /// What the caller makes of the config's files.
    type Source;
    /// A source whose plugins have been loaded.
    type Config: Send + Sync + 'static;

    fn metrics() -> Metrics;

    fn prepare(source: Self::Source) -> Self::Config;

    /// The config with those plugins, of the ones that `prepare` left compiling, that are now done.
    fn with_compiled(_config: &Self::Config) -> Option<Self::Config> {
        None
    }

    fn plugins(config: &Self::Config) -> &PluginSet;

    fn plugins_mut(config: &mut Self::Config) -> &mut PluginSet;

    /// Starts and ends the series of metrics that the config names.
    fn follow(config: &Self::Config, metrics: &Metrics) {
        metrics.follow(Self::plugins(config));
    }

    fn new(port: Arc<Port>, config: Arc<ArcSwap<Self::Config>>) -> Self;
}

/// Serves until SIGTERM or SIGINT, and returns once the calls in flight are answered.
///
/// `load` reads the config, at start and for each reload, and names to the [`Watch`] each file that
/// it depends on. Only at start is its error returned. `on_ready` is called once, when
/// every plugin has loaded or failed to. Calls are answered before that if a large one must compile.
pub fn serve<L, E>(options: &Options, load: L, on_ready: impl FnOnce(&Endpoints)) -> Result<(), E>
where
    L: FnMut(&mut Watch) -> Result<Arc<dyn Extension>, E> + Send + 'static,
    E: From<Error> + Display + Send + 'static,
{
    block_on::<Hooks, _, _>(options, load, on_ready)
}

/// Like [`serve`], but answers the API server's admission reviews.
pub fn admit<L, E>(options: &Options, load: L, on_ready: impl FnOnce(&Endpoints)) -> Result<(), E>
where
    L: FnMut(&mut Watch) -> Result<Arc<dyn Reviewer>, E> + Send + 'static,
    E: From<Error> + Display + Send + 'static,
{
    block_on::<Reviews, _, _>(options, load, on_ready)
}

fn block_on<S, L, E>(options: &Options, load: L, on_ready: impl FnOnce(&Endpoints)) -> Result<(), E>
where
    S: Service,
    L: FnMut(&mut Watch) -> Result<S::Source, E> + Send + 'static,
    E: From<Error> + Display + Send + 'static,
{
    if matches!(options.identity, Identity::SelfSigned { .. }) && !options.listen.ip().is_loopback()
    {
        return Err(Error::NotLoopback(options.listen).into());
    }
    // One thread does all I/O. It is a small part of a call's cost, and with more of them a call
    // would wake more threads than it needs.
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .thread_stack_size(STACK_BYTES)
        .build()
        .map_err(Error::System)?;
    let result = runtime.block_on(run::<S, _, _>(options, load, on_ready));
    // The first load may still be compiling.
    runtime.shutdown_background();
    result
}

async fn run<S, L, E>(
    options: &Options,
    mut load: L,
    on_ready: impl FnOnce(&Endpoints),
) -> Result<(), E>
where
    S: Service,
    L: FnMut(&mut Watch) -> Result<S::Source, E> + Send + 'static,
    E: From<Error> + Display + Send + 'static,
{
    let mut stop = StopSignals::listen()?;
    let mut hangup = signal(SignalKind::hangup()).map_err(Error::System)?;
    let listener = Listener::bind(options.listen)?;
    let health_listener = Listener::bind(options.health_listen)?;
    let mut tls_files = Watch::default();
    let (tls, ca_file) = Tls::load(options, &mut tls_files)?;
    let recorder = options
        .record_failures
        .as_deref()
        .map(Recorder::open)
        .transpose()?;
    let endpoints = Endpoints {
        hooks: listener.address,
        health: health_listener.address,
        ca_file: ca_file.as_ref().map(|file| file.path().to_owned()),
    };

    let metrics = Arc::new(S::metrics());
    let health = Arc::new(Health {
        ready: AtomicBool::new(false),
        metrics: metrics.clone(),
        pool: Pool::start(options.workers).map_err(Error::System)?,
        budget: Budget::new(options.buffer_bytes),
        log: options.log.clone(),
    });
    tokio::spawn(health_listener.serve(health.clone(), options.idle_timeout, pending()));

    let first_load = tokio::task::spawn_blocking({
        let metrics = metrics.clone();
        move || {
            let (set, files) = reload::load_whole(Subject::Config, &metrics, |files| {
                load(files).map(S::prepare)
            });
            set.map(|set| (set, files, load))
        }
    });
    let (set, config_files, load) = tokio::select! {
        loaded = first_load => loaded.map_err(|panic| Error::System(panic.into()))??,
        _ = stop.next() => return Ok(()),
    };
    let (config, compiled) =
        Config::<S, _>::start(set, load, metrics.clone()).map_err(Error::System)?;
    let port = Arc::new(Port {
        tls: tls.current.clone(),
        pool: health.pool.clone(),
        budget: health.budget.clone(),
        metrics: metrics.clone(),
        discarder: Discarder::default(),
        reporter: Reporter::start(recorder, options.log_plugin_messages, options.log.clone())
            .map_err(Error::System)?,
    });
    let site = Arc::new(S::new(port.clone(), config.serving.clone()));
    let triggers = [
        reload::spawn(config, config_files, metrics.clone()).map_err(Error::System)?,
        reload::spawn(tls, tls_files, metrics).map_err(Error::System)?,
    ];
    tokio::spawn(async move {
        while hangup.recv().await.is_some() {
            triggers.iter().for_each(reload::Trigger::pull);
        }
    });

    let become_ready = async {
        if let Some(compiled) = compiled {
            log_serving(&endpoints, "serving while plugins compile");
            wait_for_plugins(compiled, options.ready_while_compiling, &health.ready).await;
        }
        health.ready.store(true, Ordering::Relaxed);
        log_serving(&endpoints, "serving");
        on_ready(&endpoints);
        pending().await
    };
    let stopped = async {
        let signal = tokio::select! {
            signal = stop.next() => signal,
            never = become_ready => never,
        };
        health.ready.store(false, Ordering::Relaxed);
        info!("stopping");
        if signal == SignalKind::terminate() {
            tokio::select! {
                () = sleep(options.shutdown_delay) => {}
                _ = stop.next() => {}
            }
        }
    };
    listener.serve(site, options.idle_timeout, stopped).await;
    port.reporter.flush();
    info!("stopped");
    Ok(())
}

/// A ready Pod gets calls, but a rolling update counts it only after `minReadySeconds`. One that is
/// ready for less than that can answer for its other plugins, and yet replaces no Pod that has all.
async fn wait_for_plugins(
    mut compiled: oneshot::Receiver<()>,
    ready_for: Duration,
    ready: &AtomicBool,
) {
    if !ready_for.is_zero() {
        ready.store(true, Ordering::Relaxed);
        if timeout(ready_for, &mut compiled).await.is_ok() {
            return;
        }
        ready.store(false, Ordering::Relaxed);
        warn!("plugins are still compiling, so this replica is unready until they have loaded");
    }
    _ = compiled.await;
}

fn log_serving(endpoints: &Endpoints, message: &str) {
    info!(
        listen = %endpoints.hooks,
        health = %endpoints.health,
        ca = endpoints.ca_file.as_ref().map(|path| tracing::field::display(path.display())),
        "{message}"
    );
}

struct StopSignals {
    terminate: Signal,
    interrupt: Signal,
}

impl StopSignals {
    fn listen() -> Result<Self, Error> {
        Ok(Self {
            terminate: signal(SignalKind::terminate()).map_err(Error::System)?,
            interrupt: signal(SignalKind::interrupt()).map_err(Error::System)?,
        })
    }

    async fn next(&mut self) -> SignalKind {
        tokio::select! {
            _ = self.terminate.recv() => SignalKind::terminate(),
            _ = self.interrupt.recv() => SignalKind::interrupt(),
        }
    }
}
