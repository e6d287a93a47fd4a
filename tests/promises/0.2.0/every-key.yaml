# A config that uses every key that 0.2.0 added. Its inputs are not built.
version: 1
plugins:
  - name: signed
    source: oci://{{registry}}/platform/old:1.0.0@{{manifest}}
    sha256: "{{sha256}}"
    signedBy:
      - {{publicKey}}
policies:
  - source: admit/policies.yaml
    rules: {budget: warning}
    exceptions:
      - {rule: budget, clusters: ["lab/*"], reason: nobody depends on the lab}
  - name: signed-policy
    source: oci://{{registry}}/platform/old:1.0.0@{{manifest}}
    sha256: "{{sha256}}"
    signedBy:
      - {{publicKey}}
    selector: tier=prod
    overridable: true
    settings: {most: 3}
    limits: {fuel: 7000000}
rules: {no-value: error}
exceptions:
  - {rule: no-value, clusters: [prod/shop], reason: it is known}
inputs:
  - {path: fleet, envFile: prod.env}
  - kustomize: overlay
  - helm: {chart: chart, values: [a.yaml, b.yaml], release: shop, namespace: prod}
  - helm: {chart: chart, values: a.yaml}
  - flux: management
  - {argocd: apps, destination: in-cluster}
ignore: ["*.draft.yaml"]
repository: [https://git.example.com/platform/fleet]
sampleClusters: true
selector:
  matchLabels: {tier: prod}
  matchExpressions:
    - {key: zone, operator: NotIn, values: [a]}
profiles: [every-key.profile.yaml]
providers: {sample: v1.2.0}
asWritten: false
admission:
  mode: warn
  templates: [samplemachinetemplates.infrastructure.cluster.x-k8s.io]
  exemptUsers: ["system:serviceaccount:capi-system:capi-manager"]
