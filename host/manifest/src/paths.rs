//! From a relative path to an absolute one, and back.

use std::path::{Path, PathBuf};

use crate::{real_path, without_dots};

/// The path from the root. Unlike [`real_path`], it follows none of the path's own links.
pub fn absolute(path: &Path) -> PathBuf {
    without_dots(&real_path(".").join(path))
}

/// The way from a folder to a path, which is empty if they are the same. Both must be [`absolute`].
pub fn relative(folder: &Path, path: &Path) -> PathBuf {
    let shared = folder.iter().zip(path).take_while(|(a, b)| a == b).count();
    let way_up = folder.iter().skip(shared).map(|_| "..".as_ref());
    way_up.chain(path.iter().skip(shared)).collect()
}
