//! Whether a worker's image exists and fits its bootstrap template. The provider checks none of
//! this: the machines just never become nodes.

use capiwasm_sdk::prelude::*;

use crate::{EKS_CONFIG, NODEADM, cluster};

pub const AL2_ENDED: Rule = Rule::error(
    "EKS10a",
    "From Kubernetes 1.33, a worker does not look up an Amazon Linux 2 image, which is also the default.",
);
pub const EKS_CONFIG_ENDED: Rule = Rule::warning(
    "EKS10b",
    "From Kubernetes 1.33, a worker with an image of its own does not use an EKSConfigTemplate, which is made for Amazon Linux 2.",
);
pub const AL2023_BOOTSTRAP: Rule = Rule::error(
    "EKS11a",
    "A worker that looks up an Amazon Linux 2023 image uses a NodeadmConfigTemplate.",
);
pub const AL2023_SECRETS: Rule = Rule::error(
    "EKS11b",
    "A worker that looks up an Amazon Linux 2023 image sets `cloudInit.insecureSkipSecretsManager`.",
);

const LOOKUP: &str = "ami.eksLookupType";
const FIRST_WITHOUT_AL2: Version = Version::new(1, 33, 0);

pub fn validate(control_plane: &Field, machine: &Template, bootstrap: &Template) -> Result {
    let spec = machine.at("")?;
    let pool = machine.pool().unwrap_or_default();
    if spec.has("ami.id")? || has_own_lookup(&spec)? || has_own_lookup(control_plane)? {
        if bootstrap.is(EKS_CONFIG)?
            && let Some(version) = version_past_al2(machine)?
        {
            bootstrap.report(
                EKS_CONFIG_ENDED,
                ".kind",
                format_args!("{pool} is at {version}, whose EKS images lack the script that EKSConfigTemplate runs; unless its image has it, use NodeadmConfigTemplate"),
            );
        }
        return Ok(());
    }
    match spec.text(LOOKUP)? {
        Some(lookup @ ("AmazonLinux2023" | "AmazonLinux2023GPU")) => {
            if !bootstrap.is(NODEADM)? {
                bootstrap.report(
                    AL2023_BOOTSTRAP,
                    ".kind",
                    format_args!(
                        "{pool} runs {lookup}, which needs NodeadmConfigTemplate, not {}",
                        bootstrap.kind()
                    ),
                );
            }
            let skip = "cloudInit.insecureSkipSecretsManager";
            if spec.get(skip)? != Some(true) {
                spec.report(
                    AL2023_SECRETS,
                    skip,
                    format_args!("must be true: {pool} runs {lookup}, which cannot fetch its bootstrap data from Secrets Manager"),
                );
            }
        }
        lookup @ (None | Some("AmazonLinux" | "AmazonLinuxGPU")) => {
            if let Some(version) = version_past_al2(machine)? {
                let lookup = lookup.unwrap_or("the default, AmazonLinux,");
                spec.report(
                    AL2_ENDED,
                    LOOKUP,
                    format_args!("{pool} is at {version}, and {lookup} has no image after v1.32; use AmazonLinux2023 or AmazonLinux2023GPU"),
                );
            }
        }
        Some(_) => {}
    }
    Ok(())
}

/// Any of these fields makes the provider search by name, and ignore the lookup type.
fn has_own_lookup(spec: &Field) -> Result<bool> {
    Ok(spec.text("imageLookupFormat")?.is_some()
        || spec.text("imageLookupOrg")?.is_some()
        || spec.text("imageLookupBaseOS")?.is_some())
}

/// The pool's own version, if Amazon Linux 2 has no image for it.
fn version_past_al2(machine: &Template) -> Result<Option<Version>> {
    let version = cluster::version(machine)?.map(str::parse).transpose()?;
    Ok(version.filter(|&version| version >= FIRST_WITHOUT_AL2))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tests::*;

    fn lookup(kind: Option<&str>) -> Value {
        json!({"ami": {"eksLookupType": kind}})
    }

    fn legacy(machine: Value, version: &str) -> Fixture {
        with_bootstrap(with_machine(machine), "EKSConfigTemplate", json!({}))
            .machines(POOL, json!({"version": version}))
    }

    #[test]
    fn amazon_linux_2_ends_by_the_pools_own_version() {
        for kind in [None, Some("AmazonLinux"), Some("AmazonLinuxGPU")] {
            assert_rule(
                AL2_ENDED,
                legacy(lookup(kind), "v1.33.0"),
                legacy(lookup(kind), "v1.32.9"),
            );
        }
    }

    #[test]
    fn an_image_of_ones_own_is_only_doubted() {
        for machine in [
            json!({"ami": {"id": "ami-1"}}),
            json!({"imageLookupOrg": "1"}),
        ] {
            let doubted = legacy(machine.clone(), "v1.33.0");
            assert_rule(
                EKS_CONFIG_ENDED,
                doubted.clone(),
                legacy(machine.clone(), "v1.32.9"),
            );
            assert_rule(EKS_CONFIG_ENDED, doubted, with_machine(machine));
        }
        let fixture = legacy(lookup(None), "v1.33.0");
        let searching = with_control_plane(fixture, json!({"imageLookupBaseOS": "ubuntu-24.04"}));
        assert_eq!(broken(&searching), [EKS_CONFIG_ENDED.id()]);
    }

    #[test]
    fn amazon_linux_2023_has_needs() {
        for kind in ["AmazonLinux2023", "AmazonLinux2023GPU"] {
            let machine = lookup(Some(kind));
            let fine = with_machine(machine.clone());
            assert_rule(
                AL2023_BOOTSTRAP,
                legacy(machine.clone(), "v1.32.0"),
                fine.clone(),
            );
            assert_rule(
                AL2023_SECRETS,
                with_machine(merged(
                    machine,
                    json!({"cloudInit": {"insecureSkipSecretsManager": false}}),
                )),
                fine,
            );
        }
    }
}
