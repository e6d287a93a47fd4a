# yaml-language-server: $schema=../../../schemas/suite.json
version: 1
# The Cluster `shop` has the AzureManaged kinds, and `blog` their successors.
inputs: [class.yaml, cluster.yaml, aso-class.yaml, aso-cluster.yaml]
cluster: "*"
tests:
  - name: the variables reach the AzureManaged kinds, which are deprecated
    cluster: shop
    expect:
      - warns: AKS25
      - role: control-plane
        path: spec
        contains:
          sku: {tier: Standard}
          networkPlugin: azure
          networkPluginMode: overlay
          networkDataplane: cilium
          oidcIssuerProfile: {enabled: true}
          securityProfile: {workloadIdentity: {enabled: true}}
      - {role: MachinePool/web-1/machine, path: spec, contains: {name: web1, enableEncryptionAtHost: true}}
      - role: MachinePool/batch/machine
        path: spec
        contains: {scaleSetPriority: Spot, spotMaxPrice: "0.05", scaling: {minSize: 0, maxSize: 20}}

  - name: the same variables reach the resources of the AzureASOManaged kinds
    cluster: blog
    expect:
      - warns: false
      - role: control-plane
        path: spec.resources[kind=ManagedCluster].spec
        contains:
          sku: {tier: Standard}
          networkProfile: {networkPlugin: azure, networkPluginMode: overlay, networkDataplane: cilium}
      - role: MachinePool/web-1/machine
        path: spec.resources[kind=ManagedClustersAgentPool].spec
        contains: {azureName: web1, enableEncryptionAtHost: true}

  - name: a Cluster needs a System pool
    overrides: {system: {aksPool: {mode: User}}}
    expect:
      - refused: AKS22

  - name: a pool's name has at most 12 characters
    overrides: {web-1: {aksPool: {name: thirteenchars}}}
    expect:
      - refused: AKS20

  - name: two pools cannot share a name
    overrides: {web-1: {aksPool: {name: batch}}}
    expect:
      - refused: AKS21

  - name: a running pool takes new labels in place
    cluster: shop
    overrides: {batch: {aksPool: {labels: {example.com/work: batch}}}}
    expect:
      - replaces: []

  - name: a running pool cannot change its size of machine
    overrides: {batch: {aksPool: {vmSize: Standard_D16s_v5}}}
    apply: server
    expect:
      - refused: AKS32
