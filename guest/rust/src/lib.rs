//! Write capiwasm plugins in Rust.
