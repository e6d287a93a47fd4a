//! The docs are true: generated pages are current, shown commands run, and links lead somewhere.

mod commands;

use std::path::PathBuf;
use std::{env, fs};

use capiwasm_sandbox::Limits;

use crate::support::{Folder, checkout};
use crate::usage;

const GENERATED: &str = "<!-- Generated: `make generate` rewrites this page. -->\n";

#[track_caller]
fn assert_current(page: &str, content: &str) {
    let (path, content) = (checkout(page), format!("{GENERATED}{content}"));
    if env::var_os("UPDATE_DOCS").is_some() {
        fs::write(&path, &content).unwrap();
    }
    assert!(
        fs::read_to_string(path).is_ok_and(|found| found == content),
        "{page} is stale; run `make generate`"
    );
}

fn pages() -> Vec<(PathBuf, String)> {
    let files = [
        "",
        "docs",
        "docs/concepts",
        "docs/guides",
        "docs/reference",
        "docs/reference/plugins",
    ]
    .into_iter()
    .flat_map(|folder| fs::read_dir(checkout(folder)).unwrap());
    let markdown = files
        .map(|file| file.unwrap().path())
        .filter(|path| path.extension().is_some_and(|end| end == "md"));
    markdown
        .map(|path| (path.clone(), fs::read_to_string(path).unwrap()))
        .collect()
}

fn blocks<'a>(page: &'a str, language: &str) -> Vec<&'a str> {
    page.split(&format!("\n```{language}\n"))
        .skip(1)
        .map(|rest| rest.split_once("\n```\n").unwrap().0)
        .collect()
}

#[test]
fn generated_plugin_pages_are_current() {
    for (name, version, _) in capiwasm_bundled::PLUGINS {
        let folder = crate::bundled::folder_of(name, *version);
        let page = Folder::new().run(&[
            "inspect",
            &format!("builtin:{name}@{version}"),
            "-o",
            "markdown",
        ]);
        let usage = format!(
            "\nIf a value would give an unsafe patch, the plugin rejects the Cluster. Turning rules off does not change this, and the message may have an id that is not listed here.\n\
             \n## Use\n\nIts source is `builtin:{name}@{version}`. [`policies/{folder}/example`](../../../policies/{folder}/example) \
             has a class and a Cluster that use it.\n"
        );
        assert_current(
            &format!("docs/reference/plugins/{folder}.md"),
            &format!("{}{usage}", page.expect(0, &[]).stdout),
        );
    }
}

#[test]
fn generated_command_reference_is_current() {
    let help = |command: &[&str]| {
        let text = Folder::new().run(&[command, &["--help"]].concat()).stdout;
        text.lines()
            .map(|line| line.trim_end().to_owned() + "\n")
            .collect::<String>()
    };
    let overview = help(&[]);
    let section =
        |command: &String| format!("\n## {command}\n\n```text\n{}```\n", help(&[command]));
    let sections: String = usage::commands().iter().map(section).collect();
    assert_current(
        "docs/reference/commands.md",
        &format!("# Commands\n\n```text\n{overview}```\n{sections}"),
    );
}

/// Whether GitHub gives one of the page's headings this anchor.
fn has_anchor(page: &str, anchor: &str) -> bool {
    let headings = page.lines().filter(|line| line.starts_with('#'));
    headings.map(str::to_lowercase).any(|mut heading| {
        heading.retain(|letter| letter.is_alphanumeric() || " -_".contains(letter));
        heading.trim().replace(' ', "-") == anchor
    })
}

#[test]
fn links_lead_somewhere() {
    for (page, text) in pages() {
        let prose: String = text.split("```").step_by(2).collect();
        let targets = prose.split("](").skip(1);
        let targets = targets.filter_map(|rest| rest.split(')').next());
        for target in targets.filter(|target| !target.contains("://")) {
            let beside = |file| page.with_file_name(file);
            let is_there = match target.split_once('#') {
                None => beside(target).exists(),
                Some(("", anchor)) => has_anchor(&text, anchor),
                Some((file, anchor)) => {
                    fs::read_to_string(beside(file)).is_ok_and(|text| has_anchor(&text, anchor))
                }
            };
            assert!(is_there, "{} links to {target}", page.display());
        }
    }
}

#[test]
fn the_start_page_lists_every_page() {
    let docs = checkout("docs");
    let start = fs::read_to_string(docs.join("README.md")).unwrap();
    for (page, _) in pages() {
        if let Ok(name) = page.strip_prefix(&docs)
            && name != "README.md"
        {
            let link = format!("]({})", name.display());
            assert!(start.contains(&link), "docs/README.md lacks {link}");
        }
    }
}

#[test]
fn the_readme_shows_the_example_plugin_as_it_is() {
    let [readme, source] = ["README.md", "examples/motd/src/lib.rs"]
        .map(|file| fs::read_to_string(checkout(file)).unwrap());
    assert!(source.contains(blocks(&readme, "rust")[0]));
}

#[test]
fn every_limit_is_listed_with_its_default() {
    let page = fs::read_to_string(checkout("docs/reference/config.md")).unwrap();
    for (name, default) in serde_json::to_value(Limits::default())
        .unwrap()
        .as_object()
        .unwrap()
    {
        let row = format!("| `{name}` | `{}` |", default.to_string().trim_matches('"'));
        assert!(page.contains(&row), "{row}");
    }
}
