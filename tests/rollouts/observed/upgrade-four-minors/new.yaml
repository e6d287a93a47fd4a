apiVersion: cluster.x-k8s.io/v1beta2
kind: ClusterClass
metadata: {name: chain}
spec:
  kubernetesVersions: [v1.30.0, v1.31.0, v1.31.5, v1.32.0, v1.32.3, v1.33.1, v1.34.0, v1.34.2]
  infrastructure:
    templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: SampleClusterTemplate, name: chain}
  controlPlane:
    templateRef: {apiVersion: controlplane.cluster.x-k8s.io/v1beta2, kind: SampleControlPlaneTemplate, name: chain}
  workers:
    machineDeployments:
      - class: worker
        bootstrap:
          templateRef: {apiVersion: bootstrap.cluster.x-k8s.io/v1beta2, kind: KubeadmConfigTemplate, name: chain}
        infrastructure:
          templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: SampleMachineTemplate, name: chain}
  patches:
    - name: image
      definitions:
        - selector:
            apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
            kind: SampleMachineTemplate
            matchResources: {machineDeploymentClass: {names: [worker]}}
          jsonPatches:
            - op: add
              path: /spec/template/spec/image
              valueFrom:
                template: |
                  {{- if has .builtin.machineDeployment.version (list "v1.31.5" "v1.32.3") }}{{ fail "no image for this version" }}{{ end -}}
                  node-{{ .builtin.machineDeployment.version }}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: SampleClusterTemplate
metadata: {name: chain}
spec: {template: {spec: {region: north}}}
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: SampleControlPlaneTemplate
metadata: {name: chain}
spec: {template: {spec: {tier: standard}}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: SampleMachineTemplate
metadata: {name: chain}
spec: {template: {spec: {image: unset}}}
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata: {name: chain}
spec: {template: {spec: {preKubeadmCommands: ["true"]}}}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: one}
spec:
  topology:
    classRef: {name: chain}
    version: v1.34.0
    controlPlane: {replicas: 3}
    workers:
      machineDeployments: [{name: general, class: worker, replicas: 10}, {name: batch, class: worker, replicas: 2}]
