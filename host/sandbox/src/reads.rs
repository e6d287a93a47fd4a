//! Which parts of its input a guest has read. Every host function that gives it any must note that
//! here, or a [`Memo`](crate::Memo) would reuse an answer for an input that differs.

use std::borrow::Cow;
use std::cell::Cell;

use crate::{Call, Template, Topology};

/// What a guest can read of a template.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Part {
    Role,
    ApiVersion,
    Kind,
    Builtin,
    Spec,
    Holder,
    Object,
}

/// One piece of the input of `validate` or `compare`. Neither hook can read a user's variable.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Read {
    Settings,
    Cost,
    /// The Cluster's builtin variables, by the position of the topology.
    Builtin(usize),
    /// By its position among the templates of all topologies.
    Template(usize, Part),
}

/// Noting a read only sets a bit, so that it costs a served call next to nothing.
#[derive(Debug, Default)]
pub(crate) struct Reads {
    pub settings: Cell<bool>,
    pub cost: Cell<bool>,
    /// A bit for each topology.
    builtin: Cell<u8>,
    /// For each template, a bit for each [`Part`].
    templates: Vec<Cell<u8>>,
}

impl Part {
    /// The likeliest to differ between two Clusters come last.
    const ALL: [Self; 7] = [
        Self::Role,
        Self::ApiVersion,
        Self::Kind,
        Self::Builtin,
        Self::Spec,
        Self::Holder,
        Self::Object,
    ];

    fn text_in<'a>(self, template: &Template<'a>) -> Option<Cow<'a, str>> {
        let object = template.object;
        Some(match self {
            Self::Role => template.role.to_string().into(),
            Self::ApiVersion => Cow::Borrowed(&*object.api_version),
            Self::Kind => Cow::Borrowed(&*object.kind),
            Self::Builtin => template.builtin.into(),
            Self::Spec => object.spec.as_ref()?.text().into(),
            Self::Holder => serde_json::to_string(template.holder).ok()?.into(),
            Self::Object => object.to_json().into(),
        })
    }
}

impl Read {
    /// What a guest would be given for it in a call. `None` for a spec or a cost that is absent.
    pub fn text_in<'a>(self, call: &'a Call, topologies: &[Topology<'a>]) -> Option<Cow<'a, str>> {
        match self {
            Self::Settings => Some(call.settings.as_str().into()),
            Self::Cost => call.cost.as_deref().map(Cow::Borrowed),
            Self::Builtin(position) => Some(topologies[position].builtin.into()),
            Self::Template(position, part) => {
                let mut templates = topologies.iter().flat_map(|topology| &topology.templates);
                part.text_in(templates.nth(position)?)
            }
        }
    }
}

impl Reads {
    pub fn none_of(topologies: &[Topology]) -> Self {
        let templates = topologies.iter().map(|topology| topology.templates.len());
        Self {
            templates: vec![Cell::new(0); templates.sum()],
            ..Self::default()
        }
    }

    pub fn note_builtin(&self, topology: usize) {
        self.builtin.update(|bits| bits | 1 << topology);
    }

    pub fn note_template(&self, position: usize, part: Part) {
        self.templates[position].update(|bits| bits | 1 << part as u8);
    }

    /// Each read once. Those that tell Clusters apart the soonest come first.
    pub fn list(&self) -> Vec<Read> {
        let mut reads = Vec::new();
        reads.extend(self.cost.get().then_some(Read::Cost));
        let topologies = (0..u8::BITS as usize).filter(|at| self.builtin.get() >> at & 1 == 1);
        reads.extend(topologies.map(Read::Builtin));
        for part in Part::ALL.into_iter().rev() {
            for (position, bits) in self.templates.iter().enumerate() {
                if bits.get() >> part as u8 & 1 == 1 {
                    reads.push(Read::Template(position, part));
                }
            }
        }
        reads.extend(self.settings.get().then_some(Read::Settings));
        reads
    }
}
