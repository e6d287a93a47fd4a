# yaml-language-server: $schema=../schemas/profile.json
version: 1
provider: hetzner
versions: ">=1.1.0 <1.2.0"
evidence: read
source: syself/cluster-api-provider-hetzner@1c4fe74
kinds:
  - kind: HetznerCluster
    group: infrastructure.cluster.x-k8s.io
    apiVersions: [v1beta1, v1beta2]
    edit: refused
    defaults:
      - {path: controlPlaneLoadBalancer.algorithm, value: round_robin, ifParent: true}
      - {path: controlPlaneLoadBalancer.enabled, value: true, ifParent: true}
      - {path: controlPlaneLoadBalancer.port, value: 6443, ifParent: true}
      - {path: controlPlaneLoadBalancer.type, value: lb11, ifParent: true}
      - {path: hcloudNetwork.cidrBlock, value: 10.0.0.0/16, ifParent: true}
      - {path: hcloudNetwork.networkZone, value: eu-central, ifParent: true}
      - {path: hcloudNetwork.subnetCidrBlock, value: 10.0.0.0/24, ifParent: true}
      - {path: hcloudPlacementGroups.*.type, value: spread}
      - {path: hetznerSecretRef.name, value: hetzner, ifParent: true}
      - {path: hetznerSecretRef.key.hetznerRobotPassword, value: hetzner-robot-password, ifParent: true}
      - {path: hetznerSecretRef.key.hetznerRobotUser, value: hetzner-robot-user, ifParent: true}
      - {path: hetznerSecretRef.key.sshKey, value: hcloud-ssh-key-name, ifParent: true}
    changes:
      - paths: [hcloudNetwork, controlPlaneLoadBalancer.enabled, controlPlaneLoadBalancer.port, controlPlaneLoadBalancer.region]
        effect: refused
        why: it is fixed
        source: pkg/webhook/v1beta1/hetznercluster_webhook.go:155-190
      - paths: [controlPlaneLoadBalancer.enableProxyProtocol]
        when: before == true
        effect: refused
        why: the PROXY protocol cannot be turned off
        source: pkg/webhook/v1beta1/hetznercluster_webhook.go:193
      # fsn1, nbg1 and hel1 share a network zone. Each other region has its own.
      - paths: [controlPlaneRegions]
        when: >-
          old.?hcloudNetwork.?enabled.orValue(false) && size(old.?controlPlaneRegions.orValue([])) > 0
          && new.?controlPlaneRegions.orValue([]).exists(region, region != old.controlPlaneRegions[0]
            && ![region, old.controlPlaneRegions[0]].all(one, one in ['fsn1', 'nbg1', 'hel1']))
        effect: refused
        why: with a private network, every region must stay in the first network zone
        source: pkg/webhook/v1beta1/hetznercluster_webhook.go:162
      - paths: [controlPlaneRegions, sshKeys.hcloud]
        effect: ignored
        why: only machines that are made later get it
        source: pkg/scope/cluster.go:158, pkg/services/hcloud/server/server.go:1921
      - paths: [controlPlaneLoadBalancer.type, controlPlaneLoadBalancer.algorithm, controlPlaneLoadBalancer.extraServices]
        effect: inPlace
        source: pkg/services/hcloud/loadbalancer/loadbalancer.go:225,265
      - paths: [hcloudPlacementGroups.*]
        when: before == null
        effect: inPlace
        source: pkg/services/hcloud/placementgroup/placementgroup.go:79

  - kind: HCloudMachine
    group: infrastructure.cluster.x-k8s.io
    apiVersions: [v1beta1, v1beta2]
    edit: refused
    defaults:
      - {path: publicNetwork.enableIPv4, value: true, ifParent: true}
      - {path: publicNetwork.enableIPv6, value: true, ifParent: true}

  - kind: HetznerBareMetalMachine
    group: infrastructure.cluster.x-k8s.io
    apiVersions: [v1beta1, v1beta2]
    edit: refused
    defaults:
      - {path: installImage.swraid, value: 0, ifParent: true}
      - {path: installImage.swraidLevel, value: 1, ifParent: true}
      - {path: sshSpec.portAfterInstallImage, value: 22, ifParent: true}
