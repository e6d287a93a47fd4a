//! Keeps sensitive values out of diffs, test reports, messages and explanations.
//!
//! A value is sensitive by where it came from ([`inputs`]). To learn what was computed from it, the
//! Cluster is rendered again with a [stand-in](stand_in) for each such value ([`shadow`]). A field,
//! a line or a message is shown only if that render has it too, so what is shown would have been
//! the same for another secret, whatever a template or a plugin did to it.
//!
//! A [`Mask`] holds the result for one Cluster, and all that is printed goes through it. It costs
//! nothing until one is asked for, and renders again only if the Cluster has sensitive values.

mod class;
mod evidence;
mod inputs;
mod known;
mod mask;
mod messages;
mod rules;
mod shadow;
mod stand_in;
mod supplied;
mod text;
mod view;

use std::collections::{BTreeMap, HashSet};
use std::fmt;
use std::sync::OnceLock;

use capiwasm_fields::Sides;
use capiwasm_manifest::{Document, Piece, names_a_secret};
use capiwasm_topology::{ClassName, Fleet, Refusal, Rendered, Report};

use class::ClassInputs;
use inputs::Marked;
use known::Known;
pub use mask::Mask;
pub(crate) use messages::DETAILS_HIDDEN;
pub(crate) use rules::is_always_visible;
use shadow::Inputs;

/// What stands in the place of a sensitive value that no variable of an env file names.
pub const HIDDEN: &str = "(hidden)";

/// What is sensitive in some fleets. It may be used from many threads.
pub struct Secrets<'a> {
    fleets: Vec<(&'a Fleet, Classes<'a>)>,
    /// The files, and the stored objects that they are applied to.
    applied: Option<(&'a Fleet, &'a Fleet)>,
    fleet_wide: OnceLock<FleetWide>,
}

type Classes<'a> = BTreeMap<&'a ClassName, OnceLock<ClassInputs>>;

/// What holds for every document.
struct FleetWide {
    /// The values of Secrets, and those of an env file that stored objects may have.
    known: Known,
    /// Each env variable that is a Cluster's name, version or machine count, with its value. It is
    /// visible there, so hiding it elsewhere would only hide what was computed from it.
    visible: HashSet<(String, String)>,
}

/// A Cluster as it is written, and the fleet that has its class.
#[derive(Clone, Copy)]
pub struct Side<'a> {
    /// One of those that the [`Secrets`] were made for.
    pub fleet: &'a Fleet,
    /// The Cluster.
    pub cluster: &'a Document,
}

/// What came of a Cluster.
#[derive(Clone, Copy)]
pub enum Outcome<'a> {
    /// It has objects.
    Rendered(&'a Rendered),
    /// It has only messages.
    Refused(&'a Report),
}

impl<'a> From<&'a Result<Rendered, Refusal>> for Outcome<'a> {
    fn from(result: &'a Result<Rendered, Refusal>) -> Self {
        match result {
            Ok(rendered) => Self::Rendered(rendered),
            Err(refusal) => Self::Refused(&refusal.report),
        }
    }
}

impl<'a> Outcome<'a> {
    /// Its objects, unless it is refused.
    pub fn rendered(self) -> Option<&'a Rendered> {
        match self {
            Self::Rendered(rendered) => Some(rendered),
            Self::Refused(_) => None,
        }
    }

    /// Its messages.
    pub fn report(self) -> &'a Report {
        match self {
            Self::Rendered(rendered) => &rendered.report,
            Self::Refused(report) => report,
        }
    }
}

impl<'a> Secrets<'a> {
    /// Looks at no document yet.
    pub fn new(fleets: impl IntoIterator<Item = &'a Fleet>) -> Self {
        let with_classes = fleets.into_iter().map(|fleet| {
            let classes = fleet.class_names().map(|name| (name, OnceLock::new()));
            (fleet, classes.collect())
        });
        Self {
            fleets: with_classes.collect(),
            applied: None,
            fleet_wide: OnceLock::new(),
        }
    }

    /// Also hides, in a management cluster's `stored` objects, what an env file supplies to `files`.
    #[must_use]
    pub fn applying(mut self, files: &'a Fleet, stored: &'a Fleet) -> Self {
        self.applied = Some((files, stored));
        self
    }

