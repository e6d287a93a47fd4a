use std::cell::OnceCell;
use std::fmt::Display;
use std::rc::Rc;

use serde::Deserialize;
use serde_json::Value;

use crate::body::Body;
use crate::builtin::{self, Machines};
use crate::host::{self, Host, ParseCache};
use crate::reuse::{Question, Reads};
use crate::{Error, Field, Kind, Result, Rule, component, field, path};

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
    pub(crate) index: usize,
    role: OnceCell<String>,
    api_version: OnceCell<String>,
    kind: OnceCell<String>,
    machines: OnceCell<Result<Option<Box<Machines>>>>,
    pub(crate) body: Body,
    pub(crate) reads: Reads,
}

impl Template {
    pub(crate) fn new(host: Rc<dyn Host>, specs: Rc<ParseCache<Value>>, index: usize) -> Self {
        Self {
            body: Body::new(Rc::clone(&host), specs, index),
            host,
            index,
            role: OnceCell::new(),
            api_version: OnceCell::new(),
            kind: OnceCell::new(),
            machines: OnceCell::new(),
            reads: Reads::default(),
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
        let rest = self.api_version().strip_prefix(kind.group);
        let Some(version) = rest.and_then(|rest| rest.strip_prefix('/')) else {
            return Ok(false);
        };
        if !kind.versions.contains(&version) {
            return Err(Error::new(format_args!(
                "{}: {} {version} is not supported; this plugin knows {}",
                self.role(),
                kind.name,
                kind.versions.join(", "),
            )));
        }
        Ok(true)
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

    /// [`Machines::version`] alone, which pools can share in [`edit_each`](crate::Topology::edit_each).
    /// A plugin that calls this needs contract 1.1.0.
    pub fn version(&self) -> Result<Option<String>> {
        self.first_builtin(&[
            "machineDeployment.version",
            "machinePool.version",
            "controlPlane.version",
        ])
    }

    /// [`Machines::class`] alone, on the same terms as [`version`](Self::version).
    pub fn worker_class(&self) -> Result<Option<String>> {
        self.first_builtin(&["machineDeployment.class", "machinePool.class"])
    }

    fn first_builtin(&self, paths: &[&'static str]) -> Result<Option<String>> {
        for &path in paths {
            let json = component::builtin_at(&*self.host, self.index, path);
            self.reads.note(Question::Builtin(path), json.as_deref());
            if let Some(json) = json {
                return host::parse(&json).map_err(|error| error.within(path).within(self.role()));
            }
        }
        Ok(None)
    }

    /// The JSON that an edit would get.
    pub(crate) fn ask(&self, question: Question) -> Option<String> {
        match question {
            Question::Variable(name) => self.host.variable(name, Some(self.index)),
            Question::Builtin(path) => component::builtin_at(&*self.host, self.index, path),
        }
    }

    /// Whether the plugin has read something that no other template has.
    pub(crate) fn is_identified(&self) -> bool {
        self.role.get().is_some() || self.machines.get().is_some()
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
        Ok(self.field(path, self.find(path)?))
    }

    /// The entries of the list at `path`; none if it is absent.
    pub fn items(&self, path: &str) -> Result<Vec<Field<'_>>> {
        match self.find(path)? {
            None => Ok(Vec::new()),
            value => self.field(path, value).items(""),
        }
    }

    /// Reports that the value at `path` breaks `rule`. The host adds the rule, role and path, so
    /// `message` says only what is wrong and what is allowed.
    pub fn report(&self, rule: Rule, path: &str, message: impl Display) {
        self.reads.forbid_sharing();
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

    fn field<'a>(&'a self, path: &str, value: Option<&'a Value>) -> Field<'a> {
        Field {
            template: self,
            path: path::absolute(path),
            value,
        }
    }

    pub(crate) fn find(&self, path: &str) -> Result<Option<&Value>> {
        self.body
            .find(path)
            .map_err(|error| self.error(path, error))
    }

    /// Hands the host the difference that the edits made, if they made any.
    pub(crate) fn send_patch(&self) -> Result {
        if let Some(patch) = self.body.patch()? {
            self.host.json_patch(self.index, &patch);
        }
        Ok(())
    }
}

pub(crate) fn owner(role: &str) -> &str {
    role.rsplit_once('/').map_or(role, |(owner, _)| owner)
}
