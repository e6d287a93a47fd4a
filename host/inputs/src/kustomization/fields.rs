//! Every field of a kustomization through which kustomize v5.8 reads something.

use std::path::Path;

use capiwasm_manifest::{Loaded, first_document, json};
use serde_json::{Map, Value};

use super::{Copier, Kustomization, Visited, is_remote, remote_reason};
use crate::build::Stop;
use crate::edit;

/// All fields of `types.Kustomization`. One that a later release adds might name a file.
const KEYS: [&str; 34] = [
    "apiVersion",
    "bases",
    "buildMetadata",
    "commonAnnotations",
    "commonLabels",
    "components",
    "configMapGenerator",
    "configurations",
    "crds",
    "generatorOptions",
    "generators",
    "helmChartInflationGenerator",
    "helmCharts",
    "helmGlobals",
    "imageTags",
    "images",
    "kind",
    "labels",
    "metadata",
    "namePrefix",
    "nameSuffix",
    "namespace",
    "openapi",
    "patches",
    "patchesJson6902",
    "patchesStrategicMerge",
    "replacements",
    "replicas",
    "resources",
    "secretGenerator",
    "sortOptions",
    "transformers",
    "validators",
    "vars",
];

/// The built-in plugins whose configuration names no file.
const PLAIN_PLUGINS: [&str; 10] = [
    "AnnotationsTransformer",
    "HashTransformer",
    "ImageTagTransformer",
    "LabelTransformer",
    "NamespaceTransformer",
    "PrefixSuffixTransformer",
    "PrefixTransformer",
    "ReplicaCountTransformer",
    "SortOrderTransformer",
    "SuffixTransformer",
];

/// Go matches a key to a field whatever its case, also where a character only folds to an ASCII one.
fn is_key(written: &str, key: &str) -> bool {
    written.to_uppercase().to_lowercase() == key.to_lowercase()
}

/// The kustomization with each key in its usual spelling, or what is wrong with it.
pub fn with_known_keys(kustomization: Value) -> Result<Kustomization, String> {
    let Value::Object(fields) = kustomization else {
        return Err("is not a map".into());
    };
    let mut known = Map::new();
    for (written, value) in fields {
        let key = KEYS.iter().find(|key| is_key(&written, key));
        let key = key.ok_or_else(|| format!("has the unknown field {written:?}"))?;
        if !value.is_null() {
            known.insert((*key).into(), value);
        }
    }
    Ok(known)
}

/// Each member that kustomize would take for the field `key`.
fn fields<'v>(object: &'v mut Value, key: &str) -> Vec<&'v mut Value> {
    let members = object.as_object_mut().into_iter().flatten();
    let matching = members.filter(|(written, _)| is_key(written, key));
    matching.map(|(_, member)| member).collect()
}

/// The items of a list, or else the value itself.
fn each(value: &mut Value) -> &mut [Value] {
    match value {
        Value::Array(items) => items,
        other => std::slice::from_mut(other),
    }
}

impl Copier<'_, '_> {
    pub(super) fn rewrite(&mut self, kustomization: &mut Kustomization, own: &mut Visited) {
        let charts = edit::only(
            &Value::Object(kustomization.clone()),
            &["helmCharts", "helmChartInflationGenerator", "helmGlobals"],
        );
        self.omit_charts(&charts, own);
        // A validator changes nothing.
        kustomization.retain(|key, _| !key.starts_with("helm") && key != "validators");
        for (key, value) in kustomization {
            match key.as_str() {
                "resources" | "bases" | "components" | "generators" | "transformers" => {
                    let mut kept = Vec::new();
                    for entry in each(value).iter().filter(|entry| !entry.is_null()) {
                        let copy = self.entry(key, &edit::printed(entry), own);
                        kept.extend(self.remember(copy).into_iter().flatten());
                    }
                    *value = kept.into();
                }
                "crds" | "configurations" => self.paths(value, own),
                "patchesStrategicMerge" => self.merge_patches(value, own),
                "patches" | "patchesJson6902" | "replacements" | "openapi" => {
                    self.path_fields(value, "path", own)
                }
                "configMapGenerator" | "secretGenerator" => each(value)
                    .iter_mut()
                    .for_each(|args| self.generator(args, own)),
                _ => {}
            }
        }
    }

