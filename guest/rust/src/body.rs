//! A template's JSON, fetched and copied no further than a plugin reaches.
//!
//! Nearly every path stays below `spec.template.spec`, which the pools of a class share even where
//! their labels differ. So that part is parsed once for all of them, and the whole object only for
//! a path that starts at the root.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::rc::Rc;

use serde_json::Value;

use crate::host::{self, Host, ParseCache};
use crate::{Result, patch, path};

const INNER: &[&str] = &["spec", "template", "spec"];

pub(crate) struct Body {
    host: Rc<dyn Host>,
    index: usize,
    specs: Rc<ParseCache<Value>>,
    /// The object's `spec`, as the host has it.
    spec: OnceCell<Result<Option<Rc<Value>>>>,
    /// The object, as the host has it.
    object: OnceCell<Result<Value>>,
    edited: Edited,
}

enum Edited {
    Nothing,
    Inner {
        /// `spec.template.spec`, or null.
        inner: Rc<Value>,
        /// The patch for that, while it is shared with other templates.
        patch: Option<Option<Rc<str>>>,
        /// The object with that in it, once the plugin has read from the root.
        object: OnceCell<Value>,
    },
    Object(Value),
}

/// What an edit made of a spec, for other templates that have that spec. It is `None` if the edit
/// wrote nothing.
pub(crate) struct SharedEdit(Option<(Rc<Value>, Option<Rc<str>>)>);

impl Body {
    pub(crate) fn new(host: Rc<dyn Host>, specs: Rc<ParseCache<Value>>, index: usize) -> Self {
        Self {
            host,
            index,
            specs,
            spec: OnceCell::new(),
            object: OnceCell::new(),
            edited: Edited::Nothing,
        }
    }

    /// The value at a template's `path`.
    pub(crate) fn find(&self, path: &str) -> Result<Option<&Value>> {
        match (path.strip_prefix('.'), &self.edited) {
            (Some(path), _) => path::find(Some(self.edited_object()?), path),
            (None, Edited::Nothing) => path::find(self.original_inner()?, path),
            (None, Edited::Inner { inner, .. }) => path::find(Some(&**inner), path),
            (None, Edited::Object(object)) => path::find(Some(object), &path::absolute(path)),
        }
    }

    /// Runs `edit` on this template's own copy, with the path from there to the template's `path`.
    pub(crate) fn edit(
        &mut self,
        path: &str,
        edit: impl FnOnce(&mut Value, &str) -> Result,
    ) -> Result {
        // Removing `spec.template.spec` itself is a change to its parent.
        let is_below = !path.is_empty() && !path.starts_with('.');
        match &self.edited {
            Edited::Nothing if is_below => {
                self.edited = Edited::Inner {
                    inner: Rc::new(self.original_inner()?.cloned().unwrap_or_default()),
                    patch: None,
                    object: OnceCell::new(),
                }
            }
            Edited::Inner { object, .. } if is_below && object.get().is_none() => {}
            Edited::Object(_) => {}
            _ => self.edited = Edited::Object(self.edited_object()?.clone()),
        }
        match &mut self.edited {
            Edited::Inner { inner, patch, .. } => {
                *patch = None;
                edit(Rc::make_mut(inner), path)
            }
            Edited::Object(object) => edit(object, &path::absolute(path)),
            Edited::Nothing => unreachable!("a copy was just made"),
        }
    }

    pub(crate) fn is_edited(&self) -> bool {
        !matches!(self.edited, Edited::Nothing)
    }

    /// The edits so far, unless they may depend on more of the object than its spec.
    pub(crate) fn share(&mut self) -> Result<Option<SharedEdit>> {
        if self.object.get().is_some() {
            return Ok(None);
        }
        let shared = match &self.edited {
            Edited::Nothing => SharedEdit(None),
            Edited::Inner { inner, .. } => {
                SharedEdit(Some((Rc::clone(inner), self.derive_patch()?.map(Rc::from))))
            }
            Edited::Object(_) => return Ok(None),
        };
        self.adopt(&shared);
        Ok(Some(shared))
    }

    /// Takes the edits that were made to another template with the same spec.
    pub(crate) fn adopt(&mut self, shared: &SharedEdit) {
        if let Some((inner, patch)) = &shared.0 {
            self.edited = Edited::Inner {
                inner: Rc::clone(inner),
                patch: Some(patch.clone()),
                object: OnceCell::new(),
            };
        }
    }

    /// The patch that the edits amount to, if they changed anything.
    pub(crate) fn patch(&self) -> Result<Option<Cow<'_, str>>> {
        Ok(match &self.edited {
            Edited::Inner {
                patch: Some(patch), ..
            } => patch.as_deref().map(Cow::Borrowed),
            _ => self.derive_patch()?.map(Cow::Owned),
        })
    }

    fn derive_patch(&self) -> Result<Option<String>> {
        Ok(match &self.edited {
            Edited::Nothing => None,
            Edited::Object(object) => patch::between(&[], self.original_object()?, object),
            Edited::Inner { inner, .. } => match self.original_inner()? {
                Some(old) => patch::between(INNER, old, inner),
                None if inner.is_null() => None,
                None => Some(patch::creating(INNER, self.spec()?, inner)),
            },
        })
    }

    fn edited_object(&self) -> Result<&Value> {
        match &self.edited {
            Edited::Nothing => self.original_object(),
            Edited::Object(object) => Ok(object),
            Edited::Inner { inner, object, .. } => match object.get() {
                Some(object) => Ok(object),
                None => {
                    let merged = with_inner(self.original_object()?.clone(), Value::clone(inner))?;
                    Ok(object.get_or_init(|| merged))
                }
            },
        }
    }

    fn original_object(&self) -> Result<&Value> {
        let fetch = || host::parse(&self.host.object(self.index));
        self.object
            .get_or_init(fetch)
            .as_ref()
            .map_err(Clone::clone)
    }

    fn original_inner(&self) -> Result<Option<&Value>> {
        path::find(self.spec()?, "template.spec")
    }

    fn spec(&self) -> Result<Option<&Value>> {
        let parse = |json| self.specs.get(json, |json| host::parse(json).map(Rc::new));
        let fetch = || self.host.spec(self.index).map(parse).transpose();
        let spec = self.spec.get_or_init(fetch).as_ref();
        spec.map(Option::as_deref).map_err(Clone::clone)
    }
}

fn with_inner(mut object: Value, inner: Value) -> Result<Value> {
    if !inner.is_null() {
        path::edit(&mut object, path::SPEC, |place| {
            *place = inner;
            Ok(())
        })?;
    }
    Ok(object)
}
