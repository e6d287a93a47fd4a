# Updates for the profiles that no provider's code checks. The verdicts are model-labelled, from the sources that the profiles cite.
# `old` is a merge patch of `base`, and `new` one of the result. `spec` is a merge patch of the Cluster's. Every template is renamed.
base:
  cluster: {kind: v1beta2 DockerCluster}
  controlPlane: {kind: v1alpha2 KamajiControlPlane}

updates:
  a hosted control plane is upgraded with no machine replaced:
    old: {}
    new: &upgrade {spec: {topology: {version: v1.33.1}}}
    verdict: changed
  kamaji keeps a flag that the new version lacks:
    old: {controlPlane: {spec: {apiServer: {extraArgs: [--cloud-provider=external]}}}}
    new: *upgrade
    verdict: refused
    says: no flag --cloud-provider
  kamaji gets another service domain:
    old: {}
    new: {spec: {clusterNetwork: {serviceDomain: shop.local}}}
    verdict: refused
    says: spec.clusterNetwork.serviceDomain
  kamaji gets a load balancer class:
    old: {controlPlane: {spec: {network: {loadBalancerConfig: {}}}}}
    new: {controlPlane: {spec: {network: {loadBalancerConfig: {loadBalancerClass: a}}}}}
    verdict: refused
  kamaji's defaults are spelled out:
    old: {}
    new: {controlPlane: {spec: {registry: registry.k8s.io, network: {serviceType: LoadBalancer}}}}
    verdict: unchanged

  k0smotron is scaled with NATS:
    old: {controlPlane: {kind: v1beta2 K0smotronControlPlane, spec: {storage: {type: nats}}}}
    new: &scale {spec: {topology: {controlPlane: {replicas: 5}}}}
    verdict: refused
    says: NATS
  k0smotron is scaled with etcd:
    old: {controlPlane: {kind: v1beta2 K0smotronControlPlane}}
    new: *scale
    verdict: changed
  k0s is upgraded in place:
    old: &k0s {controlPlane: {kind: v1beta1 K0sControlPlane}, machine: {kind: v1beta2 DockerMachine}}
    new: *upgrade
    verdict: changed
    says: Autopilot
  k0s is upgraded by new machines:
    old: {<<: *k0s, controlPlane: {kind: v1beta1 K0sControlPlane, spec: {updateStrategy: Recreate}}}
    new: *upgrade
    verdict: replaced
    replaced: [control-plane]
  k0s gets other storage:
    old: *k0s
    new: {controlPlane: {spec: {k0sConfigSpec: {k0s: {spec: {storage: {type: kine}}}}}}}
    verdict: changed
    says: ignored-change

  rke2 gets another machine template:
    old: &rke2
      controlPlane: {kind: v1beta2 RKE2ControlPlane, spec: {registrationMethod: internal-first}}
      machine: {kind: v1beta2 Metal3Machine}
    new: {machine: {spec: {automatedCleaningMode: disabled}}}
    verdict: replaced
    replaced: [control-plane]
  rke2 gets another registration method:
    old: *rke2
    new: {controlPlane: {spec: {registrationMethod: external-only-ips}}}
    verdict: refused
  proxmox machines get more cores:
    old: {<<: *rke2, machine: {kind: v1alpha2 ProxmoxMachine}}
    new: {machine: {spec: {numCores: 8}}}
    verdict: refused
    says: ProxmoxMachineTemplate
  nutanix's default is spelled out:
    old: {<<: *rke2, machine: {kind: v1beta1 NutanixMachine, spec: {dataDisks: [{storageConfig: {}}]}}}
    new: {machine: {spec: {dataDisks: [{storageConfig: {diskMode: Standard}}]}}}
    verdict: unchanged

  hetzner gets a region of its network zone:
    old: &hetzner {cluster: {kind: v1beta1 HetznerCluster, spec: {hcloudNetwork: {enabled: true}, controlPlaneRegions: [fsn1]}}}
    new: {cluster: {spec: {controlPlaneRegions: [fsn1, hel1]}}}
    verdict: changed
  hetzner gets a region of another zone:
    old: *hetzner
    new: {cluster: {spec: {controlPlaneRegions: [fsn1, ash]}}}
    verdict: refused

  a docker pool is upgraded:
    old: &pool {pool: {kind: v1beta2 DockerMachinePool}, bootstrap: {kind: v1beta2 RKE2Config}}
    new: *upgrade
    verdict: replaced
    replaced: [MachinePool/a]
  a docker pool with its own image is upgraded:
    old: {<<: *pool, pool: {kind: v1beta2 DockerMachinePool, spec: {template: {customImage: a}}}}
    new: *upgrade
    verdict: changed
    says: customImage decides
  a docker pool gets other commands:
    old: *pool
    new: {bootstrap: {spec: {preRKE2Commands: [date]}}}
    verdict: changed
    says: preRKE2Commands
  a pool with no profile is upgraded:
    old: {<<: *pool, pool: {kind: v1beta2 SampleMachinePool}}
    new: *upgrade
    verdict: unknown
    says: no profile has that kind
