version: 1
inputs: [before.yaml]
tests:
  - name: the region is fixed
    apply: server
    variables: {region: south}
    expect:
      - refused: a network cannot move
