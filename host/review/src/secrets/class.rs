//! The sensitive values of a class and its templates, found once for all of its Clusters.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use capiwasm_topology::{Class, ClassName, Environment, Fleet};
use serde_json::Value;

use super::FleetWide;
use super::inputs::{Marked, Spot};
use super::stand_in::{Choices, Secret, StandIn};

pub struct ClassInputs {
    pub name: ClassName,
    /// Unless it is refused.
    class: Option<Arc<Class>>,
    /// The class first.
    pub documents: Vec<Marked>,
    /// The class with stand-ins, by that of each of its secrets. Preparing one is costly.
    swapped: Mutex<HashMap<Vec<Option<StandIn>>, Arc<Fleet>>>,
}

impl ClassInputs {
    pub fn new(fleet_wide: &FleetWide, fleet: &Fleet, name: &ClassName) -> Self {
        let documents = fleet.class_documents(name).into_iter();
        Self {
            name: name.clone(),
            class: fleet.class(name).and_then(Result::ok),
            documents: documents
                .map(|document| Marked::new(fleet_wide, document.clone(), &[]))
                .collect(),
            swapped: Mutex::default(),
        }
    }

    pub fn secrets(&self) -> impl Iterator<Item = &Secret> {
        self.documents.iter().flat_map(Marked::secrets)
    }

    /// A variable's schema. Of a class that is refused, only inline ones are known.
    pub fn schema(&self, variable: &str) -> Option<&Value> {
        let definition = match &self.class {
            Some(class) => class.variable(variable)?,
            None => {
                let written = &self.documents.first()?.document.value["spec"]["variables"];
                written
                    .as_array()?
                    .iter()
                    .find(|own| own["name"] == variable)?
            }
        };
        Some(&definition["schema"]["openAPIV3Schema"])
    }

    /// A sensitive default in a variable's definition that has this value.
    pub fn default_spot(&self, variable: &str, value: &Value) -> Option<&Spot> {
        let class = self.documents.first()?;
        class.spots.iter().find(|spot| {
            spot.variable.as_deref() == Some(variable)
                && spot.path.get(&class.document.value) == Some(value)
        })
    }

    /// A fleet that has the class with these stand-ins. `None` if they change nothing of it.
    pub fn with(&self, choices: &Choices, environment: &Environment) -> Option<Arc<Fleet>> {
        let own: Vec<_> = self
            .secrets()
            .map(|secret| choices.get(secret).copied())
            .collect();
        if own.iter().all(Option::is_none) {
            return None;
        }
        let mut swapped = self.swapped.lock().unwrap_or_else(PoisonError::into_inner);
        let fleet = swapped.entry(own).or_insert_with(|| {
            let documents = self.documents.iter().map(|marked| marked.with(choices));
            Arc::new(Fleet::new(documents, environment.clone()))
        });
        Some(Arc::clone(fleet))
    }
}
