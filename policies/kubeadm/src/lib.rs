//! The bundled kubeadm plugin.
