use std::fmt::Display;
use std::str::FromStr;

use serde::Deserialize;
use serde_json::Value;

use crate::{Error, Result, Rule, Template, path};

/// A place in a template, which may hold nothing. It knows its path, so its errors and findings
/// name it. Paths given to its methods start here, and `""` is the field itself.
/// One that begins with a dot starts at the root of the template.
#[derive(Clone)]
pub struct Field<'a> {
    pub(crate) template: &'a Template,
    pub(crate) path: String,
    pub(crate) value: Option<&'a Value>,
}

impl<'a> Field<'a> {
    /// What is here. Null counts as nothing.
    pub fn value(&self) -> Option<&'a Value> {
        self.value
    }

    /// The value at `path`, as any type that serde reads: `&str`, `bool`, `Vec<&str>`, a struct.
    /// A value of another type is an error.
    pub fn get<T: Deserialize<'a>>(&self, path: &str) -> Result<Option<T>> {
        decode(self.find(path)?).map_err(|error| self.error(path, error))
    }

    /// The string at `path`, unless it is empty: providers read an empty string as unset, and
    /// classes leave one where a patch is to go.
    pub fn text(&self, path: &str) -> Result<Option<&'a str>> {
        Ok(self.get::<&str>(path)?.filter(|text| !text.is_empty()))
    }

    /// The string at `path` as a `T`, such as a [`Cidr`](crate::Cidr). If it does not parse, this
    /// reports `rule` and gives `None`.
    pub fn parse<T: FromStr<Err: Display>>(&self, rule: Rule, path: &str) -> Result<Option<T>> {
        let parsed = self.get::<&str>(path)?.map(str::parse).transpose();
        Ok(parsed.unwrap_or_else(|error| {
            self.report(rule, path, error);
            None
        }))
    }

    /// Whether `path` holds a value.
    pub fn has(&self, path: &str) -> Result<bool> {
        Ok(self.find(path)?.is_some())
    }

    /// The field at `path`.
    pub fn at(&self, path: &str) -> Result<Field<'a>> {
        Ok(Field {
            template: self.template,
            path: self.absolute(path),
            value: self.find(path)?,
        })
    }

    /// The entries of the list at `path`; none if it is absent.
    pub fn items(&self, path: &str) -> Result<Vec<Field<'a>>> {
        let list = match self.find(path)? {
            None => return Ok(Vec::new()),
            Some(Value::Array(list)) => list,
            Some(other) => return Err(self.error(path, path::wrong_type("a list", other))),
        };
        let path = self.absolute(path);
        let item = |(index, value): (usize, &'a Value)| Field {
            template: self.template,
            path: format!("{path}[{index}]"),
            value: Some(value).filter(|value| !value.is_null()),
        };
        Ok(list.iter().enumerate().map(item).collect())
    }

    /// Reports that the value at `path` breaks `rule`. The host adds the rule, role and path, so
    /// `message` says only what is wrong and what is allowed.
    pub fn report(&self, rule: Rule, path: &str, message: impl Display) {
        self.template.report(rule, &self.rooted(path), message);
    }

    /// An error that names the template's role and `path`.
    pub fn error(&self, path: &str, message: impl Display) -> Error {
        self.template.error(&self.rooted(path), message)
    }

    fn absolute(&self, path: &str) -> String {
        path.strip_prefix('.')
            .map_or_else(|| path::join(&self.path, path), str::to_owned)
    }

    fn rooted(&self, path: &str) -> String {
        format!(".{}", self.absolute(path))
    }

    fn find(&self, path: &str) -> Result<Option<&'a Value>> {
        if path.starts_with('.') {
            return self.template.find(path);
        }
        path::find(self.value, path).map_err(|error| self.error(path, error))
    }
}

pub(crate) fn decode<'a, T: Deserialize<'a>>(value: Option<&'a Value>) -> Result<Option<T>> {
    value
        .map(T::deserialize)
        .transpose()
        .map_err(|error| Error::mismatch(&error))
}
