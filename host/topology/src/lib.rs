//! Manifests in, the topology controller's desired objects out.
