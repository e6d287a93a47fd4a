mod coverage;
mod mistakes;
mod shared;
mod text;
mod watch;

use std::collections::HashSet;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Context;
use capiwasm_manifest::{Diagnostic, Error, ErrorKind, Input, to_json, write_atomically};
use capiwasm_project::{CONFIG_FILE, Config, check_builds, find_config};
use capiwasm_review::suite::{
    Coverage, Inputs, Options, Results, Runner, Snapshots, Suite, SuiteResult, Totals, discover,
};
use serde::Serialize;

use crate::offline::{self, OfflineArgs};
use crate::{exit, print};
use coverage::{CoverageArgs, Summary};
use shared::{Setup, SharedInputs};
use watch::Watch;

/// Run *.test.yaml suites against classes and their Clusters
#[derive(clap::Args)]
#[command(
    mut_arg("config", |flag| flag.help("The config file [default: the suite's `config`, else the nearest capiwasm.yaml at or above it, else the working directory]")),
    after_help = "A flag wins over its key in a suite, and that over its key in the config. A run in which no test is run fails.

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

    /// Only tests whose names hold this text
    #[arg(long, value_name = "TEXT")]
    filter: Option<String>,

    /// Write the snapshots that are missing or differ
    #[arg(short, long)]
    update: bool,

    /// Run again whenever a suite, input, config or plugin file changes
    #[arg(short, long)]
    watch: bool,

    /// Show sensitive values in failures. Snapshots never hold them
    #[arg(long)]
    show_values: bool,

    /// The output's format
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
        print::line("waiting for changes; Ctrl-C ends it");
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
        let is_idle = |suite: &SuiteResult| suite.errors.is_empty() && suite.tests.is_empty();
        let shortfall = match results.suites.iter().all(is_idle) {
            true => Some("no test was run: --filter, --cluster or --selector matches none".into()),
            false => coverage.as_ref().and_then(Summary::shortfall),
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
    let config = config_of(&mut suite, args, watch)?;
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
    let inputs = Some(suite.inputs())
        .filter(|own| !own.is_empty())
        .unwrap_or_else(|| config.loader_inputs());
    if inputs.is_empty() {
        let problem = Diagnostic::error(format!("{} has no inputs", file.display()));
        return Err(Error::unreadable(problem.help(format!(
            "list `inputs` in the suite or in its {CONFIG_FILE}"
        ))));
    }
    watch.add(&suite.expected_files());
    watch.add(inputs.iter().flat_map(Input::paths));
    let inputs = shared.get_or_load(Setup::new(&config, &inputs), || {
        check_builds(&config)?;
        let session = args.offline.session(config)?;
        session.check_sources()?;
        let policies = session.policies()?;
        let inputs = Inputs::load(&inputs, session.loader, session.environment, policies)?;
        inputs.idle_policies().iter().for_each(print::diagnostic);
        Ok(inputs)
    })?;
    watch.add(inputs.built_from());
    Ok(Runner::new(&suite, inputs, options)?.run(coverage))
}

/// The suite's config with the suite's own keys over it. Its `cluster` or `selector` becomes the suite's default.
fn config_of(suite: &mut Suite, args: &Args, watch: &mut Watch) -> Result<Config, Error> {
    let plugins = &args.offline.plugins;
    let file = plugins
        .config
        .clone()
        .or_else(|| suite.config.clone())
        .or_else(|| find_config(suite.folder()));
    watch.add([&file.clone().unwrap_or_else(|| CONFIG_FILE.into())]);
    let mut config = plugins.config_from(file.as_deref())?;
    config.capi_version = suite.capi_version.unwrap_or(config.capi_version);
    config.namespace = suite.namespace.take().or(config.namespace);
    config.env_file = suite.env_file.take().or(config.env_file);
    config.crds = suite.crds.take().unwrap_or(config.crds);
    config.assume_defaults = suite.assume_defaults.unwrap_or(config.assume_defaults);
    config.as_written = suite.as_written.unwrap_or(config.as_written);
    let is_narrowed = !args.offline.clusters().is_empty() || args.offline.selector().is_some();
    if suite.cluster.is_none() && suite.selector.is_none() && !is_narrowed {
        suite.cluster = config.cluster.take().map(Into::into);
        suite.selector = config.selector.take().map(Into::into);
    }
    Ok(config)
}
