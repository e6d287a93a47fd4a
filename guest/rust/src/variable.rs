use std::any::{Any, TypeId, type_name};
use std::fmt::Display;
use std::rc::Rc;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::host::{self, Host, ParseCache};
use crate::reuse::Question;
use crate::{Error, Result, Rule, Template, component, schema};

/// A variable that Clusters may set. Its schema, defaults and descriptions come from a Rust type
/// and its doc comments. Variables are read by type, so give each its own.
#[derive(Clone, Copy)]
pub struct Variable {
    name: &'static str,
    required: bool,
    type_id: TypeId,
    schema: fn() -> Value,
}

impl Variable {
    /// A variable that a Cluster may leave out.
    pub const fn optional<T: DeserializeOwned + JsonSchema + 'static>(name: &'static str) -> Self {
        Self {
            name,
            required: false,
            type_id: TypeId::of::<T>(),
            schema: schema::derived::<T>,
        }
    }

    /// A variable that every Cluster of the class must set.
    pub const fn required<T: DeserializeOwned + JsonSchema + 'static>(name: &'static str) -> Self {
        Self {
            required: true,
            ..Self::optional::<T>(name)
        }
    }
}

/// The variables as DiscoverVariables returns them.
pub(crate) fn definitions(variables: &[Variable]) -> Result<Value> {
    let define = |(index, variable): (usize, &Variable)| {
        let name = variable.name;
        let refuse = |why: &str| Err(Error::new(format_args!("variable {name:?}: {why}")));
        if name.is_empty() || name == "builtin" || name.contains('.') {
            return refuse("a name cannot be empty, be \"builtin\" or hold a dot");
        }
        for earlier in &variables[..index] {
            if earlier.name == name {
                return refuse("is declared twice");
            }
            if earlier.type_id == variable.type_id {
                return refuse("has the type of another variable; wrap it in a struct of its own");
            }
        }
        let schema = schema::structural((variable.schema)(), name)?;
        Ok(
            json!({"name": name, "required": variable.required, "schema": {"openAPIV3Schema": schema}}),
        )
    };
    variables.iter().enumerate().map(define).collect()
}

/// The values that a Cluster gives to [`Plugin::VARIABLES`](crate::Plugin::VARIABLES).
pub struct Variables {
    host: Rc<dyn Host>,
    declared: Vec<(Variable, ParseCache<dyn Any>)>,
}

impl Variables {
    pub(crate) fn new(host: Rc<dyn Host>, declared: &[Variable]) -> Self {
        Self {
            host,
            declared: declared
                .iter()
                .map(|&variable| (variable, ParseCache::new()))
                .collect(),
        }
    }

    /// The variable of type `T` as it applies to `template`: the override of its control plane or
    /// pool, which replaces the value whole, or else the Cluster's value.
    pub fn for_template<T: DeserializeOwned + 'static>(
        &self,
        template: &Template,
    ) -> Result<Option<Rc<T>>> {
        self.get(Some(template))
            .map_err(|error| error.within(template.role()))
    }

    /// The Cluster's value of the variable of type `T`, whatever overrides there are.
    pub fn for_cluster<T: DeserializeOwned + 'static>(&self) -> Result<Option<Rc<T>>> {
        self.get(None)
    }

    /// The names of the variables that the Cluster has, sorted, whichever patch defines them.
    /// A plugin that calls this needs contract 1.1.0.
    pub fn names(&self) -> Vec<String> {
        component::variable_names(&*self.host, None).unwrap_or_default()
    }

    /// The names of the variables that the control plane or pool of `template` overrides, sorted.
    /// A plugin that calls this needs contract 1.1.0.
    pub fn overridden_for(&self, template: &Template) -> Vec<String> {
        template.reads.forbid_sharing();
        component::variable_names(&*self.host, Some(template.index)).unwrap_or_default()
    }

    /// Reports that the value at `field`, such as `motd.text`, breaks `rule`.
    pub fn report(&self, rule: Rule, field: &str, message: impl Display) {
        self.host
            .report(rule.id(), None, field, &message.to_string());
    }

    fn get<T: DeserializeOwned + 'static>(
        &self,
        template: Option<&Template>,
    ) -> Result<Option<Rc<T>>> {
        let declared = self
            .declared
            .iter()
            .find(|(variable, _)| variable.type_id == TypeId::of::<T>());
        let Some((variable, cache)) = declared else {
            return Err(Error::new(format_args!(
                "{} is not in Plugin::VARIABLES",
                type_name::<T>()
            )));
        };
        let index = template.map(|template| template.index);
        let json = self.host.variable(variable.name, index);
        if let Some(template) = template {
            template
                .reads
                .note(Question::Variable(variable.name), json.as_deref());
        }
        let Some(json) = json.filter(|json| json != "null") else {
            return Ok(None);
        };
        match cache.get(json, |json| Ok(Rc::new(host::parse::<T>(json)?))) {
            Ok(value) => Ok(value.downcast().ok()),
            Err(error) => Err(error.within(format_args!("variable {}", variable.name))),
        }
    }
}
