//! Files, folders, lists and commands.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use capiwasm_manifest::{Error, ErrorKind, Input, Loaded, Loader, write_atomically};
use tempfile::TempDir;

use crate::{documents, load_with, refusal, shown};

fn object(kind: &str) -> String {
    format!("apiVersion: v1\nkind: {kind}\n")
}

/// A folder of files. One with no text holds an object whose kind is its path.
fn folder(files: &[(&str, &str)]) -> TempDir {
    let folder = TempDir::new().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(
            path,
            if text.is_empty() {
                object(name)
            } else {
                text.to_string()
            },
        )
        .unwrap();
    }
    folder
}

fn load(folder: &TempDir, paths: &[&str]) -> Result<Loaded, Error> {
    let loader = Loader {
        shown_as: Some((folder.path().into(), String::new())),
        ..Loader::default()
    };
    loader.load(
        &paths
            .iter()
            .map(|path| Input::Path(folder.path().join(path)))
            .collect::<Vec<_>>(),
    )
}

fn kinds(loaded: Result<Loaded, Error>) -> Vec<String> {
    loaded
        .unwrap()
        .documents
        .iter()
        .map(|document| document.kind().to_owned())
        .collect()
}

#[test]
fn a_folder_is_read_in_order_and_each_file_once() {
    let read = ["a/z.json", "b.yml", "c.yaml"];
    let skipped = [
        ".git/a.yaml",
        ".a.yaml",
        "capiwasm.yaml",
        "a.test.yaml",
        "a.txt",
        "target/a.json",
        "target/CACHEDIR.TAG",
    ];
    let folder = folder(
        &read
            .iter()
            .rev()
            .chain(&skipped)
            .map(|name| (*name, ""))
            .collect::<Vec<_>>(),
    );
    symlink(folder.path(), folder.path().join("a/loop")).unwrap();
    symlink("c.yaml", folder.path().join("d.yaml")).unwrap();
    assert_eq!(kinds(load(&folder, &["", "b.yml", "a/../c.yaml"])), read);
    assert_eq!(
        kinds(load(&folder, &["a.txt", ".git"])),
        ["a.txt", ".git/a.yaml"]
    );
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let text = object("É") + "text: |\n  one\n  two\n";
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let utf16 = |bytes: fn(u16) -> [u8; 2]| windows.encode_utf16().flat_map(bytes).collect();
    let folder = folder(&[]);
    for bytes in [
        windows.clone().into_bytes(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
    ] {
        fs::write(folder.path().join("a.yaml"), bytes).unwrap();
        assert_eq!(
            load(&folder, &["a.yaml"]).unwrap().documents[0].value,
            documents(&text)[0].value
        );
    }
    fs::write(folder.path().join("a.yaml"), b"kind: caf\xe9").unwrap();
    assert_eq!(
        load(&folder, &[""]).unwrap_err().to_string(),
        "cannot read a.yaml: not valid UTF-8 text (save it as UTF-8)"
    );
    for unmarked in ["a\0:\0", "\0a\0:"] {
        assert!(refusal(unmarked).contains("UTF-16 with no byte order mark"));
    }
}

#[test]
fn all_errors_are_reported_and_an_unreadable_input_sets_the_kind() {
    let folder = folder(&[("a.yaml", "a: b: c\n---\nkind: A\nmetadata: {}\n")]);
    assert_eq!(
        load(&folder, &["a.yaml"]).unwrap_err().kind,
        ErrorKind::Refused
    );
    let error = load(&folder, &["a.yaml", "missing.yaml"]).unwrap_err();
    assert_eq!(error.kind, ErrorKind::Unreadable);
    let lines: Vec<_> = error.to_string().lines().map(str::to_owned).collect();
    assert!(
        lines[0].starts_with("a.yaml:1:5: invalid YAML"),
        "{lines:?}"
    );
    assert!(
        lines[1].starts_with("a.yaml:3:1: this object has no `apiVersion`"),
        "{lines:?}"
    );
    assert!(
        lines[2].starts_with("cannot read missing.yaml"),
        "{lines:?}"
    );
}

#[test]
fn half_of_a_type_is_refused_only_beside_metadata() {
    assert!(refusal("apiVersion: v1\nmetadata: {}").contains("this object has no `kind`"));
    let loaded = load_with(&Loader::default(), "apiVersion: v1\n---\nkind: A").unwrap();
    assert_eq!((loaded.documents.len(), loaded.foreign.len()), (0, 2));
}

#[test]
fn text_that_kubectl_would_drop_is_refused() {
    assert!(refusal("  apiVersion: v1\n  kind: A\nspec: {}\n").contains("in.yaml:3:1"));
    assert!(
        refusal("apiVersion: v1\nkind: A\n...\napiVersion: v1\nkind: B\n")
            .contains("kubectl would drop")
    );
}

#[test]
fn lists_are_flattened_and_foreign_documents_counted() {
    let text = "
apiVersion: v1
kind: List
metadata: {resourceVersion: ''}
items:
- {apiVersion: v1, kind: A}
- {apiVersion: example.com/v1, kind: BList, items: [{metadata: {name: b}}]}
- {apiVersion: v1, kind: List, items: null}
---
{apiVersion: v1, kind: AllowList}
---
# empty
---
replicas: 3
---
[1, 2]
";
    let loaded = load_with(&Loader::default(), text).unwrap();
    assert_eq!(loaded.foreign.len(), 2);
    assert_eq!(loaded.documents[1].api_version(), "example.com/v1");
    assert_eq!(kinds(Ok(loaded)), ["A", "B", "AllowList"]);
}

#[test]
fn a_helm_chart_is_refused_however_it_is_reached() {
    let folder = folder(&[
        ("my chart/Chart.yaml", ""),
        ("my chart/templates/a/b.yaml", ""),
        ("templates/c.yaml", ""),
    ]);
    for path in [
        "",
        "my chart",
        "my chart/Chart.yaml",
        "my chart/templates",
        "my chart/templates/a/b.yaml",
    ] {
        let error = load(&folder, &[path]).unwrap_err();
        assert_eq!(
            (error.kind, error.diagnostics.len()),
            (ErrorKind::Refused, 1)
        );
        assert!(
            shown(&error).contains("`helm template 'my chart' | capiwasm render -`"),
            "{error}"
        );
    }
    assert_eq!(kinds(load(&folder, &["templates"])), ["templates/c.yaml"]);
}

#[test]
fn a_kustomization_is_followed_only_if_it_changes_nothing() {
    let folder = folder(&[
        (
            "base/kustomization.yaml",
            "kind: Kustomization\nresources: [b.yaml, a.yaml, ../plain]\npatches: []",
        ),
        ("base/a.yaml", ""),
        ("base/b.yaml", ""),
        ("base/unlisted.yaml", ""),
        ("plain/Kustomization", "bases: [../base]"),
        (
            "prod/kustomization.yml",
            "resources: [../base]\nnamespace: prod",
        ),
        (
            "remote/kustomization.yaml",
            "resources:\n- https://example.com/a.yaml",
        ),
        ("outer/kustomization.yaml", "resources: [../prod]"),
    ]);
    for path in ["base", "plain", "base/kustomization.yaml"] {
        assert_eq!(
            kinds(load(&folder, &[path])),
            ["base/b.yaml", "base/a.yaml"]
        );
    }
    for (path, place) in [
        ("prod", "prod/kustomization.yml:2:1"),
        ("remote", "remote/kustomization.yaml:2:3"),
    ] {
        let shown = shown(&load(&folder, &[path]).unwrap_err());
        assert!(
            shown.contains(place) && shown.contains(&format!("`kustomize build {path} |")),
            "{shown}"
        );
    }
    assert_eq!(
        load(&folder, &["outer"]).unwrap_err().kind,
        ErrorKind::Refused
    );
    assert!(
        refusal("apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization")
            .contains("kustomize build")
    );
}

#[test]
fn a_command_runs_in_its_folder_and_only_when_allowed() {
    let folder = folder(&[("a.yaml", "")]);
    let run = |allow_exec, argv: &[&str]| {
        let argv = argv.iter().map(ToString::to_string).collect();
        Loader {
            allow_exec,
            ..Loader::default()
        }
        .load(&[Input::Command {
            argv,
            folder: folder.path().into(),
        }])
    };
    assert_eq!(kinds(run(true, &["cat", "a.yaml"])), ["a.yaml"]);

    assert!(shown(&run(false, &["touch", "ran"]).unwrap_err()).contains("--allow-exec"));
    assert!(!folder.path().join("ran").exists());

    let failed = shown(
        &run(
            true,
            &["sh", "-c", "cat a.yaml; echo oh $((1+1)) >&2; exit 3"],
        )
        .unwrap_err(),
    );
    assert!(
        failed.contains("exit status: 3") && failed.contains("note: oh 2"),
        "{failed}"
    );
    for argv in [&["./missing"][..], &[]] {
        assert!(shown(&run(true, argv).unwrap_err()).contains("could not start"));
    }
}

#[test]
fn an_atomic_write_keeps_links_and_permissions() {
    let folder = folder(&[("real", "old")]);
    let [real, link, new] = ["real", "link", "new"].map(|name| folder.path().join(name));
    let mode = |path: &Path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    write_atomically(&new, "new").unwrap();
    assert_eq!(mode(&new), mode(&real));

    fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
    symlink("real", &link).unwrap();
    write_atomically(&link, "new").unwrap();
    assert_eq!(
        (fs::read_to_string(&real).unwrap().as_str(), mode(&real)),
        ("new", 0o640)
    );
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 3);
}
