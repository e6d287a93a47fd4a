//! WASI is there so that any language's runtime starts. It gives nothing of the real machine.
//!
//! The clock and the random stream are part of the plugin contract: a Go plugin's map order
//! depends on them, so changing either could change its patches.

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use bytes::Bytes;
use rand::TryRng;
use wasmtime::component::{HasSelf, Linker, Resource, ResourceTable};
use wasmtime_wasi::cli::{IsTerminal, StdoutStream};
use wasmtime_wasi::p2::bindings::clocks::monotonic_clock;
use wasmtime_wasi::p2::{DynPollable, OutputStream, Pollable, StreamResult};
use wasmtime_wasi::{HostWallClock, WasiCtx, WasiCtxView, WasiView};

use crate::Limits;
use crate::call::State;
use crate::log::Log;
use crate::meter::Meter;

/// Go's runtime refuses a monotonic clock at zero.
pub(crate) const START_NANOSECONDS: u64 = 1_000_000_000;
/// Each reading takes this long, so that a loop that waits for the clock ends.
pub(crate) const READING_NANOSECONDS: u64 = 1_000;
/// The fuel for one draw of the random stream.
const DRAW: usize = 10;

pub(crate) fn add_to_linker(linker: &mut Linker<State>) -> wasmtime::Result<()> {
    wasmtime_wasi::p2::add_to_linker_sync(linker)?;
    // The stock timers really sleep.
    linker.allow_shadowing(true);
    monotonic_clock::add_to_linker::<_, HasSelf<_>>(linker, |state| state)
}

/// Made on first use, since a Rust plugin never needs it.
pub(crate) struct Wasi {
    context: WasiCtx,
    table: ResourceTable,
    clock: Clock,
}

impl Wasi {
    fn new(limits: &Limits, meter: &Meter, log: &Log) -> Self {
        let clock = Clock::default();
        let printer = Printer {
            log: log.clone(),
            meter: meter.clone(),
        };
        let context = WasiCtx::builder()
            .allow_tcp(false)
            .allow_udp(false)
            .allow_ip_name_lookup(false)
            .wall_clock(clock.clone())
            .secure_random(SplitMix64::secure(meter.clone()))
            .insecure_random(SplitMix64 {
                state: 1,
                meter: meter.clone(),
            })
            .insecure_random_seed(0)
            .max_random_size(limits.random_bytes.0 as u64)
            .stdout(printer.clone())
            .stderr(printer)
            .build();
        let mut table = ResourceTable::new();
        // A timer takes two entries for its one handle. The limit on handles comes first.
        table.set_max_capacity(limits.handles.saturating_add(1).saturating_mul(2));
        Self {
            context,
            table,
            clock,
        }
    }
}

impl State {
    /// Every WASI import comes through here.
    fn wasi(&mut self) -> &mut Wasi {
        self.meter.charge_call(0);
        self.wasi.get_or_insert_with(|| {
            Box::new(Wasi::new(&self.limiter.limits, &self.meter, &self.log))
        })
    }
}

impl WasiView for State {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        let Wasi { context, table, .. } = self.wasi();
        WasiCtxView {
            ctx: context,
            table,
        }
    }
}

/// Nanoseconds since the Unix epoch, which pass only when the guest reads or waits.
#[derive(Clone)]
pub(crate) struct Clock(Arc<AtomicU64>);

impl Default for Clock {
    fn default() -> Self {
        Self(Arc::new(AtomicU64::new(START_NANOSECONDS)))
    }
}

impl Clock {
    pub fn advance(&self, nanoseconds: u64) -> u64 {
        let now = self.0.load(Ordering::Relaxed).saturating_add(nanoseconds);
        self.0.store(now, Ordering::Relaxed);
        now
    }
}

impl HostWallClock for Clock {
    fn resolution(&self) -> Duration {
        Duration::from_nanos(READING_NANOSECONDS)
    }

    fn now(&self) -> Duration {
        Duration::from_nanos(self.advance(READING_NANOSECONDS))
    }
}

impl monotonic_clock::Host for State {
    fn now(&mut self) -> wasmtime::Result<u64> {
        Ok(self.wasi().clock.advance(READING_NANOSECONDS))
    }

    fn resolution(&mut self) -> wasmtime::Result<u64> {
        self.meter.charge_call(0);
        Ok(READING_NANOSECONDS)
    }

    fn subscribe_instant(&mut self, when: u64) -> wasmtime::Result<Resource<DynPollable>> {
        let now = self.wasi().clock.advance(0);
        self.subscribe_duration(when.saturating_sub(now))
    }

    fn subscribe_duration(&mut self, duration: u64) -> wasmtime::Result<Resource<DynPollable>> {
        let Wasi { clock, table, .. } = self.wasi();
        clock.advance(duration);
        let timer = table.push(Elapsed)?;
        wasmtime_wasi::p2::subscribe(table, timer)
    }
}

struct Elapsed;

#[wasmtime_wasi::async_trait]
impl Pollable for Elapsed {
    async fn ready(&mut self) {}
}

/// Written out here because no library promises that its stream never changes.
pub(crate) struct SplitMix64 {
    state: u64,
    meter: Meter,
}

impl SplitMix64 {
    /// The stream that WASI calls secure.
    pub fn secure(meter: Meter) -> Self {
        Self { state: 0, meter }
    }
}

impl TryRng for SplitMix64 {
    type Error = Infallible;

    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        self.meter.charge(DRAW);
        self.state = self.state.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.state ^ (self.state >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        Ok(mixed ^ (mixed >> 31))
    }

    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        self.try_next_u64().map(|draw| draw as u32)
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
        bytes
            .iter_mut()
            .try_for_each(|byte| self.try_next_u64().map(|draw| *byte = draw as u8))
    }
}

/// Stdout and stderr, which never fill.
#[derive(Clone)]
struct Printer {
    log: Log,
    meter: Meter,
}

impl IsTerminal for Printer {
    fn is_terminal(&self) -> bool {
        false
    }
}

impl StdoutStream for Printer {
    fn p2_stream(&self) -> Box<dyn OutputStream> {
        Box::new(self.clone())
    }

    /// Only WASI 0.3 uses this, and it is not linked.
    fn async_stream(&self) -> Box<dyn tokio::io::AsyncWrite + Send + Sync> {
        Box::new(tokio::io::sink())
    }
}

impl OutputStream for Printer {
    fn write(&mut self, bytes: Bytes) -> StreamResult<()> {
        self.meter.charge(bytes.len());
        self.log.print(&bytes);
        Ok(())
    }

    fn flush(&mut self) -> StreamResult<()> {
        Ok(())
    }

    fn check_write(&mut self) -> StreamResult<usize> {
        Ok(64 << 10)
    }
}

#[wasmtime_wasi::async_trait]
impl Pollable for Printer {
    async fn ready(&mut self) {}
}
