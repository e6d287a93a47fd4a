apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: shop
spec:
  topology:
    classRef: {name: standard}
    version: v1.34.0
    controlPlane: {replicas: 3}
    workers:
      machineDeployments:
        - class: worker
          name: general
          replicas: 2
    variables:
      - name: workerImage
        value: node-1
