//! Builds kustomizations, charts and what Flux and Argo CD apply, with the real programs.
//!
//! The files may come from a stranger's pull request, so no program sees the repository. A
//! [`Build`](build::Build) reads what is needed through the side's bounds, takes out all that is
//! remote, and hands the [program](program) a private copy. What it cannot build becomes a
//! [`Gap`](capiwasm_manifest::Gap), and an object that it cannot vouch for has an
//! [`Uncertainty`](capiwasm_manifest::Uncertainty).

mod build;
mod chart;
#[cfg(target_os = "linux")]
mod confine;
mod delivery;
mod digest;
mod edit;
mod helm;
mod kustomization;
mod kustomize;
mod marks;
mod program;
mod repository;
mod scratch;
pub mod signs;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use capiwasm_manifest::{
    Builder, Document, Entry, Error, GapKind, Loaded, Loader, Reached, Release,
};

use build::Build;
use chart::Chart;
pub use delivery::{destination_of, is_same_url, own_urls};
pub use digest::fingerprint_of;
use helm::Install;
use kustomization::Tree;
pub use program::Runs;
use repository::Repository;
pub use repository::repository_of;
pub use scratch::{Scratch, remove_copies_and};

/// Finds a packaged chart that was downloaded and not committed, by its path in the repository.
pub type Downloads = fn(&Path) -> Option<PathBuf>;

/// Builds the inputs of one management cluster.
#[derive(Clone, Debug, Default)]
pub struct Builders {
    /// The runs so far, which the sides of a diff share.
    pub runs: Arc<Runs>,
    /// The URLs by which Flux and Argo CD know the repository. With none, they are [inferred](own_urls).
    pub urls: Vec<String>,
    /// The namespace of a release that names none.
    pub namespace: String,
    /// For a revision, which has only what was committed.
    pub downloads: Option<Downloads>,
}

impl Builder for Builders {
    fn kustomize(&self, folder: &Path, reached: Reached, loader: &Loader) -> Result<Loaded, Error> {
        let repository = Repository::around(folder, self, loader);
        repository.require(folder)?;
        let mut build = Build::new(&repository);
        let tree = Tree::of(&mut build, folder, |_| {});
        let subject = repository.subject("kustomization", folder);
        // A kustomization that was only found, and has nothing to do with us, needs no program.
        if reached == Reached::Found && !build.is_related && !build.has_deliveries {
            let mut loaded = build.finish(&subject, tree.map(|_| Vec::new()))?;
            loaded.gaps.retain(|gap| gap.kind == GapKind::Unavailable);
            return Ok(loaded);
        }
        let documents = tree.and_then(|tree| kustomize::build(&mut build, &tree));
        build.finish(&subject, documents).map(as_input)
    }

    fn helm(&self, release: &Release, loader: &Loader) -> Result<Loaded, Error> {
        let repository = Repository::around(&release.chart, self, loader);
        for path in release.values.iter().chain([&release.chart]) {
            repository.require(path)?;
        }
        let mut subject = repository.subject("chart", &release.chart);
        if let Some(name) = &release.name {
            subject.name = format!("{} (release {name})", subject.name);
        }
        let loaded = Build::new(&repository).carry_out(&subject, |build| {
            let mut values = Vec::new();
            for file in &release.values {
                values.push(build.read_text(file)?);
            }
            let namespace = release.namespace.as_ref().unwrap_or(&self.namespace);
            build.depends_on(&format!("{:?} {namespace}", release.name));
            let chart = Chart::read(build, &release.chart)?;
            let mut install = Install::new(release.name.as_ref().unwrap_or(&chart.name), namespace);
            for text in values {
                install.add_values(build, text);
            }
            helm::template(build, &chart, &install)
        });
        loaded.map(as_input)
    }

    fn follow(
        &self,
        entries: &[&Entry],
        beside: &[Document],
        loader: &Loader,
    ) -> Result<Loaded, Error> {
        delivery::follow(self, entries, beside, loader)
    }

    fn sources(&self, folder: &Path, loader: &Loader) -> Vec<PathBuf> {
        let repository = Repository::around(folder, self, loader);
        let mut build = Build::new(&repository);
        // What is wrong with it is reported when it is built.
        _ = Tree::of(&mut build, folder, |_| {});
        build.files
    }

    fn is_related_chart(&self, chart: &Path, loader: &Loader) -> bool {
        let repository = Repository::around(chart, self, loader);
        let mut build = Build::new(&repository);
        _ = Chart::read(&mut build, chart);
        build.is_related
    }
}

fn as_input(mut loaded: Loaded) -> Loaded {
    for gap in &mut loaded.gaps {
        if gap.kind == GapKind::Failed {
            gap.kind = GapKind::FailedInput;
        }
    }
    loaded
}
