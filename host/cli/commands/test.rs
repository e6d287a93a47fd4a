mod coverage;
mod mistakes;
mod text;
mod watch;

use std::collections::HashSet;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Context;
use capiwasm_manifest::{Diagnostic, Error, ErrorKind, Input, to_json, write_atomically};
use capiwasm_project::CONFIG_FILE;
use capiwasm_project::suites::{self, SharedInputs};
use capiwasm_review::suite::{
    Coverage, Options, Results, Runner, Snapshots, Suite, SuiteResult, Totals, discover,
};
use serde::Serialize;

use crate::offline::{self, OfflineArgs};
use crate::{exit, print};
use coverage::{CoverageArgs, Summary};
use watch::Watch;

/// Run *.test.yaml suites against classes and their Clusters
#[derive(clap::Args)]
#[command(
    mut_arg("config", |flag| flag.help("The config file [default: the suite's `config`, else the nearest capiwasm.yaml at or above it, else the working directory]")),
    after_help = "A flag overrides the same key in a suite, and a suite overrides the config. The command fails if it runs no test.

Examples:
  capiwasm test
  capiwasm test --watch --filter proxy tests/
  capiwasm test --update tests/class.test.yaml
  capiwasm test --coverage=patches,selectors --min-coverage 100 --junit report.xml"
)]
pub struct Args {
    /// Suites, or folders to search for them
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,

    /// Run only the tests whose names contain this text
    #[arg(long, value_name = "TEXT")]
    filter: Option<String>,

    /// Write the snapshots that are missing or differ
    #[arg(short, long)]
    update: bool,

    /// Run again whenever a suite, input, config or plugin file changes
    #[arg(short, long)]
    watch: bool,

    /// Show sensitive values in failures. Snapshots never contain them
    #[arg(long)]
    show_values: bool,

    /// The output format
    #[arg(short, long, value_name = "FORMAT", value_enum, default_value_t = Format::Text)]
    output: Format,

    /// Also write a JUnit report to this file
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,

    #[command(flatten)]
    coverage: CoverageArgs,

    #[command(flatten)]
    offline: OfflineArgs,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Junit,
}

/// The output of `-o json`.
#[derive(Serialize)]
struct Json<'a> {
    passed: bool,
    summary: Totals,
    #[serde(flatten)]
    results: &'a Results,
    #[serde(skip_serializing_if = "Option::is_none")]
    coverage: Option<Summary<'a>>,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    offline::remove_copies_first()?;
    if !args.watch {
        return run_once(&args, &mut Watch::new(false));
    }
    loop {
        let mut watch = Watch::new(true);
        run_once(&args, &mut watch)?;
        print::line("waiting for changes; press Ctrl-C to stop");
        watch.wait();
        print::line("");
    }
}

fn run_once(args: &Args, watch: &mut Watch) -> anyhow::Result<ExitCode> {
    watch.add(&args.paths);
    let options = Options {
        filter: args.filter.as_deref().unwrap_or_default(),
        clusters: args.offline.clusters(),
        selector: &args.offline.selector().unwrap_or_default(),
        snapshots: &Snapshots::new(args.update),
        show_values: args.show_values,
    };
    let mut stdout = anstream::stdout();
    let mut coverage = args.coverage.is_wanted().then(Coverage::default);
    let mut results = Results::default();
    let mut unreadable = false;
    let mut announced = HashSet::new();
    let mut shared = SharedInputs::default();
    // Reports are written all the same, so that none from an earlier run stays.
    let files = discover(&args.paths).unwrap_or_else(|error| {
        unreadable = error.kind == ErrorKind::Unreadable;
        results.errors = error.diagnostics;
        Vec::new()
    });
    for file in files {
        let result = run_suite(
            &file,
            args,
            options,
            coverage.as_mut(),
            watch,
            &mut announced,
            &mut shared,
        )
        .unwrap_or_else(|error| {
            error.diagnostics.iter().for_each(print::diagnostic);
            unreadable |= error.kind == ErrorKind::Unreadable;
            SuiteResult {
                file: file.display().to_string(),
                errors: error.diagnostics,
                ..SuiteResult::default()
            }
        });
        if args.output == Format::Text {
            text::suite(&mut stdout, &result)?;
        }
        results.suites.push(result);
    }

    let coverage = coverage
        .as_ref()
        .map(|coverage| args.coverage.summary(coverage));
    if results.errors.is_empty() {
        let mut suites = results.suites.iter();
        let shortfall = if suites.all(|suite| suite.errors.is_empty() && suite.tests.is_empty()) {
            Some("no test was run: --filter, --cluster or --selector matches none".into())
        } else {
            coverage.as_ref().and_then(Summary::shortfall)
        };
        results.errors.extend(shortfall.map(Diagnostic::error));
    }
    mistakes::warn(&results);
    let passed = results.passed();
    match args.output {
        Format::Text if results.suites.is_empty() => {}
        Format::Text => text::ending(&mut stdout, &results, coverage.as_ref())?,
        Format::Junit => stdout.write_all(results.to_junit()?.as_bytes())?,
        Format::Json => {
            let report = Json {
                passed,
                summary: results.totals(),
                results: &results,
                coverage,
            };
            writeln!(std::io::stdout(), "{}", to_json(&report))?;
        }
    }
    results.errors.iter().for_each(print::diagnostic);
    if let Some(file) = &args.junit {
        write_atomically(file, results.to_junit()?)
            .with_context(|| format!("cannot write {}", file.display()))?;
    }
    Ok(if unreadable {
        exit::UNUSABLE.into()
    } else {
        exit::status(passed)
    })
}

fn run_suite(
    file: &Path,
    args: &Args,
    options: Options,
    coverage: Option<&mut Coverage>,
    watch: &mut Watch,
    announced: &mut HashSet<PathBuf>,
    shared: &mut SharedInputs,
) -> Result<SuiteResult, Error> {
    let mut suite = Suite::read(file)?;
    let flags = args.offline.options();
    let config_file = suites::config_file(&suite, &flags);
    // A config that is written later counts too.
    watch.add([&config_file.clone().unwrap_or_else(|| CONFIG_FILE.into())]);
    let config = suites::config_of(&mut suite, config_file.as_deref(), &flags)?;
    if let Some(file) = &config.file
        && announced.insert(file.clone())
    {
        offline::announce_config(file.display());
    }
    watch.add(
        config
            .files()
            .iter()
            .chain(&config.env_file)
            .chain(&config.crds)
            .chain(args.offline.files()),
    );
    let inputs = suites::inputs_of(&suite, &config)?;
    watch.add(&suite.expected_files());
    watch.add(inputs.iter().flat_map(Input::paths));
    let inputs = shared.get_or_load(config, &inputs, &flags, print::diagnostic)?;
    watch.add(inputs.built_from());
    Ok(Runner::new(&suite, inputs, options)?.run(coverage))
}
