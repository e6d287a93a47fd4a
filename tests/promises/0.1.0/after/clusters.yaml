apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: shop}
spec:
  topology:
    classRef: {name: standard}
    version: v1.33.1
    controlPlane: {replicas: 3}
    workers:
      machineDeployments:
        - {name: web, class: worker, replicas: 4}
        - {name: batch, class: worker, replicas: 1}
    variables:
      - {name: kubeadm, value: {ntpServers: [time.example.com]}}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: lab}
spec:
  topology:
    classRef: {name: partly-known}
    version: v1.33.1
    controlPlane: {replicas: 3}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: new}
spec:
  topology:
    classRef: {name: standard}
    version: v1.33.1
    controlPlane: {replicas: 3}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: lowered}
spec:
  topology:
    classRef: {name: standard}
    version: v1.32.4
    controlPlane: {replicas: 3}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: steady}
spec:
  topology:
    classRef: {name: standard}
    version: v1.33.1
    controlPlane: {replicas: 3}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: ClusterClass
metadata: {name: broken}
spec:
  infrastructure:
    templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: SampleClusterTemplate, name: missing}
  controlPlane:
    templateRef: {apiVersion: controlplane.cluster.x-k8s.io/v1beta2, kind: KubeadmControlPlaneTemplate, name: standard}
