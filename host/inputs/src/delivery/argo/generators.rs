//! The generators of an ApplicationSet that need only the repository: list, git and matrix.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use capiwasm_manifest::json;
use globset::{GlobBuilder, GlobMatcher};
use serde_json::{Value, json};

use super::require_own;
use super::template::{Parameters, Renderer};
use crate::build::{Build, Stop};
use crate::delivery::{Job, MAX_DELIVERIES, urls};
use crate::edit;

pub struct Generators<'a> {
    pub job: &'a Job<'a>,
    pub renderer: Renderer,
}

/// The generator's kind and its settings.
pub fn kind_of(generator: &Value) -> (&str, &Value) {
    let mut members = generator.as_object().into_iter().flatten();
    let found = members.find(|(key, _)| *key != "selector");
    found.map_or(("empty", &Value::Null), |(kind, settings)| (kind, settings))
}

impl Generators<'_> {
    pub fn run(&self, build: &mut Build, generator: &Value) -> Result<Vec<Parameters>, Stop> {
        let mut all = match kind_of(generator) {
            ("list", settings) => self.list(settings)?,
            ("git", settings) => self.git(build, settings)?,
            ("matrix", settings) => self.matrix(build, json::items(settings, "generators"))?,
            (kind, _) => {
                let reason = format!("capiwasm does not run its {kind} generator");
                return Err(Stop::Unavailable(reason));
            }
        };
        all.retain(|parameters| is_selected(&generator["selector"], parameters));
        Ok(all)
    }

    fn list(&self, settings: &Value) -> Result<Vec<Parameters>, Stop> {
        let more = capiwasm_manifest::first_document(json::text(settings, "elementsYaml"))
            .map_err(|_| Stop::failed("its elementsYaml is not valid YAML"))?;
        let elements = json::items(settings, "elements")
            .iter()
            .chain(more.as_array().into_iter().flatten());
        Ok(elements.map(|element| self.parameters(element)).collect())
    }

    fn parameters(&self, object: &Value) -> Parameters {
        if self.renderer.is_go {
            object.as_object().cloned().unwrap_or_default()
        } else {
            flattened(object)
        }
    }

    /// The second generator may use the parameters of the first, which win.
    fn matrix(&self, build: &mut Build, generators: &[Value]) -> Result<Vec<Parameters>, Stop> {
        let [first, second] = generators else {
            return Err(Stop::failed("a matrix generator needs two generators"));
        };
        let mut all = Vec::new();
        for outer in self.run(build, first)? {
            // Its `values` are rendered later, with its own parameters.
            let (kind, settings) = kind_of(second);
            let mut rendered = self
                .renderer
                .value(&edit::without(settings, &["values"]), &outer)?;
            edit::merge(&mut rendered, &edit::only(settings, &["values"]));
            let second = json!({kind: rendered, "selector": second["selector"]});
            for inner in self.run(build, &second)? {
                let mut both = Value::Object(inner);
                edit::merge(&mut both, &Value::Object(outer.clone()));
                all.push(both.as_object().cloned().unwrap_or_default());
            }
            if all.len() > MAX_DELIVERIES {
                let reason = format!("it generates more than {MAX_DELIVERIES} Applications");
                return Err(Stop::Unavailable(reason));
            }
        }
        Ok(all)
    }

    fn git(&self, build: &mut Build, settings: &Value) -> Result<Vec<Parameters>, Stop> {
        require_own(self.job, settings, "revision")?;
        let mut all = Vec::new();
        for folder in matching(
            build,
            json::items(settings, "directories"),
            folders_matching,
        )? {
            all.push(self.with_path(build, &Value::Null, &folder, None, settings)?);
        }
        // By default Argo CD gives a file's pattern to `git ls-files`, where `*` matches a slash too.
        let files = matching(build, json::items(settings, "files"), |build, pattern| {
            files_matching(build, pattern, false)
        })?;
        for file in files {
            let content = build.read_yaml(&file)?;
            let objects = content
                .as_array()
                .map_or(std::slice::from_ref(&content), Vec::as_slice);
            let folder = file.parent().unwrap_or(&file);
            let name = file.file_name().unwrap_or_default().to_string_lossy();
            for object in objects {
                all.push(self.with_path(build, object, folder, Some(&name), settings)?);
            }
        }
        Ok(all)
    }

    /// `generateParamsFromApps` and `generateParamsFromGitFile`.
    fn with_path(
        &self,
        build: &Build,
        content: &Value,
        folder: &Path,
        file_name: Option<&str>,
        settings: &Value,
    ) -> Result<Parameters, Stop> {
        let below = folder
            .strip_prefix(&build.repository.root)
            .unwrap_or(folder);
        let path = Some(below.to_string_lossy()).filter(|path| !path.is_empty());
        let path = path.as_deref().unwrap_or(".");
        let segments: Vec<_> = path.split('/').collect();
        let base = segments.last().copied().unwrap_or_default();
        let mut about = json!({"basename": base, "basenameNormalized": normalized(base)});
        if let Some(name) = file_name {
            about["filename"] = name.into();
            about["filenameNormalized"] = normalized(name).into();
        }
        let prefix = json::some_text(settings, "pathParamPrefix");
        let mut parameters = self.parameters(content);
        if self.renderer.is_go {
            about["path"] = path.into();
            about["segments"] = segments.into();
            match prefix {
                Some(prefix) => parameters.insert(prefix.into(), json!({"path": about})),
                None => parameters.insert("path".into(), about),
            };
        } else {
            let name = prefix.map_or("path".into(), |prefix| format!("{prefix}.path"));
            parameters.extend(flattened(&json!({&name: about})));
            for (index, segment) in segments.into_iter().enumerate() {
                parameters.insert(format!("{name}[{index}]"), segment.into());
            }
            parameters.insert(name, path.into());
        }
        if settings["values"].is_object() {
            let values = self.renderer.value(&settings["values"], &parameters)?;
            parameters.extend(self.parameters(&json!({"values": values})));
        }
        Ok(parameters)
    }
}

