//! Reads and writes Kubernetes manifests as Kubernetes tools do, keeping source positions.
