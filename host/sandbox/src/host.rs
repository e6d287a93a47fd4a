//! The interfaces that a plugin imports. A handle is an index into the call's input.

use std::collections::{BTreeMap, HashMap};

use capiwasm_protocol::{HolderReference, Json, Object, PatchType, Role, value_at};
use foldhash::fast::RandomState;
use wasmtime::Result;
use wasmtime::component::{HasSelf, Linker, Resource};

use crate::call::State;
use crate::log::level_named;
use crate::reads::{Part, Reads};
use crate::{Call, Exceeded};

mod bindings {
    wasmtime::component::bindgen!({
        path: "../../wit",
        interfaces: "
            import capiwasm:plugin/host@1.0.0;
            import capiwasm:plugin/patcher@1.1.0;
            import capiwasm:plugin/templates@1.1.0;
            import capiwasm:plugin/review@1.1.0;
        ",
        imports: { default: trappable },
    });
}
pub(crate) use bindings::capiwasm::plugin1_0_0::host as contract;
use bindings::capiwasm::plugin1_1_0::{patcher, review, templates};

/// What the host keeps for each patch or finding, beside its text.
const ENTRY_BYTES: usize = 128;

/// Making a handle, or an entry of a list or a map, takes about as long as this many instructions.
const FUEL_PER_ENTRY: usize = 50;

/// One Cluster's templates, as a plugin sees them. It borrows from the request, and values are
/// JSON text.
#[derive(Clone, Debug, Default)]
pub struct Topology<'a> {
    /// The Cluster's builtin variables.
    pub builtin: &'a str,
    /// The Cluster's values, by name.
    pub variables: BTreeMap<&'a str, &'a str>,
    /// In the order of their roles.
    pub templates: Vec<Template<'a>>,
}

/// One template, as a plugin sees it.
#[derive(Clone, Debug)]
pub struct Template<'a> {
    /// Its role.
    pub role: &'a Role,
    /// The object and field that refer to it.
    pub holder: &'a HolderReference<'a>,
    /// The template itself, which is written as JSON only if the plugin asks for all of it.
    pub object: &'a Object<'a>,
    /// The JSON of its own builtin variables.
    pub builtin: &'a str,
    /// The JSON of the values that replace the Cluster's, by name.
    pub overrides: BTreeMap<&'a str, &'a str>,
}

/// What a plugin handed to the host, unchecked. A template is known by its position in the call's
/// topology; in a comparison, those of `after` follow those of `before`.
#[derive(Debug, Default)]
pub struct Output {
    /// In call order.
    pub patches: Vec<Patch>,
    /// In call order.
    pub reports: Vec<Report>,
}

/// A patch, as the plugin gave it.
#[derive(Debug)]
pub struct Patch {
    /// Its target.
    pub template: usize,
    /// Its format.
    pub patch_type: PatchType,
    /// Its text.
    pub text: String,
}

/// A finding, as the plugin gave it.
#[derive(Clone, Debug)]
pub struct Report {
    /// The rule's id.
    pub rule: String,
    /// What it is about; none for the variables.
    pub template: Option<usize>,
    /// A path in that.
    pub field: String,
    /// What is wrong.
    pub message: String,
}

/// The input and the output of one call.
#[derive(Default)]
pub(crate) struct Exchange {
    /// They are not really static: see `Plugin::run`.
    topologies: Vec<Topology<'static>>,
    pub settings: String,
    pub cost: Option<String>,
    /// Whatever gives the guest any of the input above must note it here.
    pub reads: Reads,
    pub output: Output,
    output_bytes: usize,
    patch_bytes: BTreeMap<usize, usize>,
}

impl Exchange {
    pub fn new(topologies: Vec<Topology<'static>>, call: Call) -> Self {
        Self {
            reads: Reads::none_of(&topologies),
            topologies,
            settings: call.settings,
            cost: call.cost,
            ..Self::default()
        }
    }
}

pub(crate) fn add_to_linker(linker: &mut Linker<State>) -> Result<()> {
    contract::add_to_linker::<_, HasSelf<_>>(linker, |state| state)?;
    patcher::add_to_linker::<_, HasSelf<_>>(linker, |state| state)?;
    templates::add_to_linker::<_, HasSelf<_>>(linker, |state| state)?;
    review::add_to_linker::<_, HasSelf<_>>(linker, |state| state)
}

