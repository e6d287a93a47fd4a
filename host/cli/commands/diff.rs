mod json;
mod markdown;
mod report;
mod text;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::ensure;
use capiwasm_manifest::{Error, to_json};
use capiwasm_project::{Comparison, LiveOptions, Review, ReviewOptions, Selection, Values};
use capiwasm_review::diff::{Finding, Verdict};
use capiwasm_topology::Apply;

use crate::live_args::LiveArgs;
use crate::offline::{self, OfflineArgs};
use crate::{exit, print};
use json::Json;
use report::Report;

/// Show what an update changes in each Cluster, and which machines it replaces
#[derive(clap::Args)]
#[command(
    mut_arg("config", |flag| flag.help("One config file for both sides [default: each side's nearest capiwasm.yaml, and those below it]")),
    mut_arg("allow_exec", |flag| flag.help("Trust the sides' files: they may run `command` inputs, read outside the repository, call new URLs, use the job's registry logins and raise limits")),
    after_help = "A side is a file, a folder, - for standard input, or git:REV[:PATH]. Each uses its own \
capiwasm.yaml and its own plugin files. --plugin changes only the new side, unless the old side has no plugin of that name. \
The old side may also be the management cluster itself, as live: or live:CONTEXT, or an export of it.

Examples:
  capiwasm diff git:HEAD .
  capiwasm diff live: .
  capiwasm diff old.yaml new.yaml
  capiwasm diff git:origin/main:fleet fleet --fail-on replace
  capiwasm diff git:origin/main . -o markdown --hide-values > comment.md"
)]
pub struct Args {
    /// The old side: what is live now
    old: PathBuf,

    /// The new side: what you are about to apply
    new: PathBuf,

    /// How the Clusters are applied. It decides whether a variable's changed default reaches them
    /// [default: server, or for a live object the way that it was applied last]
    #[arg(long, value_name = "HOW", value_enum)]
    apply: Option<ApplyArg>,

    /// Which verdicts make the exit status 1. A policy violation always does
    #[arg(long, value_name = "LEVEL", value_enum, default_value_t = FailOn::Refuse)]
    fail_on: FailOn,

    /// Show no field's value, and no message that could quote one
    #[arg(long)]
    hide_values: bool,

    /// Show sensitive values too: secrets, values from --env-file, and what is computed from them
    #[arg(long, conflicts_with = "hide_values")]
    show_values: bool,

    /// The output format
    #[arg(short, long, value_name = "FORMAT", value_enum, default_value_t = Format::Text)]
    output: Format,

    /// With a management cluster or an export as the old side, the git revision whose policies apply
    /// too [default: the pull request's target branch, or else the default branch]
    #[arg(long, value_name = "REV")]
    policies_from: Option<String>,

    #[command(flatten)]
    offline: OfflineArgs,

    #[command(flatten)]
    live: LiveArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum ApplyArg {
    /// kubectl apply --server-side, and Flux
    Server,
    /// Plain kubectl apply, and Argo CD unless told otherwise
    Client,
}

impl From<ApplyArg> for Apply {
    fn from(argument: ApplyArg) -> Self {
        match argument {
            ApplyArg::Server => Self::Server,
            ApplyArg::Client => Self::Client,
        }
    }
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

impl FailOn {
    fn least_verdict(self) -> Verdict {
        match self {
            Self::Change => Verdict::Changed,
            Self::Replace => Verdict::Unknown,
            Self::Refuse => Verdict::Refused,
        }
    }
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// Grouped by cause, for a terminal
    Text,
    /// The same report, shortened to fit a pull request comment
    Markdown,
    /// Every Cluster in full
    Json,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    ensure!(
        [&args.old, &args.new]
            .iter()
            .any(|side| side.as_os_str() != "-"),
        "only one side can be standard input"
    );
    ensure!(
        !args.new.to_string_lossy().starts_with("live:"),
        "only the old side can be a management cluster"
    );
    offline::remove_copies_first()?;
    let review = review(&args)?;
    let passed = review.most_serious() < args.fail_on.least_verdict()
        && !review.findings().any(Finding::is_violation);
    review
        .configs()
        .into_iter()
        .for_each(offline::announce_config);
    match args.output {
        Format::Text => write!(anstream::stdout(), "{}", text::format(&Report::of(&review)))?,
        Format::Markdown => write!(io::stdout(), "{}", markdown::format(&Report::of(&review)))?,
        Format::Json => writeln!(io::stdout(), "{}", to_json(&Json::of(&review, passed)))?,
    }
    Ok(exit::status(passed))
}

fn review(args: &Args) -> Result<Review, Error> {
    let apply = args.apply.map(Into::into);
    let access = LiveOptions {
        apply,
        policies_from: args.policies_from.clone(),
        ..args.live.options()
    };
    let comparison = Comparison::read(&args.old, &args.new, &args.offline.options(), &access)?;
    if let Some(name) = &comparison.live_name {
        print::line(&format!("live: {name}"));
    }
    let values = match (args.show_values, args.hide_values) {
        (true, _) => Values::All,
        (_, true) => Values::None,
        _ => Values::Harmless,
    };
    comparison.review(&ReviewOptions {
        apply,
        selection: Selection::new(args.offline.clusters(), args.offline.selector()),
        values,
    })
}
