//! The engine, through its public interface.

mod crds;
mod differences;
mod explain;
mod extensions;
mod fleet;
mod mistakes;
mod kubeadm;
mod recorded;
mod support;
mod update;
mod upgrade;
