# yaml-language-server: $schema=../schemas/profile.json
#
# These are the kinds of govmomi mode. The provider stores v1beta2, so what is written as v1beta1 reads back as its
# conversion leaves it.
version: 1
provider: vsphere
versions: ">=1.16.0 <1.17.0"
evidence: tested
source: kubernetes-sigs/cluster-api-provider-vsphere@v1.16.1
kinds:
  - kind: VSphereCluster
    group: infrastructure.cluster.x-k8s.io
    apiVersions: [v1beta2]
    contract: v1beta2
    edit: refused
    # A VSphereCluster has no webhook.
    changes: &clusterChanges
      - {paths: [identityRef, thumbprint, clusterModules, disableClusterModule], effect: inPlace}
      - {paths: [failureDomainSelector], effect: ignored, why: only machines that are created later use it}
      - paths: [controlPlaneEndpoint, server]
        effect: unknown
        why: the provider accepts it, but the machines that are running keep the old address

  - kind: VSphereCluster
    group: infrastructure.cluster.x-k8s.io
    apiVersions: [v1beta1]
    contract: v1beta1
    edit: refused
    defaults:
      - {path: controlPlaneEndpoint.host, value: ""}
      - {path: controlPlaneEndpoint.port, value: 0}
      - {drop: [disableClusterModule], when: "!self.?disableClusterModule.orValue(true)"}
    changes: *clusterChanges

  - kind: VSphereMachine
    group: infrastructure.cluster.x-k8s.io
    apiVersions: [v1beta2]
    contract: v1beta2
    edit: refused
    # Only a dry run gets the default `hard`. So Cluster API sees nothing to rotate, and patches the template in place.
    changes:
      - paths: [powerOffMode]
        when: >-
          old.?powerOffMode.orValue('hard') == new.?powerOffMode.orValue('hard') &&
          old.transformMap(field, value, field != 'powerOffMode', value) == new.transformMap(field, value, field != 'powerOffMode', value)
        effect: refused
        why: adding or removing `hard` alone makes Cluster API edit the template in place, so do it together with another change
        source: internal/webhooks/vspheremachinetemplate.go:61,114

  - kind: VSphereMachine
    group: infrastructure.cluster.x-k8s.io
    apiVersions: [v1beta1]
    contract: v1beta1
    edit: refused
    defaults:
      - {path: powerOffMode, value: hard}
      - {path: resources.limits.cpu, value: "0", ifParent: true}
      - {path: resources.limits.memory, value: "0", ifParent: true}
      - {path: resources.requests.cpu, value: "0", ifParent: true}
      - {path: resources.requests.memory, value: "0", ifParent: true}
      - {drop: [failureDomain, network.preferredAPIServerCidr]}
      - path: network.devices.*
        when: "['dhcp4', 'dhcp6', 'skipIPAllocation'].exists(field, field in item && item[field] == false)"
        expr: item.transformMap(field, value, value != false, value)
        over: any
