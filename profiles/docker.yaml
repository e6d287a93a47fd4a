# yaml-language-server: $schema=../schemas/profile.json
version: 1
provider: docker
versions: ">=1.13.0 <1.15.0"
evidence: read
source: kubernetes-sigs/cluster-api@v1.13.4, under test/infrastructure/docker
kinds:
  - &cluster
    kind: DockerCluster
    group: infrastructure.cluster.x-k8s.io
    apiVersions: [v1beta2]
    edit: refused
    defaults:
      - &port {path: controlPlaneEndpoint.port, value: 6443, over: empty, source: "internal/webhooks/dockercluster.go:79"}
      - &reference {path: loadBalancer.customHAProxyConfigTemplateRef.name, value: "", ifParent: true}
      - {path: failureDomains.*.controlPlane, value: false}
    changes:
      - paths: [failureDomains]
        effect: inPlace
        source: internal/controllers/backends/docker/dockercluster_backend.go:57
      - paths: [loadBalancer.imageRepository, loadBalancer.imageTag]
        effect: ignored
        why: &running the load balancer's container is made only once
        source: internal/controllers/backends/docker/dockercluster_backend.go:76
      - paths: [loadBalancer.customHAProxyConfigTemplateRef]
        effect: ignored
        why: &later the load balancer is configured again only when a control plane machine comes or goes
        source: internal/controllers/backends/docker/dockermachine_backend.go:550

  # A false controlPlane is stored, but v1beta1 does not show it.
  - <<: *cluster
    apiVersions: [v1beta1]
    defaults: [*port, *reference, {path: failureDomains.*.controlPlane, value: false, in: comparison}]

  - kind: DevCluster
    group: infrastructure.cluster.x-k8s.io
    apiVersions: [v1beta1, v1beta2]
    edit: refused
    defaults:
      - &backend {path: backend.docker, value: {}, when: "!self.?backend.?inMemory.hasValue()", source: "internal/webhooks/devcluster.go:79"}
      - {path: controlPlaneEndpoint.port, value: 6443, over: empty, when: has(self.backend.docker)}
      - {path: backend.docker.loadBalancer.customHAProxyConfigTemplateRef.name, value: "", ifParent: true}
      - {path: backend.docker.failureDomains.*.controlPlane, value: false}
    changes:
      - {paths: [backend.docker.failureDomains], effect: inPlace}
      - {paths: [backend.docker.loadBalancer.imageRepository, backend.docker.loadBalancer.imageTag], effect: ignored, why: *running}
      - {paths: [backend.docker.loadBalancer.customHAProxyConfigTemplateRef], effect: ignored, why: *later}

  - kind: DockerMachine
    group: infrastructure.cluster.x-k8s.io
    apiVersions: [v1beta1, v1beta2]
    edit: refused

  - kind: DevMachine
    group: infrastructure.cluster.x-k8s.io
    apiVersions: [v1beta1, v1beta2]
    edit: refused
    defaults:
      - {<<: *backend, source: "internal/webhooks/devmachine.go:80"}

  # A pool replaces a container whose image is not the one that it would now choose.
  - kind: DockerMachinePool
    group: infrastructure.cluster.x-k8s.io
    apiVersions: [v1beta1, v1beta2]
    edit: allowed
    changes:
      - paths: ["@version"]
        when: new.?template.?customImage.orValue('') != '' && old.?template.?customImage.orValue('') == new.template.customImage
        effect: ignored
        why: &custom the pool's customImage decides which Kubernetes its nodes run
        source: internal/controllers/dockermachinepool_controller_phases.go:372
      - {paths: ["@version", template.customImage], effect: replaced}
      - paths: ["@bootstrap", "@failureDomains", template.preLoadImages, template.extraMounts]
        effect: ignored
        why: &new only nodes that are made later get it
      - &written {paths: [providerID, providerIDList], effect: unknown, why: the provider writes this field itself}

  - kind: DevMachinePool
    group: infrastructure.cluster.x-k8s.io
    apiVersions: [v1beta2]
    edit: allowed
    changes:
      - paths: ["@version"]
        when: >-
          new.?backend.?docker.?customImage.orValue('') != ''
          && old.?backend.?docker.?customImage.orValue('') == new.backend.docker.customImage
        effect: ignored
        why: *custom
        source: internal/controllers/backends/docker/dockermachinepool_backend.go:513
      - {paths: ["@version", backend.docker.customImage], effect: replaced}
      - paths: ["@bootstrap", "@failureDomains", backend.docker.preLoadImages, backend.docker.extraMounts]
        effect: ignored
        why: *new
      - *written
