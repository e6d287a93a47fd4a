//! Exit statuses.

use std::io;
use std::process::ExitCode;

use capiwasm_manifest::{Diagnostic, ErrorKind};

use crate::print;

/// The input was refused, a test failed, or a diff crossed `--fail-on`.
pub const REFUSED: u8 = 1;

/// Wrong usage, or a file that cannot be read or written.
pub const UNUSABLE: u8 = 2;

/// Success, or [`REFUSED`].
pub fn status(fine: bool) -> ExitCode {
    if fine {
        ExitCode::SUCCESS
    } else {
        REFUSED.into()
    }
}

/// Prints the error that ended a command. Only a [`capiwasm_manifest::Error`] can be a refusal.
pub fn report(error: &anyhow::Error) -> ExitCode {
    if let Some(error) = error.downcast_ref::<capiwasm_manifest::Error>() {
        error.diagnostics.iter().for_each(print::diagnostic);
        return if error.kind == ErrorKind::Refused {
            REFUSED
        } else {
            UNUSABLE
        }
        .into();
    }
    // A reader such as `head` has seen enough, and needs no message.
    if error
        .downcast_ref::<io::Error>()
        .is_none_or(|error| error.kind() != io::ErrorKind::BrokenPipe)
    {
        print::diagnostic(&Diagnostic::error(format!("{error:#}")));
    }
    UNUSABLE.into()
}
