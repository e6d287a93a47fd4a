//! Kubernetes structural schemas: defaults, pruning, validation and CEL.
