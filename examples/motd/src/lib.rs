//! Greets whoever logs in to a machine with the name of its cluster.

use capiwasm_sdk::prelude::*;

/// The message of the day. A pool may override it.
#[derive(Deserialize, JsonSchema)]
struct Message {
    /// Shown after each login. One line of ASCII without braces, which cloud-init would expand.
    #[schemars(length(max = 1000), pattern("^[ -z]+$"))]
    text: String,
}

struct Motd;
export!(Motd);

impl Plugin for Motd {
    const VARIABLES: &[Variable] = &[Variable::optional::<Message>("motd")];

    fn generate(topology: &mut Topology, variables: &Variables) -> Result {
        let cluster = topology.cluster()?;
        for template in topology.select_mut(kubeadm::KINDS)? {
            if let Some(message) = variables.for_template::<Message>(template)? {
                let content = format!("Cluster {}: {}\n", cluster.name, message.text);
                kubeadm::set_files(template, [kubeadm::File::new("/etc/motd", content)])?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests;
