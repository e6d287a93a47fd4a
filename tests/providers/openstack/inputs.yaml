values:
  id: &ids [00000000-0000-4000-8000-000000000001, 00000000-0000-4000-8000-000000000002]
  floatingIP: [192.0.2.1, 192.0.2.2]
groups:
  - kinds: [OpenStackCluster, OpenStackClusterTemplate]
    versions: [v1beta1]
    spec: {identityRef: {name: cloud, cloudName: main}}
    variants:
      - bastion.spec: &machine {flavor: small, image: {filter: {name: ubuntu}}}
        externalRouterIPs: [{subnet: {filter: {name: outside}}}]
        managedSecurityGroups: {allowAllInClusterTraffic: false}
        apiServerLoadBalancer: {enabled: true}
      - bastion.spec: &byID
          flavor: small
          image: {id: 00000000-0000-4000-8000-000000000001}
          rootVolume: {sizeGiB: 10, availabilityZone: {name: zone}}
        externalRouterIPs: [{subnet: {id: 00000000-0000-4000-8000-000000000001}}]
      - bastion.spec: &byReference {flavor: small, image: {imageRef: {name: ubuntu}}}
      - {bastion.spec: *machine, bastion.spec.schedulerHintAdditionalProperties: &byNumber [{name: hint, value: {type: Number, number: 1}}]}
      - {bastion.spec: *machine, bastion.spec.schedulerHintAdditionalProperties: &byText [{name: hint, value: {type: String, string: one}}]}
    untried:
      bastion.spec.schedulerHintAdditionalProperties.0.value.type: &typed It must match the field beside it, so it cannot change alone.
    updates:
      - {name: a fixed address without a floating one, old: {disableAPIServerFloatingIP: true}, new: {apiServerFixedIP: 10.0.0.5}}
      - {name: a port without a floating address, old: {disableAPIServerFloatingIP: true}, new: {apiServerPort: 8443}}
      - {name: a disabled bastion dropped, old: {bastion: {enabled: false, spec: *machine}}, new: {bastion: null}}
      - {name: security groups turned on, new: {managedSecurityGroups.allowAllInClusterTraffic: true}}
      - {name: allowed ranges on a new load balancer, new: {apiServerLoadBalancer.allowedCIDRs: [10.0.0.0/8]}}
      - {name: an endpoint with a host and a port, old: {controlPlaneEndpoint: {host: one, port: 6443}}, new: {controlPlaneEndpoint.port: 443}}
  - kinds: [OpenStackMachineTemplate]
    versions: [v1beta1]
    rotated: true
    spec: *machine
    variants:
      - {image: {id: 00000000-0000-4000-8000-000000000001}, rootVolume: {sizeGiB: 10, availabilityZone: {name: zone}}}
      - {image: {imageRef: {name: ubuntu}}}
      - {schedulerHintAdditionalProperties: *byNumber}
      - {schedulerHintAdditionalProperties: *byText}
    untried:
      schedulerHintAdditionalProperties.0.value.type: *typed
      providerID: The webhook allows it on a machine, but not in a template.
