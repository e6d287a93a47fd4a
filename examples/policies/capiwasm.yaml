version: 1
inputs: [fleet/]
policies:
  - source: replace-budget.yaml
  - source: keep-production.yaml
  - source: machine-sizes.yaml
  - source: odd-control-plane.yaml
  - source: least-version.yaml
