# yaml-language-server: $schema=../../schemas/suite.json
version: 1
inputs: [after]
tests:
  - name: the plugin does what the inline patches did
    expect:
      - sameAs: [before]

  - name: moving the API server's names too would replace the control plane
    set:
      - {kind: ClusterClass, path: "spec.patches[name=apiNames]", value: null}
    variables:
      kubeadm: {extraSANs: [shop.example.com, api.example.com]}
    expect:
      - replaces: [control-plane]
      - role: control-plane
        path: spec.kubeadmConfigSpec.clusterConfiguration.apiServer.certSANs
        equals: [localhost, 127.0.0.1, api.example.com, shop.example.com]
