apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: shop
  labels:
    tier: production
spec:
  topology:
    classRef:
      name: standard
    version: v1.33.1
    controlPlane:
      replicas: 3
    workers:
      machineDeployments:
        - name: general
          class: worker
          replicas: 40
        - name: batch
          class: worker
          replicas: 8
    variables:
      - name: workerSize
        value: m7i.2xlarge
