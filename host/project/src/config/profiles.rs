//! The config's `profiles` and `providers`.

use std::collections::BTreeSet;
use std::sync::Arc;

use capiwasm_manifest::{Diagnostic, Error, Loader, read_text};
use capiwasm_plugins::Plugins;
use capiwasm_profile::{Pins, Profile, Profiles};

use super::Config;

impl Config {
    /// All the profiles that apply to its Clusters. `plugins` are its own.
    pub(crate) fn all_profiles(
        &self,
        loader: &Loader,
        plugins: &Plugins,
    ) -> Result<Profiles, Error> {
        if let Some(shared) = &self.shared_profiles {
            return Ok(shared.clone());
        }
        let profiles = self.read_profiles(loader, plugins)?;
        if let Err(unknown_provider) = self.check_pins(&profiles) {
            // Its profile may be in a plugin that cannot be read.
            plugins.check_sources()?;
            return Err(unknown_provider);
        }
        Ok(profiles)
    }

    /// The bundled profiles, those that `plugins` carry and its own, with its pins. `loader` says what
    /// messages call a file.
    pub(crate) fn read_profiles(
        &self,
        loader: &Loader,
        plugins: &Plugins,
    ) -> Result<Profiles, Error> {
        let mut profiles = Profiles::bundled().pinned(self.pins());
        for carried in plugins.profiles() {
            profiles = profiles.with_carried(carried.profile.clone());
        }
        for file in &self.profiles {
            let profile = Profile::parse(&loader.name(file), &read_text(file)?)?;
            profiles = profiles.with_users(Arc::new(profile));
        }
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
        let known: BTreeSet<_> = profiles
            .iter()
            .map(|one| one.about().provider.as_str())
            .collect();
        for (name, release) in &self.providers {
            if !known.contains(name.as_str()) {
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
