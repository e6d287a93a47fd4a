# yaml-language-server: $schema=../../../schemas/suite.json
version: 1
inputs: [class.yaml, cluster.yaml]
tests:
  - name: the variables reach the machines that they are for
    expect:
      - warns: false
      - role: control-plane
        path: spec.kubeadmConfigSpec.clusterConfiguration.apiServer.certSANs
        equals: [localhost, 127.0.0.1, shop.example.com]
      - role: control-plane
        path: spec.kubeadmConfigSpec.files[path=/etc/kubernetes/admission.yaml].content
        matches: 'enforce: "?baseline'
      - kind: KubeadmConfigTemplate
        path: spec.template.spec.ntp
        equals: {enabled: true, servers: [ntp.example.com]}
      - kind: KubeadmConfigTemplate
        path: spec.template.spec.files[path=/etc/containerd/certs.d/docker.io/hosts.toml].content
        contains: https://mirror.example.com
      - kind: KubeadmConfigTemplate
        path: spec.template.spec.files
        lacks: {path: /etc/kubernetes/admission.yaml}

  - name: with no variable the plugin changes nothing
    variables: {kubeadm: null}
    overrides: {md-1: {kubeletArgs: null}}
    expect:
      - kind: KubeadmConfigTemplate
        path: spec.template.spec
        equals:
          joinConfiguration:
            nodeRegistration:
              kubeletExtraArgs: [{name: max-pods, value: "110"}]

  - name: an override replaces one pool
    overrides: {md-1: {kubeletArgs: {v: "4"}}}
    expect:
      - replaces: [MachineDeployment/md-1]
      - role: MachineDeployment/md-1/bootstrap
        path: spec.template.spec.joinConfiguration.nodeRegistration.kubeletExtraArgs
        equals: [{name: max-pods, value: "60"}, {name: v, value: "4"}]
      - role: MachineDeployment/md-0/bootstrap
        path: spec.template.spec.joinConfiguration.nodeRegistration.kubeletExtraArgs[name=v]
        absent: true

  - name: an audit log replaces only the control plane
    variables: {kubeadm: {audit: {maxAgeDays: 90}}}
    expect:
      - replaces: [control-plane]
      - role: control-plane
        path: spec.kubeadmConfigSpec.clusterConfiguration.apiServer.extraArgs[name=audit-log-maxage].value
        equals: "90"

  - name: a proxy replaces every machine, and is not used for the Cluster's own networks
    variables: {kubeadm: {proxy: {http: "http://proxy.example.com:3128"}}}
    expect:
      - replaces: [control-plane, MachineDeployment/md-0, MachineDeployment/md-1]
      - kind: KubeadmConfigTemplate
        path: spec.template.spec.files[path=/etc/systemd/system/kubelet.service.d/http-proxy.conf].content
        matches: 'NO_PROXY=.*192\.168\.0\.0/16,10\.128\.0\.0/12'

  - name: spelling out a default replaces nothing
    variables: {kubeadm: {podSecurity: {warn: restricted}}}
    expect:
      - replaces: []

  - name: a bad proxy is refused
    variables: {kubeadm: {proxy: {http: not a url}}}
    expect:
      - refused: KUB07
      - refused: proxy

  - name: a password in a proxy's URL is a warning
    variables: {kubeadm: {proxy: {http: "http://user:secret@proxy.example.com"}}}
    expect:
      - warns: KUB08

  - name: a template with one path twice is refused
    variables: {kubeadm: null}
    set:
      - kind: KubeadmConfigTemplate
        path: spec.template.spec.files
        value: [{path: /etc/motd, content: a}, {path: /etc/motd, content: b}]
    expect:
      - refused: KUB01b
