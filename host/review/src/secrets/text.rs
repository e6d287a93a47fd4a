//! A scalar as it is shown, line by line, so that one password does not hide a whole file.

use std::collections::{HashMap, HashSet};

use capiwasm_manifest::json::text_of;
use capiwasm_manifest::names_a_secret;
use serde_json::Value;

use super::HIDDEN;
use super::known::Known;
use super::shadow::Shadow;

#[derive(Clone)]
pub struct Shown(Vec<Line>);

/// One line as it is shown. It may stand for several real ones.
#[derive(Clone)]
struct Line {
    real: String,
    shown: String,
}

/// Which hidden lines make it likely that the line which they replace was secret too.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Suspect {
    /// Not those that only have a setting from an env file.
    Credentials,
    All,
}

impl Line {
    fn new(real: impl Into<String>, shown: impl Into<String>) -> Self {
        Self {
            real: real.into(),
            shown: shown.into(),
        }
    }

    /// A line of the shadow, with real values and with labels in the place of its stand-ins.
    fn of_shadow(line: &str, shadow: &Shadow) -> Self {
        Self::new(shadow.restored(line), shadow.labelled(line))
    }

    fn is_public(&self) -> bool {
        self.real == self.shown
    }

    fn has_credential(&self) -> bool {
        let labels = self.shown.split("${").skip(1);
        let mut names = labels.filter_map(|label| Some(label.split_once('}')?.0));
        self.shown.contains(HIDDEN) || names.any(names_a_secret)
    }
}

impl Shown {
    pub fn public(text: &str) -> Self {
        Self(text.split('\n').map(|line| Line::new(line, line)).collect())
    }

    pub fn whole(text: &str, label: &str) -> Self {
        Self(vec![Line::new(text, label)])
    }

    /// The lines of `real` that the shadow's text has too, as they are or but for stand-ins.
    pub fn compared(real: &str, shadow_text: &str, shadow: &Shadow) -> Self {
        if shadow.restored(shadow_text) == real {
            let whole = Self(
                shadow_text
                    .split('\n')
                    .map(|line| Line::of_shadow(line, shadow))
                    .collect(),
            );
            // A lookalike of several lines is not found line by line.
            if whole.real() == real {
                return whole;
            }
            return Self::whole(real, &shadow.labelled(shadow_text));
        }
        let mut known = HashMap::new();
        for line in shadow_text.split('\n') {
            let Line { real, shown } = Line::of_shadow(line, shadow);
            known.entry(real).or_insert(shown);
            known.insert(line.to_owned(), line.to_owned());
        }
        // The characters of a secret are among those of any word.
        known.retain(|line, _| line.len() != 1 || !line.starts_with(char::is_alphanumeric));
        let lines = real
            .split('\n')
            .map(|line| Line::new(line, known.get(line).map_or(HIDDEN, String::as_str)));
        Self(lines.collect())
    }

    pub fn is_public(&self) -> bool {
        self.0.iter().all(Line::is_public)
    }

    /// Whether it is `${NAME}` and nothing else.
    pub fn is_label(&self) -> bool {
        let text = self.text();
        let name = text
            .strip_prefix("${")
            .and_then(|text| text.strip_suffix('}'));
        !self.is_public() && name.is_some_and(|name| !name.contains('}'))
    }

    fn real(&self) -> String {
        let lines: Vec<_> = self.0.iter().map(|line| line.real.as_str()).collect();
        lines.join("\n")
    }

    /// A run of hidden lines is one line, since their number says something of the secret.
    pub fn text(&self) -> String {
        let mut lines: Vec<_> = self.0.iter().map(|line| line.shown.as_str()).collect();
        lines.dedup_by(|a, b| a == b && a.starts_with(HIDDEN));
        lines.join("\n")
    }

    /// What stands for `scalar`, which this was made from.
    pub fn value(&self, scalar: &Value) -> Value {
        if self.is_public() {
            scalar.clone()
        } else {
            self.text().into()
        }
    }

    pub fn of_public(scalar: &Value) -> Self {
        Self::public(&text_of(scalar))
    }

    /// The real lines of which nothing is shown.
    pub fn hidden_lines(&self) -> impl Iterator<Item = &str> {
        let hidden = self.0.iter().filter(|line| line.shown == HIDDEN);
        hidden.flat_map(|line| line.real.lines())
    }

    /// Hides the known secrets in what is still shown.
    pub fn conceal(&mut self, known: &Known) {
        match known.conceal(&self.text()) {
            None => {}
            Some(concealed) if concealed == HIDDEN => *self = Self::whole(&self.real(), HIDDEN),
            Some(_) => {
                for line in &mut self.0 {
                    if let Some(concealed) = known.conceal(&line.shown) {
                        line.shown = concealed;
                    }
                }
            }
        }
    }

    /// Hides each line that still shows `text`.
    pub fn hide_lines_with(&mut self, text: &str) {
        for part in text.lines().map(str::trim).filter(|part| !part.is_empty()) {
            for line in self.0.iter_mut().filter(|line| line.shown.contains(part)) {
                line.shown = HIDDEN.into();
            }
        }
    }

    /// Hides what `other`, the same field on another side, gives away: a line that it hides, and
    /// the lines that a secret of it took the place of.
    pub fn follow(&mut self, other: &Self, suspect: Suspect) {
        let mut hidden = other.0.iter().filter(|line| !line.is_public());
        let as_shown: HashMap<_, _> = hidden
            .clone()
            .map(|line| (&line.real, &line.shown))
            .collect();
        for line in self.0.iter_mut().filter(|line| line.is_public()) {
            if let Some(shown) = as_shown.get(&line.real) {
                line.shown.clone_from(shown);
            }
        }
        let own: HashSet<_> = self
            .0
            .iter()
            .flat_map(|line| [&line.real, &line.shown])
            .collect();
        // A secret that is new there may have taken the place of one that was written in the clear here.
        let has_new_secret = hidden.any(|line| {
            !own.contains(&line.real)
                && !own.contains(&line.shown)
                && (suspect == Suspect::All || line.has_credential())
        });
        if has_new_secret {
            let shown: HashSet<_> = other.0.iter().map(|line| &line.shown).collect();
            for line in &mut self.0 {
                if line.is_public() && !line.real.is_empty() && !shown.contains(&line.real) {
                    line.shown = HIDDEN.into();
                }
            }
        }
    }

    /// Marks the hidden lines that differ from `before`'s. They would look like context.
    pub fn mark_changes(&mut self, before: &Self) {
        if !self.text().contains('\n') {
            return;
        }
        let real: HashSet<_> = before.0.iter().map(|line| &line.real).collect();
        let shown: HashSet<_> = before.0.iter().map(|line| &line.shown).collect();

        // Of a run of hidden lines, it does not say which.
        for run in self.0.chunk_by_mut(|a, b| a.shown == b.shown) {
            if run
                .iter()
                .any(|line| !real.contains(&line.real) && shown.contains(&line.shown))
            {
                run.iter_mut().for_each(|line| line.shown += " (changed)");
            }
        }
    }
}
