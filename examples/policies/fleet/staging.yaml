apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: staging
  labels:
    tier: staging
spec:
  topology:
    classRef:
      name: standard
    version: v1.33.1
    controlPlane:
      replicas: 1
    workers:
      machineDeployments:
        - name: general
          class: worker
          replicas: 4
        - name: batch
          class: worker
          replicas: 2
    variables:
      - name: workerSize
        value: c7i.large
