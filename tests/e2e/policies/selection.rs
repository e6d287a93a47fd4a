//! `--selector`.

use super::*;

#[test]
fn it_takes_what_kubectl_takes() {
    let sides = Sides::new();
    sides.edit(
        NEW,
        SHOP,
        "tier: production",
        "tier: production\n    example.com/pci: ''",
    );
    for (selector, wanted) in [
        ("tier=production", "shop"),
        ("tier == staging", "staging"),
        ("tier!=production", "staging"),
        ("other!=x", "shop staging"),
        ("tier in (staging, production),example.com/pci", "shop"),
        ("tier notin (staging)", "shop"),
        ("!example.com/pci", "staging"),
        ("example.com/pci=", "shop"),
    ] {
        let run = sides.0.run(&["render", "new/fleet", "-l", selector]);
        let rendered = ["shop", "staging"]
            .into_iter()
            .filter(|name| run.stdout.contains(&format!("name: {name}\n")));
        assert_eq!(
            rendered.collect::<Vec<_>>().join(" "),
            wanted,
            "{selector}: {run:?}"
        );
    }
    for selector in ["", "tier=a b", "tier in a", "a,,b", "-a=b", "tier in (a"] {
        sides
            .0
            .run(&["render", "new/fleet", &format!("--selector={selector}")])
            .expect(2, &["--selector"]);
    }
}

#[test]
fn selecting_nothing_is_no_success() {
    let sides = Sides::new();
    sides
        .0
        .run(&["render", "new/fleet", "-l", "tier=prod"])
        .expect(1, &["tier=prod matches no Cluster"]);
    sides
        .diff(&["-l", "tier=production", "--cluster", "staging"])
        .expect(1, &["matches no Cluster"]);
    sides
        .0
        .run(&["test", "new", "-l", "tier=prod"])
        .expect(1, &["no test was run"]);
}

#[test]
fn a_diff_selects_by_either_sides_labels_and_never_by_a_file() {
    let sides = Sides::new();
    sides
        .edit(NEW, SHOP, "tier: production", "tier: other")
        .edit(NEW, CONFIG, "inputs:", "selector: tier=staging\ninputs:");
    for selector in ["tier=production", "tier=other"] {
        assert_shows(
            &sides.diff(&["--selector", selector]),
            0,
            &["1 Cluster: 1 changed", "--selector leaves out 1 Cluster"],
        );
    }
    assert_shows(&sides.diff(&[]), 0, &["2 Clusters"]);
    assert!(
        !sides
            .0
            .run(&["render", "new/fleet"])
            .stdout
            .contains("name: shop")
    );
    assert_shows(
        &sides.0.run(&["render", "new/fleet", "--cluster", "shop"]),
        0,
        &["name: shop"],
    );
}
