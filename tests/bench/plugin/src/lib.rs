//! Does the job of the topology handlers of Cluster API's Go test extension, on v1beta2
//! templates, for the benchmark.

use capiwasm_sdk::prelude::*;

const fn docker(name: &'static str) -> Kind {
    Kind::new("infrastructure.cluster.x-k8s.io", name, &["v1beta2"])
}

const CONTROL_PLANE: Kind = Kind::new(
    "controlplane.cluster.x-k8s.io",
    "KubeadmControlPlaneTemplate",
    &["v1beta2"],
);
const CLUSTER: Kind = docker("DockerClusterTemplate");
const MACHINE: Kind = docker("DockerMachineTemplate");
const MACHINE_POOL: Kind = docker("DockerMachinePoolTemplate");

/// kind's node images that are pinned by digest. Other versions go by tag.
const PINNED_IMAGES: &[(&str, &str)] = &[(
    "v1.33.1",
    "050072256b9a903bd914c0b2866828150cb229cea0efe5892e2b644d5dd3b34f",
)];

/// Where the load balancer's image comes from.
#[derive(Deserialize, JsonSchema)]
struct ImageRepository(String);

/// How many extra control plane machines a rollout may make: a number or a percentage.
#[derive(Deserialize, JsonSchema)]
struct MaxSurge(String);

/// Files for every machine.
#[derive(Deserialize, JsonSchema)]
struct Files(Vec<File>);

#[derive(Deserialize, JsonSchema)]
struct File {
    path: String,
    content: String,
}

struct Quickstart;
export!(Quickstart);

impl Plugin for Quickstart {
    const VARIABLES: &[Variable] = &[
        Variable::required::<ImageRepository>("imageRepository"),
        Variable::optional::<MaxSurge>("kubeadmControlPlaneMaxSurge"),
        Variable::optional::<Files>("files"),
    ];

    fn generate(topology: &mut Topology, variables: &Variables) -> Result {
        topology.edit_each(|template| {
            if template.is(CLUSTER)? {
                if let Some(repository) = variables.for_template::<ImageRepository>(template)? {
                    template.set("loadBalancer.imageRepository", &repository.0)?;
                }
            } else if template.is(CONTROL_PLANE)? {
                patch_control_plane(template, variables)?;
                add_files(template, variables)?;
            } else if template.is(kubeadm::WORKER)? {
                kubeadm::set_kubelet_args(template, [("v", "2")])?;
                add_files(template, variables)?;
            } else if template.is(MACHINE)? {
                template.set("customImage", node_image(template)?)?;
                // The Go extension drops it in passing, as its types omit an empty list.
                if template
                    .get::<Vec<&str>>("preLoadImages")?
                    .is_some_and(|images| images.is_empty())
                {
                    template.remove("preLoadImages")?;
                }
            } else if template.is(MACHINE_POOL)? {
                template.set("template.customImage", node_image(template)?)?;
            }
            Ok(())
        })
    }
}

fn patch_control_plane(template: &mut Template, variables: &Variables) -> Result {
    for component in ["apiServer", "controllerManager", "scheduler"] {
        kubeadm::set_args(
            template,
            &format!("clusterConfiguration.{component}.extraArgs"),
            [("v", "2")],
        )?;
    }
    // The Go extension appends these unsorted, and the SDK's helper would sort them.
    let labels = format!("kubernetesVersion={}", tag(template)?);
    for phase in ["init", "join"] {
        let path =
            format!("kubeadmConfigSpec.{phase}Configuration.nodeRegistration.kubeletExtraArgs");
        template.set_entries(
            &path,
            "name",
            [
                json!({"name": "v", "value": "2"}),
                json!({"name": "node-labels", "value": labels}),
            ],
        )?;
    }
    if let Some(surge) = variables
        .for_template::<MaxSurge>(template)?
        .filter(|surge| !surge.0.is_empty())
    {
        let surge = surge
            .0
            .parse::<i32>()
            .map_or_else(|_| json!(surge.0), |number| json!(number));
        template.merge(
            "rollout.strategy",
            json!({"type": "RollingUpdate", "rollingUpdate": {"maxSurge": surge}}),
        )?;
    }
    Ok(())
}

fn add_files(template: &mut Template, variables: &Variables) -> Result {
    let Some(files) = variables.for_template::<Files>(template)? else {
        return Ok(());
    };
    let private = |file: &File| {
        kubeadm::File::new(&file.path, &file.content)
            .owner("root:root")
            .permissions("0600")
    };
    kubeadm::set_files(template, files.0.iter().map(private))
}

fn node_image(template: &Template) -> Result<String> {
    let tag = tag(template)?;
    Ok(
        match PINNED_IMAGES.iter().find(|(version, _)| *version == tag) {
            Some((_, digest)) => format!("kindest/node:{tag}@sha256:{digest}"),
            None => format!("kindest/node:{tag}"),
        },
    )
}

/// The machines' Kubernetes version, in the characters that a tag or a label allows.
fn tag(template: &Template) -> Result<String> {
    let version = template
        .version()?
        .ok_or_else(|| template.error("", "has no Kubernetes version"))?;
    Ok(version.replace('+', "_"))
}
