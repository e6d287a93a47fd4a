//! Runs a Go module's initialisation once, and writes the resulting memory back into the module.
//!
//! The run sees nothing of this machine, so one module always gives one snapshot.

mod imports;

use std::pin::pin;
use std::task::{Context, Poll, Waker};

use capiwasm_protocol::LogLine;
use wasmtime::{Engine, Instance, Module, OptLevel, Store, Val};
use wasmtime_wizer::{InstanceState, SnapshotVal, ValType, Wizer};

use self::imports::Start;
use crate::call::{HOST_STACK, explain};
use crate::engine::{self, Layout};
use crate::{CallError, Exceeded, Limits, Size};

/// Starts Go's runtime, and runs each package's `init`.
const INITIALIZE: &str = "_initialize";

/// The Go SDK's export that fills caches and collects garbage. It returns the address of the
/// address and length of a text for `build`.
const WARM_UP: &str = "capiwasm-warm-up";

/// Code that is not optimised needs about this many times the stack.
const STACK_FACTOR: usize = 8;

/// No server pays for this run, so its fuel only has to end an endless loop: a few seconds' worth.
/// The `init` of client-go alone is near the default `startFuel`, which applies only if it is more.
const LEAST_FUEL: u64 = 20_000_000_000;

/// A module that has been initialised.
#[derive(Debug)]
pub struct Snapshot {
    /// The module, which no longer exports its initialisation.
    pub module: Vec<u8>,
    /// What its warm-up returned.
    pub report: String,
    /// Whether it asked for random bytes beyond the seed of Go's runtime. They are in the module now.
    pub drew_random: bool,
}

/// Initialises a core module that was built with the Go SDK. Also gives what it logged and printed.
pub fn snapshot(module: &[u8], limits: &Limits) -> (Result<Snapshot, CallError>, Vec<LogLine>) {
    let start = Start::new(limits);
    let log = start.log.clone();
    let stack = Size(limits.stack.0 * STACK_FACTOR);
    let room = stack.0 + HOST_STACK;
    let fuel = limits.start_fuel.max(LEAST_FUEL);
    let result = stacker::maybe_grow(room, room, || initialize(module, start, stack, fuel));
    let result = result.map_err(|error| {
        let late = Exceeded::Deadline(limits.deadline).into();
        explain(&error, limits, Exceeded::StartFuel(fuel), late, &log)
    });
    (result, log.finish(limits))
}

fn initialize(module: &[u8], start: Start, stack: Size, fuel: u64) -> wasmtime::Result<Snapshot> {
    let mut wizer = Wizer::new();
    wizer.init_func(WARM_UP);
    let (context, instrumented) = wizer.instrument(module)?;

    // This code runs once, so compiling it is most of the time. Fuel alone bounds the run.
    let mut config = engine::config(Layout::of_this_process(), stack);
    config
        .cranelift_opt_level(OptLevel::None)
        .epoch_interruption(false);
    let engine = Engine::new(&config)?;
    let compiled = Module::new(&engine, instrumented)?;

    let mut store = Store::new(&engine, start);
    store.limiter(|start| &mut start.limiter);
    store.set_fuel(fuel)?;
    let instance = imports::linker(&compiled)?.instantiate(&mut store, &compiled)?;
    let initialize = instance.get_typed_func::<(), ()>(&mut store, INITIALIZE)?;
    let warm_up = instance.get_typed_func::<(), u32>(&mut store, WARM_UP)?;
    initialize.call(&mut store, ())?;
    let returned = warm_up.call(&mut store, ())?;

    let mut warmed = Warmed { store, instance };
    let report = imports::Memory(warmed.memory("memory")).text_behind(returned)?;
    let drew_random = warmed.store.data().random_requests > 1;
    let module = at_once(wizer.snapshot(&context, &mut warmed))?;
    Ok(Snapshot {
        module,
        report,
        drew_random,
    })
}

/// Wizer's interface is asynchronous, but nothing of [`Warmed`] ever waits.
fn at_once<T>(future: impl Future<Output = T>) -> T {
    match pin!(future).poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(value) => value,
        Poll::Pending => unreachable!("reading an instance never waits"),
    }
}

/// The instance, for Wizer, which asks only for the exports that it added.
struct Warmed {
    store: Store<Start>,
    instance: Instance,
}

impl Warmed {
    fn memory(&mut self, name: &str) -> &mut [u8] {
        match self.instance.get_memory(&mut self.store, name) {
            Some(memory) => memory.data_mut(&mut self.store),
            None => &mut [],
        }
    }
}

impl InstanceState for Warmed {
    async fn global_get(&mut self, name: &str, _: ValType) -> SnapshotVal {
        let global = self.instance.get_global(&mut self.store, name);
        match global.map(|global| global.get(&mut self.store)) {
            Some(Val::I32(value)) => SnapshotVal::I32(value),
            Some(Val::I64(value)) => SnapshotVal::I64(value),
            Some(Val::F32(bits)) => SnapshotVal::F32(bits),
            Some(Val::F64(bits)) => SnapshotVal::F64(bits),
            Some(Val::V128(value)) => SnapshotVal::V128(value.as_u128()),
            _ => unreachable!("Wizer exports each mutable global, and refuses references"),
        }
    }

    async fn memory_contents(&mut self, name: &str, contents: impl FnOnce(&[u8]) + Send) {
        contents(self.memory(name));
    }
}
