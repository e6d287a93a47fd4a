# Run it with `capiwasm test`. It takes its inputs from the capiwasm.yaml beside it.
version: 1
tests:
  - name: every Cluster is accepted
    cluster: "*"
    expect:
      - refused: false

  # A test can also change a Cluster, and say what that must cost:
  # - name: scaling replaces no machine
  #   cluster: NAME
  #   replicas: {POOL: 5}
  #   expect:
  #     - replaces: []
