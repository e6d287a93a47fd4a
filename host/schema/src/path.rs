//! Where something is in a JSON document.

use capiwasm_manifest::{FieldPath, Segment};

/// A path as the API server's validator prints it: `a.b[0].c`, with no key in quotes, and nothing
/// for the root.
pub fn as_printed(path: &FieldPath) -> String {
    let mut text = String::new();
    for (position, segment) in path.segments().iter().enumerate() {
        match segment {
            Segment::Key(key) if position == 0 => text += key,
            Segment::Key(key) => text += &format!(".{key}"),
            Segment::Index(index) => text += &format!("[{index}]"),
        }
    }
    text
}

/// A [`FieldPath`] kept on the stack of a walk, so that only a fault pays for building one.
#[derive(Clone, Copy)]
pub(crate) enum Trail<'a> {
    Root,
    Key(&'a Trail<'a>, &'a str),
    Index(&'a Trail<'a>, usize),
}

impl<'a> Trail<'a> {
    pub(crate) fn key(&'a self, key: &'a str) -> Self {
        Self::Key(self, key)
    }

    pub(crate) fn index(&'a self, index: usize) -> Self {
        Self::Index(self, index)
    }

    pub(crate) fn path(&self) -> FieldPath {
        let (parent, last) = match self {
            Self::Root => return FieldPath::root(),
            Self::Key(parent, key) => (parent, Segment::Key((*key).to_owned())),
            Self::Index(parent, index) => (parent, Segment::Index(*index)),
        };
        let mut path = parent.path();
        path.push(last);
        path
    }
}
