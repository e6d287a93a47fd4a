# yaml-language-server: $schema=../schemas/profile.json
#
# A webhook that sets a default writes the whole Go type back. So it also adds each field that the type always prints,
# such as `natGateway.name: ""`. The profile adds those empty fields always, the provider only if it sets a default.
version: 1
provider: azure
versions: ">=1.26.0 <1.27.0"
evidence: tested
source: kubernetes-sigs/cluster-api-provider-azure@v1.26.0
kinds:
  - kind: AzureCluster
    group: infrastructure.cluster.x-k8s.io
    apiVersions: [v1beta1]
    contract: v1beta1
    edit: refused
    edits:
      - &offIsAbsent
        paths:
          - bastionSpec.azureBastion.subnet.privateEndpoints.*.manualApproval
          - cloudProviderConfigOverrides.rateLimits.*.config.cloudProviderRateLimit
          - networkSpec.subnets.*.privateEndpoints.*.manualApproval
        when: before != true && after != true
        effect: inPlace
        why: the provider does not tell false from an absent field
      - paths: [cloudProviderConfigOverrides.backOffs.cloudProviderBackoff]
        when: before != true && after != true && has(old.cloudProviderConfigOverrides) && has(new.cloudProviderConfigOverrides)
        effect: inPlace
    lists:
      networkSpec.subnets: [name]
      networkSpec.subnets.*.privateEndpoints: [name]
      networkSpec.subnets.*.securityGroup.securityRules: [name]
      networkSpec.subnets.*.serviceEndpoints: [service]
      networkSpec.apiServerLB.availabilityZones: set
      networkSpec.nodeOutboundLB.availabilityZones: set
    # internal/api/v1beta1/azurecluster_default.go, and for the template azureclustertemplate_default.go there.
    defaults:
      - {path: azureEnvironment, value: AzurePublicCloud, over: empty}
      - {path: resourceGroup, expr: name, over: empty, in: object}
      - {path: controlPlaneEnabled, value: true, in: object}
      - &host {path: controlPlaneEndpoint.host, value: "", in: object}
      - &port {path: controlPlaneEndpoint.port, value: 0, in: object}
      - {path: cloudProviderConfigOverrides.backOffs, value: {}, ifParent: true}
      - {path: cloudProviderConfigOverrides.rateLimits.*.config, value: {}}

      - {path: networkSpec.vnet.cidrBlocks, value: [10.0.0.0/8], over: empty}
      - {path: networkSpec.vnet.name, expr: "name + '-vnet'", over: empty, in: object}
      - {path: networkSpec.vnet.resourceGroup, expr: self.resourceGroup, over: empty, in: object}
      - {path: networkSpec.vnet.peerings.*.resourceGroup, expr: self.resourceGroup, over: empty, in: object}
      - {path: networkSpec.vnet.peerings.*.forwardPeeringProperties, value: {}}
      - {path: networkSpec.vnet.peerings.*.reversePeeringProperties, value: {}}

      - {path: bastionSpec, value: {}}
      - {path: bastionSpec.azureBastion.subnet, value: {}, ifParent: true}
      - {path: bastionSpec.azureBastion.subnet.cidrBlocks, value: [10.255.255.224/27], ifParent: true, over: empty}
      - {path: bastionSpec.azureBastion.subnet.role, value: bastion, ifParent: true, over: empty}
      - {path: bastionSpec.azureBastion.subnet.name, value: AzureBastionSubnet, ifParent: true, over: empty, in: object}
      - {path: bastionSpec.azureBastion.subnet.securityGroup, value: {}, ifParent: true}
      - {path: bastionSpec.azureBastion.subnet.securityGroup.securityRules.*.action, value: Allow}
      - {path: bastionSpec.azureBastion.subnet.securityGroup.name, value: "", ifParent: true, in: object}
      - {path: bastionSpec.azureBastion.subnet.natGateway, value: {name: ""}, ifParent: true}
      - {path: bastionSpec.azureBastion.subnet.natGateway.ip, value: {name: ""}, ifParent: true, in: object}
      - {path: bastionSpec.azureBastion.subnet.routeTable, value: {name: ""}, ifParent: true, in: object}
      - {path: bastionSpec.azureBastion.name, expr: "name + '-azure-bastion'", ifParent: true, over: empty, in: object}
      - {path: bastionSpec.azureBastion.publicIP, value: {}, ifParent: true, in: object}
      - {path: bastionSpec.azureBastion.publicIP.name, expr: "name + '-azure-bastion-pip'", ifParent: true, over: empty, in: object}
      - {path: bastionSpec.azureBastion.enableTunneling, value: false, ifParent: true, in: object}
      - {path: bastionSpec.azureBastion.sku, value: Basic, ifParent: true, in: object}

      # A cluster gets the subnets that it lacks. A template that lacks one is refused, so it gets none here.
      - path: networkSpec.subnets
        when: self.controlPlaneEnabled && !self.networkSpec.?subnets.orValue([]).exists(s, s.role in ['control-plane', 'cluster'])
        expr: "self.networkSpec.?subnets.orValue([]) + [{'role': 'control-plane', 'name': name + '-controlplane-subnet'}]"
        over: any
        in: object
      - path: networkSpec.subnets
        when: "!self.networkSpec.?subnets.orValue([]).exists(s, s.role in ['node', 'cluster'])"
        expr: >-
          self.networkSpec.?subnets.orValue([]) +
          [{'role': dyn('node'), 'name': dyn(name + '-node-subnet'), 'natGateway': dyn({'name': name + '-node-natgw'})}]
        over: any
        in: object
      # Node subnets are numbered by their place in the list.
      - path: networkSpec.subnets.*.cidrBlocks
        when: item.role == 'node'
        expr: "['10.%d.0.0/16'.format([self.networkSpec.subnets.slice(0, index + 1).filter(s, s.role == 'node').size()])]"
        over: empty
      - path: networkSpec.subnets.*.cidrBlocks
        when: item.role == 'cluster' || item.role == 'control-plane' && self.?controlPlaneEnabled.orValue(true)
        value: [10.0.0.0/16]
        over: empty
      - {path: networkSpec.subnets.*.securityGroup, value: {}}
      - {path: networkSpec.subnets.*.securityGroup.securityRules.*.action, value: Allow}
      - {path: networkSpec.subnets.*.securityGroup.securityRules.*.direction, value: Inbound, over: empty}
      - path: networkSpec.subnets.*.securityGroup.name
        expr: >-
          item.role == 'node' ? name + '-node-nsg' :
          item.role == 'cluster' ? name + '-nsg' :
          item.role == 'control-plane' && self.controlPlaneEnabled ? name + '-controlplane-nsg' : ''
        over: empty
        in: object
      - path: networkSpec.subnets.*.routeTable.name
        expr: "item.role == 'node' ? name + '-node-routetable' : item.role == 'cluster' ? name + '-routetable' : ''"
        over: empty
        in: object
      - path: networkSpec.subnets.*.routeTable.name
        when: item.role == 'control-plane' && self.controlPlaneEnabled
        expr: self.networkSpec.subnets.filter(s, s.role in ['node', 'cluster'])[0].routeTable.name
        over: empty
        in: object
      - {path: networkSpec.subnets.*.natGateway.name, value: ""}
      - path: networkSpec.subnets.*.natGateway.name
        when: item.role == 'node' && item.?id.orValue('') == '' && !item.cidrBlocks.exists(range, range.contains(':'))
        expr: "'%s-node-natgw-%d'.format([name, self.networkSpec.subnets.slice(0, index + 1).filter(s, s.role == 'node').size()])"
        over: empty
        in: object
      - path: networkSpec.subnets.*.natGateway.name
        when: item.role == 'cluster' && item.?id.orValue('') == ''
        expr: name + '-natgw'
        over: empty
        in: object
      - path: networkSpec.subnets.*.natGateway.ip.name
        expr: >-
          item.role in ['node', 'cluster'] && item.?id.orValue('') == '' && !item.cidrBlocks.exists(range, range.contains(':')) ?
          'pip-' + item.natGateway.name : ''
        over: empty
        in: object

      - {path: networkSpec.apiServerLB.type, value: Public, over: empty}
      - {path: networkSpec.apiServerLB.sku, value: Standard, over: empty}
      - {path: networkSpec.apiServerLB.idleTimeoutInMinutes, value: 4}
      - path: networkSpec.apiServerLB.name
        expr: "name + (self.networkSpec.apiServerLB.type == 'Public' ? '-public-lb' : '-internal-lb')"
        over: empty
        in: object
      - path: networkSpec.apiServerLB.frontendIPs
        when: self.networkSpec.apiServerLB.type == 'Public'
        expr: "[{'name': dyn(self.networkSpec.apiServerLB.name + '-frontEnd'), 'publicIP': dyn({'name': 'pip-' + name + '-apiserver'})}]"
        over: empty
        in: object
      - path: networkSpec.apiServerLB.frontendIPs
        expr: "[{'name': dyn(self.networkSpec.apiServerLB.name + '-frontEnd'), 'privateIP': dyn('10.0.0.100')}]"
        over: empty
        in: object
      - {path: networkSpec.apiServerLB.backendPool.name, expr: "self.networkSpec.apiServerLB.name + '-backendPool'", over: empty, in: object}

      # A NAT gateway carries no IPv6, so such a cluster gets an outbound load balancer.
      - path: networkSpec.nodeOutboundLB
        when: >-
          self.?controlPlaneEnabled.orValue(true) && self.networkSpec.apiServerLB.type != 'Internal' &&
          self.networkSpec.?subnets.orValue([]).exists(s, s.role in ['node', 'cluster'] && s.cidrBlocks.exists(range, range.contains(':')))
        value: {}
      - {path: networkSpec.nodeOutboundLB.type, value: Public, ifParent: true, over: any}
      - {path: networkSpec.nodeOutboundLB.sku, value: Standard, ifParent: true, over: any}
      - {path: networkSpec.nodeOutboundLB.idleTimeoutInMinutes, value: 4, ifParent: true}
      - {path: networkSpec.nodeOutboundLB.name, expr: name, ifParent: true, over: empty, in: object}
      - {path: networkSpec.nodeOutboundLB.frontendIPsCount, value: 1, ifParent: true, in: object}
      - path: networkSpec.nodeOutboundLB.frontendIPs
        expr: >-
          lists.range(self.networkSpec.nodeOutboundLB.frontendIPsCount)
          .map(i, self.networkSpec.nodeOutboundLB.frontendIPsCount == 1 ? '' : '-' + string(i + 1))
          .map(number, {'name': dyn(self.networkSpec.nodeOutboundLB.name + '-frontEnd' + number),
          'publicIP': dyn({'name': 'pip-' + name + '-node-outbound' + number})})
        ifParent: true
        over: any
        in: object
      - path: networkSpec.nodeOutboundLB.backendPool.name
        when: has(self.networkSpec.nodeOutboundLB)
        expr: self.networkSpec.nodeOutboundLB.name + '-outboundBackendPool'
        over: empty
        in: object

      - {path: networkSpec.controlPlaneOutboundLB.type, value: Public, ifParent: true, over: any}
      - {path: networkSpec.controlPlaneOutboundLB.sku, value: Standard, ifParent: true, over: any}
      - {path: networkSpec.controlPlaneOutboundLB.idleTimeoutInMinutes, value: 4, ifParent: true}
      - {path: networkSpec.controlPlaneOutboundLB.name, expr: "name + '-outbound-lb'", ifParent: true, over: empty, in: object}
      - {path: networkSpec.controlPlaneOutboundLB.frontendIPsCount, value: 1, ifParent: true, in: object}
      - path: networkSpec.controlPlaneOutboundLB.frontendIPs
        expr: >-
          lists.range(self.networkSpec.controlPlaneOutboundLB.frontendIPsCount)
          .map(i, self.networkSpec.controlPlaneOutboundLB.frontendIPsCount == 1 ? '' : '-' + string(i + 1))
          .map(number, {'name': dyn(self.networkSpec.controlPlaneOutboundLB.name + '-frontEnd' + number),
          'publicIP': dyn({'name': 'pip-' + name + '-controlplane-outbound' + number})})
        ifParent: true
        over: any
        in: object
      - path: networkSpec.controlPlaneOutboundLB.backendPool.name
        when: has(self.networkSpec.controlPlaneOutboundLB)
        expr: name + '-outbound-lb-outboundBackendPool'
        over: empty
        in: object
      - {drop: [networkSpec.apiServerLB], when: "!self.controlPlaneEnabled", in: object}

      # The CRD requires these, but the webhook has filled them in by then.
      - {path: location, value: ""}
      - {path: extendedLocation.name, value: "", ifParent: true}
      - {path: bastionSpec.azureBastion.subnet.name, value: "", ifParent: true}
      - {path: bastionSpec.azureBastion.subnet.securityGroup.securityRules.*.description, value: ""}
      - {path: networkSpec.additionalAPIServerLBPorts.*.name, value: ""}
      - {path: networkSpec.additionalAPIServerLBPorts.*.port, value: 0}
      - {path: networkSpec.subnets.*.securityGroup.securityRules.*.description, value: ""}
      - {path: bastionSpec.azureBastion.publicIP.ipTags.*.tag, value: ""}
      - {path: bastionSpec.azureBastion.publicIP.ipTags.*.type, value: ""}
      - {path: bastionSpec.azureBastion.subnet.natGateway.ip.ipTags.*.tag, value: ""}
      - {path: bastionSpec.azureBastion.subnet.natGateway.ip.ipTags.*.type, value: ""}
      - {path: networkSpec.apiServerLB.frontendIPs.*.publicIP.ipTags.*.tag, value: ""}
      - {path: networkSpec.apiServerLB.frontendIPs.*.publicIP.ipTags.*.type, value: ""}
      - {path: networkSpec.subnets.*.natGateway.ip.ipTags.*.tag, value: ""}
      - {path: networkSpec.subnets.*.natGateway.ip.ipTags.*.type, value: ""}
    changes:
      - *offIsAbsent
      - id: AZN20a
        paths: [resourceGroup, subscriptionID, location]
        effect: refused
        why: a cluster cannot move to another resource group, subscription or location
        source: internal/webhooks/azurecluster_webhook.go:65-82
      - paths:
          - azureEnvironment
          - cloudProviderConfigOverrides
          - networkSpec.controlPlaneOutboundLB
          - networkSpec.privateDNSZone
          - networkSpec.privateDNSZoneName
          - networkSpec.privateDNSZoneResourceGroup
        effect: refused
        why: it cannot be set, changed or removed after the cluster is created
        source: internal/webhooks/azurecluster_webhook.go:100-149, internal/webhooks/azurecluster_validation.go:580
      - paths: [controlPlaneEndpoint.host, controlPlaneEndpoint.port]
        when: before != '' && before != 0
        effect: refused
        why: the API server's address is fixed once it is set
        source: internal/webhooks/azurecluster_webhook.go:86
      - paths: [controlPlaneEndpoint]
        effect: unknown
        why: the controller has already written a value there, and the provider refuses any other
      - paths: [bastionSpec.azureBastion]
        when: before != null
        effect: refused
        why: a bastion can be added, but it cannot be changed or removed
        source: internal/webhooks/azurecluster_webhook.go:139

      - paths: [networkSpec.apiServerLB]
        when: before == null || after == null
        effect: unknown
        why: the API server's load balancer comes and goes with controlPlaneEnabled
      - id: AZN20b
        paths: [networkSpec.apiServerLB.type]
        effect: refused
        why: the API server cannot move between a public and an internal load balancer
        source: internal/webhooks/azurecluster_validation.go:606
      - id: AZN20b
        paths: [networkSpec.apiServerLB.frontendIPs]
        when: >-
          old.networkSpec.apiServerLB.type == 'Internal' && new.networkSpec.apiServerLB.type == 'Internal' &&
          before[0].?privateIP != after[0].?privateIP
        effect: refused
        why: the API server keeps its private IP address
        source: internal/webhooks/azurecluster_validation.go:461
      - paths:
          - networkSpec.apiServerLB.availabilityZones
          - networkSpec.apiServerLB.idleTimeoutInMinutes
          - networkSpec.apiServerLB.name
          - networkSpec.apiServerLB.sku
        effect: refused
        why: the API server's load balancer keeps the name, the SKU, the zones and the idle timeout that it was created with
        source: internal/webhooks/azurecluster_validation.go:411,601,611, internal/webhooks/azurecluster_webhook.go:154
      - {paths: [networkSpec.nodeOutboundLB], when: before == null, effect: inPlace}
      - paths: [networkSpec.nodeOutboundLB.availabilityZones]
        when: has(new.networkSpec.nodeOutboundLB)
        effect: refused
        why: a load balancer keeps the zones that it was created with
        source: internal/webhooks/azurecluster_webhook.go:166
      - paths: [networkSpec.nodeOutboundLB.id, networkSpec.nodeOutboundLB.name, networkSpec.nodeOutboundLB.idleTimeoutInMinutes]
        when: >-
          has(new.networkSpec.nodeOutboundLB) &&
          new.networkSpec.subnets.exists(s, s.role in ['node', 'cluster'] && s.cidrBlocks.exists(range, range.contains(':')))
        effect: refused
        why: in a cluster with IPv6, the outbound load balancer keeps its id, its name and its idle timeout
        source: internal/webhooks/azurecluster_validation.go:196,487,644

      - id: AZN20d
        paths: [networkSpec.subnets.*.securityGroup.name]
        effect: refused
        why: a subnet keeps its security group, also one that the provider named
        source: internal/webhooks/azurecluster_validation.go:848
      - id: AZN20d
        paths: [networkSpec.subnets.*.routeTable.name, networkSpec.subnets.*.natGateway.name]
        when: before != ''
        effect: refused
        why: a subnet keeps its route table and its NAT gateway, also those that the provider named
        source: internal/webhooks/azurecluster_validation.go:836,842
      - paths: [networkSpec.subnets.*.cidrBlocks]
        effect: unknown
        why: the provider refuses it if it created the VNet, which the files do not tell
        source: internal/webhooks/azurecluster_validation.go:826
      - {paths: [networkSpec.subnets.*, networkSpec.vnet.cidrBlocks.*, networkSpec.vnet.peerings.*], when: before == null, effect: inPlace}
      - paths:
          - additionalTags
          - bastionSpec
          - identityRef
          - networkSpec.additionalAPIServerLBPorts
          - networkSpec.subnets.*.privateEndpoints
          - networkSpec.subnets.*.securityGroup.securityRules
          - networkSpec.subnets.*.serviceEndpoints
        effect: inPlace
        source: azure/services
    checks:
      - paths: [cloudProviderConfigOverrides]
        why: the webhook takes any value for a change, so it refuses even a new AzureCluster that has one
        source: internal/webhooks/azurecluster_validation.go:102

  - kind: AzureMachine
    group: infrastructure.cluster.x-k8s.io
    apiVersions: [v1beta1]
    contract: v1beta1
    edit: refused
    edits:
      - paths: [allocatePublicIP, enableIPForwarding]
        when: before != true && after != true
        effect: inPlace
        why: the provider does not tell false from an absent field
    # internal/api/v1beta1/azuremachine_default.go
    defaults:
      - {path: sshPublicKey, generated: true, over: empty, addsMetadata: true}
      - {path: identity, value: None}
      - {path: image.marketplace.thirdPartyImage, value: false, ifParent: true}
      - {path: osDisk.cachingType, value: None, ifParent: true}
      - {path: osDisk.osType, value: Linux, ifParent: true}
      - path: dataDisks.*.lun
        expr: lists.range(self.dataDisks.size()).filter(lun, !self.dataDisks.exists(disk, disk.?lun.orValue(-1) == lun))[0]
        addsMetadata: true
      - path: dataDisks.*.cachingType
        expr: "item.?managedDisk.?storageAccountType.orValue('') == 'UltraSSD_LRS' ? 'None' : 'ReadWrite'"
        over: empty
        addsMetadata: true
      - path: networkInterfaces
        expr: "[self.transformMap(field, value, field in ['subnetName', 'acceleratedNetworking'] && value != '', value)]"
        over: empty
        when: self.?subnetName.orValue('') != '' || has(self.acceleratedNetworking)
        drop: [subnetName, acceleratedNetworking]
        addsMetadata: true
      - {path: networkInterfaces, value: [{}], over: empty, addsMetadata: true}
      - {path: networkInterfaces.*.privateIPConfigs, value: 1, over: empty, addsMetadata: true}
      # The CRD requires these, but the webhook has filled them in by then.
      - {path: vmSize, value: ""}
      - {path: vmExtensions.*.name, value: ""}
      - {path: vmExtensions.*.publisher, value: ""}
      - {path: vmExtensions.*.version, value: ""}

  - kind: AzureManagedCluster
    group: infrastructure.cluster.x-k8s.io
    apiVersions: [v1beta1]
    contract: v1beta1
    edit: allowed
    changes:
      - &aksEndpoint
        paths: [controlPlaneEndpoint]
        effect: ignored
        why: the controller overwrites it with the address that AKS gave the cluster

  - kind: AzureManagedControlPlane
    group: infrastructure.cluster.x-k8s.io
    apiVersions: [v1beta1]
    contract: v1beta1
    edit: likeObject
    edits:
      - &scopedExtension
        paths: ["*"]
        when: >-
          new.?extensions.orValue([]).exists(now, old.?extensions.orValue([]).exists(was,
          was.name == now.name && (has(was.scope) || has(now.scope))))
        effect: refused
        why: the webhook takes the scope of an existing extension for a change, so it refuses every update while one has a scope
        source: internal/webhooks/azuremanagedcontrolplane_validation.go:754
      # The template's webhook lacks the control plane's rules for these.
      - paths:
          - addonProfiles
          - autoUpgradeProfile
          - azureEnvironment
          - disableLocalAccounts
          - httpProxyConfig
          - networkPluginMode
          - oidcIssuerProfile
          - resourceGroupName
          - virtualNetwork.name
          - virtualNetwork.resourceGroup
        effect: inPlace
        source: internal/webhooks/azuremanagedcontrolplanetemplate_webhook.go:66
    lists:
      virtualNetwork.subnet.privateEndpoints: [name]
      virtualNetwork.subnet.serviceEndpoints: [service]
    # internal/api/v1beta1/azuremanagedcontrolplane_default.go, and azuremanagedcontrolplanetemplate_default.go there.
    defaults:
      - *host
      - *port
      - {path: version, expr: "'v' + self.version", over: any, when: "self.?version.orValue('').matches('^[^v]')"}
      - {path: sshPublicKey, generated: true, over: empty, when: has(self.sshPublicKey), in: object}
      - {path: resourceGroupName, expr: cluster, over: empty, in: object}
      - {path: nodeResourceGroupName, expr: "'MC_%s_%s_%s'.format([self.resourceGroupName, name, self.?location.orValue('')])", over: empty, in: object}
      - {path: dnsPrefix, expr: name, in: object}
      - {path: enablePreviewFeatures, value: false}
      - {path: loadBalancerSKU, value: Standard}
      - {path: networkPlugin, value: azure}
      - {path: sku.tier, value: Free}
      - {path: sku.tier, value: Standard, over: any, when: self.sku.tier == 'Paid'}
      - {path: identity.type, value: SystemAssigned, ifParent: true}
      - {path: oidcIssuerProfile, value: {}, in: object}
      - {path: oidcIssuerProfile.enabled, value: false, ifParent: true}
      - {path: fleetsMember.group, value: default, ifParent: true}
      - {path: fleetsMember.name, expr: cluster, ifParent: true, over: empty, in: object}
      - {path: extensions.*.autoUpgradeMinorVersion, value: true}
      - {path: extensions.*.plan.name, expr: "name + '-' + item.plan.?product.orValue('')", ifParent: true, over: empty, in: object}
      - {path: securityProfile.azureKeyVaultKms.keyVaultNetworkAccess, value: Public, ifParent: true}
      # The CRD's ranges come first, so those for overlay apply only where the parent is absent.
      - {path: virtualNetwork.cidrBlock, value: 10.0.0.0/8, ifParent: true}
      - {path: virtualNetwork.subnet.cidrBlock, value: 10.240.0.0/16, ifParent: true}
      - {path: virtualNetwork.cidrBlock, value: 10.224.0.0/12, over: empty, when: &overlay "self.?networkPluginMode.orValue('') == 'overlay'", in: object}
      - {path: virtualNetwork.subnet.cidrBlock, value: 10.224.0.0/16, over: empty, when: *overlay, in: object}
      - {path: virtualNetwork.cidrBlock, value: 10.0.0.0/8, over: empty}
      - {path: virtualNetwork.subnet.cidrBlock, value: 10.240.0.0/16, over: empty}
      - {path: virtualNetwork.name, value: "", in: template}
      - {path: virtualNetwork.name, expr: name, over: empty, in: object}
      - {path: virtualNetwork.resourceGroup, expr: self.resourceGroupName, over: empty, in: object}
      - {path: virtualNetwork.subnet.name, expr: name, over: empty}
      - {path: autoscalerProfile.balanceSimilarNodeGroups, value: "false", ifParent: true}
      - {path: autoscalerProfile.expander, value: random, ifParent: true}
      - {path: autoscalerProfile.maxEmptyBulkDelete, value: "10", ifParent: true}
      - {path: autoscalerProfile.maxGracefulTerminationSec, value: "600", ifParent: true}
      - {path: autoscalerProfile.maxNodeProvisionTime, value: 15m, ifParent: true}
      - {path: autoscalerProfile.maxTotalUnreadyPercentage, value: "45", ifParent: true}
      - {path: autoscalerProfile.newPodScaleUpDelay, value: 0s, ifParent: true}
      - {path: autoscalerProfile.okTotalUnreadyCount, value: "3", ifParent: true}
      - {path: autoscalerProfile.scaleDownDelayAfterAdd, value: 10m, ifParent: true}
      - {path: autoscalerProfile.scaleDownDelayAfterDelete, value: 10s, ifParent: true}
      - {path: autoscalerProfile.scaleDownDelayAfterFailure, value: 3m, ifParent: true}
      - {path: autoscalerProfile.scaleDownUnneededTime, value: 10m, ifParent: true}
      - {path: autoscalerProfile.scaleDownUnreadyTime, value: 20m, ifParent: true}
      - {path: autoscalerProfile.scaleDownUtilizationThreshold, value: "0.5", ifParent: true}
      - {path: autoscalerProfile.scanInterval, value: 10s, ifParent: true}
      - {path: autoscalerProfile.skipNodesWithLocalStorage, value: "false", ifParent: true}
      - {path: autoscalerProfile.skipNodesWithSystemPods, value: "true", ifParent: true}
      # The CRD requires these, but the webhook has filled them in by then.
      - {path: location, value: ""}
      - {path: resourceGroupName, value: ""}
      - {path: aadProfile.managed, value: false, ifParent: true}
      - {path: addonProfiles.*.enabled, value: false}
      - {path: addonProfiles.*.name, value: ""}
      - {path: extensions.*.name, value: ""}
      - {path: fleetsMember.managerName, value: "", ifParent: true}
      - {path: fleetsMember.managerResourceGroup, value: "", ifParent: true}
      - {path: securityProfile.azureKeyVaultKms.enabled, value: false, ifParent: true}
      - {path: securityProfile.azureKeyVaultKms.keyID, value: "", ifParent: true}
      - {path: securityProfile.defender.logAnalyticsWorkspaceResourceID, value: "", ifParent: true}
    changes:
      - *scopedExtension
      - id: AKS30a
        paths:
          - apiServerAccessProfile.enablePrivateCluster
          - apiServerAccessProfile.enablePrivateClusterPublicFQDN
          - apiServerAccessProfile.privateDNSZone
          - azureEnvironment
          - dnsPrefix
          - dnsServiceIP
          - httpProxyConfig
          - loadBalancerSKU
          - location
          - networkDataplane
          - networkPlugin
          - networkPolicy
          - nodeResourceGroupName
          - outboundType
          - resourceGroupName
          - sshPublicKey
          - subscriptionID
          - virtualNetwork.cidrBlock
          - virtualNetwork.name
          - virtualNetwork.resourceGroup
          - virtualNetwork.subnet.cidrBlock
        effect: refused
        why: it cannot be set, changed or removed after the cluster is created
        source: internal/webhooks/azuremanagedcontrolplane_webhook.go:100-157
      - id: AKS30a
        paths: [virtualNetwork.subnet.name]
        effect: refused
        why: a cluster keeps its subnet, which is named after the template unless you name it
        source: internal/webhooks/azuremanagedcontrolplane_validation.go:512
      - id: AKS30a
        paths: [disableLocalAccounts]
        when: before != null || !has(new.aadProfile)
        effect: refused
        why: it can be set only once, and only in a cluster that uses Entra ID
        source: internal/webhooks/azuremanagedcontrolplane_validation.go:583,593
      - id: AKS31a
        paths: [aadProfile]
        when: before != null && (after == null || before.managed && !after.managed || after.adminGroupObjectIDs.size() == 0)
        effect: refused
        why: Entra ID cannot be turned off, and it needs at least one admin group
        source: internal/webhooks/azuremanagedcontrolplane_validation.go:558
      - id: AKS31b
        paths: [oidcIssuerProfile.enabled]
        when: before == true
        effect: refused
        why: the OIDC issuer cannot be turned off
        source: internal/webhooks/azuremanagedcontrolplane_validation.go:679
      - id: AKS31c
        paths: [networkPluginMode]
        when: after == 'overlay' && has(old.networkPolicy)
        effect: refused
        why: a cluster that has a network policy cannot move to overlay mode
        source: internal/webhooks/azuremanagedcontrolplane_validation.go:546
      - id: AKS31d
        paths: [securityProfile.azureKeyVaultKms, securityProfile.defender, securityProfile.imageCleaner, securityProfile.workloadIdentity]
        when: after == null
        effect: refused
        why: it cannot be removed, so set its `enabled` to false instead
        source: internal/webhooks/azuremanagedcontrolplane_validation.go:628-670
      - paths: [addonProfiles.*]
        when: after == null
        effect: refused
        why: an add-on cannot be removed, so set its `enabled` to false instead
        source: internal/webhooks/azuremanagedcontrolplane_validation.go:474
      - paths: [autoUpgradeProfile.upgradeChannel]
        when: after == null
        effect: refused
        why: the channel cannot be removed, so set it to none instead
        source: internal/webhooks/azuremanagedcontrolplane_validation.go:403
      - paths: ["@version"]
        when: "[before, after].all(version, version != null && isSemver(version, true)) && semver(after, true).isLessThan(semver(before, true))"
        effect: refused
        why: AKS cannot go back to an earlier version
        source: internal/webhooks/azuremanagedcontrolplane_validation.go:422
      - paths: [fleetsMember.name]
        when: before != null && after != null
        effect: refused
        why: a member of a fleet keeps its name
        source: internal/webhooks/azuremanagedcontrolplane_validation.go:700
      - paths: [extensions.*.extensionType, extensions.*.plan, extensions.*.releaseTrain, extensions.*.version]
        when: before != null && after != null
        effect: refused
        why: an extension keeps the type, the plan, the release train and the version that it was given
        source: internal/webhooks/azuremanagedcontrolplane_validation.go:736-772
      - paths: [extensions.*.identity]
        effect: refused
        why: an extension keeps the identity that it was created with
        source: internal/webhooks/azuremanagedcontrolplane_validation.go:781

      - id: AKS33
        paths: [networkPluginMode]
        when: after == 'overlay'
        effect: replaced
        reaches: pools
        why: &reimagesAll a move to overlay mode makes AKS reimage the nodes of every pool at once
        source: &overlaySource MicrosoftDocs/azure-aks-docs, articles/aks/update-azure-cni.md
      - id: AKS33
        paths: [asoManagedClusterPatches]
        effect: unknown
        reaches: pools
        why: &rawPatch the patch goes to Azure as it is, and Azure alone decides what it does to the nodes
      - paths: [networkPluginMode, kubeletUserAssignedIdentity]
        effect: unknown
        reaches: pools
        why: the provider accepts it, but AKS may refuse it or reimage the nodes
      - *aksEndpoint
      - {paths: ["@version"], effect: inPlace}
    otherwise: inPlace

  - kind: AzureManagedMachinePool
    group: infrastructure.cluster.x-k8s.io
    apiVersions: [v1beta1]
    contract: v1beta1
    edit: likeObject
    edits:
      - {paths: [enableEncryptionAtHost], effect: inPlace, source: "internal/webhooks/azuremanagedmachinepooltemplate_webhook.go:116"}
    lists:
      availabilityZones: set
    defaults:
      - {path: name, expr: name, over: empty, source: "internal/webhooks/azuremanagedmachinepooltemplate_webhook.go:60"}
      - {path: osDiskType, value: Managed}
      - {path: osType, value: Linux}
      - {path: scaleDownMode, value: Delete}
      # The CRD requires these, but the webhook has filled them in by then.
      - {path: sku, value: ""}
      - {path: taints.*.key, value: ""}
      - {path: taints.*.value, value: ""}
    changes:
      - id: AKS32
        paths: [name]
        effect: refused
        why: a pool keeps its name in AKS, which is the template's name unless you set spec.name
        source: internal/webhooks/azuremanagedmachinepool_webhook.go:127
      - id: AKS32
        paths:
          - availabilityZones
          - enableNodePublicIP
          - enableUltraSSD
          - kubeletConfig
          - kubeletDiskType
          - linuxOSConfig
          - maxPods
          - nodePublicIPPrefixID
          - osDiskSizeGB
          - osDiskType
          - osType
          - scaleSetPriority
          - sku
        effect: refused
        why: &newPool a pool keeps the value that it was created with, so add a new pool and remove this one
        source: internal/webhooks/azuremanagedmachinepool_webhook.go:142-258
      - id: AKS32
        paths: [enableEncryptionAtHost, enableFIPS, subnetName]
        when: before != null
        effect: refused
        why: it is fixed once it is set, so add a new pool and remove this one
        source: internal/webhooks/azuremanagedmachinepool_webhook.go:163-180
      - id: AKS33
        paths: [enableFIPS]
        when: after == true
        effect: replaced
        why: &fips turning on FIPS makes AKS reimage the pool's nodes
        source: MicrosoftDocs/azure-aks-docs, articles/aks/enable-fips-nodes.md
      - {id: AKS33, paths: [asoManagedClustersAgentPoolPatches], effect: unknown, why: *rawPatch}
      - &poolUpgrade
        paths: ["@version"]
        effect: replaced
        why: AKS drains and reimages each node to upgrade it
        source: MicrosoftDocs/azure-aks-docs, articles/aks/upgrade-conceptual.md
      - &unusedBootstrap {paths: ["@bootstrap"], effect: ignored, why: AKS sets up its nodes without a bootstrap config}
      - {paths: ["@failureDomains"], effect: ignored, why: AKS takes a pool's zones from its availabilityZones}
      - {paths: [enableEncryptionAtHost, enableFIPS], when: after == false, effect: inPlace}
      - paths: [enableEncryptionAtHost, spotMaxPrice, subnetName]
        effect: unknown
        why: the provider accepts it, but AKS may refuse it for a pool that exists
      - paths: [mode]
        when: before == 'System'
        effect: unknown
        why: the provider refuses it if this is the cluster's last system pool
        source: internal/webhooks/azuremanagedmachinepool_webhook.go:192
      - paths: [additionalTags, mode, nodeLabels, providerIDList, scaleDownMode, scaling, taints]
        effect: inPlace
        source: azure/services/agentpools/spec.go:222-239

  # The ASO kinds have no update rule. Their controller applies each entry of `resources`, and deletes each resource
  # that is no longer listed by kind and name (controllers/resource_reconciler.go:132,175).
  - kind: AzureASOManagedCluster
    group: infrastructure.cluster.x-k8s.io
    apiVersions: [v1alpha1, v1beta1]
    contract: v1beta1
    edit: allowed
    lists: &resources
      resources: [kind, metadata.name]
    changes:
      - &clusterDropped
        paths: [resources.*]
        when: after == null && before.kind in ['ResourceGroup', 'ManagedCluster']
        effect: removed
        reaches: all
        why: the provider deletes a resource that is renamed or no longer listed, and this one takes the cluster with it
      - &resourceDropped
        paths: [resources.*]
        when: after == null
        effect: unknown
        why: the provider deletes a resource that is renamed or no longer listed, and the files do not tell what needs it
      - &resourceAdded {paths: [resources.*], when: before == null, effect: inPlace}
      - &resourceTags {paths: [resources.*.metadata.labels, resources.*.spec.tags], effect: inPlace}
      - *aksEndpoint

  - kind: AzureASOManagedControlPlane
    group: infrastructure.cluster.x-k8s.io
    apiVersions: [v1alpha1, v1beta1]
    contract: v1beta1
    edit: allowed
    lists: *resources
    changes:
      - *clusterDropped
      - *resourceDropped
      - *resourceAdded
      - *resourceTags
      - id: AKS33
        paths: [resources.*.spec.networkProfile.networkPluginMode]
        when: after == 'overlay'
        effect: replaced
        reaches: pools
        why: *reimagesAll
        source: *overlaySource
      - {paths: ["@version"], effect: inPlace}

  - kind: AzureASOManagedMachinePool
    group: infrastructure.cluster.x-k8s.io
    apiVersions: [v1alpha1, v1beta1]
    contract: v1beta1
    edit: allowed
    lists: *resources
    changes:
      - id: AKS33
        paths: [resources.*]
        when: after == null && before.kind == 'ManagedClustersAgentPool'
        effect: replaced
        why: the provider deletes a pool whose resource is renamed or no longer listed, and its nodes with it
      - *resourceDropped
      - *resourceAdded
      - *resourceTags
      # Azure refuses this, after the provider has accepted it.
      - {id: AKS32, paths: [resources.*.spec.vmSize], effect: refused, why: *newPool}
      - {id: AKS33, paths: [resources.*.spec.enableFIPS], when: after == true, effect: replaced, why: *fips}
      - *poolUpgrade
      - *unusedBootstrap
      - paths:
          - providerIDList
          - resources.*.spec.count
          - resources.*.spec.enableAutoScaling
          - resources.*.spec.maxCount
          - resources.*.spec.minCount
          - resources.*.spec.nodeLabels
          - resources.*.spec.nodeTaints
        effect: inPlace
