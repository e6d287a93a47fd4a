//! The fields in which two objects differ, and their paths.

pub mod differences;
mod pairing;
pub mod path;
pub mod sides;
pub mod step;

pub use differences::{Difference, differences, differences_with};
pub use pairing::Pairing;
pub use path::Path;
pub use sides::Sides;
pub use step::Step;
