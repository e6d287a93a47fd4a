# yaml-language-server: $schema=../../../schemas/suite.json
version: 1
inputs: [class.yaml, cluster.yaml]
tests:
  - name: the variables reach the control plane
    expect:
      - warns: false
      - role: control-plane
        path: spec
        contains:
          region: eu-west-1
          eksClusterName: shop
          additionalTags: {owner: platform, team: shop}
          encryptionConfig: {provider: "arn:aws:kms:eu-west-1:111122223333:key/shop", resources: [secrets]}
          addons: [{name: coredns, version: v1.12.1-eksbuild.2}]
      - role: control-plane
        path: spec.logging
        equals: {apiServer: false, audit: true, authenticator: true, controllerManager: false, scheduler: false}

  - name: each pool has its own machines, labels and taints
    expect:
      - {role: MachineDeployment/md-0/machine, path: spec.template.spec.instanceType, equals: m7i.large}
      - {role: MachineDeployment/batch/machine, path: spec.template.spec.instanceType, equals: c7i.4xlarge}
      - {kind: AWSMachineTemplate, path: spec.template.spec.instanceMetadataOptions.httpTokens, equals: required}
      - role: MachineDeployment/batch/bootstrap
        path: spec.template.spec.kubelet.flags
        equals:
          - --node-labels=example.com/class=worker,example.com/work=batch
          - --register-with-taints=example.com/work=batch:NoSchedule

  - name: a new instance type spares the pool that overrides it
    variables: {eksNode: {instanceType: m7i.xlarge}}
    expect:
      - replaces: [MachineDeployment/md-0]

  - name: a new tag in clusterTags replaces nothing
    variables: {eks: {clusterTags: {cost-centre: "42"}}}
    expect:
      - replaces: []

  - name: a new tag in tags replaces every worker
    variables: {eks: {tags: {cost-centre: "42"}}}
    expect:
      - replaces: [MachineDeployment/md-0, MachineDeployment/batch]

  - name: more logging replaces nothing
    variables: {eks: {logging: [audit, authenticator, scheduler]}}
    expect:
      - replaces: []

  - name: access entries need the API's authentication mode
    variables: {eks: {authenticationMode: config_map}}
    expect:
      - refused: EKS05

  - name: a pod network outside the ranges of EKS is refused
    variables: {eks: {podCIDR: 172.16.0.0/16}}
    expect:
      - refused: EKS04

  - name: a pod network needs a third zone
    variables: {eks: {podCIDR: 100.64.0.0/16}}
    expect:
      - refused: EKS04e

  - name: a running Cluster cannot be renamed
    variables: {eks: {clusterName: store}}
    apply: server
    expect:
      - refused: eksClusterName