    /// What takes the place of one entry of a list of files and folders.
    fn entry(&mut self, list: &str, written: &str, own: &mut Visited) -> Result<Vec<String>, Stop> {
        if matches!(list, "generators" | "transformers") {
            return self.plugins(list, written, own);
        }
        // A component changes the other objects, so nothing can be built without it.
        let is_component = list == "components";
        if !is_component && is_remote(&own.folder, written) {
            own.omit(remote_reason(written), written);
            return Ok(Vec::new());
        }
        let path = self.local_path(&own.folder, written)?;
        if !is_component && self.build.is_ignored(&path) {
            return Ok(Vec::new());
        }
        if !path.is_dir() {
            return Ok(vec![self.file(&own.folder, written)?.0]);
        }
        let (way, below) = self.folder(&own.folder, &path)?;
        if is_component {
            own.settings.add(below.settings.fingerprint().0);
            own.hints_at_clusters |= below.hints_at_clusters;
        }
        own.omissions.extend(below.omissions);
        Ok(vec![way])
    }

    /// A file that says how objects are changed or generated.
    fn setting(&mut self, written: &str, own: &mut Visited) -> String {
        let copy = self.file(&own.folder, written);
        let Some((path, content)) = self.remember(copy) else {
            return String::new();
        };
        own.add_setting(&content);
        path
    }

    fn paths(&mut self, paths: &mut Value, own: &mut Visited) {
        for path in each(paths) {
            let written = edit::printed(path);
            if !written.is_empty() {
                *path = self.setting(&written, own).into();
            }
        }
    }

    fn path_fields(&mut self, owners: &mut Value, key: &str, own: &mut Visited) {
        for path in each(owners).iter_mut().flat_map(|owner| fields(owner, key)) {
            self.paths(path, own);
        }
    }

    /// Each is a path or a patch. kustomize takes a patch that it cannot parse for a path, so a
    /// patch goes into a file.
    fn merge_patches(&mut self, patches: &mut Value, own: &mut Visited) {
        for patch in each(patches) {
            let written = edit::printed(patch);
            if is_inline(&written) {
                let stored = self.store_beside(&own.folder, written.as_bytes().into(), None);
                *patch = self.remember(stored).into();
            } else {
                self.paths(patch, own);
            }
        }
    }

    fn generator(&mut self, arguments: &mut Value, own: &mut Visited) {
        self.path_fields(arguments, "env", own);
        self.path_fields(arguments, "envs", own);
        for source in fields(arguments, "files").into_iter().flat_map(each) {
            let written = edit::printed(source);
            let name = Path::new(&written).file_name().unwrap_or_default();
            let (key, path) = written
                .split_once('=')
                .unwrap_or((name.to_str().unwrap_or_default(), &written));
            *source = format!("{key}={}", self.setting(path, own)).into();
        }
    }

    /// `--enable-helm` would let kustomize run helm and download charts.
    fn omit_charts(&mut self, charts: &Value, own: &mut Visited) {
        let lists = ["helmCharts", "helmChartInflationGenerator"];
        let home = json::some_text(charts, "helmGlobals.chartHome").unwrap_or("charts");
        for chart in lists.iter().flat_map(|list| json::items(charts, list)) {
            let name = json::some_text(chart, "name").unwrap_or(json::text(chart, "chartName"));
            let mut paths: Vec<_> = json::texts(chart, "additionalValuesFiles").collect();
            paths.push(json::text(chart, "valuesFile"));
            paths.retain(|path| !path.is_empty());
            let local_chart = format!("{home}/{name}");
            paths.push(&local_chart);
            let mut about = chart.to_string();
            for path in paths {
                let files = self.build.files_below(&own.folder.join(path));
                for file in files.unwrap_or_default() {
                    about += &self.build.read_text(&file).unwrap_or_default();
                }
            }
            let reason = format!(
                "it asks kustomize to inflate the chart {name}, which capiwasm does not allow"
            );
            own.omit(reason, &about);
        }
    }

