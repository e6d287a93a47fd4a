//! Where kubeadm pulls the images of Kubernetes from.

use capiwasm_sdk::prelude::*;

use crate::syntax;
use crate::variable::Config;

pub fn apply(config: &Config, template: &mut Template) -> Result {
    let Some(repository) = &config.image_repository else {
        return Ok(());
    };
    let mut parts = repository.split('/');
    if !(parts.next().is_some_and(syntax::is_host_and_port) && parts.all(is_path_part)) {
        let why = format_args!(
            "{repository:?} must be a registry and an optional path, such as registry.example.com/k8s"
        );
        return Err(syntax::refuse("kubeadm.imageRepository", why));
    }
    template.set(
        &kubeadm::path(template, "clusterConfiguration.imageRepository")?,
        repository,
    )
}

/// A container runtime refuses an image name with an empty part or a capital letter.
fn is_path_part(part: &str) -> bool {
    !part.is_empty() && syntax::only(part, "._-") && !part.contains(char::is_uppercase)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tests::*;

    #[test]
    fn only_the_control_plane_gets_it() -> Result {
        let outcome = run(
            json!({}),
            json!({"imageRepository": "r.example.com:5000/k8s"}),
        )?;
        assert_eq!(
            control_plane(&outcome),
            &json!({"clusterConfiguration": {"imageRepository": "r.example.com:5000/k8s"}})
        );
        assert!(!outcome.patches.contains_key(WORKER));
        Ok(())
    }

    #[test]
    fn refuses_what_is_no_repository() {
        for repository in [
            "",
            "https://r.example.com",
            "r.example.com/",
            "r.example.com/k8s:v1",
        ] {
            assert_refused(
                json!({"imageRepository": repository}),
                "must be a registry and an optional path",
            );
        }
    }
}
