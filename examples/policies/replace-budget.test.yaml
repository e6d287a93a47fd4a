version: 1
tests:
  - name: new workers for one Cluster are within the budget
    cluster: shop
    variables: {workerSize: m7i.4xlarge}
    apply: server
    expect:
      - refused: false
  - name: new workers for every Cluster are over it
    cluster: "*"
    set:
      - {kind: KubeadmConfigTemplate, path: spec.template.spec.preKubeadmCommands, value: [sysctl -p]}
    apply: server
    expect:
      - refused: replace-budget
  - name: an upgrade of a large Cluster is over it
    cluster: shop
    kubernetesVersion: v1.34.1
    apply: server
    expect:
      - refused: up to 51 machines are at risk
  - name: an override approves that upgrade
    cluster: shop
    kubernetesVersion: v1.34.1
    set:
      - {path: metadata.annotations, value: {capiwasm/override: "replace-budget: CHG-1234"}}
    apply: server
    expect:
      - warns: replace-budget
