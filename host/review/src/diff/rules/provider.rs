//! The changes that a provider decides on, by the rules of its profile.
//!
//! `reconcileReferencedObject` patches a provider's object under its name. The provider may then
//! refuse the patch, ignore it, replace machines, or delete what they run on.

mod verdict;

use capiwasm_fields::Difference;
use capiwasm_manifest::json;
use capiwasm_profile::{Anchor, Answer, Changed, Effect as Said, Judge, Update};
use capiwasm_protocol::WorkerKind::MachinePool;
use capiwasm_protocol::{Part, Role};
use capiwasm_topology::provider::{names_of, spec_keys, spec_of};

use super::{Judgement, Subject};
use crate::diff::stored::Stored;

/// An object of a provider, with the rules for its update.
pub struct Provider<'a> {
    stored: &'a Stored<'a>,
    /// Unless its kind has no profile.
    judge: Option<Judge<'a>>,
}

impl<'a> Provider<'a> {
    pub fn new(stored: &'a Stored<'a>) -> Self {
        let objects = stored.objects();
        let judge = stored.profile.as_ref().ok().map(|kind| {
            let judge = kind.judge(objects.map(spec_of), names_of(objects.new));
            judge.after(stored.failures.clone())
        });
        Self { stored, judge }
    }

    fn kind(&self) -> &str {
        json::text(&self.stored.objects.new, "kind")
    }

    fn answer(&self, update: Update, changed: Option<Changed>) -> Option<Answer> {
        self.judge.as_ref()?.answer(update, &changed?)
    }

    /// As [`answer`](Self::answer), but `otherwise` does not count.
    fn by_rule(&self, changed: Option<Changed>) -> Option<Answer> {
        self.judge.as_ref()?.by_rule(&changed?)
    }
}

/// The other objects whose profiles may have rules for the fields of `role`.
pub fn others_of(role: &Role, differences: &[Difference]) -> Vec<Role> {
    match role {
        Role::Cluster if differences.iter().any(reaches_providers) => {
            vec![Role::Infrastructure, Role::ControlPlane(None)]
        }
        Role::ControlPlane(Some(Part::Machine)) => vec![Role::ControlPlane(None)],
        Role::Worker(MachinePool, name, None | Some(Part::Bootstrap)) => {
            vec![Role::Worker(MachinePool, name.clone(), Some(Part::Machine))]
        }
        _ => Vec::new(),
    }
}

/// Only the topology controller reads a Cluster's topology.
fn reaches_providers(difference: &Difference) -> bool {
    difference.path.is_under("spec") && !difference.path.is_under("spec.topology")
}

impl Subject<'_> {
    /// The difference as the paths of a profile see it, if it is at or below `keys`.
    fn changed<'d>(
        &'d self,
        anchor: Anchor,
        keys: &[&str],
        difference: &'d Difference,
    ) -> Option<Changed<'d>> {
        Changed::within(anchor, self.own.stored.objects(), keys, difference)
    }

    fn in_spec<'d>(&'d self, anchor: Anchor, difference: &'d Difference) -> Option<Changed<'d>> {
        self.changed(anchor, spec_keys(&self.own.stored.objects.new), difference)
    }

    /// A profile's answer wins over a plugin's word that the kind is updated in place.
    fn decided_by(
        &self,
        provider: &Provider,
        answer: Option<Answer>,
        difference: &Difference,
    ) -> Judgement {
        match answer {
            Some(answer) => verdict::of_answer(self, provider, difference, answer),
            None if self.is_updated_in_place(self.kind) => Judgement::in_place(),
            None => verdict::of_no_rule(self, provider, difference),
        }
    }

    fn is_updated_in_place(&self, kind: &str) -> bool {
        self.updated_in_place.contains(&format!("{kind}Template"))
    }
}

/// A field of an infrastructure cluster, a control plane, or a MachinePool's infrastructure.
pub fn of_object(subject: &Subject, difference: &Difference) -> Judgement {
    let own = &subject.own;
    let answer = own.answer(Update::Object, subject.in_spec(Anchor::Spec, difference));
    subject.decided_by(own, answer, difference)
}

