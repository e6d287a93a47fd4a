mod explanation;
mod layout;

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use capiwasm_manifest::words::count;
use capiwasm_manifest::{Diagnostic, Level};
use capiwasm_policy::InForce;
use capiwasm_protocol::{ClusterName, LogLevel};
use capiwasm_review::diff::{Finding, Gate, idle_policies};
use capiwasm_review::secrets::{Mask, Outcome, Secrets, Side};
use capiwasm_topology::{Fleet, RenderOptions, Rendered, Report};

use self::layout::{Format, Layout};
use crate::offline::{self, Messages, OfflineArgs};
use crate::{exit, print};

/// Print the objects that the topology controller would apply for each Cluster
#[derive(clap::Args)]
#[command(
    mut_arg("config", |flag| flag.help("The config file [default: the nearest capiwasm.yaml at or above the inputs, else the working directory]")),
    after_help = "A Cluster that Cluster API would refuse, or that violates a policy, is left out, and the exit status is then 1.

Examples:
  capiwasm render class.yaml cluster.yaml
  capiwasm render --explain --cluster eu-7 fleet/
  capiwasm render --env-file prod.env --crds crds/ -o json clusterclass.yaml cluster-template.yaml
  capiwasm render overlays/prod/kustomization.yaml"
)]
pub struct Args {
    /// Files or folders with classes, templates and Clusters, or - for standard input
    /// [default: the config's inputs]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// Show what set each field, why a patch did nothing, and what each plugin used
    #[arg(long)]
    explain: bool,

    /// Show sensitive values in messages and explanations. The objects always have them
    #[arg(long)]
    show_values: bool,

    /// The output format [default: yaml, or with --explain a report for people]
    #[arg(short, long, value_name = "FORMAT", value_enum)]
    output: Option<Format>,

    #[command(flatten)]
    offline: OfflineArgs,
}

/// One Cluster's part of the output, made on a worker thread.
struct Piece {
    text: Option<String>,
    diagnostics: Vec<Diagnostic>,
    /// Whether its objects are the controller's, unless it was refused.
    exact: Option<bool>,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    offline::remove_copies_first()?;
    let session = args
        .offline
        .session(args.offline.config_for(&args.paths)?)?;
    session.check_sources()?;
    let policies = session.policies()?;
    let (mut fleet, leftovers) = session.load(&session.inputs(&args.paths)?)?;
    fleet.add_samples();
    let problems = &leftovers.diagnostics;
    problems.iter().for_each(print::diagnostic);
    let is_whole = problems.iter().all(|problem| problem.level != Level::Error);
    if !is_whole && fleet.cluster_names().next().is_none() {
        return Ok(exit::status(false));
    }
    let skipped = describe_skipped(&fleet, leftovers.foreign);
    let names = session
        .select(&fleet)
        .inspect_err(|_| skipped.iter().for_each(|line| print::line(line)))?;

    let layout = Layout {
        explain: args.explain,
        format: args.output,
    };
    let secrets = (!args.show_values).then(|| Secrets::new([&fleet]));
    idle_policies(&policies, &[&fleet])
        .iter()
        .for_each(print::diagnostic);
    let gate = Gate::for_creation(&fleet, InForce::of(policies), secrets.as_ref());
    let [opening, separator, closing] = layout.frame();
    let mut stdout = BufWriter::new(io::stdout().lock());
    let mut messages = Messages::default();
    let (mut started, mut refused, mut inexact) = (false, 0, 0);
    offline::in_order(
        &names,
        |name| piece(&fleet, name, layout, &gate, secrets.as_ref()),
        |name, piece| {
            messages.add(name, piece.diagnostics);
            refused += usize::from(piece.exact.is_none());
            inexact += usize::from(piece.exact == Some(false));
            let Some(text) = piece.text else {
                return Ok(());
            };
            // Nothing is printed until a Cluster has objects, so a run that refuses all prints no empty list.
            let before = if std::mem::replace(&mut started, true) {
                separator
            } else {
                opening
            };
            write!(stdout, "{before}{text}").and_then(|()| stdout.flush())
        },
    )?;
    if started {
        stdout.write_all(closing.as_bytes())?;
    }
    stdout.flush()?;

    messages.print();
    skipped.iter().for_each(|line| print::line(line));
    let all = count(names.len(), "Cluster");
    let samples = names.iter().filter(|name| fleet.is_sample(name)).count();
    if samples > 0 {
        print::line(&format!(
            "made up: {samples} of {all}, one for each class that no Cluster uses"
        ));
    }
    if inexact > 0 {
        print::line(&format!("not exact: {inexact} of {all}"));
    }
    if refused > 0 {
        print::line(&format!("refused: {refused} of {all}"));
    }
    Ok(exit::status(refused == 0 && is_whole))
}

fn piece(
    fleet: &Fleet,
    name: &ClusterName,
    layout: Layout,
    gate: &Gate,
    secrets: Option<&Secrets>,
) -> Piece {
    let options = RenderOptions {
        explain: layout.explain,
        ..RenderOptions::default()
    };
    let result = fleet
        .cluster(name)
        .and_then(|cluster| fleet.render(&cluster, options))
        .and_then(Rendered::enforce_rules);
    let outcome = Outcome::from(&result);
    let side = fleet
        .document(name)
        .ok()
        .map(|cluster| Side { fleet, cluster });
    let violations = match side.zip(outcome.rendered()) {
        Some((side, rendered)) => gate.creation(side, rendered),
        None => Vec::new(),
    };
    let rendered = outcome
        .rendered()
        .filter(|_| !violations.iter().any(Finding::is_violation));
    // A mask may render the Cluster again, so it is made only if something is to be shown.
    let has_words = layout.explain || has_messages(outcome.report()) || !violations.is_empty();
    let mask = match secrets.zip(side) {
        Some((secrets, side)) if has_words => secrets.mask(side, None, outcome),
        _ => Mask::default(),
    };
    let mut report = mask.report(outcome.report());
    for violation in &violations {
        let mut diagnostic = violation.to_diagnostic();
        mask.drop_excerpts(&mut diagnostic);
        report.diagnostics.push(diagnostic);
    }
    let diagnostics = logged_warnings(&report)
        .chain(report.diagnostics.iter().cloned())
        .collect();
    Piece {
        text: layout.text(name, rendered, &report, &mask),
        diagnostics,
        exact: rendered.map(Rendered::is_exact),
    }
}

fn has_messages(report: &Report) -> bool {
    !report.diagnostics.is_empty() || logged_warnings(report).next().is_some()
}

fn logged_warnings(report: &Report) -> impl Iterator<Item = Diagnostic> {
    report.calls.iter().flat_map(|call| {
        let warnings = call.logs.iter().filter(|line| line.level == LogLevel::Warn);
        warnings
            .map(|line| Diagnostic::warning(format!("{} logged: {}", call.handler, line.message)))
    })
}

fn describe_skipped(fleet: &Fleet, foreign: usize) -> Option<String> {
    let skipped = fleet.skipped();
    let kinds = [
        (skipped.without_topology, "Cluster", "without a topology"),
        (
            skipped.other_kinds + foreign,
            "document",
            "that no class or Cluster can use",
        ),
    ];
    let present = kinds.iter().filter(|(number, ..)| *number > 0);
    let parts: Vec<_> = present
        .map(|(number, noun, why)| format!("{} {why}", count(*number, noun)))
        .collect();
    (!parts.is_empty()).then(|| format!("skipped: {}", parts.join(", and ")))
}
