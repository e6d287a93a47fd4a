apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: SampleClusterTemplate
metadata: {name: standard}
spec: {template: {spec: {region: "${REGION}", token: "of-${REGION}", settings: []}}}
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlaneTemplate
metadata: {name: standard}
spec: {template: {spec: {kubeadmConfigSpec: {preKubeadmCommands: [date]}}}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: SampleMachineTemplate
metadata: {name: small}
spec: {template: {spec: {disk: 20}}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: SampleMachineTemplate
metadata: {name: large}
spec:
  template:
    spec:
      disk: ${DISK}
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata: {name: standard}
spec: {template: {spec: {files: [{path: /etc/motd, content: hello}]}}}
