//! The engine, through its public interface.

mod crds;
mod differences;
mod explain;
mod extensions;
mod fleet;
mod kubeadm;
mod mistakes;
mod recorded;
mod support;
mod update;
mod upgrade;
