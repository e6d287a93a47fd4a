# yaml-language-server: $schema=../../../schemas/suite.json
version: 1
inputs: [class.yaml, cluster.yaml]
tests:
  - name: the layout is the provider's own
    expect:
      - warns: false
      - {kind: AWSCluster, path: spec.network.vpc, equals: {cidrBlock: 10.0.0.0/16}}
      - kind: AWSCluster
        path: spec.network.subnets
        contains:
          - {id: shop-subnet-public-eu-west-1a, cidrBlock: 10.0.0.0/20, isPublic: true}
          - {id: shop-subnet-public-eu-west-1b, cidrBlock: 10.0.16.0/20, isPublic: true}
          - {id: shop-subnet-private-eu-west-1a, cidrBlock: 10.0.64.0/18, tags: {tier: private}}
          - {id: shop-subnet-private-eu-west-1b, cidrBlock: 10.0.128.0/18, tags: {tier: private}}

  - name: one more zone moves no subnet and replaces no machine
    variables: {awsNetwork: {zones: [eu-west-1a, eu-west-1b, eu-west-1c]}}
    expect:
      - replaces: []
      - kind: AWSCluster
        path: spec.network.subnets
        contains:
          - {id: shop-subnet-private-eu-west-1a, cidrBlock: 10.0.64.0/18}
          - {id: shop-subnet-private-eu-west-1b, cidrBlock: 10.0.128.0/18}
          - {id: shop-subnet-private-eu-west-1c, cidrBlock: 10.0.192.0/18}

  - name: an existing VPC is named by ids alone
    variables:
      awsNetwork:
        existing: {vpcID: vpc-0a1b2c3d, subnetIDs: [subnet-0a1b2c3d, subnet-0e1f2a3b]}
        vpcCIDR: null
        zones: null
        privateTags: null
    expect:
      - kind: AWSCluster
        path: spec.network
        equals: {vpc: {id: vpc-0a1b2c3d}, subnets: [{id: subnet-0a1b2c3d}, {id: subnet-0e1f2a3b}]}

  - name: a zone of another region is refused
    variables: {awsNetwork: {zones: [eu-west-1a, us-east-1b]}}
    expect:
      - refused: AWN04

  - name: a VPC that overlaps the pods is a warning
    variables: {awsNetwork: {vpcCIDR: 192.168.0.0/16}}
    expect:
      - warns: AWN08

  - name: the zones of a running Cluster cannot be reordered
    variables: {awsNetwork: {zones: [eu-west-1b, eu-west-1a]}}
    apply: server
    expect:
      - refused: AWN20
