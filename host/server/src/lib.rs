//! The Runtime Extension server: HTTPS, discovery, reload and metrics.