    /// The configurations of plugins, of which only the built-in ones may run.
    fn plugins(
        &mut self,
        list: &str,
        written: &str,
        own: &mut Visited,
    ) -> Result<Vec<String>, Stop> {
        let mut copies = Vec::new();
        for mut config in self.plugin_configs(&own.folder.clone(), written, 0)? {
            own.add_setting(config.to_string().as_bytes());
            if self.builtin(&mut config, own) {
                let content = config.to_string();
                copies.push(self.store_beside(&own.folder, content.as_bytes().into(), None)?);
                continue;
            }
            let kind = json::text(&config, "kind");
            let reason = format!("it needs the kustomize plugin {kind}, which may not run");
            if list == "transformers" {
                return Err(Stop::Unavailable(reason));
            }
            // As in KSOPS, the usual generator.
            let mut about = config.to_string();
            for file in json::texts(&config, "files") {
                let content = self.build.read_text(&own.folder.join(file));
                about += &content.unwrap_or_default();
            }
            own.omit(reason, &about);
        }
        Ok(copies)
    }

    fn plugin_configs(
        &mut self,
        folder: &Path,
        written: &str,
        depth: usize,
    ) -> Result<Vec<Value>, Stop> {
        if is_inline(written) {
            return objects_in("a plugin's configuration".into(), written.into());
        }
        let path = self.local_path(folder, written)?;
        if !path.is_dir() {
            return objects_in(self.build.name(&path), self.build.read_text(&path)?);
        }
        let listing = Value::Object(super::read(self.build, &path)?);
        let edits = edit::without(&listing, &["apiVersion", "kind", "metadata", "resources"]);
        if !json::is_empty(&edits) || depth == super::MAX_DEPTH {
            return Err(Stop::Unavailable(format!(
                "{} changes the configuration of plugins, which then cannot be checked",
                self.build.name(&path)
            )));
        }
        let mut configs = Vec::new();
        for entry in json::texts(&listing, "resources") {
            configs.extend(self.plugin_configs(&path, entry, depth + 1)?);
        }
        Ok(configs)
    }

    /// Whether it is a built-in plugin that we know. If so, its paths now lead to copies.
    fn builtin(&mut self, config: &mut Value, own: &mut Visited) -> bool {
        if config["apiVersion"] != "builtin" {
            return false;
        }
        match edit::printed(&config["kind"]).as_str() {
            "PatchTransformer" | "PatchJson6902Transformer" => {
                self.path_fields(config, "path", own)
            }
            "ValueAddTransformer" => self.path_fields(config, "targetFilePath", own),
            "ConfigMapGenerator" | "SecretGenerator" => self.generator(config, own),
            "PatchStrategicMergeTransformer" => {
                for paths in fields(config, "paths") {
                    self.merge_patches(paths, own);
                }
            }
            "ReplacementTransformer" => {
                for replacements in fields(config, "replacements") {
                    self.path_fields(replacements, "path", own);
                }
            }
            other => return PLAIN_PLUGINS.contains(&other),
        }
        true
    }
}

fn is_inline(entry: &str) -> bool {
    entry.contains('\n') || first_document(entry).is_ok_and(|value| value.is_object())
}

fn objects_in(name: String, text: String) -> Result<Vec<Value>, Stop> {
    let loaded = Loaded::of_text(name, text)
        .map_err(|error| Stop::failed(error.diagnostics[0].to_string()))?;
    Ok(loaded
        .documents
        .into_iter()
        .map(|document| document.value)
        .collect())
}
