//! The profiles that apply, and the choice among them.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use capiwasm_manifest::json::split_api_version;

use crate::bundled::BUNDLED;
use crate::format::Entry;
use crate::profile::object_kind;
use crate::{Kind, Profile, Release, Versions};

/// The release of each provider that the management cluster runs, by the provider's name.
pub type Pins = BTreeMap<String, Release>;

/// Profiles and pins. The default has none. It is cheap to clone.
///
/// For each kind and API version, the user's entry wins over a plugin's, and that over the bundled one.
#[derive(Clone, Debug, Default)]
pub struct Profiles {
    bundled: &'static [Arc<Profile>],
    carried: Vec<Arc<Profile>>,
    users: Vec<Arc<Profile>>,
    pins: Arc<Pins>,
    former_pins: Arc<Pins>,
    is_off: bool,
}

/// Why no profile applies to an object. It displays as a clause.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Absence {
    /// All profiles are turned off.
    TurnedOff,
    /// No profile has its kind.
    OfKind,
    /// This provider's profile has the kind only in other API versions.
    OfApiVersion(String),
    /// The provider is pinned to a release for which its profile does not hold.
    OfRelease(String, Release),
    /// The entry holds only for some releases of this provider, which is not pinned.
    OfPin(String),
}

impl Profiles {
    /// Those that are part of capiwasm.
    pub fn bundled() -> Self {
        Self {
            bundled: BUNDLED.as_slice(),
            ..Self::default()
        }
    }

    /// A set in which nothing is ever found, whatever is added to it.
    pub fn turned_off() -> Self {
        Self {
            is_off: true,
            ..Self::default()
        }
    }

    /// Adds one that the config lists.
    #[must_use]
    pub fn with_users(mut self, profile: Arc<Profile>) -> Self {
        self.users.push(profile);
        self
    }

    /// Adds one that a plugin carries.
    #[must_use]
    pub fn with_carried(mut self, profile: Arc<Profile>) -> Self {
        self.carried.push(profile);
        self
    }

    /// Sets the pins.
    #[must_use]
    pub fn pinned(mut self, pins: Pins) -> Self {
        self.pins = Arc::new(pins);
        self
    }

    /// Adds the releases that a management cluster is seen to run. They win over the pins, and no
    /// update of files changes them.
    #[must_use]
    pub fn installed(mut self, releases: Pins) -> Self {
        Arc::make_mut(&mut self.former_pins).retain(|name, _| !releases.contains_key(name));
        Arc::make_mut(&mut self.pins).extend(releases);
        self
    }

    /// Notes the pins that held before an update.
    #[must_use]
    pub fn formerly(mut self, pins: Pins) -> Self {
        self.former_pins = Arc::new(pins);
        self
    }

    /// Each provider that the update pins otherwise than before, with its former release.
    pub fn former_pins(&self) -> impl Iterator<Item = (&str, &Release)> {
        let former = self.former_pins.iter();
        former
            .filter(|(provider, release)| self.pins.get(*provider) != Some(*release))
            .map(|(provider, release)| (provider.as_str(), release))
    }

    /// Whether a provider has profiles, and none of them holds for a release.
    pub fn leave_out(&self, provider: &str, release: &Release) -> bool {
        let own = self.iter().filter(|one| one.about.provider == provider);
        let mut ranges = own.map(|one| one.about.versions.as_ref()).peekable();
        ranges.peek().is_some()
            && ranges.all(|range| range.is_some_and(|range| !range.contains(release)))
    }

    /// Every profile: the bundled ones, then the plugins', then the user's.
    pub fn iter(&self) -> impl Iterator<Item = &Profile> {
        let all = self.bundled.iter().chain(&self.carried).chain(&self.users);
        all.map(Arc::as_ref)
    }

    /// What is known of a kind, or of its template.
    pub fn find(&self, api_version: &str, kind: &str) -> Result<Kind<'_>, Absence> {
        if self.is_off {
            return Err(Absence::TurnedOff);
        }
        let (group, version) = split_api_version(api_version);
        let mut absence = Absence::OfKind;
        // An entry that does not fit lets a lower layer answer. If none fits, the nearest miss is the reason.
        for layer in [&self.users[..], &self.carried, self.bundled] {
            for (profile, entry) in entries_of(layer, group, object_kind(kind)) {
                let provider = &profile.about.provider;
                if entry.api_versions.iter().any(|known| known == version) {
                    match self.apply_pin(profile, entry) {
                        Ok(kind) => return Ok(kind),
                        Err(why) => absence = why,
                    }
                } else if absence == Absence::OfKind {
                    absence = Absence::OfApiVersion(provider.clone());
                }
            }
        }
        Err(absence)
    }

    fn apply_pin<'a>(
        &'a self,
        profile: &'a Profile,
        entry: &'a Entry,
    ) -> Result<Kind<'a>, Absence> {
        let about = &profile.about;
        let pin = self.pins.get(&about.provider);
        let mut ranges = about.versions.iter().chain(&entry.versions);
        match pin {
            Some(pin) if !ranges.all(|range| range.contains(pin)) => {
                Err(Absence::OfRelease(about.provider.clone(), pin.clone()))
            }
            None if entry.versions.is_some() => Err(Absence::OfPin(about.provider.clone())),
            _ => Ok(Kind { about, entry, pin }),
        }
    }
}

/// Those of the newest profile first. Of two profiles for the same releases, the later is first.
fn entries_of<'a>(
    layer: &'a [Arc<Profile>],
    group: &str,
    kind: &str,
) -> Vec<(&'a Profile, &'a Entry)> {
    let mut found: Vec<(&Profile, &Entry)> = Vec::new();
    for profile in layer.iter().rev() {
        for held in profile.entries.iter().filter(|held| held.kind() == kind) {
            if *held.entry().group == group {
                found.push((profile, held.entry()));
            }
        }
    }
    found.sort_by_key(|(profile, _)| {
        Reverse(profile.about.versions.as_ref().map(Versions::highest))
    });
    found
}

impl Absence {
    /// The provider whose profile has the kind, if one does.
    pub fn provider(&self) -> Option<&str> {
        match self {
            Self::TurnedOff | Self::OfKind => None,
            Self::OfApiVersion(name) | Self::OfRelease(name, _) | Self::OfPin(name) => Some(name),
        }
    }
}

impl fmt::Display for Absence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TurnedOff => f.write_str("profiles are turned off"),
            Self::OfKind => f.write_str("no profile has that kind"),
            Self::OfApiVersion(provider) => {
                write!(f, "the profile {provider} does not have that API version")
            }
            Self::OfRelease(provider, pin) => {
                write!(f, "the profile {provider} does not cover the pinned {pin}")
            }
            Self::OfPin(provider) => {
                write!(f, "the rules depend on the release of {provider}")
            }
        }
    }
}
