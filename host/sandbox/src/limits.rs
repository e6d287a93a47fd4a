use std::borrow::Cow;
use std::fmt;
use std::time::Duration;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// The bounds on one plugin. All but the first three apply to each call.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Limits {
    /// The size of the component.
    pub component_size: Size,
    /// The time to compile it. Waiting for a CPU does not count.
    pub compile_time: Period,
    /// The memory to compile it.
    pub compile_memory: Size,
    /// The fuel to instantiate it and to describe it, which is not taken from a hook's.
    pub start_fuel: u64,
    /// The fuel of a hook: about one for each instruction, and for each byte to or from the host.
    pub fuel: u64,
    /// Real time, as the backstop to fuel.
    pub deadline: Period,
    /// All linear memories together.
    pub memory: Size,
    /// The call stack, at most 64Mi.
    #[serde(deserialize_with = "stack_size")]
    pub stack: Size,
    /// The elements of all tables together.
    pub table_elements: usize,
    /// The core instances of the component, and likewise its memories and its tables.
    pub instances: usize,
    /// Resource handles held at once. Each template is one.
    pub handles: usize,
    /// What one call to the host may pass, and all the patches of one template.
    pub transfer: Size,
    /// All patches and findings together.
    pub output: Size,
    /// The random bytes that may be asked for at once.
    pub random_bytes: Size,
    /// The log lines that are kept. More are dropped, and the call goes on.
    pub log_lines: usize,
    /// The bytes of log, stdout and stderr that are kept. More are dropped, and the call goes on.
    pub log_bytes: Size,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            // A Go plugin that imports client-go has 60 to 100 MB.
            component_size: Size(128 << 20),
            // The largest component takes about three minutes on one core.
            compile_time: Period(Duration::from_secs(600)),
            // Go's code takes up to 25 times its size.
            compile_memory: Size(4 << 30),
            start_fuel: 500_000_000,
            // A Go extension's handler, ported unchanged, takes 3.8 billion for 500 pools.
            fuel: 5_000_000_000,
            // Below the ten seconds that Cluster API waits, so that it gets our message.
            deadline: Period(Duration::from_secs(8)),
            memory: Size(128 << 20),
            stack: Size(512 << 10),
            table_elements: 100_000,
            instances: 100,
            handles: 100_000,
            // Above the 1.5 MiB that etcd takes for one object.
            transfer: Size(2 << 20),
            output: Size(32 << 20),
            random_bytes: Size(1 << 20),
            log_lines: 200,
            log_bytes: Size(64 << 10),
        }
    }
}

fn stack_size<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Size, D::Error> {
    let size = Size::deserialize(deserializer)?;
    if !(16 << 10..=64 << 20).contains(&size.0) {
        return Err(de::Error::custom("the stack must be between 16Ki and 64Mi"));
    }
    Ok(size)
}

/// A limit that a plugin passed. The message names the limit and its setting, never the amount
/// used, so that it is the same on every call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "each message says it")]
pub enum Exceeded {
    #[error("is larger than {0} (limits.componentSize)")]
    ComponentSize(Size),
    #[error("takes longer than {0} to compile (limits.compileTime)")]
    CompileTime(Period),
    #[error("needs more than {0} of memory to compile (limits.compileMemory)")]
    CompileMemory(Size),
    #[error("used more than {0} fuel to start (limits.startFuel)")]
    StartFuel(u64),
    #[error("used more than {0} fuel (limits.fuel)")]
    Fuel(u64),
    #[error("ran for longer than {0} (limits.deadline)")]
    Deadline(Period),
    #[error("asked for more than {0} of memory (limits.memory)")]
    Memory(Size),
    #[error("used more than {0} of stack (limits.stack)")]
    Stack(Size),
    #[error("asked for more than {0} table elements (limits.tableElements)")]
    TableElements(usize),
    #[error("has more than {0} instances, memories or tables (limits.instances)")]
    Instances(usize),
    #[error("held more than {0} handles (limits.handles)")]
    Handles(usize),
    #[error("passed more than {0} to the host at once, or for one template (limits.transfer)")]
    Transfer(Size),
    #[error("gave more than {0} of patches and findings (limits.output)")]
    Output(Size),
    #[error("asked for more than {0} of random bytes at once (limits.randomBytes)")]
    RandomBytes(Size),
}

/// A number of bytes, written as a number or with `Ki`, `Mi` or `Gi`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Size(pub usize);

const UNITS: [(&str, usize); 3] = [("Gi", 1 << 30), ("Mi", 1 << 20), ("Ki", 1 << 10)];

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match UNITS
            .iter()
            .find(|(_, unit)| self.0 > 0 && self.0.is_multiple_of(*unit))
        {
            Some((suffix, unit)) => write!(f, "{}{suffix}", self.0 / unit),
            None => write!(f, "{}", self.0),
        }
    }
}

impl Serialize for Size {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Size {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Visitor;
        impl de::Visitor<'_> for Visitor {
            type Value = Size;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a size such as 65536, 512Ki, 64Mi or 1Gi")
            }

            fn visit_u64<E: de::Error>(self, bytes: u64) -> Result<Size, E> {
                self.visit_str(&bytes.to_string())
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<Size, E> {
                let (count, unit) = UNITS
                    .iter()
                    .find_map(|(suffix, unit)| Some((text.strip_suffix(suffix)?, *unit)))
                    .unwrap_or((text, 1));
                let bytes = count
                    .parse::<usize>()
                    .ok()
                    .and_then(|count| count.checked_mul(unit));
                bytes
                    .map(Size)
                    .ok_or_else(|| E::invalid_value(de::Unexpected::Str(text), &self))
            }
        }
        deserializer.deserialize_any(Visitor)
    }
}

impl JsonSchema for Size {
    fn schema_name() -> Cow<'static, str> {
        "Size".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": ["integer", "string"], "minimum": 0, "pattern": "^[0-9]+(Ki|Mi|Gi)?$"})
    }
}

/// A time of at most a day, written like `500ms` or `2m`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, JsonSchema)]
pub struct Period(#[schemars(with = "String")] pub Duration);

impl fmt::Display for Period {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        humantime::format_duration(self.0).fmt(f)
    }
}

impl Serialize for Period {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Period {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        humantime::parse_duration(&text)
            .ok()
            .filter(|time| *time <= Duration::from_secs(24 * 60 * 60))
            .map(Self)
            .ok_or_else(|| {
                de::Error::invalid_value(
                    de::Unexpected::Str(&text),
                    &"a time up to 24h, such as 500ms or 2s",
                )
            })
    }
}
