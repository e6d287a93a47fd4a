use std::path::PathBuf;
use std::process::ExitCode;

use capiwasm_authoring::Language;

use crate::print;

/// Start a plugin, with a unit test, an example class, a suite and a config
#[derive(clap::Args)]
#[command(after_help = "Examples:
  capiwasm new naming
  capiwasm new plugins/naming --lang go
  capiwasm new --update-sdk plugins/naming")]
pub struct Args {
    /// The folder to create. Its name is the plugin's name
    name: PathBuf,

    /// The language
    #[arg(long, default_value = "rust")]
    lang: Lang,

    /// Update the copy of the SDK in an existing plugin to this version, and change nothing else
    #[arg(long, conflicts_with = "lang")]
    update_sdk: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Lang {
    Rust,
    Go,
    Python,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let folder = &args.name;
    if args.update_sdk {
        capiwasm_scaffold::update_sdk(folder, Language::of(folder)?)?;
        print::line(&format!("Updated {}", folder.join("sdk").display()));
    } else {
        let language = match args.lang {
            Lang::Rust => Language::Rust,
            Lang::Go => Language::Go,
            Lang::Python => Language::Python,
        };
        capiwasm_scaffold::create(folder, language)?;
        let install = match language {
            Language::Python => "`pip install -r requirements.txt`, ",
            Language::Rust | Language::Go => "",
        };
        print::line(&format!(
            "Created {}. In that folder, run {install}`capiwasm build`, then `capiwasm test`.",
            folder.display()
        ));
    }
    Ok(ExitCode::SUCCESS)
}
