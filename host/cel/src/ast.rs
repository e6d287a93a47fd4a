//! A parsed expression.

#[derive(Debug)]
pub(super) struct Expr {
    pub kind: Kind,
    /// The byte of the source that errors point at.
    pub offset: usize,
    /// Levels of the tree from here down.
    pub height: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Literal {
    Null,
    Bool(bool),
    Int(i64),
    Uint(u64),
    Double(f64),
    String(String),
    Bytes(Vec<u8>),
}

#[derive(Debug)]
pub(super) enum Kind {
    Literal(Literal),
    Name(String),
    Select {
        operand: Box<Expr>,
        field: String,
        access: Access,
    },
    Index {
        operand: Box<Expr>,
        key: Box<Expr>,
        access: Access,
    },
    /// A function or an operator, named as CEL names it: `_+_`. A receiver is the first argument.
    Call {
        name: String,
        args: Vec<Expr>,
        has_receiver: bool,
    },
    /// `a || b || c` if `decisive` is true, and `a && b && c` if not.
    Logic {
        decisive: bool,
        terms: Vec<Expr>,
    },
    List(Vec<Entry>),
    Map(Vec<(Expr, Entry)>),
    Loop(Box<Loop>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Access {
    Plain,
    /// `a.?b` and `a[?b]`.
    Optional,
    /// `has(a.b)`.
    Presence,
}

/// An item of a list literal, or a value of a map literal.
#[derive(Debug)]
pub(super) struct Entry {
    pub value: Expr,
    pub is_optional: bool,
}

/// A macro that binds variables, such as `range.all(x, body)`.
#[derive(Debug)]
pub(super) struct Loop {
    pub kind: LoopKind,
    pub range: Expr,
    /// One name for an item or a key, or two for an index or key and its value.
    pub variables: Vec<String>,
    pub filter: Option<Expr>,
    pub body: Expr,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum LoopKind {
    All,
    Exists,
    ExistsOne,
    Filter,
    ToList,
    ToMap,
    ToEntries,
    SortBy,
    OptMap,
    OptFlatMap,
}

impl Expr {
    pub(super) fn new(kind: Kind, offset: usize) -> Self {
        let below = kind.children().iter().map(|child| child.height).max();
        Self {
            kind,
            offset,
            height: below.unwrap_or(0) + 1,
        }
    }

    pub(super) fn as_text(&self) -> Option<&str> {
        match &self.kind {
            Kind::Literal(Literal::String(text)) => Some(text),
            _ => None,
        }
    }
}

impl Kind {
    pub(super) fn children(&self) -> Vec<&Expr> {
        match self {
            Self::Literal(_) | Self::Name(_) => Vec::new(),
            Self::Select { operand, .. } => vec![operand],
            Self::Index { operand, key, .. } => vec![operand, key],
            Self::Call { args: children, .. }
            | Self::Logic {
                terms: children, ..
            } => children.iter().collect(),
            Self::List(items) => items.iter().map(|item| &item.value).collect(),
            Self::Map(entries) => entries
                .iter()
                .flat_map(|(key, entry)| [key, &entry.value])
                .collect(),
            Self::Loop(each) => [&each.range, &each.body]
                .into_iter()
                .chain(&each.filter)
                .collect(),
        }
    }
}

impl Entry {
    pub(super) fn parts(&self) -> (&Expr, bool) {
        (&self.value, self.is_optional)
    }
}
