//! The metrics' names and labels, which are a public interface.

use std::fs;

use capiwasm_protocol::{Hook, PluginInfo};

use super::text::Page;
use super::{Counts, Event, HookCounts, Metrics, PluginCounts};
use crate::hooks::NO_PLUGIN;
use crate::lock;
use crate::pool::Load;
use crate::reload::Subject;

impl Metrics {
    pub fn page(&self, load: &Load, buffered_bytes: usize, lost_log_entries: u64) -> String {
        let mut page = Page::default();
        page.family("capiwasm_build_info", "gauge", "The version of capiwasm.")
            .sample(&[("version", env!("CARGO_PKG_VERSION"))], 1);
        page.family(
            "capiwasm_calls_running",
            "gauge",
            "Calls that hold a worker.",
        )
        .sample(&[], load.running);
        page.family(
            "capiwasm_calls_waiting",
            "gauge",
            "Calls that wait for a worker.",
        )
        .sample(&[], load.waiting);
        page.family(
            "capiwasm_buffered_bytes",
            "gauge",
            "Memory charged to calls in flight.",
        )
        .sample(&[], buffered_bytes);
        page.family(
            "capiwasm_log_entries_dropped_total",
            "counter",
            "Log entries that were lost.",
        )
        .sample(&[], lost_log_entries);
        if let Some(bytes) = resident_bytes() {
            page.family("process_resident_memory_bytes", "gauge", "Resident memory.")
                .sample(&[], bytes);
        }
        let counts = lock(&self.0);
        counts.write_server(&mut page);
        counts.write_plugins(&mut page);
        if let Some(reviews) = &counts.reviews {
            reviews.write(&mut page);
        } else {
            counts.write_compiling(&mut page);
            counts.write_calls(&mut page);
            counts.write_findings(&mut page);
            counts.write_usage(&mut page);
        }
        page.text
    }
}

impl Counts {
    fn write_server(&self, page: &mut Page) {
        for (event, name, help) in [
            (
                Event::Discovery,
                "capiwasm_discoveries_total",
                "Discovery calls.",
            ),
            (
                Event::Connection,
                "capiwasm_connections_total",
                "Connections to the hooks' address.",
            ),
            (
                Event::FailedHandshake,
                "capiwasm_tls_handshake_failures_total",
                "Failed TLS handshakes.",
            ),
        ] {
            page.family(name, "counter", help)
                .sample(&[], self.events[event as usize]);
        }
        let reloads = || {
            Subject::ALL
                .map(|subject| ("subject", subject.label()))
                .into_iter()
                .zip(&self.reloads)
        };
        page.family("capiwasm_reloads_total", "counter", "Reloads, by result.");
        for (subject, reloads) in reloads() {
            page.sample(&[subject, ("result", "accepted")], reloads.accepted);
            page.sample(&[subject, ("result", "rejected")], reloads.rejected);
        }
        page.family(
            "capiwasm_last_reload_successful",
            "gauge",
            "0 while the files on disk are not what is served.",
        );
        for (subject, reloads) in reloads() {
            page.sample(&[subject], u8::from(!reloads.is_out_of_date));
        }
    }

    fn write_calls(&self, page: &mut Page) {
        page.family("capiwasm_calls_total", "counter", "Hook calls.");
        for (labels, counts) in self.hooks() {
            page.sample(&labels, counts.calls);
        }
        page.family(
            "capiwasm_call_failures_total",
            "counter",
            "Hook calls that failed, by cause.",
        );
        for ([plugin, hook], counts) in self.hooks() {
            for (cause, count) in &counts.failures {
                page.sample(&[plugin, hook, ("cause", cause)], count);
            }
        }
        page.family(
            "capiwasm_call_duration_seconds",
            "histogram",
            "From a call's headers to its answer.",
        );
        for (labels, counts) in self.hooks() {
            page.histogram(&labels, &counts.seconds);
        }
    }

    fn write_plugins(&self, page: &mut Page) {
        page.family(
            "capiwasm_plugin_info",
            "gauge",
            "The code behind each plugin.",
        );
        for (plugin, info, _) in self.configured() {
            let version = format!("{:.64}", info.version);
            page.sample(
                &[plugin, ("digest", &info.digest), ("version", &version)],
                1,
            );
        }
        page.family(
            "capiwasm_patch_digest_info",
            "gauge",
            "The digest of each loaded plugin's code and settings.",
        );
        for (plugin, info, _) in self.configured() {
            if info.error.is_none() {
                page.sample(&[plugin, ("digest", &info.patch_digest)], 1);
            }
        }
        page.family(
            "capiwasm_plugin_loaded",
            "gauge",
            "0 for a plugin that cannot load.",
        );
        for (plugin, info, _) in self.configured() {
            page.sample(&[plugin], u8::from(info.error.is_none()));
        }
        page.family(
            "capiwasm_plugin_changes_total",
            "counter",
            "Reloads that put other code or settings behind a plugin's name.",
        );
        for (plugin, _, counts) in self.configured() {
            page.sample(&[plugin], counts.changes);
        }
    }

    fn write_compiling(&self, page: &mut Page) {
        page.family(
            "capiwasm_plugin_compiling",
            "gauge",
            "1 while a plugin's handlers fail because it is still compiling.",
        );
        for (name, counts) in &self.plugins {
            if **name != *NO_PLUGIN {
                page.sample(&[("plugin", &**name)], u8::from(counts.is_compiling));
            }
        }
    }

    fn write_findings(&self, page: &mut Page) {
        page.family("capiwasm_findings_total", "counter", "Findings, by rule.");
        for (plugin, _, counts) in self.configured() {
            for ((rule, level), count) in &counts.findings {
                page.sample(
                    &[plugin, ("rule", rule), ("level", &level.to_string())],
                    count,
                );
            }
        }
    }

    fn write_usage(&self, page: &mut Page) {
        page.family("capiwasm_call_fuel_total", "counter", "Fuel burnt.");
        for (plugin, _, counts) in self.configured() {
            page.sample(&[plugin], counts.fuel);
        }
        page.family(
            "capiwasm_call_fuel_ratio",
            "histogram",
            "A call's fuel as a share of its limit.",
        );
        for (plugin, _, counts) in self.configured() {
            page.histogram(&[plugin], &counts.fuel_share);
        }
        page.family(
            "capiwasm_call_memory_peak_bytes",
            "gauge",
            "The most memory that one call has used.",
        );
        for (plugin, _, counts) in self.configured() {
            page.sample(&[plugin], counts.peak_memory);
        }
        page.family(
            "capiwasm_call_memory_ratio",
            "histogram",
            "A call's memory as a share of its limit.",
        );
        for (plugin, _, counts) in self.configured() {
            page.histogram(&[plugin], &counts.memory_share);
        }
    }

    fn hooks(&self) -> impl Iterator<Item = ([(&str, &str); 2], &HookCounts)> {
        self.plugins.iter().flat_map(|(name, counts)| {
            Hook::ALL.map(|hook| {
                (
                    [("plugin", &**name), ("hook", hook.name())],
                    &counts.hooks[hook as usize],
                )
            })
        })
    }

    fn configured(&self) -> impl Iterator<Item = ((&str, &str), &PluginInfo, &PluginCounts)> {
        self.plugins
            .iter()
            .filter_map(|(name, counts)| Some((("plugin", &**name), counts.info.as_ref()?, counts)))
    }
}

/// Known on Linux only.
fn resident_bytes() -> Option<u64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let kibibytes = status.split_once("VmRSS:")?.1.split_whitespace().next()?;
    Some(kibibytes.parse::<u64>().ok()? << 10)
}
