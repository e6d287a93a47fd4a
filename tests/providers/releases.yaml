# The release of each provider that its profile is checked against. Paths are below the Go module's folder.
# `labels` are the contract labels that the release's kustomization adds to its CRDs.
aws:
  module: sigs.k8s.io/cluster-api-provider-aws/v2
  version: v2.11.1
  crds: [config/crd/bases/*.yaml]
  webhooks: [config/webhook/manifests.yaml]
  labels: {cluster.x-k8s.io/v1beta1: v1beta1_v1beta2}
azure:
  module: sigs.k8s.io/cluster-api-provider-azure
  version: v1.26.0
  crds: [config/crd/bases/*.yaml]
  webhooks: [config/webhook/manifests.yaml]
  labels: {cluster.x-k8s.io/v1beta1: v1beta1}
gcp:
  module: sigs.k8s.io/cluster-api-provider-gcp
  version: v1.12.0
  crds: [config/crd/bases/*.yaml]
  webhooks: [config/webhook/manifests.yaml]
  labels: {cluster.x-k8s.io/v1beta1: v1beta1}
k3s:
  module: github.com/k3s-io/cluster-api-k3s
  version: v0.3.1
  crds: [bootstrap/config/crd/bases/bootstrap*.yaml, controlplane/config/crd/bases/controlplane*.yaml]
  webhooks: [bootstrap/config/webhook/manifests.yaml, controlplane/config/webhook/manifests.yaml]
  labels: {cluster.x-k8s.io/v1beta1: v1beta1_v1beta2}
openstack:
  module: sigs.k8s.io/cluster-api-provider-openstack
  version: v0.14.7
  crds: [config/crd/bases/*.yaml]
  webhooks: [config/webhook/manifests.yaml]
  labels: {cluster.x-k8s.io/v1beta1: v1beta1}
vsphere:
  module: sigs.k8s.io/cluster-api-provider-vsphere
  version: v1.16.1
  crds: [config/default/crd/bases/*.yaml]
  webhooks: [config/govmomi/webhook/manifests.yaml]
  labels: {cluster.x-k8s.io/v1beta1: v1beta1, cluster.x-k8s.io/v1beta2: v1beta2}
  converts: true

docker:
  module: sigs.k8s.io/cluster-api/test
  version: v1.13.4
  crds: [infrastructure/docker/config/crd/bases/*.yaml]
hetzner: &withoutModule
  unavailable: Its Go module could not be downloaded.
k0smotron: *withoutModule
kamaji: *withoutModule
metal3: *withoutModule
nutanix: *withoutModule
proxmox: *withoutModule
rke2: *withoutModule
