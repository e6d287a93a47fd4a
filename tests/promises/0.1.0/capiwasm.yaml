# A config that uses every key.
version: 1
capiVersion: v1.13
plugins:
  - name: kubeadm
    source: builtin:kubeadm
    rules: {KUB01: "off", KUB08: error}
    exceptions:
      - {rule: KUB08, clusters: [prod/other, "lab/*"], reason: the proxy has no other login}
  - name: old
    source: ./old.wasm
    settings: {from: the config, nested: {list: [1, true]}}
    rules: {OLD02: warning}
    limits:
      componentSize: 1Mi
      compileTime: 5m
      compileMemory: 1Gi
      startFuel: 1000000
      fuel: 7000000
      deadline: 90000ms
      memory: 16777216
      stack: 256Ki
      tableElements: 1000
      instances: 10
      handles: 1000
      transfer: 64Ki
      output: 1Mi
      randomBytes: 1Ki
      logLines: 10
      logBytes: 4Ki
  - name: pulled
    source: oci://{{registry}}/platform/old:1.0.0
    sha256: "{{sha256}}"
    settings: {from: a registry}
    exceptions:
      - {rule: OLD01, clusters: [prod/shop], reason: it is said once already}
inputs:
  - fleet/
  - command: [cat, clusters.yaml]
extensions:
  - {name: remote, url: "{{server}}", ca: ca.crt, settings: {from: an ExtensionConfig}}
  - {name: absent, skip: true}
cluster: shop
namespace: prod
envFile: prod.env
crds: crds.yaml
assumeDefaults: true
