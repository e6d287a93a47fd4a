//! The texts that `init` writes.

use std::path::Path;

use capiwasm_inputs::signs;
use capiwasm_manifest::{Patterns, read_text, relative, to_json};

use super::manifests::VARIABLES_FILE;
use super::needs::Needs;
use super::plan::Plan;
use super::survey::Survey;
use super::{Extras, Found, Proposal};
use crate::{CONFIG_FILE, TypedInput};

const SUITE_FILE: &str = "capiwasm.test.yaml";
const WORKFLOW_FILE: &str = ".github/workflows/capiwasm.yml";

pub fn add_project(
    proposal: &mut Proposal,
    survey: &Survey,
    plan: &Plan,
    needs: &Needs,
    folder: &Path,
    extras: Extras,
) {
    let text = config(survey, plan, needs, &survey.root.join(folder));
    proposal.files.push((folder.join(CONFIG_FILE), text));
    if extras.suite && needs.classes > 0 {
        let suite = include_str!("templates/suite.yaml");
        proposal.files.push((folder.join(SUITE_FILE), suite.into()));
    }
    proposal.is_client_side |= plan.inputs.iter().any(|input| input.argocd.is_some());
    let inputs = plan.inputs.iter().map(|input| {
        let lines = lines_of(input, survey.root);
        let words: Vec<_> = lines.iter().map(|line| line.trim()).collect();
        words.join(", ").replace(":,", ":")
    });
    proposal.projects.push(Found {
        config: folder.join(CONFIG_FILE),
        inputs: inputs.collect(),
        classes: needs.classes,
        clusters: needs.clusters,
        without_topology: needs.without_topology,
        uses_samples: needs.wants_samples() || needs.clusters == 0 && needs.classes > 0,
        needs: needs.sentences(plan),
        unbuilt: plan.gaps.iter().filter(|gap| !gap.is_related).count(),
    });
}

pub fn add_shared(proposal: &mut Proposal, survey: &Survey, extras: Extras) {
    let mut inputs = survey.plans.iter().flat_map(|plan| &plan.inputs);
    let variables = survey.root.join(VARIABLES_FILE);
    if inputs.any(|input| input.env_file.as_ref() == Some(&variables)) {
        let mut text = include_str!("templates/variables").to_owned();
        let names = survey.plans.iter().flat_map(|plan| &plan.variables);
        text.extend(names.map(|name| format!("# {name}=\n")));
        proposal.files.push((VARIABLES_FILE.into(), text));
    }
    if extras.ci {
        let apply = if proposal.is_client_side {
            " --apply client"
        } else {
            ""
        };
        let workflow = include_str!("templates/workflow.yml").replace(" APPLY", apply);
        proposal.files.push((WORKFLOW_FILE.into(), workflow));
    }
    if is_root_scanned_by_flux(survey) {
        let file = survey.root.join(".sourceignore");
        let mut patterns = Patterns::default();
        patterns.add_lines(survey.root, &read_text(&file).unwrap_or_default());
        let why =
            "Flux applies the repository's root, and fails on YAML that is not a Kubernetes object";
        if !file.exists() {
            proposal
                .files
                .push((".sourceignore".into(), format!("# {why}.\ncapiwasm*\n")));
        } else if !patterns.covers(&survey.root.join(CONFIG_FILE)) {
            proposal
                .warnings
                .push(format!("{why}: add the line `capiwasm*` to .sourceignore"));
        }
    }
}

fn is_root_scanned_by_flux(survey: &Survey) -> bool {
    let documents = survey.plans.iter().flat_map(|plan| &plan.documents);
    let mut kustomizations = documents.filter(|document| {
        let is_own = document
            .origin
            .delivered()
            .is_some_and(|delivered| !delivered.branches.is_empty());
        signs::is_delivery(document) && document.kind() == "Kustomization" && is_own
    });
    let mut inputs = survey.plans.iter().flat_map(|plan| &plan.inputs);
    let is_applied = inputs.any(|input| input.flux.as_deref() == Some(survey.root))
        || kustomizations.any(|document| {
            let path = document.value["spec"]["path"].as_str().unwrap_or_default();
            path.trim_matches(['.', '/']).is_empty()
        });
    is_applied && !survey.kustomizations.contains_key(survey.root)
}

