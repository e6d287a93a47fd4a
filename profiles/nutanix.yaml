# yaml-language-server: $schema=../schemas/profile.json
version: 1
provider: nutanix
versions: ">=1.10.0 <1.11.0"
evidence: read
source: nutanix-cloud-native/cluster-api-provider-nutanix@946f0db
kinds:
  - kind: NutanixCluster
    group: infrastructure.cluster.x-k8s.io
    apiVersions: [v1beta1]
    edit: allowed
    defaults:
      - {path: controlPlaneFailureDomains.*.name, value: ""}
      - {path: prismCentral.insecure, value: false, ifParent: true}
      - {path: prismCentral.port, value: 9440, ifParent: true}
    changes:
      # Machines go on looking up the failure domain that they are in, so only a new one is safe.
      - paths: [controlPlaneFailureDomains.*, failureDomains.*]
        when: before == null
        effect: inPlace
        source: controllers/nutanixcluster_controller.go:532
      - paths: [controlPlaneEndpoint]
        effect: unknown
        why: the provider accepts it, but the certificates and the nodes keep the endpoint that they were made with

  # Two feature gates fill in a placeholder for an image with no name or UUID. They are taken to be off.
  - kind: NutanixMachine
    group: infrastructure.cluster.x-k8s.io
    apiVersions: [v1beta1]
    edit: allowed
    defaults:
      - {path: dataDisks.*.deviceProperties.deviceIndex, value: 0, ifParent: true}
      - {path: dataDisks.*.deviceProperties.deviceType, value: Disk, ifParent: true}
      - {path: dataDisks.*.storageConfig.diskMode, value: Standard, ifParent: true}
      - {path: imageLookup.format, value: "capx-{{.BaseOS}}-{{.K8sVersion}}-*", ifParent: true}
