//! A sensitive value, and the values that can take its place in a render.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use base64::prelude::{BASE64_STANDARD, Engine};
use capiwasm_manifest::json::text_of;
use capiwasm_manifest::names_a_secret;
use serde_json::Value;

use super::HIDDEN;

/// One sensitive scalar, or a sensitive part of a string.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Secret {
    /// What is shown in its place: `${NAME}`, or [`HIDDEN`].
    pub label: String,
    pub value: Value,
    /// Another value of its variable's `enum`.
    pub alternative: Option<Value>,
}

/// What takes a secret's place. The first says the most; the others are for plugins and checks that
/// refuse it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum StandIn {
    /// A made-up word that shares nothing with the value, not even its length.
    Word,
    /// A value of the same type and form, in which each letter and digit differs.
    Lookalike,
    /// Nothing: the field is left out.
    Absent,
}

/// The stand-in of each secret. One that has none stays as it is.
pub type Choices<'a> = HashMap<&'a Secret, StandIn>;

impl Secret {
    pub fn text(&self) -> String {
        text_of(&self.value)
    }

    /// Whether it is more than a setting that happens to be in an env file.
    pub fn is_credential(&self) -> bool {
        self.label == HIDDEN || names_a_secret(&self.label)
    }

    /// `None` if the field is to be left out.
    pub fn replaced(&self, stand_in: Option<StandIn>) -> Option<Value> {
        match stand_in {
            None => Some(self.value.clone()),
            Some(StandIn::Word) => Some(self.word().into()),
            Some(StandIn::Lookalike) => Some(self.lookalike()),
            Some(StandIn::Absent) => None,
        }
    }

    /// It is the base64 of some letters, so that a template can decode it.
    fn word(&self) -> String {
        let text = self.text();
        // Nine letters are twelve characters of base64, and the word must not have the value's length.
        let letters = if text.len() == 12 { 12 } else { 9 };
        let mut hasher = DefaultHasher::new();
        self.hash(&mut hasher);
        loop {
            let random = (0..letters).map(|_| {
                hasher.write_u8(0);
                b'a' + (hasher.finish() % 26) as u8
            });
            let word = BASE64_STANDARD.encode(random.collect::<Vec<_>>());
            // Else a slice of the value could equal the same slice of the word, and be shown.
            let from_start = word.bytes().zip(text.bytes());
            let from_end = word.bytes().rev().zip(text.bytes().rev());
            let mut pairs = from_start.chain(from_end);
            if !pairs.any(|(made, real)| made.eq_ignore_ascii_case(&real)) {
                return word;
            }
        }
    }

    fn lookalike(&self) -> Value {
        if let Some(alternative) = &self.alternative {
            return alternative.clone();
        }
        match &self.value {
            Value::Bool(value) => (!value).into(),
            Value::Number(number) => match number.as_i64() {
                Some(whole) => whole.wrapping_add(1).into(),
                None => (number.as_f64().unwrap_or_default() / 2.0).into(),
            },
            Value::String(text) if text == "true" => "false".into(),
            Value::String(text) if text == "false" => "true".into(),
            _ => text_lookalike(&self.text()).into(),
        }
    }
}

/// A URL keeps its scheme, an address stays an address, and a hexadecimal digit stays one.
fn text_lookalike(text: &str) -> String {
    let scheme = ["http://", "https://"]
        .into_iter()
        .find(|scheme| text.starts_with(scheme));
    let scheme = scheme.unwrap_or_default();
    let mut lookalike = scheme.to_owned();
    for c in text[scheme.len()..].chars() {
        lookalike.push(match c {
            '0' => '1',
            '1' => '2',
            'a' => 'f',
            'A' => 'F',
            'g' => 'z',
            'G' => 'Z',
            '2'..='9' | 'b'..='z' | 'B'..='Z' => char::from(c as u8 - 1),
            '\0'..='\x7f' => c,
            _ => 'x',
        });
    }
    lookalike
}
