# yaml-language-server: $schema=../schemas/profile.json
version: 1
provider: rke2
versions: ">=0.25.0 <0.26.0"
evidence: read
source: rancher/cluster-api-provider-rke2@c8a3286
kinds:
  - kind: RKE2ControlPlane
    group: controlplane.cluster.x-k8s.io
    apiVersions: [v1beta1, v1beta2]
    contract: v1beta2
    edit: likeObject
    defaults: &defaults
      - {path: agentConfig.format, value: cloud-config, over: empty, source: "bootstrap/api/v1beta2/rke2config_webhook.go:79"}
    checks:
      - paths: [serverConfig.cniMultusEnable]
        when: self.serverConfig.cniMultusEnable && self.serverConfig.?cni.orValue('') == ''
        why: Multus needs a serverConfig.cni beside it
        source: controlplane/api/v1beta2/rke2controlplane_webhook.go
    arguments:
      kube-apiserver: [serverConfig.kubeAPIServer.extraArgs]
      kube-controller-manager: [serverConfig.kubeControllerManager.extraArgs]
      kube-scheduler: [serverConfig.kubeScheduler.extraArgs]
      kubelet: [agentConfig.kubelet.extraArgs]
    changes:
      - paths: [registrationMethod]
        when: before != null && before != ''
        effect: refused
        why: it is fixed once set
        source: controlplane/api/v1beta2/rke2controlplane_webhook.go:143
      - paths: ["@version", "@machineTemplate", serverConfig, agentConfig, files, preRKE2Commands, postRKE2Commands,
                privateRegistriesConfig, gzipUserData]
        effect: replaced
        source: pkg/rke2/machine_filters.go
      - paths: [manifestsConfigMapReference, registrationAddress, registrationMethod]
        effect: ignored
        why: only machines that are made later read it
        source: bootstrap/internal/controllers/rke2config_controller.go:457,510
      - paths: [replicas, rolloutStrategy, remediationStrategy, machineTemplate.metadata, machineTemplate.spec.deletion,
                # v1beta1 has the timeouts here.
                machineTemplate.nodeDrainTimeout, machineTemplate.nodeVolumeDetachTimeout,
                machineTemplate.nodeDeletionTimeout, nodeDrainTimeout]
        effect: inPlace
        source: pkg/rke2/control_plane.go:693
      - {paths: [infrastructureRef], effect: unknown, why: it is the deprecated twin of the reference that Cluster API sets}

  - kind: RKE2Config
    group: bootstrap.cluster.x-k8s.io
    apiVersions: [v1beta1, v1beta2]
    edit: allowed
    defaults: *defaults
    arguments:
      kubelet: [agentConfig.kubelet.extraArgs]
