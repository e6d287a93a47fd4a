apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: shop
spec:
  clusterNetwork:
    pods:
      cidrBlocks: [192.168.0.0/16]
    services:
      cidrBlocks: [10.128.0.0/12]
  topology:
    classRef:
      name: kubeadm
    version: v1.33.1
    controlPlane:
      replicas: 3
    workers:
      machineDeployments:
        - name: md-0
          class: worker
          replicas: 4
        - name: md-1
          class: worker
          replicas: 2
          variables:
            overrides:
              - name: kubeletArgs
                value: {max-pods: "60"}
    variables:
      - name: kubeadm
        value:
          ntpServers: [ntp.example.com]
          extraSANs: [shop.example.com]
          registryMirrors:
            - registry: docker.io
              endpoints: ["https://mirror.example.com"]
          podSecurity:
            enforce: baseline
