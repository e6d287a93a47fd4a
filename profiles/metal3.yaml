# yaml-language-server: $schema=../schemas/profile.json
version: 1
provider: metal3
versions: ">=1.13.0 <1.15.0"
evidence: read
source: metal3-io/cluster-api-provider-metal3@2f6d76b
kinds:
  - kind: Metal3Cluster
    group: infrastructure.cluster.x-k8s.io
    apiVersions: [v1beta2]
    edit: allowed
    defaults:
      - &port {path: controlPlaneEndpoint.port, value: 6443, over: empty, in: object, source: "internal/webhooks/v1beta2/metal3cluster_webhook.go:45"}
      - {path: cloudProviderEnabled, value: false, in: object, source: "internal/webhooks/v1beta2/metal3cluster_webhook.go:49"}
    changes: &changes
      - {paths: [failureDomains], effect: inPlace, source: "controllers/metal3cluster_controller.go:114"}
      - paths: [controlPlaneEndpoint]
        effect: unknown
        why: the provider accepts it, but the certificates and the nodes keep the endpoint that they were made with

  # Here cloudProviderEnabled has a negated twin, noCloudProvider, so its default is not simple.
  - kind: Metal3Cluster
    group: infrastructure.cluster.x-k8s.io
    apiVersions: [v1beta1]
    edit: allowed
    defaults: [*port]
    changes: *changes

  - kind: Metal3Machine
    group: infrastructure.cluster.x-k8s.io
    apiVersions: [v1beta1, v1beta2]
    edit: allowed
