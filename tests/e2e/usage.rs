//! Help and completions.

use crate::support::{Finished, Folder};

/// The commands that `--help` lists, but for `help` itself.
pub fn commands() -> Vec<String> {
    let overview = Folder::new().run(&["--help"]).stdout;
    let (_, list) = overview.split_once("Commands:\n").unwrap();
    list.lines()
        .take_while(|line| !line.is_empty())
        .filter(|line| !line.starts_with("   "))
        .filter_map(|line| line.split_whitespace().next())
        .filter(|command| *command != "help")
        .map(str::to_owned)
        .collect()
}

#[test]
fn every_help_ends_with_commands_that_a_narrow_terminal_leaves_whole() {
    let folder = Folder::new();
    for command in commands().iter().map(Some).chain([None]) {
        let mut help = folder.command(&["help"]);
        let help = Finished::of(help.args(command).env("COLUMNS", "40"), "").stdout;
        let (_, examples) = help.split_once("\n\nExamples:\n").expect(&help);
        let is_whole = |line: &str| line.starts_with("  ") && line.contains("capiwasm ");
        assert!(examples.lines().all(is_whole), "{examples}");
    }
}

#[test]
fn bash_completes_public_commands() {
    let folder = Folder::new();
    folder.write("completions", folder.run(&["completions", "bash"]).stdout);
    let script = r#". ./completions; COMP_WORDS=(capiwasm in); COMP_CWORD=1; _capiwasm capiwasm in capiwasm; echo "${COMPREPLY[@]}""#;
    assert_eq!(
        Finished::of(folder.program("bash").args(["-c", script]), "").stdout,
        "init inspect\n"
    );
}
