//! The provider profile that a plugin carries.
//!
//! It is a custom section of the component, so the plugin's digest covers it, any toolchain can add
//! it, and it is read without compiling the plugin.

use std::path::Path;
use std::sync::Arc;

use capiwasm_manifest::{Diagnostic, Error, read_text};
use capiwasm_profile::Profile;
use wasm_encoder::{CustomSection, Section, SectionId};
use wasmparser::{BinaryReader, BinaryReaderError, CustomSectionReader, Parser};

/// The file in a plugin's folder that `build` puts into the component.
pub const PROFILE_FILE: &str = "profile.yaml";

const SECTION_NAME: &str = "capiwasm:profile";

/// The magic number and the version.
const HEADER_BYTES: usize = 8;

/// A profile in a component.
#[derive(Clone, Debug)]
pub struct CarriedProfile {
    /// Its YAML, as the author wrote it.
    pub text: String,
    /// What that says.
    pub profile: Arc<Profile>,
}

impl CarriedProfile {
    /// The profile of the plugin that the config calls `plugin`, if it has one.
    pub fn of(plugin: &str, component: &[u8]) -> Result<Option<Self>, Error> {
        // Loading the plugin says what is wrong with a file that is no component.
        let Ok(Some(section)) = last_section(component) else {
            return Ok(None);
        };
        let name = format!("the profile of plugin {plugin}");
        let text = str::from_utf8(section)
            .map_err(|_| Error::unreadable(Diagnostic::error(format!("{name} is not UTF-8"))))?;
        let profile = Profile::parse(&name, text)?.carried_by(plugin);
        Ok(Some(Self {
            text: text.to_owned(),
            profile: Arc::new(profile),
        }))
    }

    /// Checks the profile in `file`, and makes it the one that `component` carries.
    pub fn add(component: &mut Vec<u8>, file: &Path) -> Result<(), Error> {
        let text = read_text(file)?;
        Profile::parse(&file.display().to_string(), &text)?;
        let section = CustomSection {
            name: SECTION_NAME.into(),
            data: text.as_bytes().into(),
        };
        section.append_to(component);
        Ok(())
    }
}

/// Only the component's own sections count, and not those of the modules inside it.
fn last_section(component: &[u8]) -> Result<Option<&[u8]>, BinaryReaderError> {
    if !Parser::is_component(component) {
        return Ok(None);
    }
    let mut reader = BinaryReader::new(component, 0);
    reader.read_bytes(HEADER_BYTES)?;
    let mut found = None;
    while !reader.eof() {
        let id = reader.read_u8()?;
        let content = reader.read_reader()?;
        if id == u8::from(SectionId::Custom) {
            let section = CustomSectionReader::new(content)?;
            if section.name() == SECTION_NAME {
                found = Some(section.data());
            }
        }
    }
    Ok(found)
}
