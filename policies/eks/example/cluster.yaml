apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: shop
spec:
  topology:
    classRef:
      name: eks
    version: v1.33.0
    workers:
      machineDeployments:
        - name: md-0
          class: worker
          replicas: 3
        - name: batch
          class: worker
          replicas: 2
          variables:
            overrides:
              - name: eksNode
                value:
                  instanceType: c7i.4xlarge
                  rootVolumeGiB: 200
                  requireIMDSv2: true
                  labels: {example.com/work: batch}
                  taints:
                    - {key: example.com/work, value: batch, effect: NoSchedule}
    variables:
      - name: eks
        value:
          region: eu-west-1
          clusterName: shop
          endpoint:
            private: true
            publicCIDRs: [203.0.113.0/24]
          logging: [audit, authenticator]
          kmsKeyARN: arn:aws:kms:eu-west-1:111122223333:key/shop
          authenticationMode: api_and_config_map
          accessEntries:
            - principalARN: arn:aws:iam::111122223333:role/developers
              accessPolicies:
                - policyARN: arn:aws:eks::aws:cluster-access-policy/AmazonEKSEditPolicy
                  accessScope: {type: namespace, namespaces: [shop]}
          addons:
            - {name: coredns, version: v1.12.1-eksbuild.2}
          clusterTags: {team: shop}
      - name: eksNode
        value:
          instanceType: m7i.large
          requireIMDSv2: true
      - name: awsNetwork
        value:
          vpcCIDR: 10.0.0.0/16
          zones: [eu-west-1a, eu-west-1b]
