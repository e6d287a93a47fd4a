//! The config that is being served, and the way from one to the next.

use std::fmt::Display;
use std::io;
use std::sync::Arc;

use arc_swap::ArcSwap;
use tokio::sync::oneshot;
use tracing::info;

use crate::Watch;
use crate::compiling::Queue;
use crate::metrics::Metrics;
use crate::reload::{Reloadable, Subject};
use crate::run::Service;

/// A config is served as soon as its small plugins have loaded, unless that would make the calls
/// of a working plugin fail while its new code compiles.
pub(crate) struct Config<S: Service, L> {
    pub serving: Arc<ArcSwap<S::Config>>,
    /// The latest one, until it can be served.
    next: Option<S::Config>,
    load: L,
    queue: Queue,
    metrics: Arc<Metrics>,
    first_compiled: Option<oneshot::Sender<()>>,
}

impl<S: Service, L> Config<S, L> {
    /// Serves the first config. If that has plugins still to compile, the receiver learns when
    /// none is left.
    pub fn start(
        first: S::Config,
        load: L,
        metrics: Arc<Metrics>,
    ) -> io::Result<(Self, Option<oneshot::Receiver<()>>)> {
        let plugins = S::plugins(&first);
        let queue = Queue::start()?;
        queue.add(plugins);
        plugins.announce(None);
        S::follow(&first, &metrics);
        metrics.up_to_date(Subject::Config);
        let (sender, receiver) = (!plugins.compiling.is_empty())
            .then(oneshot::channel)
            .unzip();
        let config = Self {
            serving: Arc::new(ArcSwap::from_pointee(first)),
            next: None,
            load,
            queue,
            metrics,
            first_compiled: sender,
        };
        Ok((config, receiver))
    }

    fn must_wait(&self, config: &S::Config) -> bool {
        S::plugins(config).would_interrupt(S::plugins(&self.serving.load()))
    }

    fn swap_in(&self, mut config: S::Config) {
        let previous = self.serving.load_full();
        S::plugins_mut(&mut config).succeed(S::plugins(&previous));
        let config = Arc::new(config);
        // In this order every call is counted, and whoever reads of a plugin in the log can call it.
        S::follow(&config, &self.metrics);
        self.serving.store(config.clone());
        S::plugins(&config).announce(Some(S::plugins(&previous)));
    }
}

impl<S, L, E> Reloadable for Config<S, L>
where
    S: Service,
    L: FnMut(&mut Watch) -> Result<S::Source, E> + Send + 'static,
    E: Display,
{
    const SUBJECT: Subject = Subject::Config;
    type Loaded = S::Config;

    fn load(&mut self, watch: &mut Watch) -> Result<S::Config, String> {
        let source = (self.load)(watch).map_err(|error| format!("{error:#}"))?;
        Ok(S::prepare(source))
    }

    fn install(&mut self, config: S::Config) {
        self.queue.add(S::plugins(&config));
        if self.must_wait(&config) {
            info!("a changed plugin is compiling, so the last config keeps serving for now");
        }
        self.next = Some(config);
    }

    fn catch_up(&mut self) -> bool {
        if let Some(next) = self.next.take() {
            let next = S::with_compiled(&next).unwrap_or(next);
            if self.must_wait(&next) {
                self.next = Some(next);
            } else {
                self.swap_in(next);
            }
        }
        if let Some(fuller) = S::with_compiled(&self.serving.load_full()) {
            self.swap_in(fuller);
        }
        if !S::plugins(&self.serving.load()).compiling.is_empty() {
            return false;
        }
        if let Some(sender) = self.first_compiled.take() {
            _ = sender.send(());
        }
        self.next.is_none()
    }

    fn is_incomplete(&self) -> bool {
        S::plugins(&self.serving.load()).has_broken_plugin()
    }
}
