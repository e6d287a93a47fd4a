apiVersion: cluster.x-k8s.io/v1beta2
kind: ClusterClass
metadata:
  name: standard
spec:
  infrastructure:
    templateRef:
      apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
      kind: DockerClusterTemplate
      name: standard
  controlPlane:
    templateRef:
      apiVersion: controlplane.cluster.x-k8s.io/v1beta2
      kind: KubeadmControlPlaneTemplate
      name: standard
    machineInfrastructure:
      templateRef:
        apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
        kind: DockerMachineTemplate
        name: standard
  workers:
    machineDeployments:
      - class: worker
        bootstrap:
          templateRef:
            apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
            kind: KubeadmConfigTemplate
            name: standard
        infrastructure:
          templateRef:
            apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
            kind: DockerMachineTemplate
            name: standard
        deletion:
          nodeDrainTimeoutSeconds: 600
  variables:
    - name: production
      required: false
      schema:
        openAPIV3Schema:
          type: boolean
          default: false
  patches:
    - name: banner
      enabledIf: "{{ .production }}"
      definitions:
        - selector:
            apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
            kind: KubeadmConfigTemplate
            matchResources:
              machineDeploymentClass:
                names: [worker]
          jsonPatches:
            - op: add
              path: /spec/template/spec/files
              value:
                - path: /etc/motd
                  content: Authorised use only.
    - name: kubeadm
      external:
        generatePatchesExtension: kubeadm-generate.capiwasm
        validateTopologyExtension: kubeadm-validate.capiwasm
        discoverVariablesExtension: kubeadm-variables.capiwasm
