values:
  sshPublicKey:
    - &key c3NoLWVkMjU1MTkgQUFBQUMzTnphQzFsWkRJMU5URTVBQUFBSUFFQkFRRUJBUUVCQVFFQkFRRUJBUUVCQVFFQkFRRUJBUUVCQVFFQkFRRUI=
    - c3NoLWVkMjU1MTkgQUFBQUMzTnphQzFsWkRJMU5URTVBQUFBSUFJQ0FnSUNBZ0lDQWdJQ0FnSUNBZ0lDQWdJQ0FnSUNBZ0lDQWdJQ0FnSUM=
  identityRef.kind: [AzureClusterIdentity]
  serviceEndpoints.0.service: [Microsoft.Storage, Microsoft.Sql]
  privateLinkServiceID: [&link /subscriptions/s/resourceGroups/g/providers/p/t/one, /subscriptions/s/resourceGroups/g/providers/p/t/two]
groups:
  - kinds: [AzureCluster, AzureClusterTemplate]
    versions: [v1beta1]
    # A node subnet that the webhook adds gets the name of its NAT gateway's address only at the next write.
    writtenTwice: true
    spec:
      location: westeurope
      identityRef: &identity {kind: AzureClusterIdentity, name: main}
      networkSpec:
        subnets: [{name: nodes, role: node}, {name: control, role: control-plane}]
    values:
      cidrBlocks.0: [10.1.0.0/16, 10.2.0.0/16]
      vnet.cidrBlocks.0: [10.0.0.0/8, 10.0.0.0/9]
      priority: [100, 200]
      privateIPAddresses.0: [10.1.0.10, 10.1.0.11]
      privateIP: [10.0.0.10, 10.0.0.11]
      frontendIPsCount: [1, 2]
      sku: [Standard]
      azureBastion.sku: [Basic, Standard]
      type: [Internal, Public]
      ipTags.0.type: [one, two]
      extendedLocation.type: [EdgeZone]
    variants:
      - networkSpec.apiServerLB.type: Internal
        networkSpec.privateDNSZoneName: example.com
        bastionSpec.azureBastion: {sku: Standard, subnet: {name: AzureBastionSubnet, role: bastion}}
        networkSpec.subnets.0.privateEndpoints: &endpoints [{name: endpoint, privateLinkServiceConnections: [{privateLinkServiceID: *link}]}]
      - {networkSpec.apiServerLB: {type: Internal, frontendIPs: [{name: front, privateIP: 10.0.0.10}]}}
      - {networkSpec.apiServerLB.frontendIPs: [{name: front, publicIP: {name: address}}]}
      - networkSpec.subnets.0.securityGroup.securityRules: [{name: ssh, description: ssh, protocol: Tcp, direction: Inbound, priority: 100}]
        networkSpec.subnets.2: {name: more, role: node}
    untried:
      extendedLocation: The feature gate EdgeZone is off by default.
      cloudProviderConfigOverrides: The webhook refuses any value, even in a new AzureCluster.
      identityRef.kind: It is required, and only one value is allowed.
    updates:
      - {name: a subnet added, new: {networkSpec.subnets.2: {name: more, role: node}}}
      - {name: a subnet with its own security group dropped, old: {networkSpec.subnets.2: {name: more, role: node, securityGroup: {name: mine}}}, new: {networkSpec.subnets.2: null}}
      - {name: the subnets in another order, new: {networkSpec.subnets: [{name: control, role: control-plane}, {name: nodes, role: node}]}}
      - {name: one subnet for all machines, old: {networkSpec.subnets: [{name: all, role: cluster}]}, new: {additionalTags.team: one}, except: [AzureClusterTemplate]}
      - {name: only a subnet for nodes, old: {networkSpec.subnets: [{name: nodes, role: node}]}, new: {additionalTags.team: one}, except: [AzureClusterTemplate]}
      - {name: no subnets, old: {networkSpec: null}, new: {additionalTags.team: one}, except: [AzureClusterTemplate]}
      - {name: a tag on a cluster with IPv6, old: &ipv6 {networkSpec.vnet.cidrBlocks: [10.0.0.0/8, "2001:db8::/56"], networkSpec.subnets.0.cidrBlocks: [10.1.0.0/16, "2001:db8::/64"]}, new: {additionalTags.team: one}}
      - {name: another outbound timeout with IPv6, old: *ipv6, new: {networkSpec.nodeOutboundLB.idleTimeoutInMinutes: 10}}
      - {name: another outbound name with IPv6, old: *ipv6, new: {networkSpec.nodeOutboundLB.name: other}}
      - {name: an outbound id with IPv6, old: *ipv6, new: {networkSpec.nodeOutboundLB.id: other}}
      - {name: more outbound addresses with IPv6, old: *ipv6, new: {networkSpec.nodeOutboundLB.frontendIPsCount: 3}}
      - {name: zones in another order, old: {networkSpec.apiServerLB.availabilityZones: ["1", "2"]}, new: {networkSpec.apiServerLB.availabilityZones: ["2", "1"]}}
      - {name: the default cloud spelled out, new: {azureEnvironment: AzurePublicCloud}}
  - kinds: [AzureMachineTemplate]
    versions: [v1beta1]
    rotated: true
    spec: {vmSize: Standard_D2s_v3, osDisk: {osType: Linux}, sshPublicKey: *key}
    generated: [sshPublicKey]
    values:
      storageAccountType: [Premium_LRS, Standard_LRS]
      boot.storageAccountType: [Managed, Disabled, UserManaged]
      osType: [Linux, Windows]
      storageAccountURI: ["https://one.example.com", "https://two.example.com"]
      capacityReservationGroupID: &ids [/subscriptions/s/resourceGroups/g/providers/p/t/one, /subscriptions/s/resourceGroups/g/providers/p/t/two]
      userAssignedIdentities.0.providerID: *ids
    variants:
      - identity: SystemAssigned
        systemAssignedIdentityRole: {scope: all, definitionID: role}
        diagnostics.boot: {storageAccountType: UserManaged, userManaged: {storageAccountURI: "https://one.example.com"}}
        image.computeGallery: {gallery: g, name: image, version: 1.0.0, subscriptionID: s, resourceGroup: g}
        osDisk.diffDiskSettings.option: Local
        dataDisks: [{nameSuffix: data, diskSizeGB: 10, managedDisk: {storageAccountType: Premium_LRS}}]
      - identity: UserAssigned
        userAssignedIdentities: [{providerID: *link}]
        osDisk.managedDisk: {storageAccountType: Premium_LRS}
      - osDisk.managedDisk: {storageAccountType: Premium_LRS, securityProfile: {securityEncryptionType: DiskWithVMGuestState}}
        securityProfile: {securityType: ConfidentialVM, uefiSettings: {secureBootEnabled: true, vTpmEnabled: true}}
      - {securityProfile.securityType: TrustedLaunch}
    untried:
      roleAssignmentName: &machinesOnly The webhook allows it on a machine, but not in a template.
      systemAssignedIdentityRole.name: *machinesOnly
    updates:
      - {name: the interface spelled out, old: {subnetName: nodes}, new: {subnetName: null, networkInterfaces: [{subnetName: nodes, privateIPConfigs: 1}]}}
      - name: disks that take the free numbers
        new:
          dataDisks:
            - {nameSuffix: a, diskSizeGB: 10}
            - {nameSuffix: b, diskSizeGB: 10, lun: 0}
            - {nameSuffix: c, diskSizeGB: 10, managedDisk: {storageAccountType: UltraSSD_LRS}}
      - {name: an empty key, new: {sshPublicKey: ""}}
  - kinds: [AzureManagedControlPlane, AzureManagedControlPlaneTemplate]
    versions: [v1beta1]
    spec: {location: westeurope, resourceGroupName: group, identityRef: *identity, version: v1.33.0}
    generated: [sshPublicKey]
    values:
      version: [v1.33.0, v1.34.0]
      cidrBlock: [10.0.0.0/8, 10.0.0.0/9]
      subnet.cidrBlock: [10.240.0.0/16, 10.241.0.0/16]
      privateIPAddresses.0: [10.240.0.10, 10.240.0.11]
      dnsServiceIP: [192.168.0.10, 192.168.1.10]
      authorizedIPRanges.0: [192.0.2.0/24, 198.51.100.0/24]
      privateDNSZone: [System, None]
      scaleDownUtilizationThreshold: ["0.4", "0.6"]
      maxEmptyBulkDelete: ["5", "6"]
      newPodScaleUpDelay: [10s, 20s]
      aksAssignedIdentityType: [SystemAssigned, UserAssigned]
    variants:
      - aadProfile: &entra {managed: true, adminGroupObjectIDs: [admins]}
        oidcIssuerProfile.enabled: true
        identity: {type: UserAssigned, userAssignedIdentityResourceID: identity}
        apiServerAccessProfile.enablePrivateCluster: true
        extensions: [{name: flux, extensionType: flux, autoUpgradeMinorVersion: false, plan: {product: p, publisher: p}}]
        virtualNetwork: {name: net, subnet: {name: nodes, privateEndpoints: *endpoints}}
      - extensions: [{name: flux, extensionType: flux, scope: {scopeType: Cluster, releaseNamespace: flux}}]
      - identity: {type: UserAssigned, userAssignedIdentityResourceID: identity}
        securityProfile.azureKeyVaultKms: {enabled: true, keyID: key, keyVaultNetworkAccess: Private, keyVaultResourceID: vault}
      - extensions: [{name: flux, extensionType: flux, scope: {scopeType: Namespace, targetNamespace: flux}}]
      - {networkDataplane: cilium, networkPolicy: cilium, networkPluginMode: overlay}
    updates:
      - {name: an earlier patch version, old: {version: v1.33.5}, new: {version: v1.33.1}}
      - {name: a patch version with more digits, old: {version: v1.33.9}, new: {version: v1.33.10}}
      - {name: overlay with a network policy, old: {networkPolicy: azure}, new: {networkPluginMode: overlay}}
      - {name: one of two add-ons dropped, old: {addonProfiles: [{name: a, enabled: true}, {name: b, enabled: true}]}, new: {addonProfiles.0: null}}
      - {name: a tag beside an extension with a scope, old: {extensions: [{name: flux, extensionType: flux, scope: {scopeType: Cluster, releaseNamespace: flux}}]}, new: {additionalTags.team: one}}
      - {name: no admin group, old: {aadProfile: *entra}, new: {aadProfile.adminGroupObjectIDs: []}}
      - {name: an empty key, new: {sshPublicKey: ""}}
      - {name: the security profile dropped with two parts, old: {securityProfile.imageCleaner: {enabled: true, intervalHours: 48}}, new: {securityProfile: null}}
  - kinds: [AzureManagedMachinePool, AzureManagedMachinePoolTemplate]
    versions: [v1beta1]
    spec: {mode: User, sku: Standard_D2s_v3, name: pool}
    values:
      maxPods: [30, 40]
      nodePublicIPPrefixID:
        - /subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/g/providers/Microsoft.Network/publicipprefixes/one
        - /subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/g/providers/Microsoft.Network/publicipprefixes/two
      allowedUnsafeSysctls.0: [net.*, kernel.sem]
      cpuCfsQuotaPeriod: [100ms, 200ms]
      netIpv4IPLocalPortRange: ["32000 60000", "32000 61000"]
    variants:
      - {enableNodePublicIP: true, kubeletConfig.failSwapOn: false}
      # With this pool, no other is the cluster's last system pool.
      - {mode: System, name: system}
    updates:
      - {name: zones in another order, old: {availabilityZones: ["1", "2"]}, new: {availabilityZones: ["2", "1"]}}
  - kinds: [AzureManagedCluster, AzureManagedClusterTemplate]
    versions: [v1beta1]
    spec: {}
  - kinds:
      - AzureASOManagedCluster
      - AzureASOManagedClusterTemplate
      - AzureASOManagedControlPlane
      - AzureASOManagedControlPlaneTemplate
      - AzureASOManagedMachinePool
      - AzureASOManagedMachinePoolTemplate
    versions: [v1alpha1, v1beta1]
    spec: {}
    values:
      resources.0:
        - {apiVersion: resources.azure.com/v1api20200601, kind: ResourceGroup, metadata: {name: one}}
        - {apiVersion: resources.azure.com/v1api20200601, kind: ResourceGroup, metadata: {name: two}}
