//! Follows each page as a reader would: saves its files, makes its edits and runs its `console` blocks.

use std::path::Path;
use std::{env, fs};

use super::pages;
use crate::support::{Finished, Folder, checkout};

/// A guide that links here starts with the files and commands of that section.
const SAMPLE_FLEET: &str = "first-steps.md#create-a-sample-fleet";

/// A fenced block, and the text that leads up to it.
struct Block<'a> {
    introduction: &'a str,
    language: &'a str,
    content: &'a str,
}

impl<'a> Block<'a> {
    fn all(page: &'a str) -> Vec<Self> {
        let parts: Vec<_> = page.split("\n```").collect();
        let blocks = parts.chunks_exact(2).map(|pair| {
            let (language, content) = pair[1].split_once('\n').unwrap();
            Self {
                introduction: pair[0].trim_end(),
                language,
                content,
            }
        });
        blocks.collect()
    }

    /// For an introduction that ends with "WORD `FILE`:", that word and file.
    fn named_file(&self) -> Option<(&'a str, &'a str)> {
        let (before, file) = self.introduction.strip_suffix("`:")?.rsplit_once('`')?;
        Some((before.split_whitespace().last()?, file))
    }
}

/// Follows the text, and returns what went otherwise than it shows.
fn follow(folder: &Folder, text: &str) -> Vec<String> {
    let mut wrong = Vec::new();
    for block in Block::all(text) {
        match (block.language, block.named_file()) {
            ("console", _) => wrong.extend(run_session(folder, block.content)),
            ("diff", Some((_, file))) => edit(folder, file, block.content),
            (_, Some(("as", file))) => _ = folder.write(file, format!("{}\n", block.content)),
            _ => {}
        }
    }
    wrong
}

/// Applies a `diff` block, whose parts are separated by a line of `...`.
fn edit(folder: &Folder, file: &str, diff: &str) {
    let mut text = fs::read_to_string(folder.path().join(file)).unwrap();
    for part in diff.split("\n...\n") {
        let old = lines_not_marked('+', part);
        assert_eq!(text.matches(&old).count(), 1, "places in {file} for\n{old}");
        text = text.replace(&old, &lines_not_marked('-', part));
    }
    folder.write(file, text);
}

/// One side of a diff, without the column of marks.
fn lines_not_marked(mark: char, diff: &str) -> String {
    let kept = diff.lines().filter(|line| !line.starts_with(mark));
    kept.map(|line| line[1..].to_owned() + "\n").collect()
}

fn run_session(folder: &Folder, session: &str) -> Vec<String> {
    let session = format!("\n{}", session.replace("\\\n", ""));
    let mut wrong = Vec::new();
    for entry in session.split("\n$ ").skip(1) {
        let (command, shown) = entry.split_once('\n').unwrap_or((entry, ""));
        let run = shell(folder, command);
        let shown: Vec<_> = shown.trim_end().lines().collect();
        let printed: Vec<_> = run.stdout.trim_end().lines().collect();
        // A refusal may be what is shown, but not one that shows nothing.
        if !matches(&shown, &printed) || run.status != 0 && printed.is_empty() {
            wrong.push(format!("$ {command}\n{}{}", run.stdout, run.stderr));
        }
    }
    wrong
}

/// Runs a command as a user who has capiwasm on PATH, and has told git nothing but a name.
fn shell(folder: &Folder, command: &str) -> Finished {
    let binaries = Path::new(env!("CARGO_BIN_EXE_capiwasm")).parent().unwrap();
    let path = format!("{}:{}", binaries.display(), env::var("PATH").unwrap());
    let mut shell = folder.program("sh");
    shell.args(["-c", command]).env("PATH", path).envs([
        ("GIT_CONFIG_GLOBAL", "/dev/null"),
        ("GIT_AUTHOR_NAME", "reader"),
        ("GIT_COMMITTER_NAME", "reader"),
        ("EMAIL", "reader@example.com"),
    ]);
    Finished::of(&mut shell, "")
}

/// A line of `...` stands for any lines.
fn matches(shown: &[&str], printed: &[&str]) -> bool {
    match shown {
        [] => printed.is_empty(),
        [dots, rest @ ..] if dots.trim() == "..." => {
            (0..=printed.len()).any(|skipped| matches(rest, &printed[skipped..]))
        }
        [line, rest @ ..] => {
            printed
                .first()
                .is_some_and(|first| first.trim_end() == *line)
                && matches(rest, &printed[1..])
        }
    }
}

fn sample_fleet() -> String {
    let page = fs::read_to_string(checkout("docs/guides/first-steps.md")).unwrap();
    let mut sections = page.split("\n## ");
    let section = sections.find(|section| section.starts_with("Create a sample fleet"));
    section.unwrap().to_owned()
}

fn is_guide(page: &Path) -> bool {
    page.starts_with(checkout("docs/guides"))
}

/// The reader of a guide may have installed only the binary, so nothing of the checkout is there.
#[test]
fn each_guide_works_in_an_empty_folder() {
    let mut wrong = Vec::new();
    for (page, mut text) in pages() {
        // It needs Go from its first step on, so tests/interop/authoring follows it.
        if !is_guide(&page) || page.ends_with("write-a-plugin.md") {
            continue;
        }
        if text.contains(SAMPLE_FLEET) {
            text = sample_fleet() + &text;
        }
        for failure in follow(&Folder::new(), &text) {
            wrong.push(format!("{}: {failure}", page.display()));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn shown_commands_give_the_shown_output() {
    let mut wrong = Vec::new();
    for (page, text) in pages() {
        if is_guide(&page) {
            continue;
        }
        let folder = Folder::new();
        let mut copy = folder.program("cp");
        copy.arg("-R").args(["examples", "policies"].map(checkout));
        Finished::of(copy.arg("."), "").expect(0, &[]);
        for session in super::blocks(&text, "console") {
            for failure in run_session(&folder, session) {
                wrong.push(format!("{}: {failure}", page.display()));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
