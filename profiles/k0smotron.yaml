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
      - {path: k0sConfigSpec.k0sInstallDir, value: /usr/local/bin, ifParent: true}
      - {path: k0sConfigSpec.provisioner.platform, value: linux, ifParent: true}
      - {path: k0sConfigSpec.provisioner.type, value: cloud-config, ifParent: true}
      - {path: k0sConfigSpec.tunneling.enabled, value: false, ifParent: true}
      - {path: k0sConfigSpec.tunneling.mode, value: tunnel, ifParent: true}
      - {path: k0sConfigSpec.tunneling.serverNodePort, value: 31700, ifParent: true}
      - {path: k0sConfigSpec.tunneling.tunnelingNodePort, value: 31443, ifParent: true}
      - {path: k0sConfigSpec.useSystemHostname, value: false, ifParent: true}
      - {path: replicas, value: 1, in: object}
      - {path: updateStrategy, value: InPlace}
      # The controller fills these in on both sides before it compares: internal/controller/controlplane/helper.go:319.
      - &folder {path: k0sConfigSpec.k0sInstallDir, value: /usr/local/bin, over: empty, in: comparison}
      - &hostname {path: k0sConfigSpec.useSystemHostname, value: false, in: comparison}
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
    defaults:
      - {path: k0sConfigSpec.k0sInstallDir, value: /usr/local/bin, ifParent: true}
      - {path: k0sConfigSpec.tunneling.enabled, value: false, ifParent: true}
      - {path: k0sConfigSpec.tunneling.mode, value: tunnel, ifParent: true}
      - {path: k0sConfigSpec.tunneling.serverNodePort, value: 31700, ifParent: true}
      - {path: k0sConfigSpec.tunneling.tunnelingNodePort, value: 31443, ifParent: true}
      - {path: k0sConfigSpec.useSystemHostname, value: false, ifParent: true}
      - {path: replicas, value: 1, in: object}
      - {path: updateStrategy, value: InPlace}
      - *folder
      - *hostname
      - *url
      - *tunneling
      - *mode
      - *server-port
      - *tunnel-port

  # Its control plane is a StatefulSet.
  - &hosted
    kind: K0smotronControlPlane
    group: controlplane.cluster.x-k8s.io
    apiVersions: [v1beta2]
    contract: v1beta2
    edit: allowed
    defaults:
      - {path: image, value: quay.io/k0sproject/k0s}
      - {path: ingress.port, value: 443, ifParent: true}
      - {path: manifests.*.azureDisk.fsType, value: ext4, ifParent: true}
      - {path: manifests.*.azureDisk.readOnly, value: false, ifParent: true}
      - {path: manifests.*.cephfs.secretRef.name, value: "", ifParent: true}
      - {path: manifests.*.cinder.secretRef.name, value: "", ifParent: true}
      - {path: manifests.*.configMap.name, value: "", ifParent: true}
      - {path: manifests.*.csi.nodePublishSecretRef.name, value: "", ifParent: true}
      - {path: manifests.*.flexVolume.secretRef.name, value: "", ifParent: true}
      - {path: manifests.*.iscsi.iscsiInterface, value: default, ifParent: true}
      - {path: manifests.*.iscsi.secretRef.name, value: "", ifParent: true}
      - {path: manifests.*.projected.sources.*.configMap.name, value: "", ifParent: true}
      - {path: manifests.*.projected.sources.*.secret.name, value: "", ifParent: true}
      - {path: manifests.*.rbd.keyring, value: /etc/ceph/keyring, ifParent: true}
      - {path: manifests.*.rbd.pool, value: rbd, ifParent: true}
      - {path: manifests.*.rbd.secretRef.name, value: "", ifParent: true}
      - {path: manifests.*.rbd.user, value: admin, ifParent: true}
      - {path: manifests.*.scaleIO.fsType, value: xfs, ifParent: true}
      - {path: manifests.*.scaleIO.secretRef.name, value: "", ifParent: true}
      - {path: manifests.*.scaleIO.storageMode, value: ThinProvisioned, ifParent: true}
      - {path: manifests.*.storageos.secretRef.name, value: "", ifParent: true}
      - {path: monitoring.prometheusImage, value: "quay.io/k0sproject/prometheus:v2.44.0", ifParent: true}
      - {path: monitoring.proxyImage, value: "nginx:1.19.10", ifParent: true}
      - {path: mounts.*.azureDisk.fsType, value: ext4, ifParent: true}
      - {path: mounts.*.azureDisk.readOnly, value: false, ifParent: true}
      - {path: mounts.*.cephfs.secretRef.name, value: "", ifParent: true}
      - {path: mounts.*.cinder.secretRef.name, value: "", ifParent: true}
      - {path: mounts.*.configMap.name, value: "", ifParent: true}
      - {path: mounts.*.csi.nodePublishSecretRef.name, value: "", ifParent: true}
      - {path: mounts.*.flexVolume.secretRef.name, value: "", ifParent: true}
      - {path: mounts.*.iscsi.iscsiInterface, value: default, ifParent: true}
      - {path: mounts.*.iscsi.secretRef.name, value: "", ifParent: true}
      - {path: mounts.*.projected.sources.*.configMap.name, value: "", ifParent: true}
      - {path: mounts.*.projected.sources.*.secret.name, value: "", ifParent: true}
      - {path: mounts.*.rbd.keyring, value: /etc/ceph/keyring, ifParent: true}
      - {path: mounts.*.rbd.pool, value: rbd, ifParent: true}
      - {path: mounts.*.rbd.secretRef.name, value: "", ifParent: true}
      - {path: mounts.*.rbd.user, value: admin, ifParent: true}
      - {path: mounts.*.scaleIO.fsType, value: xfs, ifParent: true}
      - {path: mounts.*.scaleIO.secretRef.name, value: "", ifParent: true}
      - {path: mounts.*.scaleIO.storageMode, value: ThinProvisioned, ifParent: true}
      - {path: mounts.*.storageos.secretRef.name, value: "", ifParent: true}
      - {path: persistence.autoDeletePVCs, value: false, ifParent: true}
      - {path: persistence.type, value: emptyDir, ifParent: true}
      - {path: remoteHostCluster.kubeconfigRef.key, value: value, ifParent: true}
      - {path: replicas, value: 1}
      - {path: service, value: {apiPort: 30443, konnectivityPort: 30132, type: ClusterIP}}
      - {path: service.apiPort, value: 30443, ifParent: true}
      - {path: service.konnectivityPort, value: 30132, ifParent: true}
      - {path: service.type, value: ClusterIP, ifParent: true}
      - {path: storage.etcd, value: {image: "quay.io/k0sproject/etcd:v3.7.1", persistence: {}}, ifParent: true}
      - {path: storage.etcd.autoDeletePVCs, value: false, ifParent: true}
      - {path: storage.etcd.defragJob.enabled, value: false, ifParent: true}
      - {path: storage.etcd.defragJob.image, value: "ghcr.io/ahrtr/etcd-defrag:v0.16.0", ifParent: true}
      - {path: storage.etcd.defragJob.rule, value: "dbQuotaUsage > 0.8 || dbSize - dbSizeInUse > 200*1024*1024", ifParent: true}
      - {path: storage.etcd.defragJob.schedule, value: "0 12 * * *", ifParent: true}
      - {path: storage.etcd.image, value: "quay.io/k0sproject/etcd:v3.7.1", ifParent: true}
      - {path: storage.etcd.persistence.size, value: "1Gi", ifParent: true}
      - {path: storage.nats.persistence.size, value: "1Gi", ifParent: true}
      - {path: storage.type, value: etcd, ifParent: true}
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
    defaults:
      - {path: etcd, value: {image: "quay.io/k0sproject/etcd:v3.7.1", persistence: {}}}
      - {path: etcd.autoDeletePVCs, value: false, ifParent: true}
      - {path: etcd.defragJob.enabled, value: false, ifParent: true}
      - {path: etcd.defragJob.image, value: "ghcr.io/ahrtr/etcd-defrag:v0.16.0", ifParent: true}
      - {path: etcd.defragJob.rule, value: "dbQuotaUsage > 0.8 || dbSize - dbSizeInUse > 200*1024*1024", ifParent: true}
      - {path: etcd.defragJob.schedule, value: "0 12 * * *", ifParent: true}
      - {path: etcd.image, value: "quay.io/k0sproject/etcd:v3.7.1", ifParent: true}
      - {path: etcd.persistence.size, value: "1Gi", ifParent: true}
      - {path: image, value: quay.io/k0sproject/k0s}
      - {path: ingress.port, value: 443, ifParent: true}
      - {path: kubeconfigRef.key, value: value, ifParent: true}
      - {path: manifests.*.azureDisk.fsType, value: ext4, ifParent: true}
      - {path: manifests.*.azureDisk.readOnly, value: false, ifParent: true}
      - {path: manifests.*.cephfs.secretRef.name, value: "", ifParent: true}
      - {path: manifests.*.cinder.secretRef.name, value: "", ifParent: true}
      - {path: manifests.*.configMap.name, value: "", ifParent: true}
      - {path: manifests.*.csi.nodePublishSecretRef.name, value: "", ifParent: true}
      - {path: manifests.*.flexVolume.secretRef.name, value: "", ifParent: true}
      - {path: manifests.*.iscsi.iscsiInterface, value: default, ifParent: true}
      - {path: manifests.*.iscsi.secretRef.name, value: "", ifParent: true}
      - {path: manifests.*.projected.sources.*.configMap.name, value: "", ifParent: true}
      - {path: manifests.*.projected.sources.*.secret.name, value: "", ifParent: true}
      - {path: manifests.*.rbd.keyring, value: /etc/ceph/keyring, ifParent: true}
      - {path: manifests.*.rbd.pool, value: rbd, ifParent: true}
      - {path: manifests.*.rbd.secretRef.name, value: "", ifParent: true}
      - {path: manifests.*.rbd.user, value: admin, ifParent: true}
      - {path: manifests.*.scaleIO.fsType, value: xfs, ifParent: true}
      - {path: manifests.*.scaleIO.secretRef.name, value: "", ifParent: true}
      - {path: manifests.*.scaleIO.storageMode, value: ThinProvisioned, ifParent: true}
      - {path: manifests.*.storageos.secretRef.name, value: "", ifParent: true}
      - {path: monitoring.prometheusImage, value: "quay.io/k0sproject/prometheus:v2.44.0", ifParent: true}
      - {path: monitoring.proxyImage, value: "nginx:1.19.10", ifParent: true}
      - {path: mounts.*.azureDisk.fsType, value: ext4, ifParent: true}
      - {path: mounts.*.azureDisk.readOnly, value: false, ifParent: true}
      - {path: mounts.*.cephfs.secretRef.name, value: "", ifParent: true}
      - {path: mounts.*.cinder.secretRef.name, value: "", ifParent: true}
      - {path: mounts.*.configMap.name, value: "", ifParent: true}
      - {path: mounts.*.csi.nodePublishSecretRef.name, value: "", ifParent: true}
      - {path: mounts.*.flexVolume.secretRef.name, value: "", ifParent: true}
      - {path: mounts.*.iscsi.iscsiInterface, value: default, ifParent: true}
      - {path: mounts.*.iscsi.secretRef.name, value: "", ifParent: true}
      - {path: mounts.*.projected.sources.*.configMap.name, value: "", ifParent: true}
      - {path: mounts.*.projected.sources.*.secret.name, value: "", ifParent: true}
      - {path: mounts.*.rbd.keyring, value: /etc/ceph/keyring, ifParent: true}
      - {path: mounts.*.rbd.pool, value: rbd, ifParent: true}
      - {path: mounts.*.rbd.secretRef.name, value: "", ifParent: true}
      - {path: mounts.*.rbd.user, value: admin, ifParent: true}
      - {path: mounts.*.scaleIO.fsType, value: xfs, ifParent: true}
      - {path: mounts.*.scaleIO.secretRef.name, value: "", ifParent: true}
      - {path: mounts.*.scaleIO.storageMode, value: ThinProvisioned, ifParent: true}
      - {path: mounts.*.storageos.secretRef.name, value: "", ifParent: true}
      - {path: persistence, value: {type: emptyDir}}
      - {path: persistence.autoDeletePVCs, value: false, ifParent: true}
      - {path: persistence.type, value: emptyDir, ifParent: true}
      - {path: replicas, value: 1}
      - {path: service, value: {apiPort: 30443, konnectivityPort: 30132, type: ClusterIP}}
      - {path: service.apiPort, value: 30443, ifParent: true}
      - {path: service.konnectivityPort, value: 30132, ifParent: true}
      - {path: service.type, value: ClusterIP, ifParent: true}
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
