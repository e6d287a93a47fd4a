//! Two sets of sandbox limits, compared limit by limit.

use capiwasm_sandbox::{Limits, Period, Size};
use serde_json::{Value, json};

#[derive(Clone, Copy)]
enum Pick {
    Lower,
    Higher,
}

impl Pick {
    fn of<T: Ord>(self, a: T, b: T) -> T {
        match self {
            Self::Lower => a.min(b),
            Self::Higher => a.max(b),
        }
    }

    fn of_each(self, a: &Limits, b: &Limits) -> Limits {
        Limits {
            component_size: Size(self.of(a.component_size.0, b.component_size.0)),
            compile_time: Period(self.of(a.compile_time.0, b.compile_time.0)),
            compile_memory: Size(self.of(a.compile_memory.0, b.compile_memory.0)),
            start_fuel: self.of(a.start_fuel, b.start_fuel),
            fuel: self.of(a.fuel, b.fuel),
            deadline: Period(self.of(a.deadline.0, b.deadline.0)),
            memory: Size(self.of(a.memory.0, b.memory.0)),
            stack: Size(self.of(a.stack.0, b.stack.0)),
            table_elements: self.of(a.table_elements, b.table_elements),
            instances: self.of(a.instances, b.instances),
            handles: self.of(a.handles, b.handles),
            transfer: Size(self.of(a.transfer.0, b.transfer.0)),
            output: Size(self.of(a.output.0, b.output.0)),
            random_bytes: Size(self.of(a.random_bytes.0, b.random_bytes.0)),
            log_lines: self.of(a.log_lines, b.log_lines),
            log_bytes: Size(self.of(a.log_bytes.0, b.log_bytes.0)),
        }
    }
}

pub fn lower(a: &Limits, b: &Limits) -> Limits {
    Pick::Lower.of_each(a, b)
}

pub fn higher(a: &Limits, b: &Limits) -> Limits {
    Pick::Higher.of_each(a, b)
}

/// The limits in which `limits` differs from `other`, each as a config writes it.
pub fn differing(limits: &Limits, other: &Limits) -> Vec<String> {
    let limits = json!(limits);
    let other = json!(other);
    let all = limits.as_object().into_iter().flatten();
    all.filter(|(name, value)| other[*name] != **value)
        .map(|(name, value)| match value {
            Value::String(text) => format!("{name}: {text}"),
            number => format!("{name}: {number}"),
        })
        .collect()
}
