//! One call: a fresh instance, its budget, and what became of it.

use std::mem;
use std::time::Instant;

use capiwasm_protocol::{LogLine, Usage};
use wasmtime::component::{ComponentNamedList, Lift, Lower, Resource};
use wasmtime::{CallHook, Store, Trap};
use wasmtime_wasi::I32Exit;

use crate::engine::TICK;
use crate::host::{Exchange, contract};
use crate::limiter::Limiter;
use crate::log::Log;
use crate::meter::{self, Meter};
use crate::reads::Reads;
use crate::wasi::Wasi;
use crate::{CallError, Exceeded, Interface, Limits, Output, Plugin, Topology};

/// The stack that host calls need, beyond the guest's own.
pub(crate) const HOST_STACK: usize = 1 << 20;

/// What every hook is given.
#[derive(Clone, Debug)]
pub struct Call {
    /// A JSON object.
    pub settings: String,
    /// The JSON of what the update costs, for a policy's `compare`.
    pub cost: Option<String>,
    /// When the caller stops waiting, if it does.
    pub deadline: Option<Instant>,
}

/// What became of a call.
#[derive(Debug)]
pub struct Outcome<T> {
    /// What the plugin returned.
    pub result: Result<T, CallError>,
    /// Its patches and findings, even if it then failed.
    pub output: Output,
    /// What it used.
    pub usage: Usage,
    /// What it logged and printed.
    pub logs: Vec<LogLine>,
    pub(crate) reads: Reads,
}

/// All that exists for one call only.
pub(crate) struct State {
    pub exchange: Exchange,
    pub limiter: Limiter,
    pub meter: Meter,
    pub log: Log,
    pub wasi: Option<Box<Wasi>>,
}

fn topology(position: u32) -> Resource<contract::Topology> {
    Resource::new_borrow(position)
}

/// Each blocks until the guest is done. A hook that the plugin does not export succeeds and does
/// nothing.
impl Plugin {
    /// The JSON of its name, version and rules.
    pub fn describe(&self) -> Outcome<String> {
        let call = Call {
            settings: "{}".into(),
            cost: None,
            deadline: None,
        };
        self.run(Interface::Description, call, Vec::new(), (), Ok)
    }

    /// The JSON of its variable definitions, or an empty string if it has none.
    pub fn discover(&self, call: Call) -> Outcome<String> {
        self.run(Interface::Variables, call, Vec::new(), (), |returned| {
            returned
        })
    }

    /// Generates patches.
    pub fn generate(&self, call: Call, cluster: Topology) -> Outcome<()> {
        let patcher = Resource::<contract::Patcher>::new_borrow(0);
        self.run(
            Interface::Patches,
            call,
            vec![cluster],
            (topology(0), patcher),
            |returned| returned,
        )
    }

    /// Validates the patched templates.
    pub fn validate(&self, call: Call, cluster: Topology) -> Outcome<()> {
        self.run(
            Interface::Validation,
            call,
            vec![cluster],
            (topology(0),),
            |returned| returned,
        )
    }

    /// Checks an update.
    pub fn compare(&self, call: Call, before: Topology, after: Topology) -> Outcome<()> {
        self.run(
            Interface::Changes,
            call,
            vec![before, after],
            (topology(0), topology(1)),
            |returned| returned,
        )
    }

