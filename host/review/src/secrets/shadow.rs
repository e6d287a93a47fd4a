//! The *shadow* of a Cluster: its render with a stand-in for each sensitive value.

use std::collections::{BTreeMap, HashSet};

use aho_corasick::{AhoCorasick, MatchKind};
use capiwasm_manifest::json::text_of;
use capiwasm_topology::{Fleet, Refusal, RenderOptions, Rendered, Report};

use super::class::ClassInputs;
use super::inputs::Marked;
use super::messages::subject;
use super::stand_in::{Choices, Secret, StandIn};
use super::{HIDDEN, Outcome};

/// The most renders spent on finding stand-ins. Secrets that are left then get none.
const MAX_TRIALS: usize = 128;

/// All that one render reads.
pub struct Inputs<'a> {
    pub fleet: &'a Fleet,
    pub class: Option<&'a ClassInputs>,
    /// `None` for a class by itself.
    pub cluster: Option<Marked>,
}

impl Inputs<'_> {
    /// Each once, those of the class first.
    pub fn secrets(&self) -> Vec<&Secret> {
        let of_class = self.class.into_iter().flat_map(ClassInputs::secrets);
        let all = of_class.chain(self.cluster.iter().flat_map(Marked::secrets));
        let mut seen = HashSet::new();
        all.filter(|secret| seen.insert(*secret)).collect()
    }

    fn render(&self, choices: &Choices, real: Outcome) -> Result<Rendered, Refusal> {
        let swapped = self
            .class
            .and_then(|class| class.with(choices, self.fleet.environment()));
        let fleet = swapped.as_deref().unwrap_or(self.fleet);
        let Some(cluster) = &self.cluster else {
            let class = self.class.and_then(|class| fleet.class(&class.name));
            let report = Report::default();
            return Err(class.and_then(Result::err).unwrap_or(Refusal { report }));
        };
        let options = RenderOptions {
            // Objects keep their names.
            previous: real.rendered(),
            explain: !real.report().patches.is_empty(),
        };
        fleet.render_trial(&fleet.read(&cluster.with(choices))?, options)
    }
}

pub struct Shadow {
    /// `None` if no stand-in at all was accepted.
    pub result: Option<Result<Rendered, Refusal>>,
    /// Secrets for which no stand-in was accepted. The shadow has their real values.
    pub stuck: Vec<Secret>,
    /// Secrets that were left out. The shadow may have a default that equals them.
    pub absent: Vec<Secret>,
    stand_ins: AhoCorasick,
    /// For each of those, the real text and the label.
    reals: Vec<String>,
    labels: Vec<String>,
}

impl Shadow {
    pub fn new(inputs: &Inputs, secrets: &[&Secret], real: Outcome) -> Self {
        let mut search = Search {
            inputs,
            real,
            choices: Choices::new(),
            result: None,
            trials: 0,
        };
        search.settle(secrets);

        let (mut stuck, mut absent) = (Vec::new(), Vec::new());
        let mut by_stand_in: BTreeMap<String, (String, String)> = BTreeMap::new();
        for &secret in secrets {
            let Some(choice) = search.choices.get(secret) else {
                stuck.push(secret.clone());
                continue;
            };
            let Some(stand_in) = secret.replaced(Some(*choice)) else {
                absent.push(secret.clone());
                continue;
            };
            let (_, label) = by_stand_in
                .entry(text_of(&stand_in))
                .or_insert((secret.text(), secret.label.clone()));
            // Two switches have one stand-in, and a field does not say which it came from.
            if *label != secret.label {
                *label = HIDDEN.into();
            }
        }
        let stand_ins = AhoCorasick::builder()
            .match_kind(MatchKind::LeftmostLongest)
            .build(by_stand_in.keys())
            .expect("the inputs are far below its limits");
        let (reals, labels) = by_stand_in.into_values().unzip();
        Self {
            result: search.result,
            stuck,
            absent,
            stand_ins,
            reals,
            labels,
        }
    }

    pub fn outcome(&self) -> Option<Outcome<'_>> {
        self.result.as_ref().map(Outcome::from)
    }

    /// A text of the shadow with the real values in the place of their stand-ins.
    pub fn restored(&self, text: &str) -> String {
        self.stand_ins.replace_all(text, &self.reals)
    }

    /// The same with their labels.
    pub fn labelled(&self, text: &str) -> String {
        self.stand_ins.replace_all(text, &self.labels)
    }
}

struct Search<'a> {
    inputs: &'a Inputs<'a>,
    real: Outcome<'a>,
    choices: Choices<'a>,
    /// The render with `choices`.
    result: Option<Result<Rendered, Refusal>>,
    trials: usize,
}

impl<'a> Search<'a> {
    /// Most often one render does. Otherwise halving finds the few that need another stand-in.
    fn settle(&mut self, secrets: &[&'a Secret]) {
        if self.accepts(secrets, StandIn::Word) {
            return;
        }
        if let [secret] = secrets {
            let differs = secret.replaced(Some(StandIn::Lookalike)).as_ref() != Some(&secret.value);
            if !(differs && self.accepts(secrets, StandIn::Lookalike)) {
                self.accepts(secrets, StandIn::Absent);
            }
            return;
        }
        let (first, second) = secrets.split_at(secrets.len() / 2);
        self.settle(first);
        self.settle(second);
    }

    /// Adds the stand-in to the choices, if the render then gets as far as the real one.
    fn accepts(&mut self, secrets: &[&'a Secret], stand_in: StandIn) -> bool {
        if self.trials == MAX_TRIALS {
            return false;
        }
        self.trials += 1;
        let mut choices = self.choices.clone();
        choices.extend(secrets.iter().map(|secret| (*secret, stand_in)));
        let result = self.inputs.render(&choices, self.real);
        // A stand-in that is refused earlier than the real value would leave nothing to compare.
        let is_accepted = match (&result, self.real) {
            (Ok(_), _) => true,
            (Err(_), Outcome::Rendered(_)) => false,
            (Err(trial), Outcome::Refused(real)) => fails_alike(&trial.report, real),
        };
        if is_accepted {
            self.choices = choices;
            self.result = Some(result);
        }
        is_accepted
    }
}

/// Whether the trial has no error, or has something to say wherever the real render has an error.
fn fails_alike(trial: &Report, real: &Report) -> bool {
    let messages = trial
        .diagnostics
        .iter()
        .map(|found| subject(&found.message));
    let subjects: HashSet<_> = messages.collect();
    trial.errors().next().is_none()
        || real
            .errors()
            .all(|error| subjects.contains(subject(&error.message)))
}