    /// The mask for what came of `side`. In an update, `other` is the other side: a variable is
    /// sensitive on both if either class says so.
    pub fn mask<'m>(&'m self, side: Side, other: Option<Side>, outcome: Outcome<'m>) -> Mask<'m> {
        let inputs = self.inputs(side, other, outcome.rendered());
        Mask::new(&self.fleet_wide().known, &inputs, outcome)
    }

    /// The masks of both sides of an update. That of a side which lacks the Cluster hides nothing.
    pub(crate) fn masks<'m>(
        &'m self,
        written: Sides<Option<Side>>,
        outcomes: Sides<Outcome<'m>>,
    ) -> Sides<Mask<'m>> {
        let Sides { old, new } = written;
        Sides {
            old: old
                .map(|side| self.mask(side, new, outcomes.old))
                .unwrap_or_default(),
            new: new
                .map(|side| self.mask(side, old, outcomes.new))
                .unwrap_or_default(),
        }
    }

    /// Whether a Cluster or its class has a sensitive value. It renders nothing.
    pub fn are_in(&self, side: Side, other: Option<Side>) -> bool {
        !self.inputs(side, other, None).secrets().is_empty()
    }

    fn inputs<'i>(
        &'i self,
        side: Side<'i>,
        other: Option<Side>,
        rendered: Option<&Rendered>,
    ) -> Inputs<'i> {
        let class = self.class_of(side);
        let other_class = other.and_then(|other| self.class_of(other));
        let classes: Vec<_> = class.into_iter().chain(other_class).collect();
        let stored = inputs::with_stored_variables(side.cluster, rendered);
        Inputs {
            fleet: side.fleet,
            class,
            cluster: Some(Marked::new(self.fleet_wide(), stored, &classes)),
        }
    }

    /// The mask for messages about a class by itself. `report` is its refusal's, or empty.
    pub fn class_mask<'m>(
        &'m self,
        fleet: &Fleet,
        name: &ClassName,
        report: &'m Report,
    ) -> Mask<'m> {
        let inputs = Inputs {
            fleet,
            class: self.class(fleet, name),
            cluster: None,
        };
        Mask::new(&self.fleet_wide().known, &inputs, Outcome::Refused(report))
    }

    fn class_of(&self, side: Side) -> Option<&ClassInputs> {
        self.class(side.fleet, &side.fleet.class_name_of(side.cluster))
    }

    fn class(&self, fleet: &Fleet, name: &ClassName) -> Option<&ClassInputs> {
        let (fleet, classes) = self
            .fleets
            .iter()
            .find(|(own, _)| std::ptr::eq(*own, fleet))
            .expect("a mask is only made for one of these fleets");
        let inputs = classes.get(name)?;
        Some(inputs.get_or_init(|| ClassInputs::new(self.fleet_wide(), fleet, name)))
    }

    fn fleet_wide(&self) -> &FleetWide {
        self.fleet_wide.get_or_init(|| {
            let fleets = self.fleets.iter().map(|(fleet, _)| *fleet);
            let visible = fleets.clone().flat_map(visible_variables).collect();
            let supplied = self
                .applied
                .map(|(files, stored)| supplied::values(files, stored, &visible));
            let secrets = fleets.flat_map(Fleet::secrets);
            FleetWide {
                known: Known::of_secrets(secrets, supplied.unwrap_or_default()),
                visible,
            }
        })
    }
}

fn visible_variables(fleet: &Fleet) -> impl Iterator<Item = (String, String)> {
    fleet
        .cluster_names()
        .filter_map(|name| fleet.document(name).ok()?.origin.substitutions())
        .flat_map(|(_, substitutions)| substitutions)
        .filter(|found| rules::is_always_visible(&rules::keys(&found.path)))
        .flat_map(|found| found.pieces)
        .filter_map(|piece| match piece {
            Piece::Supplied { name, text } => Some((name?, text)),
            Piece::Written(_) => None,
        })
        .filter(|(name, _)| !names_a_secret(name))
}

impl fmt::Debug for Secrets<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Secrets").finish_non_exhaustive()
    }
}
