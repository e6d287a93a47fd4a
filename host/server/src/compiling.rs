//! Loads large plugins in the background, while the others answer.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, OnceLock, Weak};
use std::{io, thread};

use capiwasm_protocol::{Extension, PluginInfo};

use crate::PANICKED;
use crate::plugin_set::PluginSet;
use crate::pool::STACK_BYTES;

/// The loading of one plugin that takes long to compile.
pub(crate) struct Compilation {
    plugin: String,
    extension: Arc<dyn Extension>,
    result: OnceLock<PluginInfo>,
}

impl Compilation {
    pub fn new(plugin: &str, extension: Arc<dyn Extension>) -> Arc<Self> {
        Arc::new(Self {
            plugin: plugin.to_owned(),
            extension,
            result: OnceLock::new(),
        })
    }

    /// What the plugin's calls meet until there is a result. They fail at once, since a call that
    /// waited would hold one of the few workers that Cluster API has for all Clusters.
    pub fn stand_in(&self) -> PluginInfo {
        self.failed(format!(
            "plugin {} is still compiling on this replica; this can take a few minutes after a \
             start or a change, and needs no action",
            self.plugin
        ))
    }

    /// The plugin, once it has loaded or failed to.
    pub fn result(&self) -> Option<&PluginInfo> {
        self.result.get()
    }

    fn run(&self) {
        let loaded = catch_unwind(AssertUnwindSafe(|| self.extension.plugin(&self.plugin)));
        let info = loaded.ok().flatten();
        _ = self
            .result
            .set(info.unwrap_or_else(|| self.failed(PANICKED.into())));
    }

    fn failed(&self, error: String) -> PluginInfo {
        PluginInfo {
            name: self.plugin.clone(),
            error: Some(error),
            ..PluginInfo::default()
        }
    }
}

/// Runs one compilation at a time, because a Pod's memory limit has room for one compiler.
pub(crate) struct Queue(Sender<Weak<Compilation>>);

impl Queue {
    pub fn start() -> io::Result<Self> {
        let (sender, waiting) = mpsc::channel::<Weak<Compilation>>();
        thread::Builder::new()
            .name("compile".into())
            .stack_size(STACK_BYTES)
            .spawn(move || {
                // One whose set a reload has replaced is skipped. If it is already running, it
                // leaves its code in the cache for the new set.
                for compilation in waiting.iter().filter_map(|next| next.upgrade()) {
                    compilation.run();
                }
            })?;
        Ok(Self(sender))
    }

    pub fn add(&self, set: &PluginSet) {
        for compilation in set.compiling.values() {
            _ = self.0.send(Arc::downgrade(compilation));
        }
    }
}
