use wasmtime::ResourceLimiter;

use crate::{Exceeded, Limits};

/// Bounds the sum of an instance's memories and of its tables; wasmtime's own limiter bounds each.
/// Passing a limit traps, so that the failure names it.
pub(crate) struct Limiter {
    pub limits: Limits,
    pub memory: usize,
    table_elements: usize,
}

impl Limiter {
    pub fn new(limits: Limits) -> Self {
        Self {
            limits,
            memory: 0,
            table_elements: 0,
        }
    }
}

fn grow(total: &mut usize, by: usize, limit: usize, exceeded: Exceeded) -> wasmtime::Result<bool> {
    *total = total
        .checked_add(by)
        .filter(|total| *total <= limit)
        .ok_or(exceeded)?;
    Ok(true)
}

impl ResourceLimiter for Limiter {
    fn memory_growing(
        &mut self,
        current: usize,
        desired: usize,
        _: Option<usize>,
    ) -> wasmtime::Result<bool> {
        grow(
            &mut self.memory,
            desired - current,
            self.limits.memory.0,
            Exceeded::Memory(self.limits.memory),
        )
    }

    fn table_growing(
        &mut self,
        current: usize,
        desired: usize,
        _: Option<usize>,
    ) -> wasmtime::Result<bool> {
        let limit = self.limits.table_elements;
        grow(
            &mut self.table_elements,
            desired - current,
            limit,
            Exceeded::TableElements(limit),
        )
    }

    // A guest that saw this machine's shortage could answer differently from one that did not.
    fn memory_grow_failed(&mut self, error: wasmtime::Error) -> wasmtime::Result<()> {
        Err(error)
    }

    fn table_grow_failed(&mut self, error: wasmtime::Error) -> wasmtime::Result<()> {
        Err(error)
    }

    fn instances(&self) -> usize {
        self.limits.instances
    }

    fn tables(&self) -> usize {
        self.limits.instances
    }

    fn memories(&self) -> usize {
        self.limits.instances
    }
}
