//! A pair of things, one from each side of an update.

/// Something as it is live, and as the update leaves it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Sides<T> {
    /// As it is live.
    pub old: T,
    /// As the update leaves it.
    pub new: T,
}

impl<T> Sides<T> {
    /// Converts each, the old one first.
    pub fn map<U>(self, mut convert: impl FnMut(T) -> U) -> Sides<U> {
        Sides {
            old: convert(self.old),
            new: convert(self.new),
        }
    }

    /// The old one first.
    pub fn both(self) -> [T; 2] {
        [self.old, self.new]
    }
}
