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
        - {name: web, class: worker, replicas: 2}
    variables:
      - {name: kubeadm, value: {ntpServers: [ntp.example.com]}}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: lab}
spec:
  topology:
    classRef: {name: partly-known}
    version: v1.33.1
    controlPlane: {replicas: 3}
