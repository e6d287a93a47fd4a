//! From a request to what a plugin may see.

use std::collections::{BTreeMap, HashSet};

use capiwasm_protocol::{Cause, Failure, Item, Request, Role, Variable};
use capiwasm_sandbox::{Template, Topology};
use foldhash::fast::RandomState;

/// The longest uid or pool name. Each patch or finding has a copy, and real ones have at most 63 bytes.
const MAX_NAME_BYTES: usize = 512;

/// A request's items in the order of their roles, which unlike the request's own never varies.
pub(crate) struct Items<'a>(pub Vec<(Role, &'a Item<'a>)>);

fn bad_request(message: String) -> Failure {
    Failure {
        cause: Cause::BadRequest,
        message,
    }
}

impl<'a> Items<'a> {
    pub fn of(request: &'a Request) -> Result<Self, Failure> {
        let mut items = Vec::with_capacity(request.items.len());
        for item in &request.items {
            let holder = &item.holder_reference;
            let unknown = || {
                bad_request(format!(
                    "the request has a template at {:.128} of a {:.64}, whose role is unknown or lacks its builtin variables",
                    holder.field_path, holder.kind
                ))
            };
            let role = item.role(items.last()).ok_or_else(unknown)?;
            check_names(&role, item)?;
            items.push((role, item));
        }
        items.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        match items.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            Some(pair) => Err(bad_request(format!(
                "the request has two templates for {}",
                pair[0].0
            ))),
            None => Ok(Self(items)),
        }
    }

    /// For a request that capiwasm has rendered, in which each uid is a role. That spares every
    /// policy the parsing of every pool's builtin variables.
    pub fn of_rendered(request: &'a Request) -> Result<Self, Failure> {
        let mut items = Vec::with_capacity(request.items.len());
        for item in &request.items {
            let role = item.uid.parse::<Role>();
            items.push((role.map_err(|error| bad_request(error.to_string()))?, item));
        }
        items.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        Ok(Self(items))
    }

    /// A patch finds its template by uid.
    pub fn check_uids(&self) -> Result<(), Failure> {
        let mut seen = HashSet::with_capacity_and_hasher(self.0.len() + 1, RandomState::default());
        seen.insert("");
        match self.0.iter().find(|(_, item)| !seen.insert(&item.uid)) {
            Some((role, _)) => Err(bad_request(format!(
                "the request's item for {role} has no uid of its own"
            ))),
            None => Ok(()),
        }
    }

    /// Without user variables: Cluster API sends validation those of another patch.
    pub fn topology<'b>(&'b self, request: &'b Request) -> Topology<'b> {
        let templates = self.0.iter().map(|(role, item)| Template {
            role,
            holder: &item.holder_reference,
            object: &item.object,
            builtin: item.builtin().unwrap_or("{}"),
            overrides: BTreeMap::new(),
        });
        Topology {
            builtin: request.builtin().unwrap_or("{}"),
            variables: BTreeMap::new(),
            templates: templates.collect(),
        }
    }

    pub fn topology_with_variables<'b>(&'b self, request: &'b Request) -> Topology<'b> {
        let mut topology = self.topology(request);
        topology.variables = user_values(&request.variables);
        for (template, (_, item)) in topology.templates.iter_mut().zip(&self.0) {
            template.overrides = user_values(&item.variables);
        }
        topology
    }
}

fn check_names(role: &Role, item: &Item) -> Result<(), Failure> {
    let has_long_pool = matches!(role, Role::Worker(_, pool, _) if pool.len() > MAX_NAME_BYTES);
    if has_long_pool || item.uid.len() > MAX_NAME_BYTES {
        return Err(bad_request(format!(
            "the request has a uid or a pool's name of more than {MAX_NAME_BYTES} bytes"
        )));
    }
    Ok(())
}

fn user_values<'a>(variables: &'a [Variable]) -> BTreeMap<&'a str, &'a str> {
    let own = variables
        .iter()
        .filter(|variable| variable.name != "builtin");
    own.map(|variable| (&*variable.name, variable.value.text()))
        .collect()
}
