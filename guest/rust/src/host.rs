//! The host as the rest of the crate sees it: the real one in WebAssembly, a fixture in tests.

use std::any::Any;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use serde::de::DeserializeOwned;

use crate::{Error, Result};

/// Contract 1.0.0 for one topology. A template is known by its index, and JSON is text.
pub(crate) trait Host: Any {
    fn template_count(&self) -> usize;
    fn role(&self, template: usize) -> String;
    fn api_version(&self, template: usize) -> String;
    fn kind(&self, template: usize) -> String;
    fn object(&self, template: usize) -> String;
    fn spec(&self, template: usize) -> Option<String>;
    fn builtin(&self, template: Option<usize>) -> String;
    fn variable(&self, name: &str, template: Option<usize>) -> Option<String>;
    fn json_patch(&self, template: usize, patch: &str);
    fn settings(&self) -> String;
    fn report(&self, rule: &str, template: Option<usize>, field: &str, message: &str);
}

pub(crate) fn parse<T: DeserializeOwned>(json: &str) -> Result<T> {
    serde_json::from_str(json).map_err(|error| Error::mismatch(&error))
}

/// Parses repeated text once: the pools of a class share their templates and most variables.
///
/// It keeps only the first few texts of each length, which bounds the cost of a look-up.
pub(crate) struct ParseCache<T: ?Sized>(RefCell<BTreeMap<usize, Parsed<T>>>);

type Parsed<T> = Vec<(String, Rc<T>)>;

impl<T: ?Sized> ParseCache<T> {
    const TEXTS_OF_A_LENGTH: usize = 8;

    pub(crate) fn new() -> Self {
        Self(RefCell::default())
    }

    pub(crate) fn get(&self, json: String, parse: fn(&str) -> Result<Rc<T>>) -> Result<Rc<T>> {
        let mut by_length = self.0.borrow_mut();
        let seen = by_length.entry(json.len()).or_default();
        if let Some((_, parsed)) = seen.iter().find(|(text, _)| *text == json) {
            return Ok(Rc::clone(parsed));
        }
        let parsed = parse(&json)?;
        if seen.len() < Self::TEXTS_OF_A_LENGTH {
            seen.push((json, Rc::clone(&parsed)));
        }
        Ok(parsed)
    }
}
