# yaml-language-server: $schema=../../schemas/suite.json
version: 1
config: after/capiwasm.yaml
cluster: shop-eu
tests:
  - name: every worker knows the time
    cluster: "*"
    expect:
      - {kind: KubeadmConfigTemplate, path: spec.template.spec.ntp.servers, contains: ntp.example.com}

  - name: production workers show the banner
    expect:
      - role: MachineDeployment/general/bootstrap
        path: spec.template.spec.files[path=/etc/motd].content
        equals: Authorised use only.

  - name: scaling replaces no machine
    replicas: {general: 80}
    expect:
      - replaces: []

  - name: a flag for one pool spares the control plane
    overrides: {general: {kubeletArgs: {v: "4"}}}
    expect:
      - replaces: [MachineDeployment/general]

  - name: a bad proxy is refused
    variables: {kubeadm: {proxy: {http: not a url}}}
    expect:
      - refused: proxy
