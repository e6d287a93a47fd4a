# yaml-language-server: $schema=../schemas/profile.json
version: 1
provider: k0smotron
versions: ">=2.1.0 <2.2.0"
evidence: read
source: k0sproject/k0smotron@3897bbe
# The webhooks refuse an upgrade that skips a minor version. That needs no rule, as Cluster API never sends one.
kinds:
  - &machines
    kind: K0sControlPlane
    group: controlplane.cluster.x-k8s.io
    apiVersions: [v1beta2]
    contract: v1beta2
    edit: allowed
    defaults:
      - &strategy {path: updateStrategy, value: InPlace}
      - &folder {path: k0sConfigSpec.k0sInstallDir, value: /usr/local/bin, ifParent: true}
      - &hostname {path: k0sConfigSpec.useSystemHostname, value: false, ifParent: true}
      - &replicas {path: replicas, value: 1, in: object}
      # The controller fills these in on both sides before it compares: internal/controller/controlplane/helper.go:319.
      - &url {path: k0sConfigSpec.downloadURL, value: "https://get.k0s.sh", over: empty, in: comparison}
      - &tunneling {path: k0sConfigSpec.tunneling.enabled, value: false, in: comparison}
      - &mode {path: k0sConfigSpec.tunneling.mode, value: tunnel, over: empty, in: comparison}
      - &server-port {path: k0sConfigSpec.tunneling.serverNodePort, value: 31700, over: empty, in: comparison}
      - &tunnel-port {path: k0sConfigSpec.tunneling.tunnelingNodePort, value: 31443, over: empty, in: comparison}
      - {path: k0sConfigSpec.provisioner.platform, value: linux, over: empty, in: comparison}
      - {path: k0sConfigSpec.provisioner.type, value: cloud-config, over: empty, in: comparison}
    checks:
      - paths: [updateStrategy, k0sConfigSpec.args]
        when: self.updateStrategy == 'Recreate' && '--single' in self.k0sConfigSpec.args
        why: a control plane with the argument --single cannot be recreated
        source: api/controlplane/v1beta2/k0s_controlplane_webhook.go:159
    arguments:
      kube-apiserver: [k0sConfigSpec.k0s.spec.api.extraArgs]
      kube-controller-manager: [k0sConfigSpec.k0s.spec.controllerManager.extraArgs]
      kube-scheduler: [k0sConfigSpec.k0s.spec.scheduler.extraArgs]
    changes:
      - paths: ["@version"]
        when: new.updateStrategy == 'InPlace'
        effect: restarted
        why: Autopilot upgrades k0s on the machines that exist
        source: internal/controller/controlplane/inplace.go:54
      - paths: [k0sConfigSpec.k0s.spec.storage, k0sConfigSpec.k0s.spec.network.controlPlaneLoadBalancing]
        effect: ignored
        why: it is left out of the dynamic configuration, so only machines that are made later get it
        source: internal/util/dynamic_config.go:38
      - paths: [k0sConfigSpec.k0s]
        effect: inPlace
        source: internal/util/dynamic_config.go:31
      # This holds under every updateStrategy.
      - paths: ["@version", "@machineTemplate", k0sConfigSpec]
        effect: replaced
        source: internal/controller/controlplane/helper.go:301-312
      - paths: [replicas, updateStrategy, kubeconfigSecretMetadata, machineTemplate.metadata]
        effect: inPlace

  - <<: *machines
    apiVersions: [v1beta1]
    contract: v1beta1
    defaults: [*strategy, *folder, *hostname, *replicas, *url, *tunneling, *mode, *server-port, *tunnel-port]

  # Its control plane is a StatefulSet. The images that the CRD fills in change with each release, and are left out.
  - &hosted
    kind: K0smotronControlPlane
    group: controlplane.cluster.x-k8s.io
    apiVersions: [v1beta2]
    contract: v1beta2
    edit: allowed
    defaults:
      - {path: storage.type, value: etcd, ifParent: true}
      - {path: persistence.type, value: emptyDir, ifParent: true}
      - &claims {path: persistence.autoDeletePVCs, value: false, ifParent: true}
      - &count {path: replicas, value: 1}
      - &ingress {path: ingress.port, value: 443, ifParent: true}
      - &api {path: service.apiPort, value: 30443}
      - &konnectivity {path: service.konnectivityPort, value: 30132}
      - &service {path: service.type, value: ClusterIP}
    arguments:
      kube-apiserver: [k0sConfig.spec.api.extraArgs]
      kube-controller-manager: [k0sConfig.spec.controllerManager.extraArgs]
      kube-scheduler: [k0sConfig.spec.scheduler.extraArgs]
    changes:
      - paths: [replicas]
        when: new.?storage.?type.orValue('') == 'nats'
        effect: refused
        why: a control plane with NATS storage cannot be scaled
        source: api/k0smotron.io/v1beta2/k0smotroncluster_webhook.go:72
      - paths: [storage.type, storage.kine, remoteHostCluster]
        effect: unknown
        why: &data the control plane would start on other storage, and the provider does not move its data
    otherwise: inPlace

  - <<: *hosted
    apiVersions: [v1beta1]
    contract: v1beta1
    defaults: [{path: persistence.type, value: emptyDir}, *claims, *count, *ingress, *api, *konnectivity, *service]
    changes:
      - {paths: [kineDataSourceURL, kineDataSourceSecretName, kubeconfigRef], effect: unknown, why: *data}

  - &workers
    kind: K0sWorkerConfig
    group: bootstrap.cluster.x-k8s.io
    apiVersions: [v1beta2]
    edit: allowed
    defaults:
      - &worker-folder {path: k0sInstallDir, value: /usr/local/bin}
      - &worker-hostname {path: useSystemHostname, value: false}
      - {path: provisioner.platform, value: linux, ifParent: true}
      - {path: provisioner.type, value: cloud-config, ifParent: true}

  - <<: *workers
    apiVersions: [v1beta1]
    defaults: [*worker-folder, *worker-hostname]
