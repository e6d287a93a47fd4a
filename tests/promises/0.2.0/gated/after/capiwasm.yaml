version: 1
inputs: [../class.yaml, clusters.yaml]
profiles: [../../every-key.profile.yaml]
providers: {sample: v1.2.0}
policies:
  - source: ../../admit/policies.yaml
  - {name: cost, source: ../../0.2.0.wasm, selector: tier=prod}
rules: {no-value: "off"}
