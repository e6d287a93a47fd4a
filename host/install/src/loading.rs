//! What a Pod needs to load its plugins, beside what it needs to answer calls.
//!
//! The factors come from a Go plugin of 90 MiB. Compiling it takes 1,822 MiB and two CPU-minutes.
//! Its machine code has 187 MiB, and with its initial memory it holds 254 MiB once it has loaded.

use capiwasm_plugins::PluginConfig;
use capiwasm_sandbox::{Limits, Size, is_large};

/// A loaded plugin's machine code and initial memory, as a multiple of its component.
const LOADED_FACTOR: usize = 3;

/// The component, and its code as it arrives from the compiler and is copied into place.
const LOADING_FACTOR: usize = 6;

/// The compiler's resident memory, as a multiple of the component.
const COMPILER_FACTOR: usize = 21;

/// The cache holds the component and its code, and after a change the previous version's too.
const CACHE_FACTOR: usize = 7;

/// Enough for half of a slow core.
const COMPILE_SECONDS_PER_MIB: usize = 3;

/// Sizes are rounded up to this, so that a new build of a plugin seldom changes the Deployment.
const SIZE_STEP_MIB: usize = 32;

/// The plugins that one Pod loads.
#[derive(Clone, Default)]
pub(crate) struct Loading {
    /// The size of each large one.
    large_mib: Vec<usize>,
    /// The most that any may need while it loads.
    peak_mib: Option<usize>,
}

impl Loading {
    pub fn add(&mut self, plugin: &PluginConfig, component_bytes: usize) {
        if is_large(component_bytes) {
            let size = mib(Size(component_bytes));
            self.large_mib.push(size.next_multiple_of(SIZE_STEP_MIB));
        }
        self.peak_mib = self.peak_mib.max(Some(peak_mib(&plugin.limits)));
    }

    pub fn has_large_plugin(&self) -> bool {
        !self.large_mib.is_empty()
    }

    /// What the large plugins hold for as long as they are served.
    pub fn loaded_mib(&self) -> usize {
        LOADED_FACTOR * self.total_mib()
    }

    /// Room to load one more. It goes by the limits and not by today's plugins, since a new config
    /// reaches the running Pods before a new memory limit does.
    pub fn headroom_mib(&self) -> usize {
        self.peak_mib
            .unwrap_or_else(|| peak_mib(&Limits::default()))
    }

    /// What compiling today's plugins takes, one after the other.
    pub fn compiler_mib(&self) -> usize {
        COMPILER_FACTOR * self.large_mib.iter().max().unwrap_or(&0)
    }

    pub fn cache_mib(&self) -> usize {
        CACHE_FACTOR * self.total_mib()
    }

    /// How long the large plugins should take to compile.
    pub fn compile_seconds(&self) -> usize {
        COMPILE_SECONDS_PER_MIB * self.total_mib()
    }

    fn total_mib(&self) -> usize {
        self.large_mib.iter().sum()
    }
}

fn peak_mib(limits: &Limits) -> usize {
    mib(limits.compile_memory) + LOADING_FACTOR * mib(limits.component_size)
}

pub(crate) fn mib(size: Size) -> usize {
    size.0.div_ceil(1 << 20)
}
