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
      name: aws-network
    version: v1.33.1
    controlPlane:
      replicas: 3
    workers:
      machineDeployments:
        - name: md-a
          class: worker
          failureDomain: eu-west-1a
          replicas: 2
        - name: md-b
          class: worker
          failureDomain: eu-west-1b
          replicas: 2
    variables:
      - name: awsNetwork
        value:
          vpcCIDR: 10.0.0.0/16
          zones: [eu-west-1a, eu-west-1b]
          privateTags: {tier: private}
