//! Lets pools that are alike share the result of one edit.
//!
//! An edit sees a template only through [`Template`], so it does the same to any other that has its
//! kind and spec, and that gives the same answer to all that it asked.

use std::cell::RefCell;

use crate::body::SharedEdit;
use crate::{Result, Template, Topology, component};

/// Each result costs every later template a comparison, so where all pools differ the cost must
/// not grow with their number.
const RESULTS_OF_A_SPEC: usize = 4;

/// What an edit may ask of a template, and still be shared.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Question {
    Variable(&'static str),
    Builtin(&'static str),
}

type Answers = Vec<(Question, Option<String>)>;

/// What an edit has asked of a template. It is `None` unless the edit may yet be shared.
#[derive(Default)]
pub(crate) struct Reads(RefCell<Option<Answers>>);

impl Reads {
    pub(crate) fn note(&self, question: Question, answer: Option<&str>) {
        if let Some(answers) = &mut *self.0.borrow_mut()
            && answers.iter().all(|(asked, _)| *asked != question)
        {
            answers.push((question, answer.map(str::to_owned)));
        }
    }

    /// The edit did something that holds for this template alone.
    pub(crate) fn forbid_sharing(&self) {
        self.0.take();
    }
}

/// The result of an edit, and the answers that led to it.
struct Precedent {
    answers: Answers,
    edit: SharedEdit,
}

impl Precedent {
    fn applies_to(&self, template: &Template) -> bool {
        let mut answers = self.answers.iter();
        answers.all(|(question, answer)| template.ask(*question) == *answer)
    }
}

impl Topology {
    /// Runs `edit` on every template, as a loop over [`templates_mut`](Self::templates_mut) would,
    /// but only once for all the pools that it cannot tell apart. With many pools, that is several
    /// times quicker.
    ///
    /// Pools share a result if their templates have one kind and spec, and one value for each
    /// variable, [`version`](Template::version) and [`worker_class`](Template::worker_class) that
    /// `edit` reads. A template gets a run of its own if its role, its `machines` or a path from its
    /// root is read, if it is reported, or if it was edited before.
    ///
    /// So `edit` must keep no state between templates, and what it logs may appear only once.
    /// A plugin that calls this needs contract 1.1.0.
    pub fn edit_each(&mut self, edit: impl Fn(&mut Template) -> Result) -> Result {
        let first_alike = component::first_alike(self.host());
        let mut precedents: Vec<Vec<Precedent>> = Vec::new();
        precedents.resize_with(first_alike.len(), Vec::new);
        let mut last_alike = vec![0; first_alike.len()];
        for (index, &first) in first_alike.iter().enumerate() {
            last_alike[first as usize] = index;
        }

        for (template, &first) in self.templates_mut().zip(&first_alike) {
            let precedents = &mut precedents[first as usize];
            if template.body.is_edited() {
                edit(template)?;
            } else if let Some(precedent) = precedents.iter().find(|it| it.applies_to(template)) {
                template.body.adopt(&precedent.edit);
            } else if precedents.len() < RESULTS_OF_A_SPEC
                && template.index < last_alike[first as usize]
            {
                precedents.extend(edit_and_watch(template, &edit)?);
            } else {
                edit(template)?;
            }
        }
        Ok(())
    }
}

/// Runs `edit`, and gives its result unless that holds for this template alone.
fn edit_and_watch(
    template: &mut Template,
    edit: &dyn Fn(&mut Template) -> Result,
) -> Result<Option<Precedent>> {
    template.reads.0.replace(Some(Vec::new()));
    let edited = edit(template);
    let answers = template.reads.0.take();
    edited?;
    let Some(answers) = answers.filter(|_| !template.is_identified()) else {
        return Ok(None);
    };
    let edit = template.body.share()?;
    Ok(edit.map(|edit| Precedent { answers, edit }))
}
