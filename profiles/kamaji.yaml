# yaml-language-server: $schema=../schemas/profile.json
version: 1
provider: kamaji
versions: ">=0.19.0 <0.21.0"
evidence: read
source: clastix/cluster-api-control-plane-provider-kamaji@b26279a
kinds:
  # The controller copies the spec to a TenantControlPlane, whose Pods are the control plane.
  - &control-plane
    kind: KamajiControlPlane
    group: controlplane.cluster.x-k8s.io
    apiVersions: [v1alpha2]
    contract: v1beta2
    edit: allowed
    edits:
      - &username
        paths: [dataStoreUsername]
        when: before != null && after != null
        effect: refused
        why: it is fixed once set
        source: config/crd/bases/controlplane.cluster.x-k8s.io_kamajicontrolplanes.yaml
      - &class
        paths: [network.loadBalancerConfig.loadBalancerClass]
        when: has(old.network.loadBalancerConfig) && has(new.network.loadBalancerConfig)
        effect: refused
        why: a Service keeps the load balancer class that it was made with
        source: config/crd/bases/controlplane.cluster.x-k8s.io_kamajicontrolplanes.yaml
    defaults:
      - {path: addons.konnectivity.agent, value: {image: registry.k8s.io/kas-network-proxy/proxy-agent, mode: DaemonSet}, ifParent: true}
      - {path: addons.konnectivity.agent.hostNetwork, value: false, ifParent: true}
      - {path: addons.konnectivity.agent.image, value: registry.k8s.io/kas-network-proxy/proxy-agent, ifParent: true}
      - {path: addons.konnectivity.agent.mode, value: DaemonSet, ifParent: true}
      - {path: addons.konnectivity.agent.tolerations, value: [{key: CriticalAddonsOnly, operator: Exists}], ifParent: true}
      - {path: addons.konnectivity.server, value: {image: registry.k8s.io/kas-network-proxy/proxy-server, port: 8132}, ifParent: true}
      - {path: addons.konnectivity.server.image, value: registry.k8s.io/kas-network-proxy/proxy-server, ifParent: true}
      - {path: deployment.extraContainers.*.env.*.valueFrom.configMapKeyRef.name, value: "", ifParent: true}
      - {path: deployment.extraContainers.*.env.*.valueFrom.fileKeyRef.optional, value: false, ifParent: true}
      - {path: deployment.extraContainers.*.env.*.valueFrom.secretKeyRef.name, value: "", ifParent: true}
      - {path: deployment.extraContainers.*.envFrom.*.configMapRef.name, value: "", ifParent: true}
      - {path: deployment.extraContainers.*.envFrom.*.secretRef.name, value: "", ifParent: true}
      - {path: deployment.extraContainers.*.livenessProbe.grpc.service, value: "", ifParent: true}
      - {path: deployment.extraContainers.*.ports.*.protocol, value: TCP}
      - {path: deployment.extraContainers.*.readinessProbe.grpc.service, value: "", ifParent: true}
      - {path: deployment.extraContainers.*.startupProbe.grpc.service, value: "", ifParent: true}
      - {path: deployment.extraInitContainers.*.env.*.valueFrom.configMapKeyRef.name, value: "", ifParent: true}
      - {path: deployment.extraInitContainers.*.env.*.valueFrom.fileKeyRef.optional, value: false, ifParent: true}
      - {path: deployment.extraInitContainers.*.env.*.valueFrom.secretKeyRef.name, value: "", ifParent: true}
      - {path: deployment.extraInitContainers.*.envFrom.*.configMapRef.name, value: "", ifParent: true}
      - {path: deployment.extraInitContainers.*.envFrom.*.secretRef.name, value: "", ifParent: true}
      - {path: deployment.extraInitContainers.*.livenessProbe.grpc.service, value: "", ifParent: true}
      - {path: deployment.extraInitContainers.*.ports.*.protocol, value: TCP}
      - {path: deployment.extraInitContainers.*.readinessProbe.grpc.service, value: "", ifParent: true}
      - {path: deployment.extraInitContainers.*.startupProbe.grpc.service, value: "", ifParent: true}
      - {path: deployment.extraVolumes.*.azureDisk.fsType, value: ext4, ifParent: true}
      - {path: deployment.extraVolumes.*.azureDisk.readOnly, value: false, ifParent: true}
      - {path: deployment.extraVolumes.*.cephfs.secretRef.name, value: "", ifParent: true}
      - {path: deployment.extraVolumes.*.cinder.secretRef.name, value: "", ifParent: true}
      - {path: deployment.extraVolumes.*.configMap.name, value: "", ifParent: true}
      - {path: deployment.extraVolumes.*.csi.nodePublishSecretRef.name, value: "", ifParent: true}
      - {path: deployment.extraVolumes.*.flexVolume.secretRef.name, value: "", ifParent: true}
      - {path: deployment.extraVolumes.*.iscsi.iscsiInterface, value: default, ifParent: true}
      - {path: deployment.extraVolumes.*.iscsi.secretRef.name, value: "", ifParent: true}
      - {path: deployment.extraVolumes.*.projected.sources.*.configMap.name, value: "", ifParent: true}
      - {path: deployment.extraVolumes.*.projected.sources.*.secret.name, value: "", ifParent: true}
      - {path: deployment.extraVolumes.*.rbd.keyring, value: /etc/ceph/keyring, ifParent: true}
      - {path: deployment.extraVolumes.*.rbd.pool, value: rbd, ifParent: true}
      - {path: deployment.extraVolumes.*.rbd.secretRef.name, value: "", ifParent: true}
      - {path: deployment.extraVolumes.*.rbd.user, value: admin, ifParent: true}
      - {path: deployment.extraVolumes.*.scaleIO.fsType, value: xfs, ifParent: true}
      - {path: deployment.extraVolumes.*.scaleIO.secretRef.name, value: "", ifParent: true}
      - {path: deployment.extraVolumes.*.scaleIO.storageMode, value: ThinProvisioned, ifParent: true}
      - {path: deployment.extraVolumes.*.storageos.secretRef.name, value: "", ifParent: true}
      - {path: kubelet, value: {cgroupfs: systemd, preferredAddressTypes: [InternalIP, ExternalIP, Hostname]}}
      - {path: kubelet.preferredAddressTypes, value: [InternalIP, ExternalIP, Hostname], ifParent: true}
      - {path: network, value: {serviceType: LoadBalancer}}
      - {path: network.additionalServicePorts.*.protocol, value: TCP}
      - {path: network.serviceType, value: LoadBalancer, ifParent: true}
      - {path: registry, value: registry.k8s.io}
      - {path: replicas, value: 2, in: object}
    arguments:
      kube-apiserver: [apiServer.extraArgs]
      kube-controller-manager: [controllerManager.extraArgs]
      kube-scheduler: [scheduler.extraArgs]
    changes:
      - *username
      - *class
      - paths: [dataStoreName, dataStoreSchema, dataStoreUsername]
        when: after == null
        effect: ignored
        why: the TenantControlPlane keeps the value that it has
        source: controllers/kamajicontrolplane_controller_tcp.go:103-110
      - paths: [dataStoreSchema]
        when: before != null
        effect: refused
        why: &tenant the TenantControlPlane holds it fixed, so the control plane would stop following its spec
        source: clastix/kamaji@ddbabd8 api/v1alpha1/tenantcontrolplane_types.go:519
      - paths: [dataStoreSchema, dataStoreUsername]
        effect: unknown
        why: the TenantControlPlane has chosen a value of its own, and refuses any other
      - paths: ["@cluster.clusterNetwork.serviceDomain"]
        when: "(before == null ? 'cluster.local' : before) != (after == null ? 'cluster.local' : after)"
        effect: refused
        why: *tenant
        source: clastix/kamaji@ddbabd8 api/v1alpha1/tenantcontrolplane_types.go:48
      - paths: [dataStoreName]
        effect: restarted
        why: Kamaji copies the cluster's data to the other datastore, and then restarts the control plane
        source: clastix/kamaji@ddbabd8 internal/resources/datastore/datastore_migrate.go
      - paths: [controlPlaneEndpoint, deployment.externalClusterReference]
        effect: unknown
        why: the control plane would move, and the nodes keep the endpoint that they were made with
    otherwise: inPlace

  # Only releases before v0.20.0 serve this version. Its fields were read at v0.19.0.
  - <<: *control-plane
    apiVersions: [v1alpha1]
    contract: v1beta1
