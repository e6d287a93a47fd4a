# The older API throughout, with namespaces written out as clusterctl leaves them.
apiVersion: cluster.x-k8s.io/v1beta1
kind: ClusterClass
metadata: {name: old, namespace: shop}
spec:
  infrastructure:
    ref: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: OldClusterTemplate, name: old, namespace: shop}
  controlPlane:
    ref: {apiVersion: controlplane.cluster.x-k8s.io/v1beta1, kind: KubeadmControlPlaneTemplate, name: old, namespace: shop}
    machineInfrastructure:
      ref: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: OldMachineTemplate, name: old, namespace: shop}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: OldClusterTemplate
metadata: {name: old, namespace: shop}
spec: {template: {spec: {region: north}}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: OldMachineTemplate
metadata: {name: old, namespace: shop}
spec: {template: {spec: {image: base-1}}}
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta1
kind: KubeadmControlPlaneTemplate
metadata: {name: old, namespace: shop}
spec: {template: {spec: {kubeadmConfigSpec: {preKubeadmCommands: [echo ready]}}}}
---
apiVersion: cluster.x-k8s.io/v1beta1
kind: Cluster
metadata: {name: demo, namespace: shop}
spec:
  topology: {class: old, classNamespace: shop, version: v1.33.1}
