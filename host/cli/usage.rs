//! Help whose examples can be pasted, and usage errors that repeat no password.

use clap::error::{ContextKind, ContextValue};
use clap::{Command, Parser};

/// Parses this process's arguments, or exits with the help or an error.
pub fn parse<Cli: Parser>() -> Cli {
    with_whole_examples(Cli::command())
        .try_get_matches()
        .and_then(|matches| Cli::from_arg_matches(&matches))
        .unwrap_or_else(|error| without_logins(error).exit())
}

/// clap wraps `after_help` to the terminal, which would cut a command in two. It leaves a template alone.
fn with_whole_examples(command: Command) -> Command {
    let command = command.mut_subcommands(with_whole_examples);
    let text = command.get_after_help().map(ToString::to_string);
    let Some((notes, examples)) = text.as_ref().and_then(|text| text.split_once("Examples:"))
    else {
        return command;
    };
    let mut template = "{about-with-newline}\n{usage-heading} {usage}\n\n{all-args}".to_owned();
    if !notes.is_empty() {
        template += "{after-help}";
    }
    command
        .after_help(notes.trim_end().to_owned())
        .help_template(format!("{template}\n\nExamples:{examples}"))
}

fn without_logins(mut error: clap::Error) -> clap::Error {
    for kind in [
        ContextKind::InvalidValue,
        ContextKind::InvalidArg,
        ContextKind::InvalidSubcommand,
    ] {
        if let Some(ContextValue::String(argument)) = error.get(kind)
            && let Some(hidden) = without_login(argument)
        {
            error.insert(kind, ContextValue::String(hidden));
        }
    }
    error
}

/// A password may hold any character, so all goes up to the last `@` that no digest follows.
fn without_login(argument: &str) -> Option<String> {
    let start = argument.find("://").map_or(0, |at| at + "://".len());
    let (scheme, rest) = argument.split_at(start);
    let (end, _) = rest
        .rmatch_indices('@')
        .find(|(at, _)| !rest[*at..].starts_with("@sha256:"))?;
    (!argument.contains("builtin:")).then(|| format!("{scheme}***{}", &rest[end..]))
}