    fn run<Arguments, Returned, T: Default>(
        &self,
        interface: Interface,
        call: Call,
        topologies: Vec<Topology>,
        arguments: Arguments,
        unpack: fn(Returned) -> Result<T, String>,
    ) -> Outcome<T>
    where
        Arguments: ComponentNamedList + Lower,
        (Returned,): ComponentNamedList + Lift,
    {
        let limits = &self.limits;
        let own_deadline = Instant::now() + limits.deadline.0;
        let (deadline, late) = match call.deadline {
            Some(deadline) if deadline < own_deadline => (deadline, CallError::CallerTimeout),
            _ => (own_deadline, Exceeded::Deadline(limits.deadline).into()),
        };
        // SAFETY: wasmtime wants a store's data to be static, and that would mean copying the
        // request. The store is made and dropped in this function, also on a panic,
        // and all that leaves it is owned: host functions copy what they give the guest.
        #[allow(unsafe_code)]
        let topologies =
            unsafe { mem::transmute::<Vec<Topology<'_>>, Vec<Topology<'static>>>(topologies) };
        let mut store = self.store(Exchange::new(topologies, call), deadline);
        let mut out_of_fuel = Exceeded::StartFuel(limits.start_fuel);
        let mut fuel_used = 0;

        let enter = || {
            let Some(function) = self.exports.function(interface) else {
                return Ok(Ok(T::default()));
            };
            // What instantiation burns differs between platforms, so the hook's budget comes after.
            store.set_fuel(limits.start_fuel)?;
            let instance = self.linked.instantiate(&mut store)?;
            let function =
                instance.get_typed_func::<Arguments, (Returned,)>(&mut store, function)?;
            let mut budget = limits.start_fuel;
            if interface != Interface::Description {
                (budget, out_of_fuel) = (limits.fuel, Exceeded::Fuel(limits.fuel));
            }
            store.set_fuel(budget)?;
            let returned = function.call(&mut store, arguments);
            fuel_used = budget - store.get_fuel()?;
            returned.map(|(returned,)| unpack(returned))
        };
        // Wasmtime aborts the process if the thread's stack ends before the guest's limit does.
        let stack = limits.stack.0 + HOST_STACK;
        let returned = stacker::maybe_grow(stack, stack, enter);

        let State {
            exchange,
            limiter,
            log,
            ..
        } = store.into_data();
        let result = match returned {
            Err(error) => Err(explain(&error, limits, out_of_fuel, late, &log)),
            // One long instruction can outlast the deadline and meet no check.
            Ok(_) if Instant::now() > deadline => Err(late),
            Ok(returned) => returned.map_err(CallError::Returned),
        };
        let usage = Usage {
            fuel: fuel_used,
            fuel_limit: limits.fuel,
            memory: limiter.memory as u64,
            memory_limit: limits.memory.0 as u64,
        };
        Outcome {
            result,
            output: exchange.output,
            usage,
            logs: log.finish(limits),
            reads: exchange.reads,
        }
    }

    fn store(&self, exchange: Exchange, deadline: Instant) -> Store<State> {
        let limits = &self.limits;
        let state = State {
            exchange,
            limiter: Limiter::new(limits.clone()),
            meter: Meter::default(),
            log: Log::new(limits),
            wasi: None,
        };
        let mut store = Store::new(self.linked.engine(), state);
        store.limiter(|state| &mut state.limiter);
        store.set_hostcall_fuel(limits.transfer.0);
        store.set_max_component_handles(limits.handles);
        store.call_hook(|store, hook| {
            if matches!(hook, CallHook::ReturningFromHost) {
                meter::settle(store)
            } else {
                Ok(())
            }
        });
        // The first tick may come at once.
        let ticks = deadline
            .saturating_duration_since(Instant::now())
            .as_micros()
            .div_ceil(TICK.as_micros())
            + 1;
        store.set_epoch_deadline(ticks as u64);
        store
    }
}

/// Why a guest was stopped. `out_of_fuel` and `late` say which budget was running.
pub(crate) fn explain(
    error: &wasmtime::Error,
    limits: &Limits,
    out_of_fuel: Exceeded,
    late: CallError,
    log: &Log,
) -> CallError {
    if let Some(exceeded) = error.downcast_ref::<Exceeded>() {
        return (*exceeded).into();
    }
    let cause = error.root_cause().to_string();
    // Wasmtime gives these no type of their own; the test of each limit holds its words.
    let untyped = [
        (
            "fuel allocated for hostcalls",
            Exceeded::Transfer(limits.transfer),
        ),
        (
            "store handle limit exceeded",
            Exceeded::Handles(limits.handles),
        ),
        ("count too high", Exceeded::Instances(limits.instances)),
        ("requested len", Exceeded::RandomBytes(limits.random_bytes)),
    ];
    if let Some((_, exceeded)) = untyped.iter().find(|(words, _)| cause.contains(words)) {
        return (*exceeded).into();
    }
    match (
        error.downcast_ref::<Trap>(),
        error.downcast_ref::<I32Exit>(),
    ) {
        (Some(Trap::OutOfFuel), _) => out_of_fuel.into(),
        (Some(Trap::Interrupt), _) => late,
        (Some(Trap::StackOverflow), _) => Exceeded::Stack(limits.stack).into(),
        (_, Some(I32Exit(status))) => CallError::Trap(
            log.panic()
                .unwrap_or_else(|| format!("exited with status {status}")),
        ),
        _ => CallError::Trap(
            log.panic()
                .unwrap_or_else(|| format!("trapped: {}", cause.trim_start_matches("wasm trap: "))),
        ),
    }
}
