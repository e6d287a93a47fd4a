version: 1
policies: [{source: policies.yaml}]
admission:
  mode: enforce
  templates:
    - sampleclustertemplates.infrastructure.cluster.x-k8s.io
    - samplemachinetemplates.infrastructure.cluster.x-k8s.io
    - kubeadmcontrolplanetemplates.controlplane.cluster.x-k8s.io
    - kubeadmconfigtemplates.bootstrap.cluster.x-k8s.io
