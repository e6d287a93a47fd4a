apiVersion: cluster.x-k8s.io/v1beta2
kind: ClusterClass
metadata: {name: standard}
spec:
  infrastructure:
    templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: SampleClusterTemplate, name: standard}
  controlPlane:
    templateRef: {apiVersion: controlplane.cluster.x-k8s.io/v1beta2, kind: KubeadmControlPlaneTemplate, name: standard}
    machineInfrastructure:
      templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: SampleMachineTemplate, name: small}
  workers:
    machineDeployments:
      - class: worker
        metadata:
          labels: {tier: "${TIER}"}
        bootstrap:
          templateRef: {apiVersion: bootstrap.cluster.x-k8s.io/v1beta2, kind: KubeadmConfigTemplate, name: standard}
        infrastructure:
          templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: SampleMachineTemplate, name: large}
  variables:
    - name: size
      required: false
      schema:
        openAPIV3Schema: {type: string, default: "${DEFAULT_SIZE}"}
  patches:
    - name: size
      definitions:
        - selector:
            apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
            kind: SampleMachineTemplate
            matchResources: {machineDeploymentClass: {names: [worker]}}
          jsonPatches:
            - {op: add, path: /spec/template/spec/size, valueFrom: {variable: size}}
    - name: network
      definitions:
        - selector: &cluster
            apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
            kind: SampleClusterTemplate
            matchResources: {infrastructureCluster: true}
          jsonPatches:
            # Only `assumeDefaults` lets this pass, as the template has no `network`.
            - {op: add, path: /spec/template/spec/network/name, value: "${MOTD}"}
    - name: disabled
      enabledIf: "false"
      definitions:
        - selector: *cluster
          jsonPatches:
            - {op: add, path: /spec/template/spec/disabled, value: false}
    - name: kubeadm
      external:
        generatePatchesExtension: kubeadm-generate.capiwasm
        discoverVariablesExtension: kubeadm-variables.capiwasm
    - name: old
      external:
        generatePatchesExtension: old-generate.capiwasm
        validateTopologyExtension: old-validate.capiwasm
        discoverVariablesExtension: old-variables.capiwasm
    - name: pulled
      external: {generatePatchesExtension: pulled-generate.capiwasm}
    - name: remote
      external: {generatePatchesExtension: old-generate.remote}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: ClusterClass
metadata: {name: partly-known}
spec:
  infrastructure:
    templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: SampleClusterTemplate, name: standard}
  controlPlane:
    templateRef: {apiVersion: controlplane.cluster.x-k8s.io/v1beta2, kind: KubeadmControlPlaneTemplate, name: standard}
    machineInfrastructure:
      templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: SampleMachineTemplate, name: small}
  patches:
    - name: absent
      external: {generatePatchesExtension: generate.absent}
