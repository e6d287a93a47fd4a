mod interrupt;
mod markdown;
mod report;
mod text;

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::ensure;
use capiwasm_manifest::to_json;
use capiwasm_project::{Comparison, Selection};
use capiwasm_review::diff::{ClassDiff, ClusterDiff, Secrets, Totals, Update, Verdict};
use capiwasm_topology::Apply;
use serde::Serialize;

use crate::offline::{self, OfflineArgs};
use crate::{exit, print};
use report::Report;

/// Show what an update changes in each Cluster, and which machines it replaces
#[derive(clap::Args)]
#[command(
    after_help = "A side is a file, a folder, - for standard input, or git:REV[:PATH]. Each uses its own \
capiwasm.yaml and its own plugin files.

Examples:
  capiwasm diff git:HEAD .
  capiwasm diff old.yaml new.yaml
  capiwasm diff git:origin/main:fleet fleet --fail-on replace
  capiwasm diff git:origin/main . -o markdown --hide-values > comment.md"
)]
pub struct Args {
    /// What is live
    old: PathBuf,

    /// What is to be applied
    new: PathBuf,

    /// How the Clusters are applied. It decides whether a variable's changed default reaches them
    #[arg(long, value_name = "HOW", value_enum, default_value_t = ApplyArg::Server)]
    apply: ApplyArg,

    /// What makes the exit status 1
    #[arg(long, value_name = "LEVEL", value_enum, default_value_t = FailOn::Refuse)]
    fail_on: FailOn,

    /// Show no field's value, and no message that could quote one. Secrets are always hidden
    #[arg(long)]
    hide_values: bool,

    /// The output's format
    #[arg(short, long, value_name = "FORMAT", value_enum, default_value_t = Format::Text)]
    output: Format,

    #[command(flatten)]
    offline: OfflineArgs,
}

#[derive(Clone, Copy, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
enum ApplyArg {
    /// kubectl apply --server-side, and Flux
    Server,
    /// Plain kubectl apply, and Argo CD unless told otherwise
    Client,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum FailOn {
    /// Any verdict but unchanged
    Change,
    /// The verdicts replaced, removed, unknown and refused
    Replace,
    /// The verdict refused
    Refuse,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// Grouped by cause, for a terminal
    Text,
    /// The same for a pull request's comment, cut to fit one
    Markdown,
    /// Every Cluster in full
    Json,
}

/// All that a diff found. It is also the JSON output.
#[derive(Serialize)]
struct Outcome {
    /// Whether nothing crosses `--fail-on`.
    passed: bool,
    apply: ApplyArg,
    /// How many Clusters have each verdict.
    summary: BTreeMap<Verdict, usize>,
    machines: Totals,
    clusters: Vec<ClusterDiff>,
    classes: Vec<ClassDiff>,
}

impl Outcome {
    /// The gravest verdict of any Cluster or class.
    fn gravest(&self) -> Verdict {
        let clusters = self.clusters.iter().map(|diff| diff.verdict);
        let classes = self.classes.iter().map(|diff| diff.verdict);
        clusters.chain(classes).fold(Verdict::Unchanged, Ord::max)
    }
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    ensure!(
        [&args.old, &args.new]
            .iter()
            .any(|side| side.as_os_str() != "-"),
        "only one side can be standard input"
    );
    let outcome = compare(&args)?;
    match args.output {
        Format::Text => write!(
            anstream::stdout(),
            "{}",
            text::format(&Report::of(&outcome))
        )?,
        Format::Markdown => write!(io::stdout(), "{}", markdown::format(&Report::of(&outcome)))?,
        Format::Json => writeln!(io::stdout(), "{}", to_json(&outcome))?,
    }
    Ok(exit::status(outcome.passed))
}

fn compare(args: &Args) -> anyhow::Result<Outcome> {
    interrupt::remove_copies_first()?;
    let comparison = Comparison::read(&args.old, &args.new, &args.offline.options())?;
    let states = comparison
        .projects
        .iter()
        .flat_map(|project| [&project.old, &project.new]);
    let names: Vec<_> = states
        .flat_map(|state| state.fleet.cluster_names())
        .collect();
    let selection = Selection::new(args.offline.clusters());
    selection.check(&names)?;
    if names.is_empty() {
        return Err(Selection::nothing_to_select().into());
    }
    let notes = comparison
        .projects
        .iter()
        .flat_map(|project| &project.notes);
    for note in notes.chain(&comparison.notes) {
        print::line(&format!("note: {}", note.message));
    }
    let mut outcome = Outcome {
        passed: false,
        apply: args.apply,
        summary: Verdict::ALL.map(|verdict| (verdict, 0)).into(),
        machines: Totals::of(&[]),
        clusters: Vec::new(),
        classes: Vec::new(),
    };
    for project in &comparison.projects {
        let mut update = Update::new(&project.old.fleet, &project.new.fleet);
        let documents = project.old.documents.iter().chain(&project.new.documents);
        update.secrets = Secrets::new(documents.filter(|document| document.kind() == "Secret"));
        update.apply = match args.apply {
            ApplyArg::Server => Apply::Server,
            ApplyArg::Client => Apply::Client,
        };
        let all = update.cluster_names();
        let names: Vec<_> = all
            .iter()
            .copied()
            .filter(|name| selection.includes(name))
            .collect();
        if names.len() == all.len() {
            outcome.classes.extend(update.unused_classes());
        }
        let Ok(()) = offline::in_order(
            &names,
            |name| update.cluster(name),
            |_, diff| {
                *outcome.summary.entry(diff.verdict).or_default() += 1;
                outcome.clusters.push(diff);
                Ok::<_, Infallible>(())
            },
        );
    }
    outcome.machines = Totals::of(&outcome.clusters);
    let least_failing = match args.fail_on {
        FailOn::Change => Verdict::Changed,
        FailOn::Replace => Verdict::Unknown,
        FailOn::Refuse => Verdict::Refused,
    };
    outcome.passed = outcome.gravest() < least_failing;
    if args.hide_values {
        outcome
            .clusters
            .iter_mut()
            .for_each(ClusterDiff::hide_values);
        outcome.classes.iter_mut().for_each(ClassDiff::hide_values);
    }
    Ok(outcome)
}
