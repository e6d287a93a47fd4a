# yaml-language-server: $schema=../schemas/profile.json
version: 1
provider: openstack
versions: ">=0.14.0 <0.15.0"
evidence: tested
source: kubernetes-sigs/cluster-api-provider-openstack@v0.14.7
kinds:
  - kind: OpenStackCluster
    group: infrastructure.cluster.x-k8s.io
    apiVersions: [v1beta1]
    contract: v1beta1
    edit: refused
    edits:
      - paths: [bastion.spec.trunk]
        when: before != true && after != true
        effect: inPlace
        why: the provider does not tell false from an absent field
    defaults:
      - {path: apiServerLoadBalancer.enabled, value: true, ifParent: true}
      - {path: bastion.enabled, value: true, ifParent: true}
      - {path: bastion.spec.additionalBlockDevices.*.storage.volume.availabilityZone.from, value: Name, ifParent: true}
      - {path: bastion.spec.identityRef.type, value: Secret, ifParent: true}
      - {path: bastion.spec.rootVolume.availabilityZone.from, value: Name, ifParent: true}
      - &identity {path: identityRef.type, value: Secret, ifParent: true}
      - {path: managedSecurityGroups.allowAllInClusterTraffic, value: false, ifParent: true}
    # The webhook refuses every change but those that it lists (pkg/webhooks/openstackcluster_webhook.go:130-271).
    changes:
      - &region
        paths: [identityRef.region]
        when: has(old.identityRef) && has(new.identityRef)
        effect: refused
        why: &sameRegion the CRD does not let the region be set, changed or removed
      - paths: [bastion.spec.identityRef.region]
        when: old.?bastion.?spec.?identityRef.hasValue() && new.?bastion.?spec.?identityRef.hasValue()
        effect: refused
        why: *sameRegion
      - paths: [bastion]
        when: after == null && before.enabled
        effect: refused
        why: a bastion must be disabled before it is removed
        source: pkg/webhooks/openstackcluster_webhook.go:166
      - paths: [managedSecurityGroups]
        when: after == null
        effect: refused
        why: the provider's security groups cannot be turned off
        source: pkg/webhooks/openstackcluster_webhook.go:177
      - {paths: [bastion, identityRef, managedSecurityGroups], effect: inPlace}
      - paths: [apiServerLoadBalancer.allowedCIDRs, apiServerLoadBalancer.monitor]
        when: has(old.apiServerLoadBalancer) && has(new.apiServerLoadBalancer)
        effect: inPlace
      - {paths: [managedSubnets.*.dnsNameservers], effect: inPlace}
      - paths: [controlPlaneAvailabilityZones, controlPlaneOmitAvailabilityZone]
        effect: ignored
        why: only control plane machines that are created later use it

      - paths: [controlPlaneEndpoint]
        when: before == null || before.?host.orValue('') == ''
        effect: unknown
        why: the controller has already written a value there, and the provider refuses any other
        source: pkg/webhooks/openstackcluster_webhook.go:147
      - paths: [apiServerFixedIP, apiServerPort]
        when: before == null && old.?disableAPIServerFloatingIP.orValue(false)
        effect: unknown
        why: the provider accepts a first value, but the cluster's endpoint cannot move to it
        source: pkg/webhooks/openstackcluster_webhook.go:155,161
      - paths: [apiServerFloatingIP]
        when: after != null && old.?apiServerLoadBalancer.?enabled.orValue(false)
        effect: unknown
        why: the provider accepts only the address that the load balancer already has
        source: pkg/webhooks/openstackcluster_webhook.go:252
      - paths: [network]
        when: before != null && has(before.filter) && !has(before.id) && after != null && has(after.id)
        effect: unknown
        why: &sameID the provider accepts an id in place of a filter only if it is the id that the filter found
        source: pkg/webhooks/openstackcluster_webhook.go:265
      - paths: [subnets.*]
        when: has(old.network) && before != null && has(before.filter) && after != null && has(after.id) && !has(after.filter)
        effect: unknown
        why: *sameID
        source: pkg/webhooks/openstackcluster_webhook.go:260
      - paths: ["*"]
        effect: refused
        why: it cannot be set, changed or removed after the cluster is created
        source: pkg/webhooks/openstackcluster_webhook.go:271

  - kind: OpenStackMachine
    group: infrastructure.cluster.x-k8s.io
    apiVersions: [v1beta1]
    contract: v1beta1
    edit: refused
    edits:
      - paths: [trunk]
        when: before != true && after != true
        effect: inPlace
        why: the provider does not tell false from an absent field
    defaults:
      - {path: additionalBlockDevices.*.storage.volume.availabilityZone.from, value: Name, ifParent: true}
      - {path: rootVolume.availabilityZone.from, value: Name, ifParent: true}
      - *identity
    changes:
      - *region
