apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: shop
spec:
  topology:
    classRef:
      name: web
    version: v1.33.1
    controlPlane:
      replicas: 3
    workers:
      machineDeployments:
        - name: general
          class: worker
          replicas: 12
    variables:
      - name: apiNames
        value: [localhost, 127.0.0.1, shop.example.com, api.example.com]
      - name: imageRepository
        value: registry.example.com/k8s
      - name: ntpServers
        value: [ntp.example.com]
