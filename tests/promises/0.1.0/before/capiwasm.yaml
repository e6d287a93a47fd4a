version: 1
plugins:
  - {name: kubeadm, source: "builtin:kubeadm@1"}
  - {name: old, source: ../old.wasm, settings: {side: before}, rules: {OLD02: "off"}}
  - {name: pulled, source: ../old.wasm}
inputs: [../fleet, clusters.yaml]
extensions:
  - {name: remote, url: "{{server}}", ca: ../ca.crt}
  - {name: absent, skip: true}
envFile: fleet.env
crds: [../crds.yaml]
assumeDefaults: true
