# yaml-language-server: $schema=../schemas/profile.json
version: 1
provider: k3s
versions: ">=0.3.0 <0.4.0"
evidence: tested
source: k3s-io/cluster-api-k3s@v0.3.1
kinds:
  - kind: KThreesControlPlane
    group: controlplane.cluster.x-k8s.io
    apiVersions: [v1beta2]
    contract: v1beta1
    edit: allowed
    # controlplane/api/v1beta2/kthreescontrolplane_webhook.go. The template has no webhook.
    defaults:
      - {path: replicas, value: 1, in: object}
      - {path: kthreesConfigSpec.agentConfig, value: {}, in: object}
      - {path: kthreesConfigSpec.serverConfig.cloudProviderName, value: external, in: object}
      - {path: kthreesConfigSpec.serverConfig.disableCloudController, value: true, in: object}
      - {path: machineTemplate.metadata, value: {}, in: object}
      - {path: remediationStrategy.retryPeriod, value: 0s, ifParent: true, in: object}
      # The CRD requires these, but the webhook has filled them in by then.
      - {path: version, value: "", in: object}
      - {path: kthreesConfigSpec.files.*.contentFrom.secret.key, value: "", ifParent: true, in: object}
      - {path: kthreesConfigSpec.files.*.contentFrom.secret.name, value: "", ifParent: true, in: object}
    arguments:
      kube-apiserver: [kthreesConfigSpec.serverConfig.kubeAPIServerArg]
      kube-controller-manager: [kthreesConfigSpec.serverConfig.kubeControllerManagerArgs]
      kube-scheduler: [kthreesConfigSpec.serverConfig.kubeSchedulerArgs]
      kubelet: [kthreesConfigSpec.agentConfig.kubeletArgs]
    changes:
      - paths: [kthreesConfigSpec.version]
        effect: ignored
        why: machines get their version from spec.version
        source: pkg/machinefilters/machine_filters.go
      - paths: [kthreesConfigSpec.agentConfig.airGapped, kthreesConfigSpec.serverConfig.disableExternalCloudProvider]
        when: before != true && after != true
        effect: inPlace
        why: the provider does not tell false from an absent field
      - {paths: ["@version", "@machineTemplate", kthreesConfigSpec], effect: replaced, source: pkg/machinefilters/machine_filters.go}
      - paths: [rolloutAfter]
        when: after != null && (before == null || timestamp(after) > timestamp(before))
        effect: replaced
        why: once that time has passed, the provider replaces each machine that is older
        source: pkg/k3s/control_plane.go:288
      - {paths: [machineTemplate.infrastructureRef.kind, machineTemplate.infrastructureRef.name], effect: replaced}
      - paths: [machineTemplate.infrastructureRef.apiVersion]
        when: before == null || after == null || before.split('/')[0] != after.split('/')[0]
        effect: replaced
      - {paths: [machineTemplate, remediationStrategy, replicas, rolloutAfter], effect: inPlace}

  - kind: KThreesConfig
    group: bootstrap.cluster.x-k8s.io
    apiVersions: [v1beta2]
    contract: v1beta1
    edit: allowed
    defaults:
      - {path: agentConfig, value: {}}
      - {path: serverConfig, value: {}}
      - {path: serverConfig.cloudProviderName, value: external, in: object}
      - {path: serverConfig.disableCloudController, value: true, in: object}
      # The CRD requires these, but the webhook has filled them in by then.
      - {path: files.*.contentFrom.secret.key, value: "", ifParent: true}
      - {path: files.*.contentFrom.secret.name, value: "", ifParent: true}
    arguments:
      kubelet: [agentConfig.kubeletArgs]
