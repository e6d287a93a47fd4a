//! Registries that answer 429 Too Many Requests.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use super::registry::{Registry, response};
use super::run;
use crate::serving::marker;
use crate::support::Folder;

/// The next request with `part` in its path gets a 429 with these headers.
fn refuse_once(registry: &Registry, part: &'static str, headers: &[&str]) {
    let busy = response(429, headers, "");
    let has_refused = AtomicBool::new(false);
    registry.intercept(move |request| {
        let refuses = request.path.contains(part) && !has_refused.swap(true, Ordering::Relaxed);
        refuses.then(|| busy.clone())
    });
}

#[test]
fn a_pull_waits_as_long_as_it_is_told_to() {
    let registry = Registry::new();
    registry.publish(&marker(1));
    refuse_once(&registry, "manifests", &["Retry-After: 2"]);
    let started = Instant::now();
    run(&Folder::new(), &["pull", &registry.source()]).expect(0, &[]);
    assert!(started.elapsed() >= Duration::from_secs(2));
    assert_eq!(registry.requests().len(), 3);
}

#[test]
fn a_pull_tries_again_without_a_usable_time() {
    for headers in [
        &[][..],
        &["Retry-After: 0"],
        &["Retry-After: soon"],
        &["Retry-After: Thu, 01 Jan 2015 00:00:00 GMT"],
    ] {
        let registry = Registry::new();
        registry.publish(&marker(1));
        refuse_once(&registry, "blobs", headers);
        run(&Folder::new(), &["pull", &registry.source()]).expect(0, &[]);
        assert_eq!(registry.requests().len(), 3, "{headers:?}");
    }
}

#[test]
fn a_push_sends_its_body_again() {
    let (folder, registry) = (Folder::new(), Registry::new());
    refuse_once(&registry, "digest=", &[]);
    folder.write("a.wasm", marker(1));
    run(&folder, &["push", "a.wasm", &registry.source()]).expect(0, &[]);
    let requests = registry.requests();
    let uploads = requests.iter().filter(|request| request.body == marker(1));
    assert_eq!(uploads.count(), 2);
}

#[test]
fn a_wait_that_would_outlast_the_timeout_is_not_begun() {
    for header in [
        "Retry-After: 61",
        "Retry-After: 18446744073709551615",
        "Retry-After: Fri, 31 Dec 9999 23:59:59 GMT",
    ] {
        let registry = Registry::new();
        registry.answer("/", response(429, &[header], ""));
        run(&Folder::new(), &["pull", &registry.source()])
            .expect(2, &["answered 429", "--registry-timeout"]);
        assert_eq!(registry.requests().len(), 1, "{header}");
    }
}

#[test]
fn a_registry_that_stays_busy_is_asked_less_and_less_often() {
    let registry = Registry::new();
    registry.answer("/", response(429, &["Retry-After: 0"], ""));
    let arguments = ["pull", &registry.source(), "--registry-timeout=1700ms"];
    run(&Folder::new(), &arguments).expect(2, &["--registry-timeout"]);
    // After 0, 250 and 750 ms. The next would be after 1,750.
    assert!(registry.requests().len() <= 3);
}
