apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: shop
spec:
  clusterNetwork:
    pods:
      cidrBlocks: [192.168.0.0/16]
  topology:
    classRef:
      name: azure-network
    version: v1.33.1
    controlPlane:
      replicas: 3
    workers:
      machineDeployments:
        - name: web
          class: worker
          replicas: 4
        - name: batch
          class: worker
          replicas: 2
          variables:
            overrides:
              - name: azureNodeSubnet
                value: batch
    variables:
      - name: azureNetwork
        value:
          vnet:
            name: shop
            cidrBlocks: [10.20.0.0/16]
          subnets:
            - {name: shared, role: cluster, cidrBlocks: [10.20.0.0/20]}
            - {name: batch, role: node, cidrBlocks: [10.20.16.0/20]}
          internalAPIServerIP: 10.20.0.100
          excludeControlPlaneZones: ["3"]
      - name: azureNodeSubnet
        value: shared