fn config(survey: &Survey, plan: &Plan, needs: &Needs, folder: &Path) -> String {
    let mut text = "# One management cluster, for `capiwasm diff`, `render` and `test`. Paths start at this file.\nversion: 1\n".to_owned();
    let inputs = plan
        .inputs
        .iter()
        .map(|input| lines_of(input, folder).join("\n    "));
    let comment = match plan.inputs.iter().any(|input| input.helm.is_some()) {
        true => {
            "What is applied to it. Give each release the name, namespace and values that you install it with."
        }
        false => "What is applied to it.",
    };
    add_section(&mut text, comment, "inputs", inputs.collect());
    let is_followed = plan
        .inputs
        .iter()
        .any(|input| input.flux.is_some() || input.argocd.is_some());
    let urls = survey.builders.urls.iter().filter(|_| is_followed);
    let comment =
        "The URLs by which Flux or Argo CD knows this repository. Other sources are not built.";
    add_section(
        &mut text,
        comment,
        "repository",
        urls.map(|url| scalar(url)).collect(),
    );
    let ignored = survey
        .skipped
        .iter()
        .filter(|(path, skip)| skip.is_ignored && path.starts_with(folder));
    let ignored = ignored.map(|(path, _)| {
        let slash = if path.is_dir() { "/" } else { "" };
        let path = relative(folder, path).display().to_string();
        let escaped = path
            .replace('[', "\\[")
            .replace('{', "\\{")
            .replace('}', "\\}");
        scalar(&format!("/{escaped}{slash}"))
    });
    add_section(
        &mut text,
        "Paths that are never read, as in a .gitignore.",
        "ignore",
        ignored.collect(),
    );
    let plugins = needs
        .plugins
        .iter()
        .map(|name| format!("{{name: {name}, source: \"builtin:{name}@1\"}}"));
    add_section(
        &mut text,
        "The bundled plugins that its classes name.",
        "plugins",
        plugins.collect(),
    );
    let extensions = needs
        .extensions
        .iter()
        .map(|name| format!("{{name: {}, skip: true}}", scalar(name)));
    let comment = "Runtime Extensions that its classes name. Their Clusters are unknown until each has a `url` in place of `skip`.";
    add_section(&mut text, comment, "extensions", extensions.collect());
    if needs.wants_samples() {
        text += "\n# Check each class that no Cluster uses with a Cluster made from its schema.\nsampleClusters: true\n";
    }
    text
}

/// A key with its comment, unless its list is empty.
fn add_section(text: &mut String, comment: &str, key: &str, items: Vec<String>) {
    if !items.is_empty() {
        *text += &format!("\n# {comment}\n{key}:\n");
        text.extend(items.iter().map(|item| format!("  - {item}\n")));
    }
}

/// A path as the config in `folder` writes it.
fn written(folder: &Path, path: &Path) -> String {
    match relative(folder, path).to_string_lossy() {
        way if way.is_empty() => ".".into(),
        way => scalar(&way),
    }
}

/// An input as YAML, with paths that start at `folder`.
fn lines_of(input: &TypedInput, folder: &Path) -> Vec<String> {
    let mut lines = Vec::new();
    if let Some(helm) = &input.helm {
        lines.extend([
            "helm:".into(),
            format!("  chart: {}", written(folder, &helm.chart)),
        ]);
        if !helm.values.is_empty() {
            let values: Vec<_> = helm
                .values
                .iter()
                .map(|file| written(folder, file))
                .collect();
            lines.push(format!("  values: [{}]", values.join(", ")));
        }
        lines.extend(
            helm.release
                .iter()
                .map(|name| format!("  release: {}", scalar(name))),
        );
    }
    let paths = [
        ("path", &input.path),
        ("kustomize", &input.kustomize),
        ("flux", &input.flux),
        ("argocd", &input.argocd),
        ("envFile", &input.env_file),
    ];
    for (key, path) in paths {
        lines.extend(
            path.iter()
                .map(|path| format!("{key}: {}", written(folder, path))),
        );
    }
    lines.extend(
        input
            .destination
            .iter()
            .map(|name| format!("destination: {}", scalar(name))),
    );
    lines
}

/// Text in quotes, unless YAML is sure to read it as it is.
fn scalar(text: &str) -> String {
    let is_plain = text
        .chars()
        .all(|c| c.is_ascii_alphanumeric() || "/._-".contains(c))
        && (text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '/')
            || text.starts_with("../"))
        && !["true", "false", "null"].contains(&text.to_lowercase().as_str());
    if is_plain {
        text.into()
    } else {
        to_json(&text)
    }
}