/// What Cluster API's own rule says of a size, a label or an annotation, unless the profile names worse.
pub fn or_worse(subject: &Subject, difference: &Difference, general: Judgement) -> Judgement {
    let changed = subject
        .in_spec(Anchor::Spec, difference)
        .or_else(|| subject.changed(Anchor::Metadata, &["metadata"], difference));
    match subject.own.by_rule(changed) {
        Some(answer) => {
            verdict::of_answer(subject, &subject.own, difference, answer).or_worse(general)
        }
        None => general,
    }
}

/// `reconcileReferencedTemplate` tries the change on the old template, and then makes one with a
/// new name. A machine that was made from another name is outdated.
pub fn of_rotation(subject: &Subject, difference: &Difference) -> Judgement {
    let own = &subject.own;
    let tried = own.answer(Update::Rotation, subject.in_spec(Anchor::Spec, difference));
    // The provider may refuse even the trial on the old template.
    if let Some(answer) = tried.filter(|answer| answer.effect != Said::Replaced) {
        return Judgement {
            needs_rollout: answer.effect == Said::Unknown,
            ..verdict::of_answer(subject, own, difference, answer)
        };
    }
    let changed = subject
        .in_spec(Anchor::MachineTemplate, difference)
        .or_else(|| subject.changed(Anchor::MachineTemplate, &["spec"], difference));
    // A control plane that is not kubeadm's may have its own rule for a new machine template.
    if let [control_plane] = subject.others
        && let Some(answer) = control_plane.by_rule(changed)
    {
        return verdict::of_answer(subject, control_plane, difference, answer);
    }
    Judgement::rollout()
}

/// A field of a MachinePool's bootstrap config. Its own provider may refuse the change, and the
/// pool's provider decides what becomes of the machines.
pub fn of_bootstrap(subject: &Subject, difference: &Difference) -> Judgement {
    let own = &subject.own;
    let tried = own.answer(Update::Object, subject.in_spec(Anchor::Spec, difference));
    if tried
        .as_ref()
        .is_some_and(|said| said.effect == Said::Refused)
    {
        return subject.decided_by(own, tried, difference);
    }
    let pool = subject.others.first().unwrap_or(own);
    let answer = pool.by_rule(subject.in_spec(Anchor::Bootstrap, difference));
    subject.decided_by(pool, answer, difference)
}

/// Cluster API replaces no machine of a MachinePool. It only hands the version to the provider.
pub fn of_pool_version(subject: &Subject, difference: &Difference) -> Judgement {
    let pool = subject.others.first().unwrap_or(&subject.own);
    let keys = ["spec", "template", "spec", "version"];
    match pool.by_rule(subject.changed(Anchor::Version, &keys, difference)) {
        // A plugin's word is about the pool's own fields.
        None if subject.is_updated_in_place(pool.kind()) => Judgement::rollout(),
        answer => subject.decided_by(pool, answer, difference),
    }
}

/// Likewise for its failure domains.
pub fn of_failure_domains(subject: &Subject, difference: &Difference) -> Judgement {
    let pool = subject.others.first().unwrap_or(&subject.own);
    let keys = ["spec", "failureDomains"];
    let answer = pool.by_rule(subject.changed(Anchor::FailureDomains, &keys, difference));
    subject.decided_by(pool, answer, difference)
}

/// A field of the Cluster that providers read. Only the control plane's profile can call it safer
/// than `general` does, since the control plane gives such fields to machines.
pub fn of_cluster(
    subject: &Subject,
    difference: &Difference,
    general: Option<Judgement>,
) -> Option<Judgement> {
    if !reaches_providers(difference) {
        return general;
    }
    let mut floor = general;
    let mut said = Vec::new();
    for provider in subject.others {
        if let Some(answer) = provider.by_rule(subject.in_spec(Anchor::Cluster, difference)) {
            said.push(verdict::of_answer(subject, provider, difference, answer));
            floor.take_if(|_| provider.stored.role == Role::ControlPlane(None));
        }
    }
    said.into_iter().chain(floor).reduce(Judgement::or_worse)
}
