//! Reads a management cluster.
