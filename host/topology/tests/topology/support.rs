use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use capiwasm_manifest::{Document, FieldPath, Input, Loader, Segment};
use capiwasm_protocol::{Answer, Extension, Hook, Operation, Patch, Patcher, Request, wire};
use capiwasm_topology::{
    Doubt, Environment, Fleet, Refusal, RenderOptions, Rendered, Report, Rule,
};
use serde_json::Value;

pub fn cases(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/cases")
        .join(path)
}

pub fn yaml(text: &str) -> Value {
    capiwasm_manifest::first_document(text).unwrap()
}

pub fn documents(name: &str, text: &str) -> Vec<Document> {
    let input = Input::Text {
        name: name.into(),
        text: text.into(),
    };
    Loader::default().load(&[input]).unwrap().documents
}

/// A field path from a JSON pointer.
pub fn path(pointer: &str) -> FieldPath {
    let segment = |segment: &str| {
        segment
            .parse::<usize>()
            .map_or_else(|_| segment.replace("~1", "/").into(), Segment::Index)
    };
    pointer.split('/').skip(1).map(segment).collect()
}

/// The input of a case, to be edited and rendered.
#[derive(Clone)]
pub struct Case {
    pub documents: Vec<Document>,
    pub environment: Environment,
}

impl Case {
    pub fn read(folder: &Path) -> Self {
        Self::read_file(&folder.join("input.yaml"))
    }

    pub fn read_file(file: &Path) -> Self {
        let text = fs::read_to_string(file).unwrap();
        Self {
            documents: documents("input.yaml", &text),
            environment: Environment::default(),
        }
    }

    /// Its class makes mistakes on purpose, so the rules that report them are off.
    pub fn every_setting() -> Self {
        Self::read(&cases("v1.14/every-setting")).with(|environment| {
            environment.rules.levels = Rule::ALL.map(|rule| (rule, None)).into()
        })
    }

    /// Puts a value at `KIND POINTER`, or removes the field for null.
    pub fn edit(mut self, place: &str, value: Value) -> Self {
        let (kind, pointer) = place.split_once(' ').unwrap();
        let document = self
            .documents
            .iter_mut()
            .find(|document| document.kind() == kind)
            .unwrap();
        let op = if value.is_null() { "remove" } else { "add" };
        let operation = Operation {
            op: op.into(),
            path: pointer.into(),
            from: None,
            value: Some(value),
        };
        Patcher::default()
            .apply_operation(&mut document.value, operation)
            .unwrap();
        self
    }

    pub fn set(self, place: &str, value: &str) -> Self {
        self.edit(place, yaml(value))
    }

    pub fn with(mut self, change: impl FnOnce(&mut Environment)) -> Self {
        change(&mut self.environment);
        self
    }

    /// Makes `extension` the one whose ExtensionConfig is named `other`.
    pub fn calling(self, extension: &Arc<Fake>) -> Self {
        self.with(|environment| {
            _ = environment
                .extensions
                .others
                .insert("other".into(), extension.clone())
        })
    }

    pub fn fleet(&self) -> Fleet {
        Fleet::new(self.documents.clone(), self.environment.clone())
    }

    pub fn try_render(&self, explain: bool) -> Result<Rendered, Refusal> {
        let fleet = self.fleet();
        let cluster = fleet.cluster(
            fleet
                .cluster_names()
                .next()
                .expect("the case has a Cluster"),
        )?;
        fleet.render(
            &cluster,
            RenderOptions {
                explain,
                previous: None,
            },
        )
    }

    #[track_caller]
    pub fn render(&self) -> Rendered {
        self.try_render(true)
            .unwrap_or_else(|refusal| panic!("{refusal}"))
    }

    #[track_caller]
    pub fn refused(&self, words: &[&str]) {
        let refusal = self
            .try_render(false)
            .map(drop)
            .expect_err("it should be refused");
        says(&refusal.report, words);
    }
}

pub fn full_text(report: &Report) -> String {
    report
        .diagnostics
        .iter()
        .map(|diagnostic| diagnostic.render(false) + "\n")
        .collect()
}

#[track_caller]
pub fn says(report: &Report, words: &[&str]) {
    let text = full_text(report);
    for word in words {
        assert!(text.contains(word), "no {word:?} in:\n{text}");
    }
}

/// The doubts of a render, other than that about the contract of the sample control plane, which has no profile.
pub fn other_doubts(rendered: &Rendered) -> Vec<&Doubt> {
    let doubts = rendered.report.doubts.iter();
    doubts
        .filter(|doubt| **doubt != Doubt::GuessedContract)
        .collect()
}

/// The value at `ROLE POINTER`, or null.
pub fn field<'a>(rendered: &'a Rendered, place: &str) -> &'a Value {
    let (role, pointer) = place.split_once(' ').unwrap();
    rendered
        .objects
        .get(&role.parse().unwrap())
        .and_then(|object| object.pointer(pointer))
        .unwrap_or(&Value::Null)
}

/// An extension with fixed answers, which keeps the requests that it is sent.
#[derive(Default)]
pub struct Fake {
    pub patches: Vec<Patch>,
    pub variables: Vec<Value>,
    /// What every call gives instead.
    pub failure: Option<Answer<()>>,
    pub requests: Mutex<Vec<Value>>,
}

impl Fake {
    fn answer<T>(&self, hook: Hook, request: &Request, value: T) -> Answer<T> {
        self.requests
            .lock()
            .unwrap()
            .push(serde_json::from_slice(&wire::request_body(hook, request)).unwrap());
        self.failure
            .clone()
            .unwrap_or(Ok(()).into())
            .map(|()| value)
    }

    pub fn requests(&self, hook: Hook) -> Vec<Value> {
        let requests = self.requests.lock().unwrap();
        requests
            .iter()
            .filter(|request| request["kind"] == format!("{}Request", hook.name()))
            .cloned()
            .collect()
    }
}

impl Extension for Fake {
    fn generate_patches(&self, _: &str, request: &Request) -> Answer<Vec<Patch>> {
        self.answer(Hook::GeneratePatches, request, self.patches.clone())
    }

    fn validate_topology(&self, _: &str, request: &Request) -> Answer<()> {
        self.answer(Hook::ValidateTopology, request, ())
    }

    fn discover_variables(&self, _: &str, request: &Request) -> Answer<Vec<Value>> {
        self.answer(Hook::DiscoverVariables, request, self.variables.clone())
    }

    fn plugin_names(&self) -> Vec<&str> {
        vec!["naming"]
    }
}

/// A class's patch with all three handlers of the extension `other`.
pub const EXTERNAL_PATCH: &str = "{name: external, external: {generatePatchesExtension: generate.other, \
    validateTopologyExtension: validate.other, discoverVariablesExtension: discover.other, settings: {mode: test}}}";