impl State {
    /// A template, of which the guest is about to read this part and no other.
    fn template(&self, handle: &Resource<contract::Template>, part: Part) -> &Template<'_> {
        self.exchange
            .reads
            .note_template(handle.rep() as usize, part);
        self.template_behind(handle)
    }

    /// Only `generate` can read variables, and its calls are never reused.
    fn overrides(&self, handle: &Resource<contract::Template>) -> &BTreeMap<&str, &str> {
        &self.template_behind(handle).overrides
    }

    /// The position of a topology's first template among those of the call.
    fn first_position(&self, topology: &Resource<contract::Topology>) -> usize {
        let earlier = &self.exchange.topologies[..topology.rep() as usize];
        earlier.iter().map(|one| one.templates.len()).sum()
    }

    /// A guest cannot forge a handle, so each is one that this call gave out.
    fn template_behind(&self, handle: &Resource<contract::Template>) -> &Template<'_> {
        let mut templates = self
            .exchange
            .topologies
            .iter()
            .flat_map(|topology| &topology.templates);
        templates
            .nth(handle.rep() as usize)
            .expect("the host made this handle")
    }

    fn copy_out(&self, text: &str) -> Result<String> {
        self.meter.charge_call(text.len());
        Ok(text.to_owned())
    }

    fn keep(&mut self, bytes: usize) -> Result<()> {
        self.meter.charge_call(bytes);
        self.exchange.output_bytes += ENTRY_BYTES + bytes;
        let limit = self.limiter.limits.output;
        if self.exchange.output_bytes > limit.0 {
            Err(Exceeded::Output(limit).into())
        } else {
            Ok(())
        }
    }

    fn patch(
        &mut self,
        target: Resource<contract::Template>,
        patch_type: PatchType,
        text: String,
    ) -> Result<()> {
        self.keep(text.len())?;
        let template = target.rep() as usize;
        let bytes = self.exchange.patch_bytes.entry(template).or_default();
        *bytes += text.len();
        let limit = self.limiter.limits.transfer;
        if *bytes > limit.0 {
            return Err(Exceeded::Transfer(limit).into());
        }
        self.exchange.output.patches.push(Patch {
            template,
            patch_type,
            text,
        });
        Ok(())
    }
}

impl contract::Host for State {
    fn settings(&mut self) -> Result<String> {
        self.exchange.reads.settings.set(true);
        self.copy_out(&self.exchange.settings)
    }

    fn report(
        &mut self,
        rule: String,
        about: Option<Resource<contract::Template>>,
        field: String,
        message: String,
    ) -> Result<()> {
        self.keep(rule.len() + field.len() + message.len())?;
        let template = about.map(|handle| handle.rep() as usize);
        self.exchange.output.reports.push(Report {
            rule,
            template,
            field,
            message,
        });
        Ok(())
    }

    fn log(&mut self, level: String, message: String) -> Result<()> {
        self.meter.charge_call(level.len() + message.len());
        self.log.line(level_named(&level), &message);
        Ok(())
    }
}

impl contract::HostTemplate for State {
    fn role(&mut self, this: Resource<contract::Template>) -> Result<String> {
        self.copy_out(&self.template(&this, Part::Role).role.to_string())
    }

    fn api_version(&mut self, this: Resource<contract::Template>) -> Result<String> {
        self.copy_out(&self.template(&this, Part::ApiVersion).object.api_version)
    }

    fn kind(&mut self, this: Resource<contract::Template>) -> Result<String> {
        self.copy_out(&self.template(&this, Part::Kind).object.kind)
    }

    fn object(&mut self, this: Resource<contract::Template>) -> Result<String> {
        self.copy_out(&self.template(&this, Part::Object).object.to_json())
    }

    fn spec(&mut self, this: Resource<contract::Template>) -> Result<Option<String>> {
        let spec = self
            .template(&this, Part::Spec)
            .object
            .spec
            .as_ref()
            .map(Json::text);
        self.meter.charge_call(spec.map_or(0, str::len));
        Ok(spec.map(str::to_owned))
    }

    fn builtin(&mut self, this: Resource<contract::Template>) -> Result<String> {
        self.copy_out(self.template(&this, Part::Builtin).builtin)
    }

    fn drop(&mut self, _: Resource<contract::Template>) -> Result<()> {
        self.meter.charge_call(0);
        Ok(())
    }
}

