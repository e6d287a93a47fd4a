apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: cluster}
spec:
  topology:
    classRef: {name: class}
    version: v1.33.1
    controlPlane: {replicas: 3}
    workers:
      machineDeployments:
        - {name: md-0, class: worker, replicas: 4}
        - name: md-1
          class: spare
          replicas: 2
          variables: {overrides: [{name: size, value: large}]}
    variables:
      - {name: region, value: north}
      - {name: motd, value: hello}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: ClusterClass
metadata: {name: class}
spec:
  infrastructure:
    templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: SampleClusterTemplate, name: network}
  controlPlane:
    templateRef: {apiVersion: controlplane.cluster.x-k8s.io/v1beta2, kind: KubeadmControlPlaneTemplate, name: control-plane}
    machineInfrastructure:
      templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: SampleMachineTemplate, name: machine}
  workers:
    machineDeployments:
      - class: worker
        bootstrap:
          templateRef: {apiVersion: bootstrap.cluster.x-k8s.io/v1beta2, kind: KubeadmConfigTemplate, name: bootstrap}
        infrastructure:
          templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: SampleMachineTemplate, name: machine}
      - class: spare
        bootstrap:
          templateRef: {apiVersion: bootstrap.cluster.x-k8s.io/v1beta2, kind: KubeadmConfigTemplate, name: bootstrap}
        infrastructure:
          templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: SampleMachineTemplate, name: machine}
    machinePools:
      - class: pool
        bootstrap:
          templateRef: {apiVersion: bootstrap.cluster.x-k8s.io/v1beta2, kind: KubeadmConfigTemplate, name: bootstrap}
        infrastructure:
          templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: SampleMachinePoolTemplate, name: pool}
  variables:
    - {name: region, required: true, schema: {openAPIV3Schema: {type: string}}}
    - {name: size, required: false, schema: {openAPIV3Schema: {type: string, default: small}}}
    - {name: motd, required: false, schema: {openAPIV3Schema: {type: string}}}
    - {name: disk, required: false, schema: {openAPIV3Schema: {type: integer, default: 40}}}
  patches:
    - name: region
      definitions:
        - selector:
            apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
            kind: SampleClusterTemplate
            matchResources: {infrastructureCluster: true}
          jsonPatches:
            - {op: add, path: /spec/template/spec/region, valueFrom: {variable: region}}
    - name: size
      definitions:
        - selector:
            apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
            kind: SampleMachineTemplate
            matchResources: {controlPlane: true, machineDeploymentClass: {names: [worker, spare]}}
          jsonPatches:
            - {op: add, path: /spec/template/spec/size, valueFrom: {variable: size}}
            - {op: add, path: /spec/template/spec/disk, valueFrom: {variable: disk}}
    - name: motd
      enabledIf: "{{ if .motd }}true{{ end }}"
      definitions:
        - selector:
            apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
            kind: KubeadmConfigTemplate
            matchResources: {machineDeploymentClass: {names: [worker]}}
          jsonPatches:
            - {op: add, path: /spec/template/spec/postKubeadmCommands/-, valueFrom: {template: "echo {{ .motd }}"}}
            - {op: add, path: /spec/template/spec/postKubeadmCommands/-, value: sync}
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlaneTemplate
metadata: {name: control-plane}
spec:
  template:
    spec:
      kubeadmConfigSpec:
        clusterConfiguration:
          apiServer:
            extraArgs: [{name: profiling, value: "false"}, {name: v, value: "2"}]
        initConfiguration:
          nodeRegistration:
            kubeletExtraArgs: [{name: max-pods, value: "100"}]
        joinConfiguration:
          nodeRegistration:
            kubeletExtraArgs: [{name: max-pods, value: "100"}]
        preKubeadmCommands: [echo ready]
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata: {name: bootstrap}
spec:
  template:
    spec:
      joinConfiguration:
        nodeRegistration:
          kubeletExtraArgs: [{name: max-pods, value: "100"}]
      files: [{path: /etc/one, content: "1"}, {path: /etc/two, content: "2"}]
      postKubeadmCommands: [echo joined]
      preKubeadmCommands:
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: SampleClusterTemplate
metadata: {name: network}
spec: {template: {spec: {region: unset}}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: SampleMachineTemplate
metadata: {name: machine}
spec: {template: {spec: {image: base-1}}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: SampleMachinePoolTemplate
metadata: {name: pool}
spec: {template: {spec: {image: base-1}}}
