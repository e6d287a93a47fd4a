//! The config's `profiles` and `providers`.

use std::collections::BTreeSet;
use std::sync::Arc;

use capiwasm_manifest::{Diagnostic, Error, Loader, read_text};
use capiwasm_plugins::Source;
use capiwasm_profile::{Pins, Profile, Profiles};

use super::Config;

impl Config {
    /// The bundled profiles and its own, with its pins. `loader` says what messages call a file.
    pub(crate) fn read_profiles(&self, loader: &Loader) -> Result<Profiles, Error> {
        if let Some(shared) = &self.shared_profiles {
            return Ok(shared.clone());
        }
        let mut profiles = Profiles::bundled().pinned(self.pins());
        for file in &self.profiles {
            let profile = Profile::parse(&loader.name(file), &read_text(file)?)?;
            profiles = profiles.with_users(Arc::new(profile));
        }
        self.check_pins(&profiles)?;
        Ok(profiles)
    }

    /// Whether its own profiles have the same text as those of `other`.
    pub(crate) fn has_profiles_of(&self, other: &Self) -> bool {
        let ours = self.profiles.iter().map(|file| read_text(file).ok());
        ours.eq(other.profiles.iter().map(|file| read_text(file).ok()))
    }

    pub(crate) fn pins(&self) -> Pins {
        let pins = self.providers.iter();
        pins.map(|(name, release)| (name.clone(), (**release).clone()))
            .collect()
    }

    /// A mistyped name is an error, since it would otherwise silently pin nothing.
    fn check_pins(&self, profiles: &Profiles) -> Result<(), Error> {
        let mut sources = self.plugins.iter().map(|plugin| &plugin.source);
        let may_be_carried = sources.any(|source| !matches!(source, Source::Builtin { .. }));
        let known: BTreeSet<_> = profiles
            .iter()
            .map(|one| one.about().provider.as_str())
            .collect();
        for (name, release) in &self.providers {
            if !may_be_carried && !known.contains(name.as_str()) {
                let names = Vec::from_iter(known.iter().copied()).join(", ");
                let problem = Diagnostic::error(format!("no profile is for the provider {name}"))
                    .at(release.location())
                    .help(format!(
                        "use one of {names}, or list its profile under `profiles`"
                    ));
                return Err(Error::unreadable(problem.suggest(name, &known)));
            }
        }
        Ok(())
    }
}
