//! Plugins as OCI artifacts.
