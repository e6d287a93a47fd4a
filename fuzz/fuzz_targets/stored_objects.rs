//! Objects as an API server stores them, with `managedFields` and the last applied configuration,
//! and the files that are applied over them.

#![no_main]

use std::collections::{BTreeMap, BTreeSet};

use capiwasm_fuzz::{load, parts};
use capiwasm_topology::{Absence, Apply, Environment, Fleet, LiveFleet, ObjectKey};

libfuzzer_sys::fuzz_target!(|input: &str| {
    let [stored, files] = parts(input);
    let (Ok(stored), Ok(files)) = (load(stored, None), load(files, None)) else {
        return;
    };
    let environment = Environment::default();
    let namespace = &environment.namespace;
    let in_files: BTreeSet<_> = files
        .iter()
        .map(|file| ObjectKey::of(file, namespace))
        .collect();
    for apply in [None, Some(Apply::Client), Some(Apply::Server)] {
        let live = LiveFleet::new(stored.clone(), namespace);
        let absences: BTreeMap<_, _> = live
            .written()
            .filter(|(key, _)| !in_files.contains(key))
            .map(|(key, _)| (key.clone(), Absence::Foreign))
            .collect();
        let foreign: Vec<_> = absences.keys().cloned().collect();
        let (written, _) = live.apply(files.clone(), absences, &environment, apply);

        // An object that the files never had is not theirs to delete.
        let after: BTreeSet<_> = written
            .after
            .iter()
            .map(|object| ObjectKey::of(object, namespace))
            .collect();
        assert!(foreign.iter().all(|key| after.contains(key)));
        Fleet::new(written.after, environment.clone());
    }
});
