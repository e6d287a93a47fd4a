apiVersion: cluster.x-k8s.io/v1beta2
kind: ClusterClass
metadata:
  name: web
spec:
  infrastructure:
    templateRef:
      apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
      kind: DockerClusterTemplate
      name: web
  controlPlane:
    templateRef:
      apiVersion: controlplane.cluster.x-k8s.io/v1beta2
      kind: KubeadmControlPlaneTemplate
      name: web
    machineInfrastructure:
      templateRef:
        apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
        kind: DockerMachineTemplate
        name: web
  workers:
    machineDeployments:
      - class: worker
        bootstrap:
          templateRef:
            apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
            kind: KubeadmConfigTemplate
            name: web
        infrastructure:
          templateRef:
            apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
            kind: DockerMachineTemplate
            name: web
  variables:
    - name: apiNames
      required: true
      schema:
        openAPIV3Schema: {type: array, items: {type: string}}
  patches:
    - name: apiNames
      definitions:
        - selector:
            apiVersion: controlplane.cluster.x-k8s.io/v1beta2
            kind: KubeadmControlPlaneTemplate
            matchResources: {controlPlane: true}
          jsonPatches:
            - op: add
              path: /spec/template/spec/kubeadmConfigSpec/clusterConfiguration/apiServer/certSANs
              valueFrom: {variable: apiNames}
    - name: kubeadm
      external:
        generatePatchesExtension: kubeadm-generate.capiwasm
        validateTopologyExtension: kubeadm-validate.capiwasm
        discoverVariablesExtension: kubeadm-variables.capiwasm
