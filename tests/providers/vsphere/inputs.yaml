values:
  hardwareVersion: [vmx-17, vmx-19]
  guestSoftPowerOffTimeout: [5m0s, 6m0s]
groups:
  - kinds: [VSphereCluster, VSphereClusterTemplate]
    versions: [v1beta1, v1beta2]
    spec: {server: vcenter.example.com}
  - kinds: [VSphereMachineTemplate]
    versions: [v1beta1, v1beta2]
    rotated: true
    spec: {template: ubuntu, network: {devices: [{networkName: main}]}}
    variants:
      - {powerOffMode: trySoft, pciDevices: [{deviceId: 1, vendorId: 1}]}
      - {pciDevices: [{vGPUProfile: small}]}
    untried:
      providerID: &machinesOnly The webhook allows it on a machine, but not in a template.
      network.devices.0.ipAddrs: *machinesOnly