impl contract::HostTopology for State {
    fn builtin(&mut self, this: Resource<contract::Topology>) -> Result<String> {
        let position = this.rep() as usize;
        self.exchange.reads.note_builtin(position);
        self.copy_out(self.exchange.topologies[position].builtin)
    }

    fn templates(
        &mut self,
        this: Resource<contract::Topology>,
    ) -> Result<Vec<Resource<contract::Template>>> {
        let first = self.first_position(&this);
        let count = self.exchange.topologies[this.rep() as usize]
            .templates
            .len();
        self.meter.charge_call(count * FUEL_PER_ENTRY);
        Ok((first..first + count)
            .map(|position| Resource::new_own(position as u32))
            .collect())
    }

    fn drop(&mut self, _: Resource<contract::Topology>) -> Result<()> {
        Ok(())
    }
}

impl contract::HostPatcher for State {
    fn variable(
        &mut self,
        _: Resource<contract::Patcher>,
        name: String,
        of: Option<Resource<contract::Template>>,
    ) -> Result<Option<String>> {
        self.meter.charge_call(name.len());
        let overridden = of.and_then(|template| self.overrides(&template).get(&*name));
        let value = overridden.or_else(|| self.exchange.topologies[0].variables.get(&*name));
        self.meter.charge(value.map_or(0, |value| value.len()));
        Ok(value.map(|&value| value.to_owned()))
    }

    fn json_patch(
        &mut self,
        _: Resource<contract::Patcher>,
        target: Resource<contract::Template>,
        patch: String,
    ) -> Result<()> {
        self.patch(target, PatchType::Json, patch)
    }

    fn merge_patch(
        &mut self,
        _: Resource<contract::Patcher>,
        target: Resource<contract::Template>,
        patch: String,
    ) -> Result<()> {
        self.patch(target, PatchType::Merge, patch)
    }

    fn drop(&mut self, _: Resource<contract::Patcher>) -> Result<()> {
        Ok(())
    }
}

impl patcher::Host for State {
    fn variable_names(
        &mut self,
        _: Resource<contract::Patcher>,
        of: Option<Resource<contract::Template>>,
    ) -> Result<Vec<String>> {
        let variables = match of {
            Some(template) => self.overrides(&template),
            None => &self.exchange.topologies[0].variables,
        };
        self.meter.charge_call(0);
        variables.keys().map(|name| self.copy_out(name)).collect()
    }
}

impl templates::Host for State {
    fn holder(&mut self, of: Resource<contract::Template>) -> Result<String> {
        self.copy_out(&serde_json::to_string(
            self.template(&of, Part::Holder).holder,
        )?)
    }

    fn builtin_at(
        &mut self,
        of: Resource<contract::Template>,
        path: String,
    ) -> Result<Option<String>> {
        let variables = self.template(&of, Part::Builtin).builtin;
        self.meter.charge_call(path.len() + variables.len());
        Ok(value_at(variables, &path).map(str::to_owned))
    }

    fn first_alike(&mut self, cluster: Resource<contract::Topology>) -> Result<Vec<u32>> {
        self.meter.charge_call(0);
        let templates = &self.exchange.topologies[cluster.rep() as usize].templates;
        let offset = self.first_position(&cluster);
        let mut first = HashMap::with_hasher(RandomState::default());
        let mut positions = Vec::with_capacity(templates.len());
        for (position, Template { object, .. }) in (0..).zip(templates) {
            for part in [Part::ApiVersion, Part::Kind, Part::Spec] {
                self.exchange
                    .reads
                    .note_template(offset + position as usize, part);
            }
            let spec = object.spec.as_ref().map(Json::text);
            let text_bytes =
                object.api_version.len() + object.kind.len() + spec.map_or(0, str::len);
            // A hash takes eight bytes at a time.
            self.meter.charge(FUEL_PER_ENTRY + text_bytes / 8);
            let key = (&object.api_version, &object.kind, spec);
            positions.push(*first.entry(key).or_insert(position));
        }
        Ok(positions)
    }
}

impl review::Host for State {
    fn cost(&mut self) -> Result<Option<String>> {
        self.exchange.reads.cost.set(true);
        let cost = &self.exchange.cost;
        self.meter.charge_call(cost.as_ref().map_or(0, String::len));
        Ok(cost.clone())
    }
}
