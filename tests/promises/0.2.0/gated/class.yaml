apiVersion: cluster.x-k8s.io/v1beta2
kind: ClusterClass
metadata: {name: gated, namespace: prod}
spec:
  infrastructure:
    templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: SampleClusterTemplate, name: gated}
  controlPlane:
    templateRef: {apiVersion: controlplane.cluster.x-k8s.io/v1beta2, kind: KubeadmControlPlaneTemplate, name: gated}
    machineInfrastructure:
      templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: SampleMachineTemplate, name: gated}
  workers:
    machineDeployments:
      - class: worker
        bootstrap:
          templateRef: {apiVersion: bootstrap.cluster.x-k8s.io/v1beta2, kind: KubeadmConfigTemplate, name: gated}
        infrastructure:
          templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: SampleMachineTemplate, name: gated}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: SampleClusterTemplate
metadata: {name: gated, namespace: prod}
spec: {template: {spec: {region: north}}}
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlaneTemplate
metadata: {name: gated, namespace: prod}
spec: {template: {spec: {kubeadmConfigSpec: {preKubeadmCommands: [date]}}}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: SampleMachineTemplate
metadata: {name: gated, namespace: prod}
spec: {template: {spec: {disk: 20, key: ours}}}
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata: {name: gated, namespace: prod}
spec: {template: {spec: {preKubeadmCommands: [date]}}}
