version: 1
cluster: shop
tests:
  - name: every Cluster has allowed sizes
    cluster: "*"
    expect:
      - refused: false
  - name: a Cluster cannot choose another size
    variables: {workerSize: t3.micro}
    expect:
      - refused: machine-sizes
  - name: nor can one pool
    overrides: {batch: {workerSize: p5.48xlarge}}
    expect:
      - refused: machine-sizes
  - name: nor can the class
    set: [{kind: AWSMachineTemplate, path: spec.template.spec.instanceType, value: t3.micro}]
    expect:
      - refused: machine-sizes
