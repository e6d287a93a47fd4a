# yaml-language-server: $schema=../schemas/profile.json
#
# A defaulting webhook writes the whole Go type back. So it adds each field that the type always prints, such as
# `loadBalancer: {}`, even if it sets no default of its own.
version: 1
provider: gcp
versions: ">=1.12.0 <1.13.0"
evidence: tested
source: kubernetes-sigs/cluster-api-provider-gcp@v1.12.0
kinds:
  - kind: GCPCluster
    group: infrastructure.cluster.x-k8s.io
    apiVersions: [v1beta1]
    contract: v1beta1
    edit: refused
    defaults:
      - {path: controlPlaneEndpoint.host, value: ""}
      - {path: controlPlaneEndpoint.port, value: 0}
      - {path: loadBalancer, value: {}}
      - {path: network, value: {}}
      - &access {path: loadBalancer.internalLoadBalancer.internalAccess, value: Regional, ifParent: true}
      - &ports {path: network.minPortsPerVm, value: 64, ifParent: true}
      - &mtu {path: network.mtu, value: 1460, ifParent: true}
      - &managed {path: network.firewall.defaultRulesManagement, value: Managed, ifParent: true}
      - &direction {path: network.firewall.firewallRules.*.direction, value: Ingress}
      - &priority {path: network.firewall.firewallRules.*.priority, value: 1000}
      - &purpose {path: network.subnets.*.purpose, value: PRIVATE_RFC_1918}
      - &stack {path: network.subnets.*.stackType, value: IPV4_ONLY}
      # The CRD requires these, but the webhook has filled them in by then.
      - {path: project, value: ""}
      - {path: region, value: ""}
      - {path: credentialsRef.name, value: "", ifParent: true}
      - {path: credentialsRef.namespace, value: "", ifParent: true}
    changes:
      - paths: [project, region, credentialsRef, loadBalancer]
        effect: refused
        why: &fixed it cannot be set, changed or removed after the cluster is created
        source: webhooks/gcpcluster_webhook.go:78-99
      - &additions {paths: [network.subnets.*, network.firewall.firewallRules.*], when: before == null, effect: inPlace}
      - &createdOnce
        paths: [network.subnets, network.firewall.firewallRules]
        effect: ignored
        why: the provider creates a subnet or a firewall rule that is missing, but does not change or delete one that exists
        source: cloud/services/compute/subnets/reconcile.go:83, cloud/services/compute/firewalls/reconcile.go:39
      - paths: [additionalLabels, failureDomains, resourceManagerTags]
        effect: ignored
        why: only machines that are created later use it
        source: cloud/scope/machine.go:430,438

  - kind: GCPMachine
    group: infrastructure.cluster.x-k8s.io
    apiVersions: [v1beta1]
    contract: v1beta1
    edit: refused
    edits:
      - &offIsAbsent
        paths: [preemptible]
        when: before != true && after != true
        effect: inPlace
        why: the provider does not tell false from an absent field
    defaults:
      - {path: ipForwarding, value: Enabled}
    changes:
      - *offIsAbsent
      - paths: ["*"]
        effect: refused
        why: the webhook refuses even the dry run that Cluster API makes before it rotates a template, so a running Cluster's machines cannot change
        source: webhooks/gcpmachinetemplate_webhook.go:100

  - kind: GCPManagedCluster
    group: infrastructure.cluster.x-k8s.io
    apiVersions: [v1beta1]
    contract: v1beta1
    edit: refused
    defaults:
      - {path: controlPlaneEndpoint.host, value: "", in: object}
      - {path: controlPlaneEndpoint.port, value: 0, in: object}
      - {path: loadBalancer, value: {}, in: object}
      - {path: network, value: {}, in: object}
      - *access
      - *ports
      - *mtu
      - *managed
      - *direction
      - *priority
      - *purpose
      - *stack
      # The CRD requires these, but the webhook has filled them in by then.
      - {path: project, value: "", in: object}
      - {path: region, value: "", in: object}
      - {path: credentialsRef.name, value: "", ifParent: true, in: object}
      - {path: credentialsRef.namespace, value: "", ifParent: true, in: object}
    changes:
      - {paths: [project, region, credentialsRef], effect: refused, why: *fixed, source: "exp/webhooks/gcpmanagedcluster_webhook.go:85-99"}
      - *additions
      - *createdOnce

  - kind: GCPManagedControlPlane
    group: infrastructure.cluster.x-k8s.io
    apiVersions: [v1beta1]
    contract: v1beta1
    edit: likeObject
    defaults:
      - {path: clusterName, generated: true, over: empty, in: object, source: "exp/webhooks/gcpmanagedcontrolplane_webhook.go:70"}
      - {path: enableAutopilot, value: false}
      - {path: enableIdentityService, value: false}
      - {path: endpoint.host, value: "", in: object}
      - {path: endpoint.port, value: 0, in: object}
      # The CRD requires these, but the webhook has filled them in by then.
      - {path: location, value: ""}
      - {path: project, value: ""}
    changes:
      - paths: [clusterName, project, location, enableAutopilot]
        effect: refused
        why: *fixed
        source: exp/webhooks/gcpmanagedcontrolplane_webhook.go:147-168
      - paths: [controlPlaneVersion]
        when: has(old.version) && after != null
        effect: refused
        why: it cannot be set beside spec.version, which Cluster API sets
        source: exp/webhooks/gcpmanagedcontrolplane_webhook.go:185
      - paths: [loggingService, monitoringService]
        when: old.enableAutopilot && after != null
        effect: refused
        why: an Autopilot cluster cannot choose its logging or monitoring service
        source: exp/webhooks/gcpmanagedcontrolplane_webhook.go:175,180
      - paths: [monitoringService]
        when: after != null
        effect: unknown
        why: the provider sends the new value to GKE as the logging service
        source: cloud/services/container/clusters/reconcile.go:515
      - paths: ["@version", controlPlaneVersion, releaseChannel, master_authorized_networks_config]
        effect: inPlace
        source: cloud/services/container/clusters/reconcile.go:483-537
      - {paths: [loggingService], when: after != null, effect: inPlace, source: "cloud/services/container/clusters/reconcile.go:503"}
      - paths: ["*"]
        effect: ignored
        why: the provider sends it to GKE only when it creates the cluster
        source: cloud/services/container/clusters/reconcile.go:477

  - kind: GCPManagedMachinePool
    group: infrastructure.cluster.x-k8s.io
    apiVersions: [v1beta1]
    contract: v1beta1
    # The provider has a validating webhook for the template, but its manifests do not register it.
    edit: allowed
    defaults:
      - {path: nodeNetwork, value: {}}
      - {path: nodeSecurity.serviceAccount, value: {}}
      # The CRD requires these, but the webhook has filled them in by then.
      - {path: kubernetesTaints.*.key, value: ""}
      - {path: kubernetesTaints.*.value, value: ""}
    changes:
      - paths:
          - diskSizeGb
          - diskType
          - instanceType
          - localSsdCount
          - machineType
          - management
          - maxPodsPerNode
          - nodeNetwork.createPodRange
          - nodeNetwork.podRangeCidrBlock
          - nodeNetwork.podRangeName
          - nodePoolName
          - nodeSecurity
        effect: refused
        why: a pool keeps the value that it was created with, so add a new pool and remove this one
        source: exp/webhooks/gcpmanagedmachinepool_webhook.go:198-278
      - paths: ["@version"]
        effect: replaced
        why: GKE recreates each node to upgrade it
        source: cloud/services/container/nodepools/reconcile.go:358
      - paths: [additionalLabels, imageType, kubernetesLabels, kubernetesTaints, linuxNodeConfig, nodeLocations, nodeNetwork.tags]
        effect: unknown
        why: the provider sends it to GKE as an update, and GKE decides whether that recreates the nodes
        source: cloud/services/container/nodepools/reconcile.go:366-410
      - {paths: [diskSizeGB], effect: ignored, why: the provider sends it to GKE only when it creates the pool}
      - {paths: ["@bootstrap"], effect: ignored, why: GKE sets up its nodes without a bootstrap config}
      - {paths: ["@failureDomains"], effect: ignored, why: GKE takes a pool's zones from its nodeLocations}
      - {paths: [providerIDList, scaling], effect: inPlace, source: "cloud/services/container/nodepools/reconcile.go:416"}

  - {kind: GKEConfig, group: bootstrap.cluster.x-k8s.io, apiVersions: [v1beta1], contract: v1beta1, edit: allowed}
