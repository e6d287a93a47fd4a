//! The CRDs of templates, which are all that is kept between requests.
//!
//! The kubeadm CRDs alone have megabytes, and reading and compiling them takes several times as long
//! as the review of a Cluster. So those of `admission.templates` are read ahead, on a thread of their
//! own. A review reads CRDs itself only if that has failed, or if it needs others.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use capiwasm_live::{ReadError, Reader, Resource, in_parallel};
use capiwasm_manifest::Document;
use capiwasm_topology::Crds;
use serde_json::{Value, json};
use tracing::{info, warn};

/// No review uses CRDs that were read longer ago.
const LIFETIME: Duration = Duration::from_secs(60);

/// It leaves the next reading a third of the lifetime.
const REFRESH_AFTER: Duration = Duration::from_secs(40);

/// How long a start or a reload waits for the first reading. An API server that is slow or away
/// must not keep the webhook from becoming ready.
const WARM_UP: Duration = Duration::from_secs(3);

type Names = BTreeSet<String>;

pub struct CrdCache {
    readings: Arc<Readings>,
    /// Dropping it ends the thread that reads ahead.
    _keep_reading: Sender<()>,
}

struct Readings {
    reader: Arc<Reader>,
    by_names: Mutex<BTreeMap<Names, Reading>>,
}

struct Reading {
    started: Instant,
    /// The `resourceVersion` of each CRD that exists.
    versions: BTreeMap<String, Value>,
    /// They keep the schemas that they have compiled.
    crds: Arc<Crds>,
}

impl CrdCache {
    /// Reads the CRDs `ahead`, and keeps them fresh until it is dropped.
    pub fn start(reader: Arc<Reader>, ahead: Names) -> Self {
        let readings = Arc::new(Readings {
            reader,
            by_names: Mutex::default(),
        });
        let (keep_reading, dropped) = mpsc::channel();
        if !ahead.is_empty() {
            let (is_warm, warmed) = mpsc::channel();
            let readings = readings.clone();
            // Without the thread, reviews read the CRDs themselves.
            _ = thread::Builder::new()
                .spawn(move || readings.keep_fresh(&ahead, &is_warm, &dropped));
            _ = warmed.recv_timeout(WARM_UP);
        }
        Self {
            readings,
            _keep_reading: keep_reading,
        }
    }

    /// Those of these CRDs that exist, and perhaps others.
    pub fn get(&self, names: &Names, deadline: Instant) -> Result<Arc<Crds>, ReadError> {
        match self.readings.fresh(names) {
            Some(crds) => Ok(crds),
            None => self.readings.read(names, deadline),
        }
    }
}

impl Readings {
    fn lock(&self) -> MutexGuard<'_, BTreeMap<Names, Reading>> {
        self.by_names.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn keep_fresh(&self, names: &Names, is_warm: &Sender<()>, dropped: &Receiver<()>) {
        let mut was_read = false;
        loop {
            let read = self.read(names, Instant::now() + LIFETIME);
            match &read {
                Ok(_) if was_read => {}
                Ok(_) => info!("CRDs read ahead"),
                Err(error) => warn!(%error, "cannot read CRDs ahead, so reviews are slower"),
            }
            was_read = read.is_ok();
            _ = is_warm.send(());
            if dropped.recv_timeout(REFRESH_AFTER) != Err(RecvTimeoutError::Timeout) {
                return;
            }
        }
    }

    /// Another set of names will do only if all of these were found in it. A CRD that was missing may
    /// be that of a provider which is being installed, so the first review that needs it asks again.
    fn fresh(&self, names: &Names) -> Option<Arc<Crds>> {
        let mut readings = self.lock();
        readings.retain(|_, reading| reading.started.elapsed() < LIFETIME);
        let complete = readings.values().find(|reading| reading.has_all(names));
        Some(complete.or(readings.get(names))?.crds.clone())
    }

    fn read(&self, names: &Names, deadline: Instant) -> Result<Arc<Crds>, ReadError> {
        let started = Instant::now();
        let found = in_parallel(&Vec::from_iter(names), |name| {
            self.reader.get(&Resource::crds(), None, name, deadline)
        })?;
        let found: Vec<_> = found.into_iter().flatten().collect();
        let versions = found.iter().map(name_and_version).collect();
        let crds = self
            .unchanged(names, &versions)
            .unwrap_or_else(|| compiled(found));
        let reading = Reading {
            started,
            versions,
            crds: crds.clone(),
        };
        self.lock().insert(names.clone(), reading);
        Ok(crds)
    }

    fn unchanged(&self, names: &Names, versions: &BTreeMap<String, Value>) -> Option<Arc<Crds>> {
        let readings = self.lock();
        let last = readings.get(names)?;
        (last.versions == *versions).then(|| last.crds.clone())
    }
}

impl Reading {
    fn has_all(&self, names: &Names) -> bool {
        names.iter().all(|name| self.versions.contains_key(name))
    }
}

fn name_and_version(crd: &Document) -> (String, Value) {
    let version = crd.value["metadata"]["resourceVersion"].clone();
    (crd.name().unwrap_or_default().to_owned(), version)
}

/// A schema is compiled when it is first asked for, so this asks for each.
fn compiled(documents: Vec<Document>) -> Arc<Crds> {
    let samples: Vec<_> = documents.iter().flat_map(samples_of).collect();
    let crds = Crds::default().with_installed(documents);
    for sample in &samples {
        crds.schema_of(sample);
    }
    Arc::new(crds)
}

/// An empty object in each version of a CRD.
fn samples_of(crd: &Document) -> impl Iterator<Item = Value> {
    let spec = &crd.value["spec"];
    let group = spec["group"].as_str().unwrap_or_default();
    let versions = spec["versions"].as_array().into_iter().flatten();
    versions.filter_map(move |version| {
        let api_version = format!("{group}/{}", version["name"].as_str()?);
        Some(json!({"apiVersion": api_version, "kind": spec["names"]["kind"]}))
    })
}
