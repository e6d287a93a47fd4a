apiVersion: cluster.x-k8s.io/v1beta2
kind: ClusterClass
metadata:
  name: aks-aso
spec:
  infrastructure:
    templateRef:
      apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
      kind: AzureASOManagedClusterTemplate
      name: aks-aso
  controlPlane:
    templateRef:
      apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
      kind: AzureASOManagedControlPlaneTemplate
      name: aks-aso
  workers:
    machinePools:
      - class: pool
        bootstrap:
          templateRef:
            apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
            kind: KubeadmConfigTemplate
            name: aks-aso
        infrastructure:
          templateRef:
            apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
            kind: AzureASOManagedMachinePoolTemplate
            name: aks-aso
  patches:
    # Each embedded resource becomes a Kubernetes object, and so needs a name of its own.
    - name: names
      definitions:
        - selector:
            apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
            kind: AzureASOManagedClusterTemplate
            matchResources:
              infrastructureCluster: true
          jsonPatches:
            - op: add
              path: /spec/template/spec/resources
              valueFrom:
                template: |
                  - apiVersion: resources.azure.com/v1api20200601
                    kind: ResourceGroup
                    metadata:
                      name: "{{ .builtin.cluster.name }}"
                    spec:
                      location: westeurope
        - selector:
            apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
            kind: AzureASOManagedControlPlaneTemplate
            matchResources:
              controlPlane: true
          jsonPatches:
            - op: add
              path: /spec/template/spec/resources
              valueFrom:
                template: |
                  - apiVersion: containerservice.azure.com/v1api20240901
                    kind: ManagedCluster
                    metadata:
                      name: "{{ .builtin.cluster.name }}"
                    spec:
                      owner:
                        name: "{{ .builtin.cluster.name }}"
                      dnsPrefix: "{{ .builtin.cluster.name }}"
                      location: westeurope
                      identity:
                        type: SystemAssigned
        - selector:
            apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
            kind: AzureASOManagedMachinePoolTemplate
            matchResources:
              machinePoolClass:
                names: [pool]
          jsonPatches:
            - op: add
              path: /spec/template/spec/resources
              valueFrom:
                template: |
                  - apiVersion: containerservice.azure.com/v1api20240901
                    kind: ManagedClustersAgentPool
                    metadata:
                      name: "{{ .builtin.cluster.name }}-{{ .builtin.machinePool.topologyName }}"
                    spec:
                      owner:
                        name: "{{ .builtin.cluster.name }}"
                      mode: User
                      vmSize: Standard_D4s_v5
    # The plugin edits those resources, so it comes after them.
    - name: aks
      external:
        generatePatchesExtension: aks-generate.capiwasm
        validateTopologyExtension: aks-validate.capiwasm
        discoverVariablesExtension: aks-variables.capiwasm
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureASOManagedClusterTemplate
metadata:
  name: aks-aso
spec:
  template:
    spec: {}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureASOManagedControlPlaneTemplate
metadata:
  name: aks-aso
spec:
  template:
    spec: {}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureASOManagedMachinePoolTemplate
metadata:
  name: aks-aso
spec:
  template:
    spec: {}
---
# AKS bootstraps its own nodes, but a pool class must name a bootstrap template.
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata:
  name: aks-aso
spec:
  template:
    spec:
      format: cloud-config
