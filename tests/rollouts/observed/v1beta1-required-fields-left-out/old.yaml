apiVersion: cluster.x-k8s.io/v1beta1
kind: Cluster
metadata: {name: cluster}
spec:
  topology:
    class: class
    version: v1.33.1
    controlPlane: {replicas: 3, variables: {overrides: [{name: size, value: large}]}}
    workers:
      machineDeployments:
        - {name: md-0, class: worker, replicas: 4}
        - name: md-1
          class: spare
          replicas: 2
          variables: {overrides: [{name: size, value: large}]}
      machinePools:
        - {name: mp-0, class: pool, replicas: 3, variables: {overrides: [{name: size, value: large}]}}
    variables:
      - {name: region, value: north}
      - {name: motd, value: hello}
---
apiVersion: cluster.x-k8s.io/v1beta1
kind: ClusterClass
metadata: {name: class}
spec:
  infrastructure:
    ref: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: SampleClusterTemplate, name: network}
  controlPlane:
    ref: {apiVersion: controlplane.cluster.x-k8s.io/v1beta1, kind: KubeadmControlPlaneTemplate, name: control-plane}
    machineInfrastructure:
      ref: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: SampleMachineTemplate, name: machine}
  workers:
    machineDeployments:
      - class: worker
        template:
          bootstrap:
            ref: {apiVersion: bootstrap.cluster.x-k8s.io/v1beta1, kind: KubeadmConfigTemplate, name: bootstrap}
          infrastructure:
            ref: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: SampleMachineTemplate, name: machine}
      - class: spare
        template:
          bootstrap:
            ref: {apiVersion: bootstrap.cluster.x-k8s.io/v1beta1, kind: KubeadmConfigTemplate, name: bootstrap}
          infrastructure:
            ref: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: SampleMachineTemplate, name: machine}
    machinePools:
      - class: pool
        template:
          bootstrap:
            ref: {apiVersion: bootstrap.cluster.x-k8s.io/v1beta1, kind: KubeadmConfigTemplate, name: bootstrap}
          infrastructure:
            ref: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: SampleMachinePoolTemplate, name: pool}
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
            apiVersion: bootstrap.cluster.x-k8s.io/v1beta1
            kind: KubeadmConfigTemplate
            matchResources: {machineDeploymentClass: {names: [worker]}}
          jsonPatches:
            - {op: add, path: /spec/template/spec/postKubeadmCommands/-, valueFrom: {template: "echo {{ .motd }}"}}
            - {op: add, path: /spec/template/spec/postKubeadmCommands/-, value: sync}
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta1
kind: KubeadmControlPlaneTemplate
metadata: {name: control-plane}
spec:
  template:
    spec:
      kubeadmConfigSpec:
        clusterConfiguration:
          apiServer:
            extraArgs: {profiling: "false", v: "2"}
        initConfiguration:
          nodeRegistration:
            kubeletExtraArgs: {max-pods: "100"}
        joinConfiguration:
          nodeRegistration:
            kubeletExtraArgs: {max-pods: "100"}
        preKubeadmCommands: [echo ready]
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta1
kind: KubeadmConfigTemplate
metadata: {name: bootstrap}
spec:
  template:
    spec:
      joinConfiguration:
        nodeRegistration:
          kubeletExtraArgs: {max-pods: "100"}
      files: [{path: /etc/one, content: "1"}, {path: /etc/two, content: "2"}]
      postKubeadmCommands: [echo joined]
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
