//! A ClusterClass, prepared once for all of its Clusters.

mod admission;
mod contract;
pub(crate) mod expression;
pub(crate) mod naming;
pub(crate) mod operation;
pub(crate) mod patch;
mod selector;
mod templates;
pub(crate) mod variables;

use capiwasm_manifest::{Diagnostic, Document, FieldPath, Location};
use capiwasm_profile::Profiles;
use capiwasm_protocol::{ClusterName, Part, Role, WorkerKind};
use serde_json::Value;

pub(crate) use contract::Contract;
use naming::Naming;
pub use patch::{ExternalPatch, Patch};
use variables::Definitions;

use crate::api::{self, Field, Resource};
use crate::{Fleet, Refusal, Report};

/// The namespace and name of a class.
pub type ClassName = ClusterName;

/// A class that Cluster API admits and can reconcile, with its templates and variables.
#[derive(Debug)]
pub struct Class {
    name: ClassName,
    pub(crate) resource: Resource,
    pub(crate) infrastructure: Named,
    pub(crate) control_plane: Named,
    pub(crate) control_plane_machine: Option<Resource>,
    contract: Contract,
    /// If the contract is a guess, the warning for each Cluster whose objects depend on it.
    pub(crate) contract_warning: Option<Diagnostic>,
    pub(crate) pools: Vec<PoolClass>,
    pub(crate) variables: Definitions,
    patches: Vec<Patch>,
    /// Whether it was prepared under [`Environment::as_written`](crate::Environment::as_written).
    pub(crate) is_as_written: bool,
    pub(crate) profiles: Profiles,
    pub(crate) report: Report,
}

/// A template, and the name of the object that is made from it.
#[derive(Debug)]
pub(crate) struct Named {
    pub template: Resource,
    pub naming: Naming,
}

/// A class of MachineDeployments or MachinePools.
#[derive(Debug)]
pub(crate) struct PoolClass {
    pub kind: WorkerKind,
    pub name: String,
    pub path: FieldPath,
    pub naming: Naming,
    pub bootstrap: Resource,
    pub machine: Resource,
}

impl Named {
    fn read(holder: &Field, loader: &templates::Loader, report: &mut Report) -> Option<Self> {
        let naming = Naming::read(holder, None, report);
        let template = loader.load(holder, report);
        Some(Self {
            template: template?,
            naming: naming?,
        })
    }
}

impl PoolClass {
    fn read(
        kind: WorkerKind,
        pool: Field,
        loader: &templates::Loader,
        report: &mut Report,
    ) -> Option<Self> {
        let naming = Naming::read(&pool, Some(kind), report);
        let bootstrap = loader.load(&pool.get("bootstrap"), report);
        let machine = loader.load(&pool.get("infrastructure"), report);
        Some(Self {
            kind,
            name: pool.text("class").into(),
            path: pool.path,
            naming: naming?,
            bootstrap: bootstrap?,
            machine: machine?,
        })
    }
}

impl Class {
    pub(crate) fn prepare(document: &Document, fleet: &Fleet) -> Result<Self, Refusal> {
        let namespace = document
            .namespace()
            .unwrap_or(&fleet.environment().namespace);
        let name = ClassName {
            namespace: namespace.into(),
            name: document.name().unwrap_or_default().into(),
        };
        let mut report = Report::default();
        let class = Resource::read(document, namespace, &mut report)
            .and_then(|resource| Self::assemble(name.clone(), resource, fleet, &mut report));
        report.drop_repeats();
        for diagnostic in &mut report.diagnostics {
            diagnostic.notes.push(format!("in ClusterClass {name}"));
        }
        match class {
            Some(class) if !report.has_errors() => Ok(Self { report, ..class }),
            _ => Err(Refusal { report }),
        }
    }

