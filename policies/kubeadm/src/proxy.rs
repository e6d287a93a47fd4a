//! An HTTP proxy for containerd and the kubelet.

use std::collections::BTreeSet;
use std::rc::Rc;

use capiwasm_sdk::builtin::Cluster;
use capiwasm_sdk::prelude::*;

use crate::syntax::{self, Urls};

const RESTART: [&str; 2] = ["systemctl daemon-reload", "systemctl restart containerd"];
const METADATA_SERVICE: &str = "169.254.169.254";

/// The proxy through which containerd and the kubelet reach the network. Set `http`, `https` or both.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Proxy {
    /// The URL of the proxy for HTTP requests, such as `http://proxy.example.com:3128`.
    #[schemars(length(min = 1, max = 2048))]
    http: Option<String>,
    /// The URL of the proxy for HTTPS requests.
    #[schemars(length(min = 1, max = 2048))]
    https: Option<String>,
    /// Hosts, domains and CIDRs to reach directly. Add the API endpoint and the network of the
    /// nodes. Localhost, pods, services and, on AWS and Azure, the metadata service are always included.
    #[serde(default)]
    #[schemars(length(max = 500), inner(length(min = 1, max = 253)))]
    no_proxy: Vec<String>,
}

/// Where the Cluster runs, which decides what is always reached directly.
pub struct Platform {
    cluster: Rc<Cluster>,
    cloud_hosts: &'static [&'static str],
}

impl Platform {
    pub fn of(topology: &Topology) -> Result<Self> {
        let infrastructure = topology
            .templates()
            .find(|template| template.role() == "infrastructure");
        let cloud_hosts: &[&str] = match infrastructure.map(Template::kind) {
            Some(kind) if kind.starts_with("AWS") => &[METADATA_SERVICE, ".elb.amazonaws.com"],
            Some(kind) if kind.starts_with("Azure") => &[METADATA_SERVICE],
            _ => &[],
        };
        Ok(Self {
            cluster: topology.cluster()?,
            cloud_hosts,
        })
    }
}

impl Proxy {
    pub fn files(&self, platform: &Platform, urls: &mut Urls) -> Result<[kubeadm::File; 2]> {
        if self.http.is_none() && self.https.is_none() {
            return Err(syntax::refuse("kubeadm.proxy", "set http, https or both"));
        }
        let mut unit = String::from("[Service]\n");
        for (scheme, url) in [("http", &self.http), ("https", &self.https)] {
            if let Some(url) = url {
                urls.check(format!("kubeadm.proxy.{scheme}"), url)?;
                unit += &environment(&format!("{scheme}_proxy"), url);
            }
        }
        unit += &environment("no_proxy", &self.direct_hosts(platform)?);
        // Not for all to read: a URL may hold a password.
        Ok(["containerd", "kubelet"].map(|service| {
            kubeadm::File::new(
                format!("/etc/systemd/system/{service}.service.d/http-proxy.conf"),
                &unit,
            )
            .permissions("0640")
        }))
    }

    fn direct_hosts(&self, platform: &Platform) -> Result<String> {
        let network = &platform.cluster.network;
        let domain = network
            .service_domain
            .as_deref()
            .filter(|domain| !domain.is_empty());
        let services = format!(".svc.{}", domain.unwrap_or("cluster.local"));
        let mut hosts = vec!["localhost", "127.0.0.1"];
        hosts.extend(
            network
                .pods
                .iter()
                .chain(&network.services)
                .map(String::as_str),
        );
        hosts.extend(["kubernetes", "kubernetes.default", ".svc", &services]);
        hosts.extend(platform.cloud_hosts);
        hosts.extend(self.no_proxy.iter().map(String::as_str));

        if let Some(host) = hosts
            .iter()
            .find(|host| host.is_empty() || !syntax::only(host, ".-_:/*[]"))
        {
            return Err(syntax::refuse(
                "kubeadm.proxy.noProxy",
                format_args!("{host:?} is not one host, domain or CIDR"),
            ));
        }
        let mut seen = BTreeSet::new();
        hosts.retain(|host| seen.insert(*host));
        Ok(hosts.join(","))
    }
}

/// Sets `name` in both cases, as programs differ in which they read.
fn environment(name: &str, value: &str) -> String {
    // A single % starts a specifier in a unit.
    let value = value.replace('%', "%%");
    let upper = name.to_ascii_uppercase();
    format!("Environment=\"{upper}={value}\"\nEnvironment=\"{name}={value}\"\n")
}

