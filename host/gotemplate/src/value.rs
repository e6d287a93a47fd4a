//! The Go values that a template can come across, with their exact types.

use std::cell::{Ref, RefCell, RefMut};
use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

use crate::error::{Result, refuse};
use crate::functions::{Certificate, Time, Version};

#[derive(Clone)]
pub enum Value {
    /// What a missing key gives: Go's invalid `reflect.Value`.
    Missing,
    /// A nil `interface {}`, such as JSON's null. The end of a command makes it `Missing`.
    Nil,
    Bool(bool),
    Int(i64),
    Int64(i64),
    Uint8(u8),
    Uint64(u64),
    Float(f64),
    /// Bytes, as in Go: `trunc` and `b64dec` can leave them invalid as UTF-8.
    String(Rc<[u8]>),
    List(List),
    Dict(Dict),
    /// What `semver` returns.
    VersionPointer(Rc<Version>),
    /// What `IncMinor` and the like return. It has fewer methods.
    Version(Rc<Version>),
    Time(Time),
    /// What `buildCustomCert` returns.
    Certificate(Rc<Certificate>),
}

impl Value {
    /// As `%T` prints it.
    pub fn type_name(&self) -> &'static str {
        match self {
            Self::Missing | Self::Nil => "<nil>",
            Self::Bool(_) => "bool",
            Self::Int(_) => "int",
            Self::Int64(_) => "int64",
            Self::Uint8(_) => "uint8",
            Self::Uint64(_) => "uint64",
            Self::Float(_) => "float64",
            Self::String(_) => "string",
            Self::List(list) => match list.element {
                Element::Any => "[]interface {}",
                Element::String => "[]string",
                Element::Int => "[]int",
                Element::List => "[][]interface {}",
            },
            Self::Dict(dict) if dict.element == Element::String => "map[string]string",
            Self::Dict(_) => "map[string]interface {}",
            Self::VersionPointer(_) => "*semver.Version",
            Self::Version(_) => "semver.Version",
            Self::Time(_) => "time.Time",
            Self::Certificate(_) => "sprig.certificate",
        }
    }

    /// The name of its `reflect.Kind`.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Missing | Self::Nil => "invalid",
            Self::List(_) => "slice",
            Self::Dict(_) => "map",
            Self::VersionPointer(_) => "ptr",
            Self::Version(_) | Self::Time(_) | Self::Certificate(_) => "struct",
            scalar => scalar.type_name(),
        }
    }

    /// True for `if`, and not empty for Sprig.
    pub fn is_true(&self) -> bool {
        match self {
            Self::Missing | Self::Nil => false,
            Self::Bool(truth) => *truth,
            Self::Int(_) | Self::Int64(_) | Self::Uint8(_) | Self::Uint64(_) => {
                self.integer() != Some(0)
            }
            Self::Float(number) => *number != 0.0,
            Self::String(bytes) => !bytes.is_empty(),
            Self::List(list) => list.len() > 0,
            Self::Dict(dict) => !dict.entries().is_empty(),
            Self::VersionPointer(_) | Self::Version(_) | Self::Time(_) | Self::Certificate(_) => {
                true
            }
        }
    }

    pub fn is_nil(&self) -> bool {
        matches!(self, Self::Missing | Self::Nil)
    }

    /// How much text it holds itself, leaving aside the members of a list or dict.
    pub fn text_bytes(&self) -> usize {
        match self {
            Self::String(bytes) => bytes.len(),
            Self::Certificate(certificate) => certificate.text_bytes(),
            _ => 0,
        }
    }

    /// The number, for any of the integer types.
    pub fn integer(&self) -> Option<i128> {
        match *self {
            Self::Int(number) | Self::Int64(number) => Some(number.into()),
            Self::Uint8(number) => Some(number.into()),
            Self::Uint64(number) => Some(number.into()),
            _ => None,
        }
    }
}

/// For the operations that are only reproduced on valid UTF-8.
pub fn utf8(bytes: &[u8]) -> Result<&str> {
    str::from_utf8(bytes).or_else(|_| refuse("this use of a string that is not valid UTF-8"))
}

macro_rules! value_from {
    ($($from:ty => |$it:ident| $value:expr,)*) => {$(
        impl From<$from> for Value {
            fn from($it: $from) -> Self {
                $value
            }
        }
    )*};
}

value_from! {
    bool => |truth| Self::Bool(truth),
    f64 => |number| Self::Float(number),
    &[u8] => |bytes| Self::String(bytes.into()),
    Vec<u8> => |bytes| Self::String(bytes.into()),
    &str => |text| text.as_bytes().into(),
    String => |text| text.into_bytes().into(),
    Dict => |dict| Self::Dict(dict),
}

/// The declared type of the members of a list or dict.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Element {
    Any,
    String,
    Int,
    List,
}

/// A Go slice: a window on items that other lists may share, and that `sortAlpha` may reorder.
#[derive(Clone)]
pub struct List {
    pub element: Element,
    /// A nil slice is empty, but is `null` in JSON.
    pub is_nil: bool,
    shared: Rc<RefCell<Vec<Value>>>,
    // The step limit keeps lists far below 2^32 items, and every value is smaller for it.
    start: u32,
    end: u32,
}

impl List {
    pub fn new(element: Element, items: Vec<Value>) -> Self {
        let end = items.len() as u32;
        Self {
            element,
            is_nil: false,
            shared: Rc::new(items.into()),
            start: 0,
            end,
        }
    }

    pub fn nil(element: Element) -> Value {
        Value::List(Self {
            is_nil: true,
            ..Self::new(element, Vec::new())
        })
    }

    fn window(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub fn len(&self) -> usize {
        self.window().len()
    }

    pub fn items(&self) -> Ref<'_, [Value]> {
        Ref::map(self.shared.borrow(), |items| &items[self.window()])
    }

    pub fn items_mut(&self) -> RefMut<'_, [Value]> {
        RefMut::map(self.shared.borrow_mut(), |items| &mut items[self.window()])
    }

    /// `range` must lie within the list.
    pub fn slice(&self, range: Range<usize>) -> Self {
        Self {
            start: self.start + range.start as u32,
            end: self.start + range.end as u32,
            ..self.clone()
        }
    }

    pub fn is_same(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.shared, &other.shared) && self.window() == other.window()
    }

    /// Drops the items. No list that shares them may be used again.
    pub fn release(&self) {
        self.shared.take();
    }
}

pub type Entries = BTreeMap<Rc<str>, Value>;

/// A Go map with string keys. Clones share their entries.
#[derive(Clone)]
pub struct Dict {
    pub element: Element,
    /// A nil map is empty, is `null` in JSON, and cannot be written to.
    pub is_nil: bool,
    shared: Rc<RefCell<Entries>>,
}

impl Dict {
    pub fn new(element: Element, entries: Entries) -> Self {
        Self {
            element,
            is_nil: false,
            shared: Rc::new(entries.into()),
        }
    }

    pub fn nil() -> Self {
        Self {
            is_nil: true,
            ..Self::new(Element::Any, Entries::new())
        }
    }

    pub fn entries(&self) -> Ref<'_, Entries> {
        self.shared.borrow()
    }

    pub fn entries_mut(&self) -> RefMut<'_, Entries> {
        self.shared.borrow_mut()
    }

    pub fn get(&self, key: &str) -> Option<Value> {
        self.entries().get(key).cloned()
    }

    /// The same for clones, and only for them.
    pub fn identity(&self) -> usize {
        Rc::as_ptr(&self.shared).addr()
    }
}
