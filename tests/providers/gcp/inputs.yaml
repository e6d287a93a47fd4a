values:
  compute: &urls ["https://one.example.com/", "https://two.example.com/"]
  container: *urls
  iam: *urls
  resourceManager: *urls
  mtu: [1400, 1500]
  sourceRanges.0: &ranges [10.0.0.0/16, 10.1.0.0/16]
  destinationRanges.0: *ranges
  kmsKeyServiceAccount: [one@project.iam.gserviceaccount.com, two@project.iam.gserviceaccount.com]
  kmsKeyName: [projects/p/locations/l/keyRings/r/cryptoKeys/one, projects/p/locations/l/keyRings/r/cryptoKeys/two]
groups:
  - kinds: [GCPCluster, GCPClusterTemplate, GCPManagedCluster, GCPManagedClusterTemplate]
    versions: [v1beta1]
    spec: {project: project, region: europe-west1}
    variants:
      - {network.subnets: [{name: nodes, region: europe-west1}]}
  - kinds: [GCPMachineTemplate]
    versions: [v1beta1]
    rotated: true
    spec: {instanceType: n2d-standard-2}
    values: {instanceType: [n2d-standard-2, n2d-standard-4]}
    variants:
      - {onHostMaintenance: Terminate}
  - kinds: [GCPManagedControlPlane, GCPManagedControlPlaneTemplate]
    versions: [v1beta1]
    spec: {project: project, location: europe-west1}
    generated: [clusterName]
    values:
      loggingService: [none, logging.googleapis.com/kubernetes]
      monitoringService: [none, monitoring.googleapis.com/kubernetes]
    variants:
      - {releaseChannel: stable}
  - kinds: [GCPManagedMachinePool, GCPManagedMachinePoolTemplate]
    versions: [v1beta1]
    spec: {}
  - kinds: [GKEConfigTemplate]
    versions: [v1beta1]
    rotated: true
    spec: {}
