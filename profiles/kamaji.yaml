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
      - {path: addons.konnectivity.agent, value: {}, ifParent: true}
      - {path: addons.konnectivity.agent.hostNetwork, value: false, ifParent: true}
      - {path: addons.konnectivity.agent.image, value: registry.k8s.io/kas-network-proxy/proxy-agent, ifParent: true}
      - {path: addons.konnectivity.agent.mode, value: DaemonSet, ifParent: true}
      - {path: addons.konnectivity.agent.tolerations, value: [{key: CriticalAddonsOnly, operator: Exists}], ifParent: true}
      - {path: addons.konnectivity.server, value: {port: 8132}, ifParent: true}
      - {path: addons.konnectivity.server.image, value: registry.k8s.io/kas-network-proxy/proxy-server, ifParent: true}
      - {path: kubelet, value: {cgroupfs: systemd}}
      - {path: kubelet.preferredAddressTypes, value: [InternalIP, ExternalIP, Hostname]}
      - {path: network.serviceType, value: LoadBalancer}
      - {path: network.additionalServicePorts.*.protocol, value: TCP}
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

  - <<: *control-plane
    apiVersions: [v1alpha1]
    contract: v1beta1
