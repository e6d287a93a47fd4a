apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: shop
  namespace: prod
  labels: {tier: prod}
spec:
  topology:
    classRef: {name: gated}
    version: v1.33.1
    controlPlane: {replicas: 3}
    workers:
      machineDeployments:
        - {name: web, class: worker, replicas: 2}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: lab
  namespace: prod
  labels: {tier: lab}
spec:
  topology:
    classRef: {name: gated}
    version: v1.33.1
    controlPlane: {replicas: 3}
    workers:
      machineDeployments:
        - {name: web, class: worker, replicas: 2}
