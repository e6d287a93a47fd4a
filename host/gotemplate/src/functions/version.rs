//! Versions as Masterminds/semver 3.4.0 reads them: `v1.2` and `01.2.3` are versions too.

use std::cmp::Ordering;
use std::fmt;
use std::rc::Rc;

use super::call::Parameter::{Semver, Text};
use super::call::{Call, Function, fixed, refused};
use super::constraint::Constraint;
use crate::error::{Result, fail};
use crate::limits::{VERSION_BYTES, check_length};
use crate::value::Value;

pub const FUNCTIONS: &[Function] = &[
    fixed("semver", &[Text], |call| {
        Ok(Value::VersionPointer(Rc::new(read(call, 0)?)))
    }),
    fixed("semverCompare", &[Text, Text], |call| {
        call.context.budget.spend(call.bytes(0).len())?;
        Ok(Constraint::parse(call.text(0)?)?
            .allows(&read(call, 1)?)
            .into())
    }),
];

pub const METHODS: &[Function] = &[
    fixed("Major", &[], |call| {
        Ok(Value::Uint64(call.version(0)?.numbers[0]))
    }),
    fixed("Minor", &[], |call| {
        Ok(Value::Uint64(call.version(0)?.numbers[1]))
    }),
    fixed("Patch", &[], |call| {
        Ok(Value::Uint64(call.version(0)?.numbers[2]))
    }),
    fixed("Prerelease", &[], |call| {
        Ok(call.version(0)?.prerelease.as_str().into())
    }),
    fixed("Metadata", &[], |call| {
        Ok(call.version(0)?.metadata.as_str().into())
    }),
    fixed("String", &[], |call| {
        Ok(call.version(0)?.to_string().into())
    }),
    fixed("IncMajor", &[], |call| increment(call, 0)),
    fixed("IncMinor", &[], |call| increment(call, 1)),
    fixed("IncPatch", &[], |call| increment(call, 2)),
    fixed("SetPrerelease", &[Text], |call| {
        let prerelease = call.text(1)?;
        check_prerelease(prerelease)?;
        derive(call, |version| version.prerelease = prerelease.into())
    }),
    fixed("SetMetadata", &[Text], |call| {
        let metadata = call.text(1)?;
        if !metadata.is_empty() && !is_dotted(metadata) {
            return fail("invalid metadata string");
        }
        derive(call, |version| version.metadata = metadata.into())
    }),
    refused("MarshalJSON MarshalText Value", ""),
];

pub const POINTER_METHODS: &[Function] = &[
    fixed("Original", &[], |call| {
        Ok(call.version(0)?.original.as_str().into())
    }),
    fixed("Compare", &[Semver], |call| {
        Ok(Value::Int(compare(call)? as i64))
    }),
    fixed("Equal", &[Semver], |call| {
        Ok((!call[1].is_nil() && compare(call)?.is_eq()).into())
    }),
    fixed("LessThan", &[Semver], |call| {
        Ok(compare(call)?.is_lt().into())
    }),
    fixed("LessThanEqual", &[Semver], |call| {
        Ok(compare(call)?.is_le().into())
    }),
    fixed("GreaterThan", &[Semver], |call| {
        Ok(compare(call)?.is_gt().into())
    }),
    fixed("GreaterThanEqual", &[Semver], |call| {
        Ok(compare(call)?.is_ge().into())
    }),
    refused("Scan UnmarshalJSON UnmarshalText", ""),
];

#[derive(Clone, PartialEq)]
pub struct Version {
    /// Major, minor and patch.
    pub numbers: [u64; 3],
    pub prerelease: String,
    metadata: String,
    pub original: String,
}

impl Version {
    pub fn parse(text: &str) -> Result<Self> {
        fn suffix(text: &str, mark: char) -> (&str, Option<&str>) {
            text.split_once(mark)
                .map_or((text, None), |(before, after)| (before, Some(after)))
        }
        check_length("a version", text, VERSION_BYTES)?;
        let (rest, metadata) = suffix(text.strip_prefix('v').unwrap_or(text), '+');
        let (core, prerelease) = suffix(rest, '-');
        let segments: Vec<_> = core.splitn(3, '.').collect();
        if !segments.iter().copied().all(is_numeric)
            || ![metadata, prerelease].into_iter().flatten().all(is_dotted)
        {
            return fail("invalid semantic version");
        }
        let mut numbers = [0; 3];
        for (number, segment) in numbers.iter_mut().zip(segments) {
            *number = segment
                .parse()
                .or_else(|_| fail("error parsing version segment"))?;
        }
        let [prerelease, metadata] =
            [prerelease, metadata].map(|part| part.unwrap_or_default().to_owned());
        check_prerelease(&prerelease)?;
        Ok(Self {
            numbers,
            prerelease,
            metadata,
            original: text.into(),
        })
    }

    pub fn compare(&self, other: &Self) -> Ordering {
        // `Ok` sorts before `Err`, as a number does before a word.
        fn identifiers(version: &Version) -> impl Iterator<Item = Result<u64, &str>> {
            version
                .prerelease
                .split('.')
                .map(|identifier| identifier.parse().map_err(|_| identifier))
        }
        // A release comes after its prereleases.
        self.numbers
            .cmp(&other.numbers)
            .then(self.prerelease.is_empty().cmp(&other.prerelease.is_empty()))
            .then_with(|| identifiers(self).cmp(identifiers(other)))
    }
}

impl fmt::Display for Version {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let [major, minor, patch] = self.numbers;
        write!(formatter, "{major}.{minor}.{patch}")?;
        let suffixes = [('-', &self.prerelease), ('+', &self.metadata)];
        suffixes
            .iter()
            .filter(|(_, part)| !part.is_empty())
            .try_for_each(|(mark, part)| write!(formatter, "{mark}{part}"))
    }
}

fn is_numeric(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

fn is_dotted(text: &str) -> bool {
    text.split('.').all(|part| {
        !part.is_empty()
            && part
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
    })
}

fn check_prerelease(text: &str) -> Result<()> {
    if !text.is_empty() && !is_dotted(text) {
        return fail("invalid prerelease string");
    }
    if text
        .split('.')
        .any(|part| part.len() > 1 && part.starts_with('0') && is_numeric(part))
    {
        return fail("version segment starts with 0");
    }
    Ok(())
}

fn read(call: &Call, index: usize) -> Result<Version> {
    Version::parse(call.text(index)?)
}

fn compare(call: &Call) -> Result<Ordering> {
    Ok(call.version(0)?.compare(call.version(1)?))
}

fn derive(call: &Call, change: impl FnOnce(&mut Version)) -> Result<Value> {
    let mut version = Version::clone(call.version(0)?);
    change(&mut version);
    version.original = format!(
        "{}{version}",
        if version.original.starts_with('v') {
            "v"
        } else {
            ""
        }
    );
    check_length("a version", &version.original, VERSION_BYTES)?;
    Ok(Value::Version(Rc::new(version)))
}

fn increment(call: &Call, place: usize) -> Result<Value> {
    derive(call, |version| {
        // The patch release after a prerelease has the same number.
        let step = u64::from(place < 2 || version.prerelease.is_empty());
        version.numbers[place] = version.numbers[place].wrapping_add(step);
        version.numbers[place + 1..].fill(0);
        version.prerelease.clear();
        version.metadata.clear();
    })
}
