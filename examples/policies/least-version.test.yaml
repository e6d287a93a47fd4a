version: 1
cluster: staging
tests:
  - name: the least version is allowed
    kubernetesVersion: v1.32.0
    expect:
      - refused: false
  - name: an older one is not
    kubernetesVersion: v1.31.9
    expect:
      - refused: least-version
  - name: versions are compared as numbers
    kubernetesVersion: v1.4.0
    expect:
      - refused: least-version
