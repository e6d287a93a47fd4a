//! A job that is cancelled leaves no copy of a revision, or of the files of a build, behind.

use std::{io, thread};

use capiwasm_project::remove_copies_and;
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::Signals;
use signal_hook::low_level::emulate_default_handler;

/// From now on, SIGTERM and Ctrl-C remove the copies, and then end the process as they would have.
pub fn remove_copies_first() -> io::Result<()> {
    let mut signals = Signals::new([SIGINT, SIGTERM])?;
    thread::Builder::new().spawn(move || {
        if let Some(signal) = signals.forever().next() {
            // It fails only for a signal that it does not know.
            remove_copies_and(|| _ = emulate_default_handler(signal));
        }
    })?;
    Ok(())
}
