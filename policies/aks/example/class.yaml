apiVersion: cluster.x-k8s.io/v1beta2
kind: ClusterClass
metadata:
  name: aks
spec:
  infrastructure:
    templateRef:
      apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
      kind: AzureManagedClusterTemplate
      name: aks
  controlPlane:
    templateRef:
      apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
      kind: AzureManagedControlPlaneTemplate
      name: aks
  workers:
    machinePools:
      - class: pool
        bootstrap:
          templateRef:
            apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
            kind: KubeadmConfigTemplate
            name: aks
        infrastructure:
          templateRef:
            apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
            kind: AzureManagedMachinePoolTemplate
            name: aks
  patches:
    - name: aks
      external:
        generatePatchesExtension: aks-generate.capiwasm
        validateTopologyExtension: aks-validate.capiwasm
        discoverVariablesExtension: aks-variables.capiwasm
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureManagedClusterTemplate
metadata:
  name: aks
spec:
  template:
    spec: {}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureManagedControlPlaneTemplate
metadata:
  name: aks
spec:
  template:
    spec:
      identityRef:
        kind: AzureClusterIdentity
        name: platform
      location: westeurope
      # The CRD requires these two. The Cluster supplies their values.
      resourceGroupName: ""
      version: v1.33.1
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureManagedMachinePoolTemplate
metadata:
  name: aks
spec:
  template:
    spec:
      mode: User
      sku: Standard_D4s_v5
---
# AKS bootstraps its own nodes, but a pool class must name a bootstrap template.
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata:
  name: aks
spec:
  template:
    spec:
      format: cloud-config
