apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: shop-us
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
          replicas: 45
    variables:
      - name: production
        value: true
      - name: kubeadm
        value:
          ntpServers: [ntp.example.com]
