//! Whether text or an object has to do with Cluster API's machines.

use std::sync::LazyLock;

use capiwasm_manifest::Document;
pub use capiwasm_manifest::groups::{group_of, is_cluster_api, is_delivery};
use regex::bytes::{Regex, RegexBuilder};

fn pattern(source: &str) -> Regex {
    let regex = RegexBuilder::new(source).unicode(false).build();
    regex.expect("a valid pattern")
}

/// Whether a manifest, a patch or a template seems to be about an object that makes machines.
pub fn mentions_cluster_api(text: &[u8]) -> bool {
    // As a value, and not as the key of a CRD's contract label.
    static SIGN: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r#"[\s"'](bootstrap\.|controlplane\.|infrastructure\.)?cluster\.x-k8s\.io/v\d\w*([\s"',}/\\]|$)"#,
            r#"|(?m:^kind): *["']?(ClusterClass|MachineDeployment)\b"#,
            r"|/spec/topology/"
        ))
    });
    SIGN.is_match(text)
}

/// Whether the settings of something remote, such as a chart's values, seem to describe a cluster.
pub(crate) fn hints_at_clusters(text: &[u8]) -> bool {
    static HINT: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?i)cluster-?class|cluster-template|classRef|machineDeployments|machinePools|nodeGroups|kubernetesVersion",
        )
    });
    HINT.is_match(text) || mentions_cluster_api(text)
}

/// Whether text seems to have an object of Flux or Argo CD that applies others.
pub fn mentions_delivery(text: &[u8]) -> bool {
    static SIGN: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r#"(kustomize|helm)\.toolkit\.fluxcd\.io/v\d|kind"?: *"?Application(Set)?\b"#)
    });
    SIGN.is_match(text)
}

/// Whether its content can reach machines, directly or through what Flux or Argo CD makes of it.
pub(crate) fn matters(document: &Document) -> bool {
    is_cluster_api(document) || is_delivery(document) || document.kind() == "ConfigMap"
}
