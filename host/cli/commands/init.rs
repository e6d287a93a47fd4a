use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{fs, iter};

use anyhow::Context;
use capiwasm_manifest::words::count;
use capiwasm_manifest::{Diagnostic, Error, terminal_safe, write_atomically};
use capiwasm_project::init::{Extras, Found, Proposal, propose};

use crate::environment;
use crate::offline::{self};

/// How many paths are named for one reason.
const NAMED: usize = 5;

/// Look at a repository, and write a capiwasm.yaml for each management cluster in it
#[derive(clap::Args)]
#[command(
    after_help = "It finds what Flux and Argo CD apply, kustomizations, charts and plain manifests. It asks nothing and \
overwrites nothing.

Examples:
  capiwasm init
  capiwasm init --suite --ci"
)]
pub struct Args {
    /// The repository's root
    #[arg(default_value = ".")]
    folder: PathBuf,

    /// Also write a first suite beside each config
    #[arg(long)]
    suite: bool,

    /// Also write a GitHub workflow that diffs each pull request
    #[arg(long)]
    ci: bool,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    offline::remove_copies_first()?;
    let extras = Extras {
        suite: args.suite,
        ci: args.ci,
    };
    let proposal = propose(&args.folder, extras, &environment::bundled())?;
    let mut sections: Vec<_> = proposal.projects.iter().map(describe).collect();
    sections.push(skipped(&proposal));
    if !proposal.projects.is_empty() {
        sections.push(write_files(&args.folder, &proposal)?);
    }
    let sections = sections.iter().filter(|lines| !lines.is_empty());
    for (position, lines) in sections.enumerate() {
        let blank = iter::repeat_n("", usize::from(position > 0));
        for line in blank.chain(lines.iter().map(String::as_str)) {
            writeln!(io::stdout(), "{}", terminal_safe(line))?;
        }
    }
    if proposal.projects.is_empty() {
        let problem =
            Diagnostic::error("found no Cluster or ClusterClass to read, and wrote nothing");
        let help = "run it at the root of a repository with ClusterClasses or Clusters";
        return Err(Error::refused(problem.help(help)).into());
    }
    Ok(ExitCode::SUCCESS)
}

fn describe(found: &Found) -> Vec<String> {
    let classes = match found.classes {
        1 => "1 class".to_owned(),
        number => format!("{number} classes"),
    };
    let mut contents = format!("{classes}, {}", count(found.clusters, "Cluster"));
    if found.without_topology > 0 {
        contents += &format!(
            ", {} without a topology",
            count(found.without_topology, "Cluster")
        );
    }
    let mut lines = vec![format!("{}: {contents}", found.config.display())];
    lines.extend(found.inputs.iter().map(|input| format!("  {input}")));
    if found.uses_samples {
        lines.push("  Each class that no Cluster uses is checked with a sample Cluster.".into());
    }
    if found.unbuilt > 0 {
        lines.push(format!(
            "  Not built, and with no sign of Cluster API: {}. A change to any of them is unknown, unless its file is listed under `ignore`.",
            count(found.unbuilt, "part")
        ));
    }
    if !found.needs.is_empty() {
        lines.push("  Still needed:".into());
        lines.extend(found.needs.iter().map(|need| format!("  - {need}")));
    }
    lines
}

fn skipped(proposal: &Proposal) -> Vec<String> {
    let mut lines = Vec::new();
    for (reason, paths) in &proposal.skipped {
        lines.push(format!("Skipped, {reason}:"));
        let named = paths.iter().take(NAMED);
        lines.extend(named.map(|path| format!("  {}", Path::new(".").join(path).display())));
        if paths.len() > NAMED {
            lines.push(format!("  and {} more", paths.len() - NAMED));
        }
    }
    lines
}

fn write_files(root: &Path, proposal: &Proposal) -> anyhow::Result<Vec<String>> {
    let mut lines = Vec::new();
    for (path, text) in &proposal.files {
        let file = root.join(path);
        if file.symlink_metadata().is_ok() {
            lines.push(format!("Kept {}, which already exists.", path.display()));
            continue;
        }
        fs::create_dir_all(file.parent().unwrap_or(root))
            .and_then(|()| write_atomically(&file, text))
            .with_context(|| format!("cannot write {}", file.display()))?;
        lines.push(format!("Wrote {}.", path.display()));
    }
    let warnings = proposal.warnings.iter();
    lines.extend(warnings.map(|warning| format!("Before you merge: {warning}.")));
    let apply = if proposal.is_client_side {
        " --apply client"
    } else {
        ""
    };
    lines.push(format!(
        "Next: change something, and run `capiwasm diff git:HEAD .{apply}`."
    ));
    Ok(lines)
}
