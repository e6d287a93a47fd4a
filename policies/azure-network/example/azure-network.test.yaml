# yaml-language-server: $schema=../../../schemas/suite.json
version: 1
inputs: [class.yaml, cluster.yaml]
tests:
  - name: the Cluster's subnets take the place of the template's
    expect:
      - warns: false
      - {kind: AzureCluster, path: spec.networkSpec.vnet, equals: {name: shop, cidrBlocks: [10.20.0.0/16]}}
      - kind: AzureCluster
        path: spec.networkSpec.subnets
        equals:
          - {name: shared, role: cluster, cidrBlocks: [10.20.0.0/20]}
          - {name: batch, role: node, cidrBlocks: [10.20.16.0/20]}
      - kind: AzureCluster
        path: spec.networkSpec.apiServerLB
        equals: {type: Internal, frontendIPs: [{name: shop-internal-frontend, privateIP: 10.20.0.100}]}
      - {kind: AzureCluster, path: spec.failureDomains, equals: {"3": {controlPlane: false}}}

  - name: each pool is in its own subnet
    expect:
      - {role: MachineDeployment/web/machine, path: "spec.template.spec.networkInterfaces[0].subnetName", equals: shared}
      - {role: MachineDeployment/batch/machine, path: "spec.template.spec.networkInterfaces[0].subnetName", equals: batch}

  - name: moving a pool to another subnet replaces only that pool
    overrides: {web: {azureNodeSubnet: batch}}
    expect:
      - replaces: [MachineDeployment/web]

  - name: a subnet outside the VNet is refused
    set:
      - {path: "spec.topology.variables[name=azureNetwork].value.subnets[name=batch].cidrBlocks", value: [10.30.0.0/20]}
    expect:
      - refused: AZN03

  - name: subnets that overlap are refused
    set:
      - {path: "spec.topology.variables[name=azureNetwork].value.subnets[name=batch].cidrBlocks", value: [10.20.8.0/24]}
    expect:
      - refused: AZN04

  - name: an API server outside the control plane's subnet is refused
    variables: {azureNetwork: {internalAPIServerIP: 10.20.16.100}}
    expect:
      - refused: AZN06

  - name: excluding every zone is a warning
    variables: {azureNetwork: {excludeControlPlaneZones: ["1", "2", "3"]}}
    expect:
      - warns: AZN11

  - name: the API server of a running Cluster cannot move
    variables: {azureNetwork: {internalAPIServerIP: 10.20.0.101}}
    apply: server
    expect:
      - refused: AZN20
