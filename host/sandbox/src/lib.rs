//! Runs a plugin component in wasmtime: compiled once, a fresh instance for each call.
