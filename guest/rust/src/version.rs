use std::fmt;
use std::str::FromStr;

use crate::{Error, Result};

/// A version to compare with others. The `v`, the patch number and a suffix are optional, and
/// the suffix is ignored: a release candidate has the features of its release.
///
/// ```
/// # use capiwasm_sdk::Version;
/// assert!("v1.33.0-rc.1".parse::<Version>()? >= Version::new(1, 33, 0));
/// # Ok::<(), capiwasm_sdk::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Version {
    /// The first number.
    pub major: u32,
    /// The second number.
    pub minor: u32,
    /// The third number, or 0.
    pub patch: u32,
}

impl Version {
    /// The version `major.minor.patch`.
    pub const fn new(major: u32, minor: u32, patch: u32) -> Self {
        Self {
            major,
            minor,
            patch,
        }
    }
}

impl FromStr for Version {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let bare = text.strip_prefix('v').unwrap_or(text);
        let numbers = bare
            .split_once(['-', '+'])
            .map_or(bare, |(numbers, _)| numbers);
        match numbers
            .split('.')
            .map(str::parse)
            .collect::<Result<Vec<u32>, _>>()
            .as_deref()
        {
            Ok(&[major, minor]) => Ok(Self::new(major, minor, 0)),
            Ok(&[major, minor, patch]) => Ok(Self::new(major, minor, patch)),
            _ => Err(Error::new(format_args!(
                "{text:?} is not a version such as v1.33.1"
            ))),
        }
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "v{}.{}.{}", self.major, self.minor, self.patch)
    }
}
