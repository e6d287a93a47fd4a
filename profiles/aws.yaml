# yaml-language-server: $schema=../schemas/profile.json
#
# A defaulting webhook writes the whole Go type back. So besides the defaults that it means to set, it adds each
# field that the type always prints, such as `bastion.enabled: false`.
version: 1
provider: aws
versions: ">=2.11.0 <2.12.0"
evidence: tested
source: kubernetes-sigs/cluster-api-provider-aws@v2.11.1
kinds:
  - kind: AWSCluster
    group: infrastructure.cluster.x-k8s.io
    apiVersions: [v1beta2]
    contract: v1beta1
    edit: refused
    edits:
      - &offIsAbsent
        paths:
          - bastion.disableIngressRules
          - controlPlaneLoadBalancer.disableHostsRewrite
          - controlPlaneLoadBalancer.preserveClientIP
          - controlPlaneLoadBalancer.ingressRules.*.natGatewaysIPsSource
          - secondaryControlPlaneLoadBalancer.disableHostsRewrite
          - secondaryControlPlaneLoadBalancer.preserveClientIP
          - secondaryControlPlaneLoadBalancer.ingressRules.*.natGatewaysIPsSource
          - network.additionalControlPlaneIngressRules.*.natGatewaysIPsSource
          - network.additionalNodeIngressRules.*.natGatewaysIPsSource
          - network.subnets.*.isIpv6
          - network.vpc.emptyRoutesDefaultVPCSecurityGroup
        when: before != true && after != true
        effect: inPlace
        why: the provider does not tell false from an absent field
    lists:
      network.subnets: [id]
      controlPlaneLoadBalancer.additionalListeners: [port]
      secondaryControlPlaneLoadBalancer.additionalListeners: [port]
    defaults:
      - &identity {path: identityRef, value: {kind: AWSClusterControllerIdentity, name: default}, source: "api/v1beta2/defaults.go:58"}
      - &bastion {path: bastion.enabled, value: false}
      - &bastionRanges
        path: bastion.allowedCIDRBlocks
        value: [0.0.0.0/0, "::/0"]
        over: empty
        when: "!self.bastion.?disableIngressRules.orValue(false)"
        source: api/v1beta2/defaults.go:28
      - &host {path: controlPlaneEndpoint.host, value: ""}
      - &port {path: controlPlaneEndpoint.port, value: 0}
      - &calico
        path: network.cni
        value:
          cniIngressRules:
            - {description: bgp (calico), protocol: tcp, fromPort: 179, toPort: 179}
            - {description: IP-in-IP (calico), protocol: "4", fromPort: -1, toPort: 65535}
        source: api/v1beta2/defaults.go:36
      - &zoneSelection {path: network.vpc.availabilityZoneSelection, value: Ordered}
      - &zoneLimit {path: network.vpc.availabilityZoneUsageLimit, value: 3}
      - &subnetSchema {path: network.vpc.subnetSchema, value: PreferPrivate}
      - &privateSubnets {path: network.subnets.*.isPublic, value: false}
      - {path: controlPlaneLoadBalancer.scheme, value: internet-facing}
      - {path: controlPlaneLoadBalancer.loadBalancerType, value: classic}
      - {path: controlPlaneLoadBalancer.crossZoneLoadBalancing, value: false}
      - {path: controlPlaneLoadBalancer.additionalListeners.*.protocol, value: TCP}
      # The CRD's defaults come first, so the webhook's `internal` and `nlb` never apply.
      - {path: secondaryControlPlaneLoadBalancer.scheme, value: internet-facing, ifParent: true}
      - {path: secondaryControlPlaneLoadBalancer.loadBalancerType, value: classic, ifParent: true}
      - {path: secondaryControlPlaneLoadBalancer.crossZoneLoadBalancing, value: false, ifParent: true}
      - {path: secondaryControlPlaneLoadBalancer.additionalListeners.*.protocol, value: TCP}
      # The CRD requires these, but the webhook has filled them in by then.
      - {path: controlPlaneLoadBalancer.ingressRules.*.description, value: ""}
      - {path: controlPlaneLoadBalancer.ingressRules.*.fromPort, value: 0}
      - {path: controlPlaneLoadBalancer.ingressRules.*.toPort, value: 0}
      - {path: secondaryControlPlaneLoadBalancer.ingressRules.*.description, value: ""}
      - {path: secondaryControlPlaneLoadBalancer.ingressRules.*.fromPort, value: 0}
      - {path: secondaryControlPlaneLoadBalancer.ingressRules.*.toPort, value: 0}
      - {path: network.additionalControlPlaneIngressRules.*.description, value: ""}
      - {path: network.additionalControlPlaneIngressRules.*.fromPort, value: 0}
      - {path: network.additionalControlPlaneIngressRules.*.toPort, value: 0}
      - {path: network.additionalNodeIngressRules.*.description, value: ""}
      - {path: network.additionalNodeIngressRules.*.fromPort, value: 0}
      - {path: network.additionalNodeIngressRules.*.toPort, value: 0}
      - {path: network.cni.cniIngressRules.*.description, value: ""}
      - {path: network.cni.cniIngressRules.*.fromPort, value: 0}
      - {path: network.cni.cniIngressRules.*.toPort, value: 0}
      - {path: network.cni.cniIngressRules.*.protocol, value: ""}
    changes:
      - *offIsAbsent
      - &closedBastion
        paths: [bastion]
        when: after.?disableIngressRules.orValue(false) && after.?allowedCIDRBlocks.orValue([]).size() > 0
        effect: refused
        why: disableIngressRules cannot be true while allowedCIDRBlocks has ranges, and the provider filled those in earlier
        source: api/v1beta2/bastion.go
      - {paths: [region], effect: refused, why: a cluster cannot move to another region, source: "webhooks/awscluster_webhook.go:111"}
      - paths: [controlPlaneEndpoint]
        when: before.host != '' || before.port != 0
        effect: refused
        why: the API server's address is fixed once it is set
        source: webhooks/awscluster_webhook.go:131
      - id: AWN20a
        paths: [network.vpc.id]
        when: before != null && before != ''
        effect: refused
        why: a cluster cannot move to another VPC
        source: webhooks/awscluster_webhook.go:139
      - paths: [controlPlaneEndpoint, network.vpc.id]
        effect: unknown
        why: the controller has already written a value there, and the provider refuses any other
      - paths: ['@metadata.annotations["cluster.x-k8s.io/managed-by"]']
        when: after == null
        effect: refused
        why: the provider cannot take over infrastructure that something else manages
        source: webhooks/awscluster_webhook.go:159

      - paths: [secondaryControlPlaneLoadBalancer]
        when: after == null
        effect: refused
        why: the second load balancer cannot be removed
        source: webhooks/awscluster_webhook.go:204
      - paths: [secondaryControlPlaneLoadBalancer]
        when: before == null && after.scheme != 'internet-facing'
        effect: refused
        why: a second load balancer that is added later must be internet-facing
        source: webhooks/awscluster_webhook.go:194
      - {paths: [secondaryControlPlaneLoadBalancer], when: before == null, effect: inPlace}
      - paths:
          - controlPlaneLoadBalancer.scheme
          - controlPlaneLoadBalancer.name
          - controlPlaneLoadBalancer.targetGroupIPType
          - secondaryControlPlaneLoadBalancer.scheme
          - secondaryControlPlaneLoadBalancer.name
          - secondaryControlPlaneLoadBalancer.targetGroupIPType
        effect: refused
        why: a load balancer keeps the scheme, the name and the address family that it was created with
        source: webhooks/awscluster_webhook.go:212,221,241
      - paths: [controlPlaneLoadBalancer.healthCheckProtocol]
        when: old.controlPlaneLoadBalancer.loadBalancerType != 'classic'
        effect: refused
        why: &onlyClassic only a classic load balancer can change the protocol of its health check
        source: webhooks/awscluster_webhook.go:231
      - paths: [secondaryControlPlaneLoadBalancer.healthCheckProtocol]
        when: old.secondaryControlPlaneLoadBalancer.loadBalancerType != 'classic'
        effect: refused
        why: *onlyClassic
        source: webhooks/awscluster_webhook.go:231
      - paths: &types [controlPlaneLoadBalancer.loadBalancerType, secondaryControlPlaneLoadBalancer.loadBalancerType]
        when: before == 'disabled' || after == 'disabled'
        effect: refused
        why: a load balancer cannot be turned on or off after the cluster is created
        source: webhooks/awscluster_webhook.go:204
      - paths: *types
        effect: unknown
        why: the provider creates another load balancer, but the cluster's endpoint cannot move to its address
        source: controllers/awscluster_controller.go
      - paths:
          - controlPlaneLoadBalancer.additionalSecurityGroups
          - controlPlaneLoadBalancer.crossZoneLoadBalancing
          - controlPlaneLoadBalancer.healthCheckProtocol
          - controlPlaneLoadBalancer.ingressRules
          - secondaryControlPlaneLoadBalancer.additionalSecurityGroups
          - secondaryControlPlaneLoadBalancer.crossZoneLoadBalancing
          - secondaryControlPlaneLoadBalancer.ingressRules
        effect: inPlace
        source: pkg/cloud/services/elb/loadbalancer.go

      - &vpcRange
        paths: [network.vpc.cidrBlock]
        effect: ignored
        why: the VPC keeps its range, and the controller writes that range back
        source: pkg/cloud/services/network/vpc.go:59
      - &firstSubnets
        paths: [network.vpc.availabilityZoneSelection, network.vpc.availabilityZoneUsageLimit, network.vpc.subnetSchema]
        effect: ignored
        why: the provider reads it only when it creates a cluster's first subnets
        source: pkg/cloud/services/network/subnets.go:65
      - &additions
        paths: [network.subnets.*, network.vpc.secondaryCidrBlocks.*]
        when: before == null
        effect: inPlace
        source: pkg/cloud/services/network
      - &securityGroups
        paths:
          - network.additionalControlPlaneIngressRules
          - network.additionalNodeIngressRules
          - network.cni
          - network.nodePortIngressRuleCidrBlocks
          - bastion.allowedCIDRBlocks
          - bastion.disableIngressRules
        effect: inPlace
        source: pkg/cloud/services/securitygroup/securitygroups.go
      - &runningBastion
        paths: [bastion.ami, bastion.instanceType]
        when: old.bastion.enabled && new.bastion.enabled
        effect: ignored
        why: the provider never changes a bastion host that is running
        source: pkg/cloud/services/ec2/bastion.go:73
      - &laterMachines
        paths: [sshKeyName, imageLookupBaseOS, imageLookupFormat, imageLookupOrg]
        effect: ignored
        why: only machines that are created later use it
        source: pkg/cloud/services/ec2/instances.go
      - {paths: [additionalTags, bastion, identityRef], effect: inPlace}

  - kind: AWSMachine
    group: infrastructure.cluster.x-k8s.io
    apiVersions: [v1beta2]
    contract: v1beta1
    edit: refused
    edits:
      - paths: [instanceMetadataOptions]
        when: before == null
        effect: inPlace
        source: webhooks/awsmachinetemplate_webhook.go:272
      - paths: [cloudInit.insecureSkipSecretsManager]
        when: before != true && after != true
        effect: inPlace
        why: the provider does not tell false from an absent field
    # The template has no defaulting webhook, so spelling out what a machine gets by default replaces the machines.
    defaults:
      - {path: hostAffinity, value: default}
      - {path: ignition.storageType, value: ClusterObjectStore, ifParent: true}
      - {path: instanceMetadataOptions.httpEndpoint, value: enabled, ifParent: true}
      - {path: instanceMetadataOptions.httpProtocolIpv6, value: disabled, ifParent: true}
      - {path: instanceMetadataOptions.httpPutResponseHopLimit, value: 1, ifParent: true}
      - {path: instanceMetadataOptions.httpTokens, value: optional, ifParent: true}
      - {path: instanceMetadataOptions.instanceMetadataTags, value: disabled, ifParent: true}
    # The template's webhook accepts these, and the machine's refuses them.
    checks:
      - paths: [marketType, spotMarketOptions]
        when: self.marketType in ['OnDemand', 'CapacityBlock']
        why: only a Spot instance can have spotMarketOptions, so the provider creates no machine from this template
        source: webhooks/awsmachine_webhook.go:412
      - paths: [marketType]
        when: self.marketType == 'CapacityBlock' && !has(self.capacityReservationId)
        why: a capacity block needs a capacityReservationId, so the provider creates no machine from this template
        source: webhooks/awsmachine_webhook.go:418

  - kind: AWSManagedCluster
    group: infrastructure.cluster.x-k8s.io
    apiVersions: [v1beta2]
    contract: v1beta1
    edit: allowed
    changes:
      - &eksEndpoint
        paths: [controlPlaneEndpoint]
        effect: ignored
        why: the controller overwrites it with the address that EKS gave the cluster
        source: pkg/cloud/services/eks/cluster.go:102

  - kind: AWSManagedControlPlane
    group: controlplane.cluster.x-k8s.io
    apiVersions: [v1beta2]
    contract: v1beta1
    edit: likeObject
    edits:
      # The template's webhook lacks these two rules of the control plane's.
      - {paths: [eksClusterName, accessConfig], effect: inPlace, source: "controlplane/eks/webhooks/awsmanagedcontrolplanetemplate_webhook.go:92"}
    lists:
      network.subnets: [id]
    defaults:
      - {path: eksClusterName, generated: true, over: empty, in: object, source: "controlplane/eks/webhooks/awsmanagedcontrolplane_webhook.go:661"}
      - {path: bootstrapSelfManagedAddons, value: true}
      - {path: bootstrapSelfManagedAddons, value: true, over: any, in: object, source: "controlplane/eks/webhooks/awsmanagedcontrolplane_webhook.go:684"}
      - *identity
      - *bastion
      - *bastionRanges
      - *host
      - *port
      - *calico
      - *zoneSelection
      - *zoneLimit
      - *subnetSchema
      - *privateSubnets
      - {path: accessConfig.authenticationMode, value: config_map, ifParent: true}
      - {path: accessConfig.bootstrapClusterCreatorAdminPermissions, value: true, ifParent: true}
      - {path: accessEntries.*.type, value: standard}
      - {path: accessEntries.*.accessPolicies.*.accessScope.type, value: cluster, ifParent: true}
      - {path: addons.*.conflictResolution, value: overwrite}
      - {path: associateOIDCProvider, value: false}
      - {path: endpointAccess, value: {}}
      - {path: kubeProxy.disable, value: false}
      - {path: logging.apiServer, value: false, ifParent: true}
      - {path: logging.audit, value: false, ifParent: true}
      - {path: logging.authenticator, value: false, ifParent: true}
      - {path: logging.controllerManager, value: false, ifParent: true}
      - {path: logging.scheduler, value: false, ifParent: true}
      - {path: restrictPrivateSubnets, value: false}
      - {path: tokenMethod, value: iam-authenticator}
      - {path: vpcCni.disable, value: false}
      - {path: vpcCni.env.*.valueFrom.configMapKeyRef.name, value: "", ifParent: true}
      - {path: vpcCni.env.*.valueFrom.resourceFieldRef.divisor, value: "0", ifParent: true}
      - {path: vpcCni.env.*.valueFrom.secretKeyRef.name, value: "", ifParent: true}
      # The CRD requires these, but the webhook has filled them in by then.
      - {path: accessEntries.*.accessPolicies.*.policyARN, value: ""}
      - {path: addons.*.version, value: ""}
      - {path: network.additionalControlPlaneIngressRules.*.description, value: ""}
      - {path: network.additionalControlPlaneIngressRules.*.fromPort, value: 0}
      - {path: network.additionalControlPlaneIngressRules.*.toPort, value: 0}
      - {path: network.additionalNodeIngressRules.*.description, value: ""}
      - {path: network.additionalNodeIngressRules.*.fromPort, value: 0}
      - {path: network.additionalNodeIngressRules.*.toPort, value: 0}
      - {path: network.cni.cniIngressRules.*.description, value: ""}
      - {path: network.cni.cniIngressRules.*.fromPort, value: 0}
      - {path: network.cni.cniIngressRules.*.toPort, value: 0}
      - {path: network.cni.cniIngressRules.*.protocol, value: ""}
    changes:
      - *closedBastion
      - id: EKS20a
        paths: [eksClusterName]
        effect: refused
        why: a cluster keeps the name that it has in EKS
        source: controlplane/eks/webhooks/awsmanagedcontrolplane_webhook.go:222
      - id: EKS20b
        paths: [region]
        effect: refused
        why: a cluster cannot move to another region
        source: controlplane/eks/webhooks/awsmanagedcontrolplane_webhook.go:157
      - id: EKS20c
        paths: [network.vpc.ipv6]
        when: before == null || after == null
        effect: refused
        why: IPv6 cannot be turned on or off after the cluster is created
        source: controlplane/eks/webhooks/awsmanagedcontrolplane_webhook.go:189
      - id: EKS20e
        paths: [encryptionConfig]
        when: after == null
        effect: refused
        why: encryption cannot be turned off once it is on
        source: controlplane/eks/webhooks/awsmanagedcontrolplane_webhook.go:164
      - id: EKS20d
        paths: [encryptionConfig.provider]
        when: before != null && after != null
        effect: refused
        why: the cluster keeps the KMS key that it was first given
        source: controlplane/eks/webhooks/awsmanagedcontrolplane_webhook.go:171
      - id: EKS20g
        paths: [accessConfig]
        when: after == null
        effect: refused
        why: accessConfig cannot be removed once it is set
        source: controlplane/eks/webhooks/awsmanagedcontrolplane_webhook.go:330
      - id: EKS20i
        paths: [accessConfig.authenticationMode]
        when: before == 'api' || before == 'api_and_config_map' && after == 'config_map'
        effect: refused
        why: the mode can only move forward, from config_map to api_and_config_map to api
        source: controlplane/eks/webhooks/awsmanagedcontrolplane_webhook.go:337
      - id: EKS20h
        paths: ["@version"]
        when: before != null && after != null && semver(after, true).minor() < semver(before, true).minor()
        effect: refused
        why: EKS cannot go back to an earlier minor version
        source: controlplane/eks/webhooks/awsmanagedcontrolplane_webhook.go:252

      - paths: [accessConfig.authenticationMode]
        when: before == 'config_map' && after == 'api'
        effect: unknown
        why: the provider accepts it, but EKS reaches api only by way of api_and_config_map
        source: pkg/cloud/services/eks/cluster.go:609
      - paths: [encryptionConfig.provider]
        when: after == null
        effect: unknown
        why: the provider accepts it, but EKS cannot stop using the key
      - paths: [network.vpc.availabilityZoneUsageLimit]
        when: has(old.secondaryCidrBlock)
        effect: unknown
        why: it decides how secondaryCidrBlock is split, and the subnets of the old split already exist
        source: pkg/cloud/services/network/subnets.go:96
      - paths:
          - accessConfig.bootstrapClusterCreatorAdminPermissions
          - bootstrapSelfManagedAddons
          - restrictPrivateSubnets
          - roleName
          - rolePath
          - rolePermissionsBoundary
          - "@cluster.clusterNetwork.services"
        effect: ignored
        why: the provider sends it to EKS only when it creates the cluster
        source: pkg/cloud/services/eks/cluster.go:434
      - *eksEndpoint
      - *vpcRange
      - *firstSubnets
      - *additions
      - *securityGroups
      - *runningBastion
      - *laterMachines
      - {paths: [secondaryCidrBlock], when: before == null, effect: inPlace, source: "pkg/cloud/services/network/subnets.go:95"}
      - paths: [associateOIDCProvider, kubeProxy.disable, vpcCni.disable]
        when: after == false
        effect: ignored
        why: the provider does not undo what it did while this was true
      - paths:
          - "@version"
          - accessConfig
          - accessEntries
          - additionalTags
          - addons
          - associateOIDCProvider
          - bastion
          - encryptionConfig
          - endpointAccess
          - iamAuthenticatorConfig
          - identityRef
          - kubeProxy
          - logging
          - oidcIdentityProviderConfig
          - roleAdditionalPolicies
          - tokenMethod
          - upgradePolicy
          - vpcCni
        effect: inPlace
        source: pkg/cloud/services/eks/cluster.go:107-147, pkg/cloud/services/eks/eks.go:39-60
      - {paths: [partition], effect: unknown, why: "a region lies in one partition, and the provider builds every ARN from it"}

  - {kind: EKSConfig, group: bootstrap.cluster.x-k8s.io, apiVersions: [v1beta2], contract: v1beta1, edit: allowed}
  - {kind: NodeadmConfig, group: bootstrap.cluster.x-k8s.io, apiVersions: [v1beta2], contract: v1beta1, edit: allowed}
