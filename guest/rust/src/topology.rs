use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::fmt::Display;
use std::rc::Rc;

use serde::de::DeserializeOwned;

use crate::builtin::{self, Cluster};
use crate::host::{self, Host, ParseCache};
use crate::{Change, Cost, Kind, Result, Rule, Template, component};

/// The templates of one Cluster, with the patches of earlier plugins applied.
pub struct Topology {
    host: Rc<dyn Host>,
    templates: Vec<Template>,
    cluster: OnceCell<Result<Rc<Cluster>>>,
    roles: OnceCell<BTreeMap<String, usize>>,
}

impl Topology {
    pub(crate) fn new(host: Rc<dyn Host>) -> Self {
        let specs = Rc::new(ParseCache::new());
        let template = |index| Template::new(Rc::clone(&host), Rc::clone(&specs), index);
        let templates = (0..host.template_count()).map(template).collect();
        Self {
            host,
            templates,
            cluster: OnceCell::new(),
            roles: OnceCell::new(),
        }
    }

    pub(crate) fn host(&self) -> &dyn Host {
        &*self.host
    }

    /// The Cluster's builtin variables: its name, version and networks.
    pub fn cluster(&self) -> Result<Rc<Cluster>> {
        self.cluster
            .get_or_init(|| builtin::cluster(&self.host.builtin(None)))
            .clone()
    }

    /// The settings that Cluster API sends, which are strings, overlaid by the operator's, which
    /// are any JSON.
    pub fn settings<T: DeserializeOwned>(&self) -> Result<T> {
        host::parse(&self.host.settings()).map_err(|error| error.within("settings"))
    }

    /// What the update costs. It is `None`, except in [`compare`](crate::Plugin::compare) of a plugin
    /// that runs as a policy. A plugin that calls this needs contract 1.1.0.
    pub fn cost(&self) -> Result<Option<Cost>> {
        component::cost(&*self.host)
            .map(|json| host::parse(&json).map_err(|error| error.within("cost")))
            .transpose()
    }

    /// Every template, ordered by role.
    pub fn templates(&self) -> impl Iterator<Item = &Template> {
        self.templates.iter()
    }

    /// Every template, ordered by role, to edit.
    pub fn templates_mut(&mut self) -> impl Iterator<Item = &mut Template> {
        self.templates.iter_mut()
    }

    /// The template that has this [role](Template::role).
    pub fn template(&self, role: &str) -> Option<&Template> {
        let roles = || {
            let mut roles = BTreeMap::new();
            roles.extend(
                self.templates()
                    .map(|template| (template.role().into(), template.index)),
            );
            roles
        };
        self.roles
            .get_or_init(roles)
            .get(role)
            .map(|&index| &self.templates[index])
    }

    /// The templates of these kinds. One in an unknown API version is an error.
    pub fn select(&self, kinds: &[Kind]) -> Result<Vec<&Template>> {
        select(self.templates(), kinds)
    }

    /// Like [`select`](Self::select), to edit.
    pub fn select_mut(&mut self, kinds: &[Kind]) -> Result<Vec<&mut Template>> {
        select(self.templates_mut(), kinds)
    }

    /// Each template of `kind`, beside the one that had its role and kind in `before`.
    /// Templates that were added or removed have no pair.
    pub fn changes_since<'a>(
        &'a self,
        before: &'a Topology,
        kind: Kind,
    ) -> Result<Vec<Change<'a>>> {
        let mut changes = Vec::new();
        for after in self.select(&[kind])? {
            if let Some(before) = before.template(after.role())
                && before.is(kind)?
            {
                changes.push(Change { before, after });
            }
        }
        Ok(changes)
    }

    /// Reports that `rule` is broken by no one template. `field` is a path in the variables, such
    /// as `builtin.cluster.name`, or `""`.
    pub fn report(&self, rule: Rule, field: &str, message: impl Display) {
        self.host
            .report(rule.id(), None, field, &message.to_string());
    }
}

fn select<T: std::borrow::Borrow<Template>>(
    templates: impl Iterator<Item = T>,
    kinds: &[Kind],
) -> Result<Vec<T>> {
    let mut selected = Vec::new();
    for template in templates {
        for &kind in kinds {
            if template.borrow().is(kind)? {
                selected.push(template);
                break;
            }
        }
    }
    Ok(selected)
}
