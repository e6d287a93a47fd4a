apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: staging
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
          replicas: 3
    variables:
      - name: kubeadm
        value:
          ntpServers: [ntp.example.com]
