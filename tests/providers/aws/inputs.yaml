values:
  cidrBlock: &ranges [10.0.0.0/16, 10.1.0.0/16]
  ipv4CidrBlock: *ranges
  allowedCIDRBlocks.0: *ranges
  nodePortIngressRuleCidrBlocks.0: *ranges
  ipv6.cidrBlock: &ranges6 ["2001:db8:1::/56", "2001:db8:2::/56"]
  ipv6CidrBlock: *ranges6
  carrierGatewayId: [cagw-1, cagw-2]
  publicIpv4Pool: [ipv4pool-ec2-1, ipv4pool-ec2-2]
  presignedURLDuration: [1h0m0s, 2h0m0s]
groups:
  - kinds: [AWSCluster, AWSClusterTemplate]
    versions: [v1beta2]
    spec: {region: eu-west-1}
    values: {s3Bucket.name: [bucket-one, bucket-two]}
    variants:
      - {secondaryControlPlaneLoadBalancer: {name: second, scheme: internal, loadBalancerType: nlb}}
      - controlPlaneLoadBalancer: {loadBalancerType: nlb, scheme: internal}
        secondaryControlPlaneLoadBalancer: {name: second, loadBalancerType: nlb}
        network.vpc: &vpc
          ipamPool: {id: pool, name: pool}
          ipv6: {egressOnlyInternetGatewayId: gateway}
          elasticIpPool: {publicIpv4Pool: ipv4pool-ec2-1, publicIpv4PoolFallbackOrder: none}
        network.subnets: [{id: edge, parentZoneName: eu-west-1a}]
    untried:
      s3Bucket: &ignition The feature gate BootstrapFormatIgnition is off by default.
    updates:
      - {name: another health check on a network load balancer, old: {controlPlaneLoadBalancer: {loadBalancerType: nlb, healthCheckProtocol: TCP}}, new: {controlPlaneLoadBalancer.healthCheckProtocol: HTTPS}}
      - {name: a health check set with a move from classic, new: {controlPlaneLoadBalancer: {loadBalancerType: nlb, healthCheckProtocol: TCP}}}
      - {name: an internal second load balancer added, new: &internal {secondaryControlPlaneLoadBalancer: {name: second, scheme: internal, loadBalancerType: nlb}}}
      - {name: the second load balancer dropped, old: *internal, new: {secondaryControlPlaneLoadBalancer: null}}
      - {name: a public second load balancer added, old: {controlPlaneLoadBalancer.scheme: internal}, new: {secondaryControlPlaneLoadBalancer: {name: second, loadBalancerType: nlb}}}
      - {name: the network dropped with its VPC, old: {network.vpc: {id: vpc-1, cidrBlock: 10.0.0.0/16}}, new: {network: null}}
      - {name: the default identity spelled out, new: {identityRef: {kind: AWSClusterControllerIdentity, name: default}}}
  - kinds: [AWSManagedControlPlane, AWSManagedControlPlaneTemplate]
    versions: [v1beta2]
    spec: {region: eu-west-1, version: v1.33.0}
    generated: [eksClusterName]
    values:
      version: [v1.33.0, v1.34.0]
      secondaryCidrBlock: [100.64.0.0/16, 100.65.0.0/16]
      rolearn: ["arn:aws:iam::123456789012:role/one", "arn:aws:iam::123456789012:role/two"]
      userarn: ["arn:aws:iam::123456789012:user/one", "arn:aws:iam::123456789012:user/two"]
      rolePath: [/one/, /two/]
    variants:
      - accessConfig: {authenticationMode: api}
        network.vpc:
          ipamPool: {id: pool}
          ipv6: {poolId: pool}
        addons: &addons [{name: coredns, version: v1.11.0}]
      - {addons: *addons}
      - {addons: *addons, network.vpc.ipv6.ipamPool: {id: pool, name: pool}}
      - accessConfig: {authenticationMode: api}
        accessEntries: [{principalARN: one, accessPolicies: [{policyARN: one, accessScope: {namespaces: [one]}}]}]
    updates:
      - {name: an earlier minor version, new: {version: v1.32.0}}
      - {name: an earlier patch version, old: {version: v1.33.5}, new: {version: v1.33.1}}
      - {name: a minor version with more digits, old: {version: v1.99.0}, new: {version: v1.100.0}}
      - {name: a step back to config_map, old: {accessConfig.authenticationMode: api_and_config_map}, new: {accessConfig.authenticationMode: config_map}}
      - {name: a step back from api, old: {accessConfig.authenticationMode: api}, new: {accessConfig.authenticationMode: api_and_config_map}}
      - {name: a step forward to api, old: {accessConfig.authenticationMode: api_and_config_map}, new: {accessConfig.authenticationMode: api}}
      - {name: a key added to the encryption, old: {encryptionConfig.resources: [secrets]}, new: {encryptionConfig.provider: one}}
      - {name: the key dropped from the encryption, old: {encryptionConfig: {provider: one, resources: [secrets]}}, new: {encryptionConfig.provider: null}}
      - {name: IPv6 turned on, old: {addons: *addons}, new: {network.vpc.ipv6: {}}}
      - {name: IPv6 turned off, old: {addons: *addons, network.vpc.ipv6: {}}, new: {network: null}}
  - kinds: [AWSManagedCluster, AWSManagedClusterTemplate]
    versions: [v1beta2]
    spec: {}
  - kinds: [AWSMachineTemplate]
    versions: [v1beta2]
    rotated: true
    spec: {instanceType: m6i.large}
    values:
      size: [20, 30]
      hostID: [h-0123456789abcdef0, h-0123456789abcdef1]
    variants:
      - {tenancy: host, hostID: h-0123456789abcdef0}
      - {tenancy: host, hostAffinity: host, dynamicHostAllocation: {}}
      - {rootVolume: {size: 20, type: gp3}, nonRootVolumes: [{size: 20, type: gp3, deviceName: /dev/sdb}]}
    untried:
      ignition: *ignition
      providerID: &machinesOnly The webhook allows it on a machine, but not in a template.
      cloudInit.secretCount: *machinesOnly
      cloudInit.secretPrefix: *machinesOnly
    machines:
      - {marketType: OnDemand}
      - {marketType: OnDemand, spotMarketOptions: {}}
      - {marketType: Spot, spotMarketOptions: {}}
      - {marketType: CapacityBlock}
      - {marketType: CapacityBlock, capacityReservationId: cr-1}
  - kinds: [EKSConfigTemplate, NodeadmConfigTemplate]
    versions: [v1beta2]
    rotated: true
    spec: {}
