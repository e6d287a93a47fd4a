use std::cell::OnceCell;
use std::fmt::Display;
use std::rc::Rc;

use serde::Deserialize;
use serde_json::Value;

use crate::builtin::{self, Machines};
use crate::host::{self, Host, ParseCache};
use crate::{Error, Field, Kind, Result, Rule, field, patch, path};

/// One template of the topology. Its body is fetched when it is first read.
///
/// # Paths
///
/// | Path | Meaning |
/// |---|---|
/// | `network.vpc.id` | A field below `spec.template.spec` |
/// | `networkInterfaces[0].subnetName` | An entry of a list |
/// | `resources[kind=ManagedCluster].spec` | The entry whose `kind` is that string; two are an error |
/// | `nodeLabels["example.com/tier"]` | A key that holds dots |
/// | `.spec.template.metadata.labels` | From the root of the template |
///
/// A missing field reads as `None`, and so does null. A field of the wrong type is an error.
/// Paths have no escapes: write keys that users choose with [`merge`](Self::merge) and
/// [`merge_entries`](Self::merge_entries).
pub struct Template {
    host: Rc<dyn Host>,
    bodies: Rc<ParseCache<Value>>,
    pub(crate) index: usize,
    role: OnceCell<String>,
    api_version: OnceCell<String>,
    kind: OnceCell<String>,
    machines: OnceCell<Result<Option<Box<Machines>>>>,
    original: OnceCell<Result<Rc<Value>>>,
    edited: Option<Value>,
}

impl Template {
    pub(crate) fn new(host: Rc<dyn Host>, bodies: Rc<ParseCache<Value>>, index: usize) -> Self {
        Self {
            host,
            bodies,
            index,
            role: OnceCell::new(),
            api_version: OnceCell::new(),
            kind: OnceCell::new(),
            machines: OnceCell::new(),
            original: OnceCell::new(),
            edited: None,
        }
    }

    /// Its name within the Cluster, the same on every call: `infrastructure`, `control-plane`,
    /// `control-plane/machine`, or `MachineDeployment/NAME` or `MachinePool/NAME` followed by
    /// `/bootstrap` or `/machine`.
    pub fn role(&self) -> &str {
        self.role.get_or_init(|| self.host.role(self.index))
    }

    /// The role of what the template belongs to: `infrastructure`, `control-plane`,
    /// `MachineDeployment/NAME` or `MachinePool/NAME`.
    pub fn owner(&self) -> &str {
        owner(self.role())
    }

    /// The name that a worker's pool has in the Cluster's topology, such as `md-0`.
    pub fn pool(&self) -> Option<&str> {
        self.owner().split_once('/').map(|(_, name)| name)
    }

    /// Such as `bootstrap.cluster.x-k8s.io/v1beta2`.
    pub fn api_version(&self) -> &str {
        self.api_version
            .get_or_init(|| self.host.api_version(self.index))
    }

    /// Such as `KubeadmConfigTemplate`.
    pub fn kind(&self) -> &str {
        self.kind.get_or_init(|| self.host.kind(self.index))
    }

    /// Whether the template is of this kind. If it is, but in an API version that `kind` does not
    /// list, that is an error: skipping it would drop its patches and so replace machines.
    pub fn is(&self, kind: Kind) -> Result<bool> {
        if self.kind() != kind.name {
            return Ok(false);
        }
        let (group, version) = self.api_version().split_once('/').unwrap_or_default();
        if group == kind.group && !kind.versions.contains(&version) {
            return Err(Error::new(format_args!(
                "{}: {} {version} is not supported; this plugin knows {}",
                self.role(),
                kind.name,
                kind.versions.join(", "),
            )));
        }
        Ok(group == kind.group)
    }

    /// The builtin variables of its control plane or pool, such as their own Kubernetes version,
    /// which lags the Cluster's during an upgrade. The infrastructure cluster has none.
    pub fn machines(&self) -> Result<Option<&Machines>> {
        let fetch = || builtin::machines(&self.host.builtin(Some(self.index)));
        match self.machines.get_or_init(fetch) {
            Ok(machines) => Ok(machines.as_deref()),
            Err(error) => Err(error.clone().within(self.role())),
        }
    }

    /// The value at `path`, as any type that serde reads: `&str`, `bool`, `Vec<&str>`, a struct.
    pub fn get<'a, T: Deserialize<'a>>(&'a self, path: &str) -> Result<Option<T>> {
        field::decode(self.find(path)?).map_err(|error| self.error(path, error))
    }

    /// Whether `path` holds a value.
    pub fn has(&self, path: &str) -> Result<bool> {
        Ok(self.find(path)?.is_some())
    }

    /// The field at `path`, from which to read further.
    pub fn at(&self, path: &str) -> Result<Field<'_>> {
        Ok(Field {
            template: self,
            path: path::absolute(path),
            value: self.find(path)?,
        })
    }

    /// The entries of the list at `path`; none if it is absent.
    pub fn items(&self, path: &str) -> Result<Vec<Field<'_>>> {
        self.at(path)?.items("")
    }

    /// Reports that the value at `path` breaks `rule`. The host adds the rule, role and path, so
    /// `message` says only what is wrong and what is allowed.
    pub fn report(&self, rule: Rule, path: &str, message: impl Display) {
        self.host.report(
            rule.id(),
            Some(self.index),
            &path::absolute(path),
            &message.to_string(),
        );
    }

    /// An error that names the template's role and `path`.
    pub fn error(&self, path: &str, message: impl Display) -> Error {
        Error::new(message)
            .within(path::absolute(path))
            .within(self.role())
    }

    fn find(&self, path: &str) -> Result<Option<&Value>> {
        let body = match &self.edited {
            Some(edited) => edited,
            None => self.original()?,
        };
        path::find(body, path).map_err(|error| self.error(path, error))
    }

    fn original(&self) -> Result<&Value> {
        let fetch = || {
            self.bodies.get(self.host.object(self.index), |json| {
                host::parse(json).map(Rc::new)
            })
        };
        match self.original.get_or_init(fetch) {
            Ok(body) => Ok(body),
            Err(error) => Err(error.clone().within(self.role())),
        }
    }

    /// Runs `edit` on this template's own copy of the body, and blames `path` for its error.
    pub(crate) fn edit(&mut self, path: &str, edit: impl FnOnce(&mut Value) -> Result) -> Result {
        let body = match self.edited.take() {
            Some(edited) => edited,
            None => self.original()?.clone(),
        };
        edit(self.edited.insert(body)).map_err(|error| self.error(path, error))
    }

    /// Hands the host the difference that the edits made, if they made any.
    pub(crate) fn send_patch(&self) -> Result {
        if let Some(edited) = &self.edited
            && let Some(patch) = patch::between(self.original()?, edited)?
        {
            self.host.json_patch(self.index, &patch);
        }
        Ok(())
    }
}

pub(crate) fn owner(role: &str) -> &str {
    role.rsplit_once('/').map_or(role, |(owner, _)| owner)
}
