apiVersion: cluster.x-k8s.io/v1beta2
kind: ClusterClass
metadata:
  name: eks
spec:
  infrastructure:
    templateRef:
      apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
      kind: AWSManagedClusterTemplate
      name: eks
  controlPlane:
    templateRef:
      apiVersion: controlplane.cluster.x-k8s.io/v1beta2
      kind: AWSManagedControlPlaneTemplate
      name: eks
  workers:
    machineDeployments:
      - class: worker
        bootstrap:
          templateRef:
            apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
            kind: NodeadmConfigTemplate
            name: eks
        infrastructure:
          templateRef:
            apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
            kind: AWSMachineTemplate
            name: eks
  patches:
    - name: eks
      external:
        generatePatchesExtension: eks-generate.capiwasm
        validateTopologyExtension: eks-validate.capiwasm
        discoverVariablesExtension: eks-variables.capiwasm
    - name: aws-network
      external:
        generatePatchesExtension: aws-network-generate.capiwasm
        validateTopologyExtension: aws-network-validate.capiwasm
        discoverVariablesExtension: aws-network-variables.capiwasm
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: AWSManagedClusterTemplate
metadata:
  name: eks
spec:
  template:
    spec: {}
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: AWSManagedControlPlaneTemplate
metadata:
  name: eks
spec:
  template:
    spec:
      additionalTags:
        owner: platform
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: AWSMachineTemplate
metadata:
  name: eks
spec:
  template:
    spec:
      instanceType: t3.large
      iamInstanceProfile: nodes.cluster-api-provider-aws.sigs.k8s.io
      ami:
        eksLookupType: AmazonLinux2023
      cloudInit:
        insecureSkipSecretsManager: true
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: NodeadmConfigTemplate
metadata:
  name: eks
spec:
  template:
    spec:
      kubelet:
        flags: [--node-labels=example.com/class=worker]
