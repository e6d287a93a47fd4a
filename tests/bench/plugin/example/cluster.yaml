apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: shop
spec:
  topology:
    classRef:
      name: quickstart
    version: v1.33.1
    controlPlane:
      replicas: 3
    workers:
      machineDeployments:
        - name: md-0
          class: worker
          replicas: 2
    variables:
      - name: imageRepository
        value: kindest
      - name: kubeadmControlPlaneMaxSurge
        value: "1"
      - name: files
        value:
          - path: /etc/motd
            content: Welcome.
