//! Go's `path` package. The controller runs on Linux, where the `os` forms are the same.

use super::call::Parameter::Text;
use super::call::{Function, fixed};

pub const FUNCTIONS: &[Function] = &[
    fixed(
        "base osBase",
        &[Text],
        |call| Ok(base(call.text(0)?).into()),
    ),
    fixed("dir osDir", &[Text], |call| {
        Ok(clean(split(call.text(0)?).0).into())
    }),
    fixed("clean osClean", &[Text], |call| {
        Ok(clean(call.text(0)?).into())
    }),
    fixed("ext osExt", &[Text], |call| {
        let (_, file) = split(call.text(0)?);
        Ok(file.rfind('.').map_or("", |dot| &file[dot..]).into())
    }),
    fixed("isAbs osIsAbs", &[Text], |call| {
        Ok(call.bytes(0).starts_with(b"/").into())
    }),
];

/// Splits after the last slash.
fn split(path: &str) -> (&str, &str) {
    path.split_at(path.rfind('/').map_or(0, |slash| slash + 1))
}

fn base(path: &str) -> &str {
    if path.is_empty() {
        return ".";
    }
    match split(path.trim_end_matches('/')).1 {
        "" => "/",
        name => name,
    }
}

fn clean(path: &str) -> String {
    let is_absolute = path.starts_with('/');
    let mut names = Vec::new();
    for name in path.split('/') {
        match name {
            "" | "." => {}
            ".." if is_absolute || names.last().is_some_and(|&last| last != "..") => {
                names.truncate(names.len().saturating_sub(1))
            }
            _ => names.push(name),
        }
    }
    match names.join("/") {
        joined if is_absolute => format!("/{joined}"),
        joined if joined.is_empty() => ".".into(),
        joined => joined,
    }
}
