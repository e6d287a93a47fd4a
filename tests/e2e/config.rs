//! `capiwasm.yaml` and `--plugin`.

use crate::support::{Folder, Guest};

fn plugin_names(folder: &Folder, flags: &[&str]) -> Vec<String> {
    let discovery = folder
        .run(&[&["call", "discovery"], flags].concat())
        .expect(0, &[])
        .json();
    let handlers = discovery["handlers"].as_array().unwrap().iter();
    handlers
        .filter_map(|handler| handler["name"].as_str()?.strip_suffix("-generate"))
        .map(str::to_owned)
        .collect()
}

#[test]
fn a_bad_config_names_its_line() {
    let plugin = "version: 1\nplugins:\n  - name: a\n    source: builtin:kubeadm@1\n";
    for (config, line, words) in [
        ("version: 2".into(), 1, "config version 2 is unknown"),
        ("plugins: []".into(), 1, "version"),
        (
            "version: 1\nplugin: []".into(),
            2,
            "did you mean `plugins`?",
        ),
        ("version: 1\ncapiVersion: v1.9".into(), 2, "v1.13"),
        ("version: 1\nplugins: [\n  {name: a".into(), 3, ""),
        (
            "version: 1\ninputs:\n  - commands: [a]".into(),
            3,
            "did you mean `command`?",
        ),
        (
            "version: 1\nextensions:\n  - name: other".into(),
            3,
            "exactly one of `url` and `skip: true`",
        ),
        (format!("{plugin}    name: b"), 5, "name"),
        (
            format!("{plugin}    limits: {{memory: 64MB}}"),
            5,
            "a size such as",
        ),
        (
            format!("{plugin}    limits: {{deadline: soon}}"),
            5,
            "such as 500ms",
        ),
        (
            format!("{plugin}    limits: {{stack: 1Gi}}"),
            5,
            "between 16Ki and 64Mi",
        ),
        (
            format!("{plugin}    limits: {{feul: 1}}"),
            5,
            "did you mean `fuel`?",
        ),
        (format!("{plugin}    rules: {{KUB01: warn}}"), 5, "warning"),
        (
            format!("{plugin}    sha256: abc"),
            5,
            "64 hexadecimal digits",
        ),
        (
            format!(
                "{plugin}    exceptions:\n      - {{rule: KUB01, clusters: [eu-7], reason: x}}"
            ),
            6,
            "write NAMESPACE/NAME",
        ),
        (
            format!("{plugin}  - name: a\n    source: a.wasm"),
            5,
            "is used twice",
        ),
        (
            format!("{plugin}  - name: My.Plugin\n    source: a.wasm"),
            5,
            "cannot be a plugin's name",
        ),
        (
            format!("{plugin}  - name: b\n    source: https://example.com/b.wasm"),
            6,
            "a source is builtin:",
        ),
    ] {
        Folder::new()
            .write("capiwasm.yaml", config)
            .run(&["call", "discovery"])
            .expect(2, &[&format!("capiwasm.yaml:{line}:"), words]);
    }
}

#[test]
fn a_rule_that_the_plugin_lacks_fails_it() {
    let failure = Folder::new()
        .plugin(&Guest::new("").build(), "rules: {T1c: off}")
        .generate()
        .failure();
    assert!(
        failure.starts_with("capiwasm.yaml:3:")
            && failure.contains("plugin test has no rule T1c (did you mean `T1a`?)"),
        "{failure}"
    );
}

#[test]
fn a_config_reads_the_same_however_it_was_saved() {
    let clean = "# The fleet\nversion: 1\nplugins:\n  - name: nodes\n    source: builtin:kubeadm\n";
    let utf16: Vec<u8> = format!("\u{feff}{clean}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    for saved in [
        format!("\u{feff}{clean}").into(),
        clean.replace('\n', "\r\n").into(),
        format!("---\n{clean}---\n").into(),
        utf16,
    ] {
        assert_eq!(
            plugin_names(Folder::new().write("capiwasm.yaml", saved), &[]),
            ["nodes"]
        );
    }
}

#[test]
fn paths_are_relative_to_the_config() {
    let folder = Folder::new();
    folder
        .write("fleet/plugins/a.wasm", Guest::new("").build())
        .write(
            "fleet/prod.yaml",
            "version: 1\nplugins: [{name: a, source: plugins/a.wasm}]",
        );
    folder
        .run(&["call", "--config", "fleet/prod.yaml", "a-variables"])
        .expect(0, &[]);
    folder
        .run(&["call", "--config", "absent.yaml", "discovery"])
        .expect(2, &["cannot read absent.yaml"]);
}

#[test]
fn the_plugin_flag_adds_or_replaces() {
    let folder = Folder::new();
    assert!(plugin_names(&folder, &[]).contains(&"kubeadm".into()));
    assert_eq!(
        plugin_names(
            &folder,
            &[
                "--plugin",
                "out/node_motd.wasm",
                "--plugin",
                "b=builtin:kubeadm@1"
            ]
        ),
        ["node-motd", "b"]
    );
    folder
        .run(&[
            "call",
            "discovery",
            "--plugin",
            "a=x.wasm",
            "--plugin",
            "a=y.wasm",
        ])
        .expect(2, &["is used twice"]);

    folder
        .plugin(b"broken", "limits: {fuel: 1}")
        .write("new.wasm", Guest::new("").build())
        .write("request.json", crate::support::request(1).to_string());
    assert_eq!(
        plugin_names(&folder, &["--plugin", "builtin:kubeadm"]),
        ["test", "kubeadm"]
    );
    let replaced = folder.run(&[
        "call",
        "test-generate",
        "request.json",
        "--plugin",
        "test=new.wasm",
    ]);
    assert!(replaced.failure().ends_with("(limits.fuel)"));
}

/// Stored configs rely on both limits, so a new hook must fit within them.
#[test]
fn the_most_plugins_with_the_longest_names_fit_one_extension_config() {
    let folder = Folder::new();
    folder.write("test.wasm", Guest::new("").build());
    let discover = |plugins: usize| {
        let entry = |index| format!("- {{name: p{index:052}, source: test.wasm}}\n");
        let entries: String = (0..plugins).map(entry).collect();
        folder.write("capiwasm.yaml", format!("version: 1\nplugins:\n{entries}"));
        folder.run(&["call", "discovery"])
    };
    let discovery = discover(170).expect(0, &[]).json();
    let handlers = discovery["handlers"].as_array().unwrap();
    assert!((510..=512).contains(&handlers.len()), "{}", handlers.len());
    for handler in handlers {
        assert!(handler["name"].as_str().unwrap().len() <= 63, "{handler}");
    }
    discover(171).expect(2, &["at most 170 plugins"]);
}
