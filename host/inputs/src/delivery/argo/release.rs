//! An Application's source that is a chart.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use capiwasm_manifest::{Document, json, without_dots};
use regex::Regex;
use serde_json::Value;

use super::{Application, generators, require_own, sources_of};
use crate::build::{Build, Stop};
use crate::chart::Chart;
use crate::helm::{self, Install};
use crate::kustomization::shown_url;
use crate::{edit, signs};

impl Application<'_> {
    pub(super) fn helm(
        &self,
        build: &mut Build,
        settings: &Value,
        folder: &Path,
    ) -> Result<Vec<Document>, Stop> {
        let name = json::some_text(settings, "releaseName").unwrap_or(self.name());
        let namespaces = [
            json::text(settings, "namespace"),
            self.namespace(),
            "default",
        ];
        let namespace = namespaces.into_iter().find(|name| !name.is_empty());
        let mut install = Install::new(name, namespace.unwrap_or_default());
        install.validates = settings["skipSchemaValidation"] != true;
        // Its error waits until the values are read, so that a gap depends on them too.
        let chart = Chart::read(build, folder);
        for written in json::texts(settings, "valueFiles") {
            for file in self.values_paths(build, written, folder)? {
                if file.exists() || settings["ignoreMissingValueFiles"] != true {
                    let text = build.read_text(&file)?;
                    install.add_values(build, text);
                }
            }
        }
        match &settings["valuesObject"] {
            Value::Null => install.add_values(build, edit::printed(&settings["values"])),
            values => install.add_values(build, values.to_string()),
        }
        for parameter in json::items(settings, "parameters") {
            let is_text = parameter["forceString"] == true;
            let flag = if is_text { "--set-string" } else { "--set" };
            let value = escape_commas(&self.expand(&edit::printed(&parameter["value"]))?);
            install.set(build, flag, json::text(parameter, "name"), &value, false);
        }
        for parameter in json::items(settings, "fileParameters") {
            for file in self.values_paths(build, json::text(parameter, "path"), folder)? {
                let value = build.read_text(&file)?;
                install.set(
                    build,
                    "--set-literal",
                    json::text(parameter, "name"),
                    &value,
                    false,
                );
            }
        }
        if let Some(version) = json::some_text(settings, "kubeVersion") {
            install.flags.push(format!("--kube-version={version}"));
        }
        helm::template(build, &chart?, &install)
    }

    /// The values of a remote chart are often kept here.
    pub(super) fn depend_on_lent_values(&self, build: &mut Build, source: &Value) {
        build.is_related |= signs::hints_at_clusters(source.to_string().as_bytes());
        let files = json::texts(source, "helm.valueFiles");
        for written in files.filter(|written| written.starts_with('$')) {
            let files = self.values_paths(build, written, Path::new(""));
            for file in files.unwrap_or_default() {
                let text = build.read_text(&file).unwrap_or_default();
                build.is_related |= signs::hints_at_clusters(text.as_bytes());
            }
        }
    }

    /// A path starts at the chart, with `/` at the repository, and with `$NAME/` at another source.
    fn values_paths(
        &self,
        build: &mut Build,
        written: &str,
        chart: &Path,
    ) -> Result<Vec<PathBuf>, Stop> {
        if written.contains("://") {
            let reason = format!("it needs {}, which is remote", shown_url(written));
            return Err(Stop::Unavailable(reason));
        }
        let (first, rest) = written.split_once('/').unwrap_or((written, ""));
        let mut sources = sources_of(self.spec).iter();
        let lender = sources.find(|source| {
            first
                .strip_prefix('$')
                .is_some_and(|name| source["ref"] == name)
        });
        let path = match lender {
            Some(source) => {
                require_own(self.job, source, "targetRevision")?;
                build.repository.path(&self.expand(rest)?)
            }
            None if first.is_empty() => build.repository.path(&self.expand(rest)?),
            None => without_dots(&chart.join(self.expand(written)?)),
        };
        build.check(&path)?;
        match path.strip_prefix(&build.repository.root) {
            Ok(pattern) if written.contains(['*', '?', '[']) => {
                generators::files_matching(build, &pattern.to_string_lossy(), true)
            }
            _ => Ok(vec![path]),
        }
    }

    /// Argo CD's build environment, as far as the repository tells it.
    fn expand(&self, text: &str) -> Result<String, Stop> {
        static VARIABLE: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"\$\$|\$\{(\w+)\}|\$(\w+)").expect("a valid pattern"));
        let mut unknown = None;
        let expanded = VARIABLE.replace_all(text, |found: &regex::Captures| {
            match found.get(1).or(found.get(2)).map(|name| name.as_str()) {
                None => "$",
                Some("ARGOCD_APP_NAME") => self.name(),
                Some("ARGOCD_APP_NAMESPACE") => self.namespace(),
                Some(name) if name.starts_with("ARGOCD_") || name.starts_with("KUBE_") => {
                    unknown = Some(format!("it uses ${name}, which only Argo CD knows"));
                    ""
                }
                Some(_) => "",
            }
            .to_owned()
        });
        unknown.map_or(Ok(expanded.into_owned()), |reason| {
            Err(Stop::Unavailable(reason))
        })
    }
}

/// `cleanSetParameters`: a comma is text, except in a list.
fn escape_commas(value: &str) -> String {
    if value.starts_with('{') && value.ends_with('}') {
        return value.into();
    }
    value.replace("\\,", ",").replace(',', "\\,")
}
