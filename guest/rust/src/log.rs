//! Lines for the server's log. Variables may hold secrets: do not log them.

use std::fmt::Display;

/// Logs a detail that is hidden by default.
pub fn debug(message: impl Display) {
    write("debug", &message.to_string());
}

/// Logs something that an operator may want to know.
pub fn info(message: impl Display) {
    write("info", &message.to_string());
}

/// Logs something that an operator should look into.
pub fn warn(message: impl Display) {
    write("warn", &message.to_string());
}

fn write(level: &str, message: &str) {
    if cfg!(target_arch = "wasm32") {
        crate::component::imports::log(level, message);
    } else {
        eprintln!("{level}: {message}");
    }
}
