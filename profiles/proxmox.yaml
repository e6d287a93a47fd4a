# yaml-language-server: $schema=../schemas/profile.json
version: 1
provider: proxmox
versions: ">=0.8.0 <=0.9.0"
evidence: read
source: ionos-cloud/cluster-api-provider-proxmox@38e3ded
kinds:
  - kind: ProxmoxCluster
    group: infrastructure.cluster.x-k8s.io
    apiVersions: [v1alpha2]
    edit: allowed
    defaults:
      - {path: externalManagedControlPlane, value: false}
      - &ipv4 {path: ipv4Config.metric, value: 100, ifParent: true}
      - &ipv6 {path: ipv6Config.metric, value: 100, ifParent: true}
      - {path: zoneConfig.*.ipv4Config.metric, value: 100, ifParent: true}
      - {path: zoneConfig.*.ipv6Config.metric, value: 100, ifParent: true}
    changes:
      - &placement
        paths: [allowedNodes, schedulerHints, dnsServers]
        effect: ignored
        why: only machines that are made later get it
        source: internal/service/scheduler/vmscheduler.go:52, internal/service/vmservice/bootstrap.go:233
      - &endpoint
        paths: [controlPlaneEndpoint]
        effect: unknown
        why: the provider accepts it, but the certificates and the nodes keep the endpoint that they were made with

  - kind: ProxmoxCluster
    group: infrastructure.cluster.x-k8s.io
    apiVersions: [v1alpha1]
    edit: likeObject
    defaults:
      - *ipv4
      - *ipv6
      - {path: cloneSpec.machineSpec.*.full, value: true}
      - {path: cloneSpec.machineSpec.*.network.additionalDevices.*.model, value: virtio}
      - {path: cloneSpec.machineSpec.*.network.default.model, value: virtio, ifParent: true}
      - {path: cloneSpec.machineSpec.*.templateSelector.matchPolicy, value: exact, ifParent: true}
    changes:
      - *placement
      - *endpoint
      - paths: [cloneSpec.machineSpec.*.disks.bootVolume]
        when: before != null && after != null
        effect: refused
        why: it is fixed once set
        source: config/crd/bases/infrastructure.cluster.x-k8s.io_proxmoxclusters.yaml

  - kind: ProxmoxMachine
    group: infrastructure.cluster.x-k8s.io
    apiVersions: [v1alpha2]
    edit: refused
    defaults:
      - &full {path: full, value: true}
      - &match {path: templateSelector.matchPolicy, value: exact, ifParent: true}
      - {path: network.networkDevices.*.model, value: virtio}
      - {path: network.networkDevices.*.name, value: net0}
    changes: &fixed
      - paths: ["*"]
        effect: refused
        why: its webhook refuses even the controller's dry run, so a pool's machine template cannot change under a class
        source: internal/webhook/proxmoxmachinetemplate_webhook.go:85

  - kind: ProxmoxMachine
    group: infrastructure.cluster.x-k8s.io
    apiVersions: [v1alpha1]
    edit: refused
    defaults:
      - *full
      - *match
      - {path: network.default.model, value: virtio, ifParent: true}
      - {path: network.additionalDevices.*.model, value: virtio}
    changes: *fixed
