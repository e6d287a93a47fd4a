//! The command line: arguments and printing only.

mod commands;
mod environment;
mod exit;
mod inspection;
mod live_args;
mod offline;
mod pinned;
mod plugin_args;
mod print;
mod registry_args;
mod server_args;
mod single_plugin;
mod usage;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// Most of our work is making and dropping JSON trees, at which the system's allocator is slow.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Sandboxed WebAssembly plugins for Cluster API, and ClusterClasses rendered, tested and diffed offline.
#[derive(Parser)]
#[command(
    version,
    max_term_width = 100,
    after_help = "Exit status: 0 for success; 1 if the input was refused, a test failed or a diff reached --fail-on; \
                  2 for wrong usage or an unreadable file.

Examples:
  capiwasm init
  capiwasm render class.yaml cluster.yaml
  capiwasm diff git:HEAD .
  capiwasm new naming
  capiwasm help serve"
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Serve(commands::serve::Args),
    Admit(commands::admit::Args),
    Call(commands::call::Args),
    Init(commands::init::Args),
    Render(commands::render::Args),
    Test(commands::test::Args),
    Diff(commands::diff::Args),
    Export(commands::export::Args),
    New(commands::new::Args),
    Build(commands::build::Args),
    Inspect(commands::inspect::Args),
    Push(commands::push::Args),
    Pull(commands::pull::Args),
    Precompile(commands::precompile::Args),
    Manifests(commands::manifests::Args),
    Completions(commands::completions::Args),
    /// Compiles a component for the parent process.
    #[command(name = environment::COMPILE_SUBCOMMAND, hide = true)]
    Compile {
        arguments: Vec<u64>,
    },
}

fn main() -> ExitCode {
    let command = usage::parse::<Cli>().command;
    // A server's stderr is its log, and its memory must fit a Pod's limit.
    if !matches!(command, Command::Serve(_) | Command::Admit(_)) {
        capiwasm_progress::show_on_terminal();
        capiwasm_sandbox::keep_plugins_mapped();
    }
    let result = match command {
        Command::Serve(args) => commands::serve::run(args),
        Command::Admit(args) => commands::admit::run(args),
        Command::Manifests(args) => commands::manifests::run(args),
        Command::Call(args) => commands::call::run(args),
        Command::Init(args) => commands::init::run(args),
        Command::Render(args) => commands::render::run(args),
        Command::Test(args) => commands::test::run(args),
        Command::Diff(args) => commands::diff::run(args),
        Command::Export(args) => commands::export::run(args),
        Command::New(args) => commands::new::run(args),
        Command::Build(args) => commands::build::run(args),
        Command::Inspect(args) => commands::inspect::run(args),
        Command::Push(args) => commands::push::run(args),
        Command::Pull(args) => commands::pull::run(args),
        Command::Precompile(args) => commands::precompile::run(args),
        Command::Completions(args) => commands::completions::run(args),
        Command::Compile { arguments } => Ok(capiwasm_sandbox::run_compiler(&arguments)),
    };
    result.unwrap_or_else(|error| exit::report(&error))
}
