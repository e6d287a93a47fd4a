//! All of wasmtime's tuning, with the reason beside each number.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};
use std::thread;
use std::time::Duration;

use wasmtime::component::Linker;
use wasmtime::{
    Config, Enabled, Engine, OperatorCost, PoolingAllocationConfig, WasmBacktraceDetails,
};

use crate::call::State;
use crate::{Limits, Size, host, wasi};

/// How often a running call looks at its deadline.
pub(crate) const TICK: Duration = Duration::from_millis(25);

/// Far more calls than can run at once. Each slot costs address space, not memory.
const POOL_SLOTS: u32 = 1024;

/// How many idle slots keep their plugin mapped and their pages. A slot that changes plugins is mapped
/// anew, which costs a small call more than all else. This default bounds what an idle server holds.
static WARM_SLOTS: AtomicU32 = AtomicU32::new(16);

/// Several times what a component at the limit of `tableElements` needs.
const MAX_INSTANCE_BYTES: usize = 16 << 20;

/// How a linear memory lies in the address space. Compiled code depends on it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Layout {
    /// 4 GiB each, so that no access needs a bounds check.
    Wide,
    /// 64 MiB each, moved when it outgrows that. Slower, but it works under `ulimit -v`.
    Narrow,
}

/// An engine, with the host's imports defined.
pub(crate) struct Runtime {
    pub linker: Linker<State>,
}

/// Reserving the pool is also the probe for a large address space.
static POOLED: LazyLock<Option<Arc<Runtime>>> = LazyLock::new(|| {
    let limits = Limits::default();
    let mut pool = PoolingAllocationConfig::new();
    // Only components of the usual shape come here, so none can use up another's slots.
    let (instances, tables) = (32, 4);
    pool.total_component_instances(POOL_SLOTS)
        .max_memories_per_component(1)
        .total_memories(POOL_SLOTS)
        .max_core_instances_per_component(instances)
        .total_core_instances(POOL_SLOTS * instances)
        .max_tables_per_component(tables)
        .total_tables(POOL_SLOTS * tables)
        .table_elements(limits.table_elements)
        // An instance has some bytes for each function, and Go with Kubernetes' types has enough to
        // pass the default of 1 MiB. These two are checks, and reserve nothing.
        .max_core_instance_size(MAX_INSTANCE_BYTES)
        .max_component_instance_size(MAX_INSTANCE_BYTES)
        // Zeroing pages is cheaper than giving them back and faulting them in again. This much
        // holds a call for hundreds of pools.
        .linear_memory_keep_resident(8 << 20)
        .table_keep_resident(limits.table_elements * size_of::<usize>())
        .pagemap_scan(Enabled::Auto)
        .max_unused_warm_slots(WARM_SLOTS.load(Ordering::Relaxed));
    Runtime::new(config(Layout::Wide, limits.stack).allocation_strategy(pool)).ok()
});

/// Lets every idle slot keep its plugin. It is for a command that soon exits, and must come before
/// the first plugin loads.
///
/// wasmtime divides the warm slots among the cores, and takes the one that has been idle the longest.
/// A review calls each policy in turn on every core, so with too few it would never find its own.
pub fn keep_plugins_mapped() {
    WARM_SLOTS.store(POOL_SLOTS, Ordering::Relaxed);
}

/// Engines without a pool, by stack size, which wasmtime fixes for a whole engine.
static UNPOOLED: LazyLock<Mutex<HashMap<Size, Arc<Runtime>>>> = LazyLock::new(Mutex::default);

impl Layout {
    pub fn of_this_process() -> Self {
        if POOLED.is_some() {
            Self::Wide
        } else {
            Self::Narrow
        }
    }
}

impl Runtime {
    /// The quick one, if this machine has room for it and the limits fit its slots.
    pub fn pooled(limits: &Limits) -> Option<Arc<Self>> {
        let usual = Limits::default();
        POOLED.clone().filter(|_| {
            limits.stack == usual.stack && limits.table_elements <= usual.table_elements
        })
    }

    /// The one that takes any component.
    pub fn unpooled(limits: &Limits) -> wasmtime::Result<Arc<Self>> {
        let mut runtimes = UNPOOLED.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(runtime) = runtimes.get(&limits.stack) {
            return Ok(runtime.clone());
        }
        let runtime = Self::new(&config(Layout::of_this_process(), limits.stack))?;
        runtimes.insert(limits.stack, runtime.clone());
        Ok(runtime)
    }

    pub fn engine(&self) -> &Engine {
        self.linker.engine()
    }

    fn new(config: &Config) -> wasmtime::Result<Arc<Self>> {
        let engine = Engine::new(config)?;
        let mut linker = Linker::new(&engine);
        wasi::add_to_linker(&mut linker)?;
        host::add_to_linker(&mut linker)?;
        thread::Builder::new()
            .name("deadlines".into())
            .spawn(move || {
                loop {
                    thread::sleep(TICK);
                    engine.increment_epoch();
                }
            })?;
        Ok(Arc::new(Self { linker }))
    }
}

pub(crate) fn config(layout: Layout, stack: Size) -> Config {
    let mut costs = OperatorCost::new();
    // These leave compiled code, and take about as long as this many plain instructions.
    (costs.MemoryGrow, costs.TableGrow, costs.RefFunc) = (255, 255, 50);

    let mut config = Config::new();
    config
        .consume_fuel(true)
        .operator_cost(costs)
        .epoch_interruption(true)
        .cranelift_nan_canonicalization(true)
        .relaxed_simd_deterministic(true)
        .max_wasm_stack(stack.0)
        // Unused, but wasmtime wants it above the stack size.
        .async_stack_size(stack.0 + 1)
        // A failure's text must be stable and short, so it has no backtrace.
        .wasm_backtrace_max_frames(None)
        .wasm_backtrace_details(WasmBacktraceDetails::Disable)
        .generate_address_map(false);
    if layout == Layout::Narrow {
        config
            .memory_reservation(64 << 20)
            .memory_reservation_for_growth(64 << 20)
            .memory_guard_size(64 << 10);
    }
    config
}
