values:
  nodeDeletionTimeout: &durations [5m0s, 6m0s]
  nodeDrainTimeout: *durations
  nodeVolumeDetachTimeout: *durations
  minHealthyPeriod: *durations
  retryPeriod: *durations
  version: [v1.33.0+k3s1, v1.34.0+k3s1]
groups:
  - kinds: [KThreesControlPlane, KThreesControlPlaneTemplate]
    versions: [v1beta2]
    comparison: /replaces
    spec:
      version: v1.33.0+k3s1
      machineTemplate:
        infrastructureRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: DockerMachineTemplate, name: machine, namespace: default}
    values:
      infrastructureRef.apiVersion: [infrastructure.cluster.x-k8s.io/v1beta1, infrastructure.cluster.x-k8s.io/v1beta2]
      infrastructureRef.namespace: []
    untried:
      machineTemplate.infrastructureRef.namespace: Cluster API always sets it to the Cluster's namespace.
    updates:
      - {name: another build of the same version, new: {version: v1.33.0+k3s2}}
      - {name: an earlier time to roll out, old: {rolloutAfter: "2025-01-01T00:00:00Z"}, new: {rolloutAfter: "2024-01-01T00:00:00Z"}}
      - {name: the default cloud provider spelled out, new: {kthreesConfigSpec.serverConfig: {cloudProviderName: external, disableCloudController: true}}}
  - kinds: [KThreesConfig, KThreesConfigTemplate]
    versions: [v1beta2]
    rotated: true
    spec: {}
