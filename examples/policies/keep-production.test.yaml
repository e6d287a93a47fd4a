version: 1
selector: tier=production
tests:
  - name: a production pool cannot be deleted
    set: [{path: "spec.topology.workers.machineDeployments[name=batch]", value: null}]
    apply: server
    expect:
      - refused: keep-production
  - name: nor can it be scaled to zero
    replicas: {batch: 0}
    apply: server
    expect:
      - refused: keep-production
  - name: changing the label in the same update does not help
    replicas: {batch: 0}
    set: [{path: metadata.labels.tier, value: staging}]
    apply: server
    expect:
      - refused: keep-production
  - name: any other pool can be deleted
    selector: tier!=production
    set: [{path: "spec.topology.workers.machineDeployments[name=batch]", value: null}]
    apply: server
    expect:
      - refused: false
