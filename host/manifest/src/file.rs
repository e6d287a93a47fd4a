//! Text from files, and files from bytes.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;

use crate::{Diagnostic, Error};

/// The most that is read from one file, from standard input or from one command.
pub const MAX_INPUT_BYTES: usize = 256 << 20;

/// Reads a file of at most [`MAX_INPUT_BYTES`]: UTF-8, or UTF-16 that starts with a byte order mark.
/// The mark is dropped. The error names the file.
pub fn read_text(path: impl AsRef<Path>) -> Result<String, Error> {
    let name = path.as_ref().display().to_string();
    let file = File::open(path).map_err(|error| cannot_read(&name, &error))?;
    read_stream(&name, file)
}

/// Like [`read_text`], for standard input or another stream that messages call `name`.
pub fn read_stream(name: &str, stream: impl Read) -> Result<String, Error> {
    let mut bytes = Vec::new();
    stream
        .take(MAX_INPUT_BYTES as u64 + 1)
        .read_to_end(&mut bytes)
        .map_err(|error| cannot_read(name, &error))?;
    if bytes.len() > MAX_INPUT_BYTES {
        let limit = MAX_INPUT_BYTES >> 20;
        return Err(Error::refused(
            Diagnostic::error(format!("{name} is larger than the limit of {limit} MiB"))
                .help("split it into several files"),
        ));
    }
    let (text, encoding, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    if is_malformed {
        let problem = format!("cannot read {name}: not valid {} text", encoding.name());
        return Err(Error::unreadable(
            Diagnostic::error(problem).help("save it as UTF-8"),
        ));
    }
    Ok(text.into_owned())
}

pub(crate) fn cannot_read(name: &str, error: &io::Error) -> Error {
    Error::unreadable(Diagnostic::error(format!("cannot read {name}: {error}")))
}

/// Replaces a file in one step, so that a reader or a crash sees the old bytes or the new.
///
/// An existing file keeps its permissions, and a symbolic link is written through.
pub fn write_atomically(path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> io::Result<()> {
    let path = fs::canonicalize(&path).or_else(|_| std::path::absolute(&path))?;
    let existing = fs::metadata(&path).ok();
    if existing
        .as_ref()
        .is_some_and(|existing| !existing.is_file())
    {
        // A device or a pipe cannot be replaced, only written to.
        return fs::write(path, bytes);
    }
    let folder = path.parent().unwrap_or(&path);
    // `File::create_new` gives the permissions of any new file, not a temporary file's 0600.
    let mut temporary = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
    if let Some(existing) = existing {
        temporary
            .as_file()
            .set_permissions(existing.permissions())?;
    }
    temporary.write_all(bytes.as_ref())?;
    temporary.as_file().sync_all()?;
    temporary.persist(path)?;
    Ok(())
}
