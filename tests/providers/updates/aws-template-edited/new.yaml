apiVersion: cluster.x-k8s.io/v1beta2
kind: ClusterClass
metadata: {name: web}
spec:
  infrastructure:
    templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: AWSClusterTemplate, name: net}
  controlPlane:
    templateRef: {apiVersion: controlplane.cluster.x-k8s.io/v1beta2, kind: KubeadmControlPlaneTemplate, name: cp}
    machineInfrastructure:
      templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: AWSMachineTemplate, name: vm-1}
  workers:
    machineDeployments:
      - class: node
        bootstrap:
          templateRef: {apiVersion: bootstrap.cluster.x-k8s.io/v1beta2, kind: KubeadmConfigTemplate, name: join}
        infrastructure:
          templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: AWSMachineTemplate, name: vm-1}
  variables:
    - {name: place, required: true, schema: {openAPIV3Schema: {type: string}}}
    - {name: size, required: false, schema: {openAPIV3Schema: {type: string, default: m5.large}}}
  patches:
    - name: place
      definitions:
        - selector: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: AWSClusterTemplate, matchResources: {infrastructureCluster: true}}
          jsonPatches: [{op: add, path: /spec/template/spec/region, valueFrom: {variable: place}}]
    - name: size
      definitions:
        - selector: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: AWSMachineTemplate, matchResources: {controlPlane: true, machineDeploymentClass: {names: [node]}}}
          jsonPatches: [{op: add, path: /spec/template/spec/instanceType, valueFrom: {variable: size}}]
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: AWSClusterTemplate
metadata: {name: net}
spec: {template: {spec: {sshKeyName: oncall}}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: AWSMachineTemplate
metadata: {name: vm-1}
spec: {template: {spec: {instanceType: unset, iamInstanceProfile: nodes}}}
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlaneTemplate
metadata: {name: cp}
spec: {template: {spec: {kubeadmConfigSpec: {preKubeadmCommands: [date]}}}}
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata: {name: join}
spec: {template: {spec: {preKubeadmCommands: [date]}}}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: shop}
spec:
  topology:
    classRef: {name: web}
    version: v1.33.1
    controlPlane: {replicas: 3}
    variables:
      - {name: place, value: eu-west-1}
    workers:
      machineDeployments:
        - class: node
          name: general
          replicas: 20
