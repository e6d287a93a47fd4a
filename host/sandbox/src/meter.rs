//! Charges fuel for the host's work, which wasmtime does not count.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use wasmtime::{StoreContextMut, Trap};

use crate::call::State;

/// A host call takes about as long as this many instructions.
const HOST_CALL: usize = 500;

/// Fuel owed for the host call in progress.
#[derive(Clone, Default)]
pub(crate) struct Meter(Arc<AtomicU64>);

impl Meter {
    /// Charges for one import, and for the work that its size adds.
    pub fn charge_call(&self, fuel: usize) {
        self.charge(HOST_CALL + fuel);
    }

    pub fn charge(&self, fuel: usize) {
        self.0.fetch_add(fuel as u64, Ordering::Relaxed);
    }
}

/// Takes what is owed, as the host returns to the guest. That also happens after wasmtime's own
/// routines, which owe nothing.
pub(crate) fn settle(mut store: StoreContextMut<State>) -> wasmtime::Result<()> {
    let meter = &store.data().meter.0;
    let owed = meter.load(Ordering::Relaxed);
    if owed == 0 {
        return Ok(());
    }
    meter.store(0, Ordering::Relaxed);
    let left = store.get_fuel()?.checked_sub(owed);
    store.set_fuel(left.unwrap_or(0))?;
    left.map(drop).ok_or_else(|| Trap::OutOfFuel.into())
}
