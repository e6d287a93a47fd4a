//! Which files a side may read.

use std::path::Path;

use capiwasm_manifest::{Bounds, Error, absolute, real_path};

use crate::lookup::repository_of;
use crate::revision::is_tracked;
use crate::{CONFIG_FILE, Options};

const TRUST: &str = "move it into the repository, name it with a flag, or pass --allow-exec if you trust these files";

/// A side's repository, or with none the side and the working directory.
pub fn bounds_of(side: &Path, options: &Options) -> Bounds {
    let mut bounds = match repository_of(side) {
        Some(repository) => within_repository(&repository),
        None => {
            let problem =
                "is outside the side and the working directory, and the side is in no repository";
            Bounds::new(problem, TRUST).with(Path::new("."))
        }
    };
    bounds = bounds.with(extent(side));
    options
        .env_files
        .iter()
        .fold(bounds, |bounds, file| bounds.without(file))
}

/// Whether the author of `side` could have written `file`.
pub fn is_under_review(file: &Path, side: &Path) -> bool {
    let territory = repository_of(side).unwrap_or_else(|| extent(side).to_owned());
    is_within(file, &territory)
}

/// Whether `path` really is at or below `folder`.
pub fn is_within(path: &Path, folder: &Path) -> bool {
    real_path(path).starts_with(real_path(folder))
}

/// Refuses a path of the command line that passes through a committed link out of its repository.
///
/// The command line chooses the name, but a pull request can put a link in its place. A link that git
/// does not track is the user's own.
pub fn check_named(path: &Path) -> Result<(), Error> {
    // Not without its dots: `link/..` passes through the link too.
    let path = absolute(Path::new(".")).join(path);
    for link in path.ancestors().filter(|part| part.is_symlink()) {
        let Some(repository) = link
            .parent()
            .and_then(|folder| repository_of(&real_path(folder)))
        else {
            continue;
        };
        if let Err(outside) = within_repository(&repository).check(link)
            && is_tracked(link)
        {
            return Err(outside);
        }
    }
    Ok(())
}

fn within_repository(root: &Path) -> Bounds {
    Bounds::new("leads outside the repository", TRUST).with(root)
}

/// A config or a kustomization that is given as the side stands for its folder.
fn extent(side: &Path) -> &Path {
    let is_list = side.ends_with(CONFIG_FILE)
        || side
            .file_stem()
            .is_some_and(|stem| stem.eq_ignore_ascii_case("kustomization"));
    side.parent().filter(|_| is_list).unwrap_or(side)
}
