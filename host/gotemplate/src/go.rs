//! The parts of Go's standard library that schemas need as well.

pub mod url;

pub use crate::format::float_text as float;
pub use crate::functions::duration::parse as parse_duration;
pub use crate::strconv::quoted as quote;
