apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: shop
spec:
  clusterNetwork:
    pods:
      cidrBlocks: [192.168.0.0/16]
    services:
      cidrBlocks: [10.128.0.0/16]
  topology:
    classRef:
      name: aks
    version: v1.33.1
    workers:
      machinePools:
        - name: system
          class: pool
          replicas: 3
          variables:
            overrides:
              - name: aksPool
                value:
                  nameFromTopology: true
                  mode: System
                  zones: ["1", "2", "3"]
        - name: web-1
          class: pool
          replicas: 4
        - name: batch
          class: pool
          variables:
            overrides:
              - name: aksPool
                value:
                  nameFromTopology: true
                  vmSize: Standard_D8s_v5
                  spot: {maxPrice: "0.05"}
                  autoscaling: {min: 0, max: 20}
                  taints: [{key: use, value: batch, effect: NoSchedule}]
    variables:
      - name: aks
        value:
          subscriptionID: 00000000-0000-0000-0000-000000000001
          resourceGroupName: shop
          dnsPrefix: shop
          tier: Standard
          adminGroupObjectIDs: [00000000-0000-0000-0000-000000000002]
          disableLocalAccounts: true
          workloadIdentity: true
          network:
            mode: cilium
            vnet: {cidrBlock: 10.20.0.0/16, subnetCIDR: 10.20.0.0/20}
          apiServer:
            authorizedIPRanges: [192.0.2.0/24]
          tags: {team: shop}
      - name: aksPool
        value:
          nameFromTopology: true
          encryptionAtHost: true