/// The paths that some entry includes and none excludes, sorted.
fn matching(
    build: &mut Build,
    entries: &[Value],
    find: impl Fn(&mut Build, &str) -> Result<Vec<PathBuf>, Stop>,
) -> Result<BTreeSet<PathBuf>, Stop> {
    let mut included = BTreeSet::new();
    let mut excluded = BTreeSet::new();
    for entry in entries {
        let found = find(build, json::text(entry, "path"))?;
        if entry["exclude"] == true {
            excluded.extend(found);
        } else {
            included.extend(found);
        }
    }
    Ok(&included - &excluded)
}

fn glob(pattern: &str, stops_at_slash: bool) -> Result<GlobMatcher, Stop> {
    let glob = GlobBuilder::new(pattern)
        .literal_separator(stops_at_slash)
        .build();
    let glob = glob.map_err(|_| Stop::failed("it has a path that is not a valid pattern"))?;
    Ok(glob.compile_matcher())
}

/// The files whose paths match, of those below the pattern's fixed start.
pub fn files_matching(
    build: &mut Build,
    pattern: &str,
    stops_at_slash: bool,
) -> Result<Vec<PathBuf>, Stop> {
    let pattern = pattern.trim_start_matches("./");
    let glob = glob(pattern, stops_at_slash)?;
    let root = build.repository.root.clone();
    let mut files = build.files_below(&root.join(urls::fixed_start(pattern)))?;
    files.retain(|file| file.exists() && glob.is_match(file.strip_prefix(&root).unwrap_or(file)));
    Ok(files)
}

/// Git has only the folders that hold files. Argo CD matches with `path.Match`, which has no `**`.
fn folders_matching(build: &mut Build, pattern: &str) -> Result<Vec<PathBuf>, Stop> {
    let glob = glob(&pattern.replace("**", "*"), true)?;
    let root = build.repository.root.clone();
    let mut folders = BTreeSet::new();
    for file in build.files_below(&root.join(urls::fixed_start(pattern)))? {
        let below = file.strip_prefix(&root).unwrap_or(&file);
        for folder in below.ancestors().skip(1) {
            let is_hidden = folder
                .iter()
                .any(|name| name.to_string_lossy().starts_with('.'));
            if glob.is_match(folder) && !is_hidden && folder.file_name().is_some() && file.exists()
            {
                folders.insert(root.join(folder));
            }
        }
    }
    Ok(folders.into_iter().collect())
}

/// `SanitizeName`.
fn normalized(name: &str) -> String {
    let name = name.to_lowercase().replace(
        |c: char| !c.is_ascii_alphanumeric() && c != '.' && c != '-',
        "-",
    );
    name[..name.len().min(253)]
        .trim_matches(['-', '.'])
        .to_owned()
}

/// Each scalar as a string, under the keys and indexes on its way, joined by dots.
fn flattened(object: &Value) -> Parameters {
    let mut flat = Parameters::new();
    let members = object.as_object().into_iter().flatten();
    let mut pending: Vec<_> = members.map(|(key, member)| (key.clone(), member)).collect();
    while let Some((name, value)) = pending.pop() {
        match value {
            Value::Array(items) => {
                let items = items.iter().enumerate();
                pending.extend(items.map(|(index, item)| (format!("{name}.{index}"), item)));
            }
            Value::Object(members) => {
                pending.extend(
                    members
                        .iter()
                        .map(|(key, member)| (format!("{name}.{key}"), member)),
                );
            }
            scalar => _ = flat.insert(name, edit::printed(scalar).into()),
        }
    }
    flat
}

/// A label selector, over the flattened parameters.
fn is_selected(selector: &Value, parameters: &Parameters) -> bool {
    let labels = flattened(&Value::Object(parameters.clone()));
    json::members(selector, "matchLabels").all(|(key, value)| labels.get(key) == Some(value))
        && json::items(selector, "matchExpressions")
            .iter()
            .all(|expression| meets(&labels, expression))
}

/// As in Kubernetes, `NotIn` holds for a label that is absent.
fn meets(labels: &Parameters, expression: &Value) -> bool {
    let label = labels.get(json::text(expression, "key"));
    let is_listed = label.is_some_and(|label| json::items(expression, "values").contains(label));
    match json::text(expression, "operator") {
        "In" => is_listed,
        "NotIn" => !is_listed,
        "Exists" => label.is_some(),
        _ => label.is_none(),
    }
}
