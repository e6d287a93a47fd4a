# A class that needs no extension, for the tests of the harness itself.
apiVersion: cluster.x-k8s.io/v1beta2
kind: ClusterClass
metadata: {name: inline}
spec:
  infrastructure:
    templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: SampleClusterTemplate, name: sample}
  controlPlane:
    templateRef: {apiVersion: controlplane.cluster.x-k8s.io/v1beta2, kind: KubeadmControlPlaneTemplate, name: sample}
    machineInfrastructure:
      templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: SampleMachineTemplate, name: sample}
    healthCheck:
      checks: {nodeStartupTimeoutSeconds: 300}
  workers:
    machineDeployments:
      - class: worker
        bootstrap:
          templateRef: {apiVersion: bootstrap.cluster.x-k8s.io/v1beta2, kind: KubeadmConfigTemplate, name: sample}
        infrastructure:
          templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: SampleMachineTemplate, name: sample}
    machinePools:
      - class: worker
        bootstrap:
          templateRef: {apiVersion: bootstrap.cluster.x-k8s.io/v1beta2, kind: KubeadmConfigTemplate, name: sample}
        infrastructure:
          templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: SamplePoolTemplate, name: sample}
  variables:
    - name: size
      required: false
      schema:
        openAPIV3Schema: {type: string, default: small}
    - name: region
      required: false
      schema:
        openAPIV3Schema: {type: string}
  patches:
    - name: size
      definitions:
        - selector:
            apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
            kind: SampleMachineTemplate
            matchResources:
              controlPlane: true
              machineDeploymentClass: {names: [worker]}
          jsonPatches:
            - {op: add, path: /spec/template/spec/size, valueFrom: {variable: size}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: SampleClusterTemplate
metadata: {name: sample}
spec: {template: {spec: {region: north}}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: SampleMachineTemplate
metadata: {name: sample}
spec: {template: {spec: {image: base-1}}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: SamplePoolTemplate
metadata: {name: sample}
spec: {template: {spec: {image: base-1}}}
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlaneTemplate
metadata: {name: sample}
spec: {template: {spec: {kubeadmConfigSpec: {preKubeadmCommands: [echo ready]}}}}
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata: {name: sample}
spec: {template: {spec: {preKubeadmCommands: [echo ready]}}}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: demo}
spec:
  topology:
    classRef: {name: inline}
    version: v1.33.1
    controlPlane: {replicas: 1}
    workers:
      machineDeployments:
        - {class: worker, name: md-0, replicas: 1}
        - class: worker
          name: md-1
          replicas: 1
          variables:
            overrides: [{name: size, value: tiny}]
      machinePools:
        - {class: worker, name: mp-0, replicas: 1}
