apiVersion: cluster.x-k8s.io/v1beta2
kind: ClusterClass
metadata: {name: chain}
spec:
  kubernetesVersions: [v1.30.0, v1.31.0, v1.32.0, v1.33.0, v1.34.0]
  infrastructure:
    templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: DockerClusterTemplate, name: chain}
  controlPlane:
    templateRef: {apiVersion: controlplane.cluster.x-k8s.io/v1beta2, kind: KubeadmControlPlaneTemplate, name: chain}
    machineInfrastructure:
      templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: DockerMachineTemplate, name: chain}
  workers:
    machineDeployments:
      - class: worker
        bootstrap:
          templateRef: {apiVersion: bootstrap.cluster.x-k8s.io/v1beta2, kind: KubeadmConfigTemplate, name: chain}
        infrastructure:
          templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: DockerMachineTemplate, name: chain}
  patches:
    - name: image
      definitions:
        - selector:
            apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
            kind: DockerMachineTemplate
            matchResources: {controlPlane: true}
          jsonPatches:
            - op: add
              path: /spec/template/spec/customImage
              valueFrom:
                # The table has no image for v1.32.0.
                template: |
                  {{- $images := dict "v1.30.0" "node-30" "v1.31.0" "node-31" "v1.33.0" "node-33" "v1.34.0" "node-34" -}}
                  {{- if not (hasKey $images .builtin.controlPlane.version) }}{{ fail "no image for this version" }}{{ end -}}
                  {{ get $images .builtin.controlPlane.version }}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: DockerClusterTemplate
metadata: {name: chain}
spec: {template: {spec: {}}}
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlaneTemplate
metadata: {name: chain}
spec: {template: {spec: {kubeadmConfigSpec: {clusterConfiguration: {apiServer: {certSANs: [localhost]}}}}}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: DockerMachineTemplate
metadata: {name: chain}
spec: {template: {spec: {customImage: unset}}}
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
    version: v1.30.0
    controlPlane: {replicas: 3}
    workers:
      machineDeployments: [{name: general, class: worker, replicas: 10}]
