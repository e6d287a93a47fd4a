use std::io::{self, Write};
use std::process::ExitCode;

use clap::CommandFactory;
use clap_complete::Shell;

/// Print a shell's completion script
#[derive(clap::Args)]
#[command(after_help = "Examples:
  source <(capiwasm completions bash)
  capiwasm completions zsh > ~/.zfunc/_capiwasm
  capiwasm completions fish > ~/.config/fish/completions/capiwasm.fish")]
pub struct Args {
    /// The shell
    shell: Shell,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    // The generators offer hidden commands too, and panic if they cannot write.
    let full = crate::Cli::command();
    let public = full
        .get_subcommands()
        .filter(|command| !command.is_hide_set())
        .cloned();
    let mut command = clap::Command::new("capiwasm")
        .version(env!("CARGO_PKG_VERSION"))
        .subcommands(public);
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut command, "capiwasm", &mut script);
    io::stdout().write_all(&script)?;
    Ok(ExitCode::SUCCESS)
}
