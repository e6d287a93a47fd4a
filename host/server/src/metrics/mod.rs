//! What the server counts. Every label's value comes from the config, from a plugin's declarations
//! or from a fixed list, never from a request, and a removed plugin takes its series with it.

mod page;
mod reviews;
mod text;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use capiwasm_protocol::{Cause, Hook, Level, PluginInfo};

use crate::hooks::NO_PLUGIN;
use crate::lock;
use crate::outcome::Outcome;
use crate::plugin_set::PluginSet;
use crate::reload::Subject;
use reviews::ReviewCounts;
pub(crate) use text::CONTENT_TYPE;
use text::Histogram;

/// 0.2 is Cluster API's guideline for a hook.
const SECONDS: &[f64] = &[
    0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.2, 0.5, 1.0, 2.5, 5.0, 10.0,
];
const SHARE_OF_LIMIT: &[f64] = &[0.01, 0.05, 0.1, 0.25, 0.5, 0.8, 0.95];

/// These series start at zero, since `increase` cannot see a counter's first value.
const CAUSES: [Cause; 11] = [
    Cause::BadRequest,
    Cause::UnknownHandler,
    Cause::NotLoaded,
    Cause::DigestMismatch,
    Cause::Refused,
    Cause::Error,
    Cause::Trap,
    Cause::Limit,
    Cause::BadOutput,
    Cause::Timeout,
    Cause::Overloaded,
];

/// Something that is only counted.
#[derive(Clone, Copy)]
pub(crate) enum Event {
    Discovery,
    Connection,
    FailedHandshake,
}

#[derive(Default)]
pub(crate) struct Metrics(Mutex<Counts>);

#[derive(Default)]
struct Counts {
    events: [u64; 3],
    reloads: [Reloads; Subject::ALL.len()],
    plugins: BTreeMap<Arc<str>, PluginCounts>,
    /// Only `admit` has these, and it has no hook calls.
    reviews: Option<ReviewCounts>,
}

#[derive(Default)]
struct Reloads {
    accepted: u64,
    rejected: u64,
    is_out_of_date: bool,
}

struct PluginCounts {
    /// None for [`NO_PLUGIN`], and during a plugin's first compilation.
    info: Option<PluginInfo>,
    is_compiling: bool,
    changes: u64,
    hooks: [HookCounts; Hook::ALL.len()],
    findings: BTreeMap<(String, Level), u64>,
    fuel: u64,
    fuel_share: Histogram,
    peak_memory: u64,
    memory_share: Histogram,
}

struct HookCounts {
    calls: u64,
    failures: BTreeMap<&'static str, u64>,
    seconds: Histogram,
}

impl Metrics {
    pub fn count(&self, event: Event) {
        lock(&self.0).events[event as usize] += 1;
    }

    pub fn reloaded(&self, subject: Subject, accepted: bool) {
        let reloads = &mut lock(&self.0).reloads[subject as usize];
        reloads.accepted += u64::from(accepted);
        reloads.rejected += u64::from(!accepted);
        reloads.is_out_of_date = !accepted;
    }

    /// Notes that the files on disk are not what is served, though no reload was rejected.
    pub fn out_of_date(&self, subject: Subject) {
        lock(&self.0).reloads[subject as usize].is_out_of_date = true;
    }

    pub fn up_to_date(&self, subject: Subject) {
        lock(&self.0).reloads[subject as usize].is_out_of_date = false;
    }

    /// Follows a new set of plugins. Those that stay keep their counts.
    pub fn follow(&self, set: &PluginSet) {
        let plugins = &mut lock(&self.0).plugins;
        plugins.retain(|name, _| set.plugins.contains_key(name) || **name == *NO_PLUGIN);
        plugins.entry(NO_PLUGIN.into()).or_default();
        for (name, info) in &set.plugins {
            let counts = plugins.entry(name.clone()).or_default();
            counts.changes += u64::from(set.replaced(name).is_some());
            counts.is_compiling = set.compiling.contains_key(name);
            // Until the result is known, a broken plugin stays broken, so that its alert holds.
            if !counts.is_compiling {
                counts.follow(info);
            }
        }
    }

    pub fn answered(&self, plugin: &str, hook: Hook, elapsed: Duration, outcome: &Outcome) {
        if let Some(counts) = lock(&self.0).plugins.get_mut(plugin) {
            counts.answered(hook, elapsed, outcome);
        }
    }
}

impl PluginCounts {
    fn follow(&mut self, info: &PluginInfo) {
        if self.info.as_ref() == Some(info) {
            return;
        }
        let declared = info.rules.iter().map(|rule| {
            let key = (rule.id.clone(), rule.level);
            let count = self.findings.get(&key).copied().unwrap_or(0);
            (key, count)
        });
        self.findings = declared.collect();
        self.peak_memory = 0;
        self.info = Some(info.clone());
    }

    fn answered(&mut self, hook: Hook, elapsed: Duration, outcome: &Outcome) {
        let counts = &mut self.hooks[hook as usize];
        counts.calls += 1;
        counts.seconds.observe(elapsed.as_secs_f64());
        if let Some(failure) = &outcome.failure {
            *counts.failures.entry(failure.cause.label()).or_default() += 1;
        }
        for (rule, count) in &outcome.counts {
            *self.findings.entry(rule.clone()).or_default() += count;
        }
        if let Some(usage) = outcome.usage {
            let share = |used: u64, limit: u64| used as f64 / limit.max(1) as f64;
            self.fuel = self.fuel.wrapping_add(usage.fuel);
            self.fuel_share.observe(share(usage.fuel, usage.fuel_limit));
            self.peak_memory = self.peak_memory.max(usage.memory);
            self.memory_share
                .observe(share(usage.memory, usage.memory_limit));
        }
    }
}

impl Default for PluginCounts {
    fn default() -> Self {
        Self {
            info: None,
            is_compiling: false,
            changes: 0,
            hooks: Hook::ALL.map(|_| HookCounts {
                calls: 0,
                failures: CAUSES.map(|cause| (cause.label(), 0)).into(),
                seconds: Histogram::new(SECONDS),
            }),
            findings: BTreeMap::new(),
            fuel: 0,
            fuel_share: Histogram::new(SHARE_OF_LIMIT),
            peak_memory: 0,
            memory_share: Histogram::new(SHARE_OF_LIMIT),
        }
    }
}
