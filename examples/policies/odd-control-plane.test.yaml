version: 1
selector: tier=production
tests:
  - name: production has three to seven control plane machines
    expect:
      - {role: control-plane, path: spec.replicas, atLeast: 3, atMost: 7}
  - name: one is too few
    replicas: {control-plane: 1}
    expect:
      - refused: odd-control-plane
  - name: so is the default
    set: [{path: spec.topology.controlPlane, value: null}]
    expect:
      - refused: odd-control-plane
  - name: five are allowed
    replicas: {control-plane: 5}
    expect:
      - refused: false
  - name: other Clusters may have one
    selector: tier!=production
    replicas: {control-plane: 1}
    expect:
      - refused: false