/// containerd is already running when the files are written. kubeadm restarts the kubelet itself.
pub fn restart_containerd(template: &mut Template) -> Result {
    let path = kubeadm::path(template, "preKubeadmCommands")?;
    let commands: Vec<&str> = template.get(&path)?.unwrap_or_default();
    if commands.starts_with(&RESTART) {
        return Ok(());
    }
    let commands = json!([&RESTART, commands.as_slice()].concat());
    template.set(&path, commands)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Kubeadm;
    use crate::node::URL_CREDENTIALS;
    use crate::tests::*;

    const UNIT: &str = "/etc/systemd/system/kubelet.service.d/http-proxy.conf";

    #[test]
    fn writes_a_drop_in_and_restarts_containerd_first() -> Result {
        let proxy =
            json!({"https": "http://u:p%40ss@p:3128", "noProxy": ["localhost", ".example.com"]});
        let outcome = run(
            json!({"preKubeadmCommands": ["crictl pull pause"]}),
            json!({"proxy": proxy}),
        )?;
        let direct = "localhost,127.0.0.1,kubernetes,kubernetes.default,.svc,.svc.cluster.local,.example.com";
        let unit = format!(
            r#"[Service]
Environment="HTTPS_PROXY=http://u:p%%40ss@p:3128"
Environment="https_proxy=http://u:p%%40ss@p:3128"
Environment="NO_PROXY={direct}"
Environment="no_proxy={direct}"
"#
        );
        assert_eq!(file(outcome.spec(WORKER), UNIT)["content"], unit);
        assert_eq!(
            outcome.spec(WORKER)["preKubeadmCommands"],
            json!([RESTART[0], RESTART[1], "crictl pull pause"])
        );
        Ok(())
    }

    #[test]
    fn the_cluster_and_its_cloud_are_reached_directly() -> Result {
        for (kind, cloud) in [
            ("AWSClusterTemplate", ",169.254.169.254,.elb.amazonaws.com"),
            ("AzureClusterTemplate", ",169.254.169.254"),
            ("DockerClusterTemplate", ""),
        ] {
            let outcome = cluster("v1beta2", json!({}))
                .template("infrastructure", "infrastructure.cluster.x-k8s.io/v1beta2", kind, json!({}))
                .cluster(json!({"network": {"pods": ["fd00::/48"], "services": ["10.96.0.0/12"], "serviceDomain": "k8s"}}))
                .variable("kubeadm", json!({"proxy": {"http": "http://p"}}))
                .generate::<Kubeadm>()?;
            let unit = file(outcome.spec(WORKER), UNIT)["content"]
                .as_str()
                .unwrap();
            let end = format!(
                "127.0.0.1,fd00::/48,10.96.0.0/12,kubernetes,kubernetes.default,.svc,.svc.k8s{cloud}\"\n"
            );
            assert!(unit.ends_with(&end), "{unit}");
        }
        Ok(())
    }

    #[test]
    fn refuses_what_would_break_the_unit() {
        assert_refused(
            json!({"proxy": {"noProxy": ["a"]}}),
            "set http, https or both",
        );
        assert_refused(
            json!({"proxy": {"http": "not a url"}}),
            "KUB07: kubeadm.proxy.http: must be an http://",
        );
        for host in ["a,b", "a b", "a\"", "a\n", ""] {
            assert_refused(
                json!({"proxy": {"http": "http://p", "noProxy": [host]}}),
                "is not one host",
            );
        }
    }

    #[test]
    fn credentials_are_reported_once_and_never_quoted() -> Result {
        let outcome = run(
            json!({}),
            json!({"proxy": {"http": "http://u:hunter2@p", "https": "http://p/@"}}),
        )?;
        let [finding] = &outcome.findings[..] else {
            panic!("{:?}", outcome.findings)
        };
        assert_eq!(
            (&*finding.rule, &*finding.field),
            (URL_CREDENTIALS.id(), "kubeadm.proxy.http")
        );
        let error = run(json!({}), json!({"proxy": {"http": "ftp://u:hunter2@p"}})).unwrap_err();
        assert!(!format!("{} {error}", finding.message).contains("hunter2"));
        Ok(())
    }
}
