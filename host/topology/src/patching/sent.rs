//! Values that extensions are sent. A diff sends most of them four times, to `generate`, `validate`,
//! `changes` and the policies, so each keeps its JSON text.

use std::ops::{Deref, DerefMut};
use std::sync::OnceLock;

use capiwasm_protocol::{Json, Object};
use serde_json::Value;

/// A template that patches edit.
#[derive(Clone, Debug)]
pub struct Template {
    value: Value,
    sent: OnceLock<Object<'static>>,
}

impl Template {
    pub fn new(value: Value) -> Self {
        let sent = OnceLock::new();
        Self { value, sent }
    }

    pub fn to_value(&self) -> Value {
        self.value.clone()
    }

    pub fn as_sent(&self) -> Object<'_> {
        let sent = self.sent.get_or_init(|| Object::from(&self.value));
        sent.borrowed()
    }
}

impl Deref for Template {
    type Target = Value;

    fn deref(&self) -> &Value {
        &self.value
    }
}

/// This is the only way to edit it, so the text is never stale.
impl DerefMut for Template {
    fn deref_mut(&mut self) -> &mut Value {
        self.sent.take();
        &mut self.value
    }
}

/// The variable `builtin` with one section, such as `cluster` or `machineDeployment`.
#[derive(Clone, Debug)]
pub struct Builtin {
    key: &'static str,
    variable: Value,
    sent: OnceLock<Json<'static>>,
}

impl Builtin {
    pub fn new((key, section): (&'static str, Value)) -> Self {
        Self {
            key,
            variable: Value::from_iter([(key, section)]),
            sent: OnceLock::new(),
        }
    }

    pub fn to_section(&self) -> (&'static str, Value) {
        (self.key, self.variable[self.key].clone())
    }

    pub fn as_sent(&self) -> Json<'_> {
        let sent = self.sent.get_or_init(|| Json::from(&self.variable));
        sent.borrowed()
    }
}
