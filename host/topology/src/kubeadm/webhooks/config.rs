//! The rules for a kubeadm configuration, in any of the kinds. See `Validate` in the bootstrap
//! provider's `kubeadmconfig.go`.
//!
//! It also asks for the name and key of each Secret, which the CRDs have required before it runs.

use std::collections::HashSet;

use serde_json::Value;

use super::{Rule, fault_if, has, item_faults};
use crate::json;
use crate::kinds::Fault;

pub const RULES: &[Rule] = &[
    file_has_one_source,
    file_paths_are_unique,
    password_has_one_source,
    ignition_settings_need_its_format,
    ignition_lacks_features_of_cloud_init,
    disk_layout_fits_the_disk,
    discovery_user_has_one_login,
];

/// See `validateFiles`.
fn file_has_one_source(config: &Value) -> Vec<Fault> {
    let message = "a file has both content and contentFrom";
    item_faults(config, "files", "contentFrom", message, |file| {
        has(file, "content") && has(file, "contentFrom")
    })
}

/// See `validateFiles`. It refuses the second file even if that has `append`.
fn file_paths_are_unique(config: &Value) -> Vec<Fault> {
    let mut seen = HashSet::new();
    let message = "two files have the same path";
    item_faults(config, "files", "path", message, |file| {
        !seen.insert(json::text(file, "path"))
    })
}

/// See `validateUsers`.
fn password_has_one_source(config: &Value) -> Vec<Fault> {
    let message = "a user has both passwd and passwdFrom";
    item_faults(config, "users", "passwdFrom", message, |user| {
        has(user, "passwd") && has(user, "passwdFrom")
    })
}

/// See `validateIgnition`.
fn ignition_settings_need_its_format(config: &Value) -> Vec<Fault> {
    fault_if(
        has(config, "ignition") && config["format"] != "ignition",
        "ignition",
        "ignition is set, but format is not ignition",
    )
}

/// See `validateIgnition`.
fn ignition_lacks_features_of_cloud_init(config: &Value) -> Vec<Fault> {
    if config["format"] != "ignition" {
        return Vec::new();
    }

    let (partitions, filesystems) = ("diskSetup.partitions", "diskSetup.filesystems");
    [
        fault_if(
            has(config, "bootCommands"),
            "bootCommands",
            "Ignition does not support bootCommands",
        ),
        unsupported_by_ignition(config, "users", "inactive", "inactive users", |flag| {
            flag == true
        }),
        unsupported_by_ignition(config, "files", "encoding", "gzipped files", |encoding| {
            encoding == "gzip" || encoding == "gzip+base64"
        }),
        unsupported_by_ignition(
            config,
            partitions,
            "tableType",
            "a tableType other than gpt",
            |table| table != "gpt",
        ),
        unsupported_by_ignition(config, filesystems, "replaceFS", "replaceFS", |_| true),
        unsupported_by_ignition(config, filesystems, "partition", "partition", |_| true),
    ]
    .concat()
}

/// A fault for each item of `list` whose field `key` has a value for which `is_unsupported` holds.
fn unsupported_by_ignition(
    config: &Value,
    list: &str,
    key: &str,
    what: &str,
    is_unsupported: fn(&Value) -> bool,
) -> Vec<Fault> {
    let message = format!("Ignition does not support {what}");
    item_faults(config, list, key, &message, |item| {
        item.get(key).is_some_and(is_unsupported)
    })
}

/// See `validateDiskSetup`.
fn disk_layout_fits_the_disk(config: &Value) -> Vec<Fault> {
    let message = "a diskLayout adds up to more than 100 percent";
    item_faults(
        config,
        "diskSetup.partitions",
        "diskLayout",
        message,
        |disk| {
            let parts = json::items(disk, "diskLayout").iter();
            let shares = parts.filter_map(|part| part["percentage"].as_f64());
            shares.sum::<f64>() > 100.0
        },
    )
}

/// See `Validate` itself.
fn discovery_user_has_one_login(config: &Value) -> Vec<Fault> {
    let at = "joinConfiguration.discovery.file.kubeConfig.user";
    fault_if(
        json::get(config, at).is_some_and(|user| has(user, "authProvider") && has(user, "exec")),
        at,
        "the discovery file's user has both authProvider and exec",
    )
}
