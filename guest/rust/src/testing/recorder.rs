use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use serde_json::{Value, json};

use super::{Finding, Fixture, Outcome};
use crate::host::Host;
use crate::{Error, Result, Rule};

/// A host that serves a fixture and keeps what the plugin hands back.
pub(crate) struct Recorder {
    fixture: Fixture,
    roles: Vec<String>,
    patches: RefCell<Vec<(usize, String)>>,
    pub(super) findings: Rc<RefCell<Vec<Finding>>>,
}

impl Recorder {
    pub(super) fn new(fixture: &Fixture) -> Rc<Self> {
        Self::sharing_findings(fixture, Rc::default())
    }

    pub(super) fn sharing_findings(
        fixture: &Fixture,
        findings: Rc<RefCell<Vec<Finding>>>,
    ) -> Rc<Self> {
        let mut roles: Vec<String> = fixture.objects.keys().cloned().collect();
        roles.sort_by(|a, b| rank(a).cmp(&rank(b)));
        Rc::new(Self {
            fixture: fixture.clone(),
            roles,
            patches: RefCell::default(),
            findings,
        })
    }

    pub(super) fn outcome(&self, declared: &[Rule]) -> Result<Outcome> {
        let mut findings = self.findings.take();
        findings.sort();
        if let Some(stray) = findings
            .iter()
            .find(|found| declared.iter().all(|rule| rule.id() != found.rule))
        {
            return Err(Error::new(format_args!(
                "the rule {} is not in Plugin::RULES",
                stray.rule
            )));
        }
        let mut outcome = Outcome {
            patches: BTreeMap::new(),
            findings,
            patched: self.fixture.clone(),
        };
        for (template, patch) in self.patches.take() {
            let mut object = self.body(template).clone();
            json_patch::patch(
                &mut object,
                &serde_json::from_str::<json_patch::Patch>(&patch)?,
            )?;
            outcome.patched.objects.insert(self.role(template), object);
            outcome
                .patches
                .insert(self.role(template), serde_json::from_str(&patch)?);
        }
        Ok(outcome)
    }

    pub(crate) fn cost(&self) -> Option<String> {
        self.fixture.cost.as_ref().map(Value::to_string)
    }

    pub(crate) fn variable_names(&self, template: Option<usize>) -> Vec<String> {
        self.fixture
            .variable_names(template.map(|index| self.roles[index].as_str()))
    }

    pub(crate) fn builtin_at(&self, template: usize, path: &str) -> Option<String> {
        let builtin = self.fixture.builtin_of(&self.roles[template]);
        let value = path.split('.').fold(&builtin, |value, key| &value[key]);
        (!value.is_null()).then(|| value.to_string())
    }

    pub(crate) fn first_alike(&self) -> Vec<u32> {
        let mut first = BTreeMap::new();
        let mut positions = Vec::new();
        for index in 0..self.roles.len() {
            let key = (self.api_version(index), self.kind(index), self.spec(index));
            positions.push(*first.entry(key).or_insert(index as u32));
        }
        positions
    }

    fn body(&self, template: usize) -> &Value {
        &self.fixture.objects[&self.roles[template]]
    }
}

/// Orders roles as the real host does.
fn rank(role: &str) -> (Option<usize>, Vec<&str>) {
    const OWNERS: [&str; 4] = [
        "infrastructure",
        "control-plane",
        "MachineDeployment",
        "MachinePool",
    ];
    let parts: Vec<_> = role.split('/').collect();
    (OWNERS.iter().position(|owner| *owner == parts[0]), parts)
}

impl Host for Recorder {
    fn template_count(&self) -> usize {
        self.roles.len()
    }

    fn role(&self, template: usize) -> String {
        self.roles[template].clone()
    }

    fn api_version(&self, template: usize) -> String {
        self.body(template)["apiVersion"]
            .as_str()
            .unwrap_or_default()
            .into()
    }

    fn kind(&self, template: usize) -> String {
        self.body(template)["kind"]
            .as_str()
            .unwrap_or_default()
            .into()
    }

    fn object(&self, template: usize) -> String {
        self.body(template).to_string()
    }

    fn spec(&self, template: usize) -> Option<String> {
        self.body(template).get("spec").map(Value::to_string)
    }

    fn builtin(&self, template: Option<usize>) -> String {
        match template {
            Some(index) => self.fixture.builtin_of(&self.roles[index]).to_string(),
            None => json!({"cluster": self.fixture.cluster}).to_string(),
        }
    }

    fn variable(&self, name: &str, template: Option<usize>) -> Option<String> {
        self.fixture
            .value_of(name, template.map(|index| self.roles[index].as_str()))
            .map(Value::to_string)
    }

    fn json_patch(&self, template: usize, patch: &str) {
        self.patches.borrow_mut().push((template, patch.into()));
    }

    fn settings(&self) -> String {
        self.fixture.settings.to_string()
    }

    fn report(&self, rule: &str, template: Option<usize>, field: &str, message: &str) {
        let role = template.map(|index| self.role(index));
        self.findings.borrow_mut().push(Finding {
            rule: rule.into(),
            role,
            field: field.into(),
            message: message.into(),
        });
    }
}
