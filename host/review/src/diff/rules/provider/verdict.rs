//! A profile's answer as an effect on machines, and in words.
//!
//! A message names the field and quotes the profile. It never has a value or an item's name.

use std::collections::BTreeSet;

use capiwasm_fields::Difference;
use capiwasm_profile::{Absence, Answer, Effect as Said, Reach, Uncertainty};
use capiwasm_protocol::Role;
use capiwasm_topology::Rule;

use super::Provider;
use crate::diff::machines::Size;
use crate::diff::rules::{Judgement, Subject};
use crate::diff::{Effect, Finding};

const ADD_A_PROFILE: &str = "write a profile with a rule for it, and list that file under `profiles` in capiwasm.yaml; docs/guides/add-a-provider.md shows how";

/// `provider` is the object whose profile gave the answer.
pub fn of_answer(
    subject: &Subject,
    provider: &Provider,
    difference: &Difference,
    answer: Answer,
) -> Judgement {
    let change = Wording {
        subject,
        provider,
        difference,
        answer: &answer,
    };
    match answer.effect {
        Said::InPlace => Judgement::in_place(),
        Said::Ignored => change.warning(
            Effect::Ignored,
            Rule::IgnoredChange,
            "does not reach what is running",
        ),
        Said::Restarted => change.restarted(),
        Said::Unknown => change.reaching(Effect::Unknown).saying(change.unknown()),
        Said::Removed => change.removed(),
        Said::Replaced => change.replaced(),
        Said::Refused => Judgement::of(Effect::Refused).saying(change.refusal()),
    }
}

/// A change of which no profile speaks.
pub fn of_no_rule(subject: &Subject, provider: &Provider, difference: &Difference) -> Judgement {
    let (role, kind) = (subject.role, provider.kind());
    let question = match role {
        Role::Infrastructure => "whether it takes the change, and what becomes of the Cluster",
        _ => "whether machines are replaced",
    };
    let decides = format!("{role}: the provider of {kind} decides {question}");
    let finding = match &provider.stored.profile {
        Ok(profile) => {
            let (name, field) = (&profile.about().provider, difference.path.pattern());
            Finding::unknown(format!(
                "{decides}, and the profile {name} has no rule for {field}"
            ))
            .help("copy the kind's entry to a profile of your own, add a rule to its `changes`, and list that file under `profiles` in capiwasm.yaml")
        }
        Err(absence) => Finding::unknown(format!("{decides}, and {absence}")).help(match absence {
            Absence::TurnedOff => "leave out --as-written".into(),
            Absence::OfPin(provider) => pin_help(provider),
            _ => ADD_A_PROFILE.into(),
        }),
    };
    Judgement::of(Effect::Unknown).saying(finding)
}

fn pin_help(provider: &str) -> String {
    format!("pin its release in capiwasm.yaml, as `providers: {{{provider}: VERSION}}`")
}

struct Wording<'a> {
    subject: &'a Subject<'a>,
    provider: &'a Provider<'a>,
    difference: &'a Difference,
    answer: &'a Answer,
}

impl Wording<'_> {
    /// Such as `infrastructure: a change of spec.region of AWSCluster is refused: it is fixed`.
    fn message(&self, what_it_does: &str) -> String {
        let Subject { role, kind, .. } = self.subject;
        let field = self.difference.path.pattern();
        let why = self.answer.why.as_ref().map(|why| format!(": {why}"));
        let why = why.unwrap_or_default();
        format!("{role}: a change of {field} of {kind} {what_it_does}{why}")
    }

    fn profile(&self) -> &str {
        let profile = self.provider.stored.profile.as_ref();
        profile.map_or("", |kind| &kind.about().provider)
    }

    fn refusal(&self) -> Finding {
        Finding::error(self.message("is refused by the provider")).of_profile_rule(&self.answer.id)
    }

    fn warning(&self, effect: Effect, rule: Rule, what_it_does: &str) -> Judgement {
        let id = self.answer.id.clone().or_else(|| Some(rule.id().into()));
        Judgement::of(effect)
            .saying(Finding::warning(self.message(what_it_does)).of_profile_rule(&id))
    }

    fn restarted(&self) -> Judgement {
        let what_it_does = "restarts what is running, and replaces no machine";
        self.warning(Effect::Restarted, Rule::RestartingChange, what_it_does)
    }

    fn unknown(&self) -> Finding {
        let profile = self.profile();
        let finding = Finding::unknown(self.message("has an unknown effect"));
        match &self.answer.uncertainty {
            None => finding.of_profile_rule(&self.answer.id),
            Some(Uncertainty::NeedsPin) => finding
                .note(format!("it depends on the release of {profile}"))
                .help(pin_help(profile)),
            Some(Uncertainty::RuleFailed(path)) => finding
                .note(format!("the `when` of the rule for {path} in the profile {profile} fails"))
                .help("check the field's type, and that the rule tests with has() for fields that may be absent"),
            Some(Uncertainty::DefaultFailed(failed)) => {
                finding.note(format!("the profile {profile} {failed}"))
            }
        }
    }

    fn removed(&self) -> Judgement {
        let mut judgement = self.reaching(Effect::Removed);
        if judgement.reaches.is_empty() {
            judgement.reaches.insert(self.subject.role.owner());
        }
        // The verdict tells that something is deleted, but not why a field can do that.
        let warning = Finding::warning(self.message("deletes what is running"));
        judgement.saying(warning.of_profile_rule(&self.answer.id))
    }

    /// A hosted control plane has no machines to replace.
    fn replaced(&self) -> Judgement {
        let mut judgement = self.reaching(Effect::Replaced);
        judgement.reaches.retain(|owner| self.has_machines(owner));
        let replaces_any = match self.reach() {
            Some(_) => !judgement.reaches.is_empty(),
            None => self.has_machines(&self.subject.role.owner()),
        };
        if replaces_any {
            self.naming_its_rule(judgement)
        } else if self.reach() == Some(Reach::Pools) {
            Judgement::in_place()
        } else {
            self.restarted()
        }
    }

    /// The verdict tells of a replacement. A rule with an id warns too, so that a suite can expect
    /// it and a config can make it an error.
    fn naming_its_rule(&self, judgement: Judgement) -> Judgement {
        if self.answer.id.is_none() {
            return judgement;
        }
        let warning = Finding::warning(self.message("replaces machines"));
        judgement.saying(warning.of_profile_rule(&self.answer.id))
    }

    fn has_machines(&self, owner: &Role) -> bool {
        Size::of(owner, &self.subject.sides.new.objects) != Size::Hosted
    }

    /// The Cluster and its infrastructure have no machines of their own.
    fn reach(&self) -> Option<Reach> {
        let is_shared = matches!(self.subject.role, Role::Cluster | Role::Infrastructure);
        let is_certain = self.answer.effect != Said::Unknown;
        self.answer
            .reaches
            .or((is_shared && is_certain).then_some(Reach::All))
    }

    fn reaching(&self, effect: Effect) -> Judgement {
        let sides = self.subject.sides;
        let mut reaches = BTreeSet::new();
        if let Some(reach) = self.reach() {
            let running = sides.old.cluster().machine_groups().map(|(role, _)| role);
            reaches.extend(running.filter(|role| sides.new.objects.contains_key(role)));
            reaches.retain(|role| reach == Reach::All || matches!(role, Role::Worker(..)));
        }
        Judgement {
            reaches,
            ..Judgement::of(effect)
        }
    }
}
