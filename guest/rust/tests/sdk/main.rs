//! The SDK as a plugin author meets it.

mod check;
mod edit;
mod hooks;
mod kubeadm;
mod policy;
mod reuse;
mod schema;
mod values;

/// A plugin whose `generate` runs these statements on each template.
macro_rules! editing {
    ($fixture:expr, |$template:ident| $body:expr) => {{
        struct Editing;
        impl Plugin for Editing {
            fn generate(topology: &mut Topology, _: &Variables) -> Result {
                topology.templates_mut().try_for_each(|$template| $body)
            }
        }
        $fixture.generate::<Editing>()
    }};
}
use editing;
