# A profile that uses every key.
version: 1
provider: sample
versions: ">=1.0.0 <2.0.0"
evidence: read
source: nothing, as the provider is made up
kinds:
  - kind: SampleCluster
    group: infrastructure.cluster.x-k8s.io
    apiVersions: [v1beta2]
    versions: ">=1.1.0"
    defaults:
      - {path: port, value: 6443, over: empty, in: both, source: a webhook}
      - {path: zone, expr: "self.region + '-a'", when: has(self.region), in: object}
      - {path: network.mtu, value: 1500, ifParent: true, in: comparison}
      - {drop: [obsolete], when: has(self.obsolete)}
    changes:
      - {id: SAM01, paths: [region], when: before != null, effect: refused, why: a cluster cannot move}
      - {paths: [proxy], effect: restarted, reaches: pools}
      - {paths: [bastion], effect: ignored}
    otherwise: inPlace
    lists: {zones: set, subnets: [name]}
    edit: likeObject
    edits:
      - {paths: [proxy], effect: inPlace}
    checks:
      - {paths: [port], when: self.port < 0, why: a port is positive}
  - kind: SampleMachine
    group: infrastructure.cluster.x-k8s.io
    apiVersions: [v1beta2]
    defaults:
      - {path: key, generated: true, over: empty, in: template, addsMetadata: true}
    edit: allowed
  - kind: SampleControlPlane
    group: controlplane.cluster.x-k8s.io
    apiVersions: [v1beta2]
    contract: v1beta2
    arguments: {kube-apiserver: [apiServerArgs]}