    /// Goes on after an error wherever it can, so that one run shows them all.
    fn assemble(
        name: ClassName,
        resource: Resource,
        fleet: &Fleet,
        report: &mut Report,
    ) -> Option<Self> {
        let environment = fleet.environment();
        let spec = resource.field("spec");
        admission::check(&spec, report);
        report.proceed()?;

        let profiles = if environment.as_written {
            Profiles::turned_off()
        } else {
            environment.profiles.clone()
        };
        let loader = templates::Loader {
            namespace: &name.namespace,
            fleet,
            profiles: &profiles,
        };
        let infrastructure = Named::read(&spec.get("infrastructure"), &loader, report);
        let control_plane = Named::read(&spec.get("controlPlane"), &loader, report);
        let control_plane_machine = spec
            .find("controlPlane.machineInfrastructure")
            .and_then(|holder| loader.load(&holder, report));
        let (contract, contract_warning) = Contract::of(
            &spec.get("controlPlane.templateRef"),
            &environment.crds,
            &profiles,
            report,
        );
        let pools = pools_of(&spec)
            .filter_map(|(kind, pool)| PoolClass::read(kind, pool, &loader, report))
            .collect();
        let mut variables = Definitions::inline(&spec, report);
        let mut patches = patch::read_all(&spec, &environment.extensions, report);
        // The controller calls no extension for a class that the webhook refuses.
        report.proceed()?;
        variables.discover(&spec, &mut patches, report);

        Some(Self {
            name,
            infrastructure: infrastructure?,
            control_plane: control_plane?,
            control_plane_machine,
            contract,
            contract_warning,
            pools,
            variables,
            patches,
            is_as_written: environment.as_written,
            profiles,
            report: Report::default(),
            resource,
        })
    }

    /// Its namespace and name.
    pub fn name(&self) -> &ClassName {
        &self.name
    }

    /// The class in v1beta2 form, whichever version it was written in.
    pub fn value(&self) -> &Value {
        &self.resource.value
    }

    /// Where a field of [`value`](Self::value) is written.
    pub fn locate(&self, path: &FieldPath) -> Location {
        self.resource.at(path.clone()).location()
    }

    /// The contract that its control plane follows.
    pub(crate) fn contract(&self) -> Contract {
        self.contract
    }

    /// Its patches, in order.
    pub fn patches(&self) -> &[Patch] {
        &self.patches
    }

    /// Every template that it refers to, as the API server would hold it. One may come twice.
    pub fn templates(&self) -> impl Iterator<Item = &Value> {
        self.resources().map(|template| &template.value)
    }

    pub(crate) fn template(&self, kind: &str, name: &str) -> Option<&Resource> {
        self.resources().find(|template| {
            template.value["kind"] == kind && template.value["metadata"]["name"] == name
        })
    }

    /// The template from which a role's object is made. `pool_class` matters only for a pool's parts.
    ///
    /// # Panics
    ///
    /// If the class has no such template. Admission has checked each pool's class before any render.
    pub(crate) fn template_for(&self, role: &Role, pool_class: &str) -> &Resource {
        let template = match role {
            Role::Cluster | Role::Infrastructure => Some(&self.infrastructure.template),
            Role::ControlPlane(None) => Some(&self.control_plane.template),
            Role::ControlPlane(Some(_)) => self.control_plane_machine.as_ref(),
            Role::Worker(kind, _, part) => self.pool(*kind, pool_class).map(|pool| match part {
                Some(Part::Bootstrap) => &pool.bootstrap,
                _ => &pool.machine,
            }),
        };
        template.expect("the role is one of a Cluster that the class admits")
    }

    fn resources(&self) -> impl Iterator<Item = &Resource> {
        let pools = self
            .pools
            .iter()
            .flat_map(|pool| [&pool.bootstrap, &pool.machine]);
        let own = [&self.infrastructure.template, &self.control_plane.template].into_iter();
        own.chain(&self.control_plane_machine).chain(pools)
    }

    /// The definition of a variable, inline or discovered, as Cluster API keeps it.
    pub fn variable(&self, name: &str) -> Option<&Value> {
        self.variables
            .get(name)
            .map(capiwasm_schema::Variable::canonical)
    }

    pub(crate) fn pool(&self, kind: WorkerKind, name: &str) -> Option<&PoolClass> {
        self.pools
            .iter()
            .find(|pool| pool.kind == kind && pool.name == name)
    }
}

/// The pools of a topology, or the classes of pools in a class's `spec`.
pub(crate) fn pools_of<'a>(
    parent: &Field<'a>,
) -> impl Iterator<Item = (WorkerKind, Field<'a>)> + use<'a> {
    let lists = api::WORKER_KINDS.map(|kind| (kind, parent.get(api::pool_list(kind))));
    lists
        .into_iter()
        .flat_map(|(kind, list)| list.items().map(move |pool| (kind, pool)))
}
