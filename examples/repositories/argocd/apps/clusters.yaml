apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: clusters, namespace: argocd}
spec:
  goTemplate: true
  generators:
    - git:
        repoURL: https://git.example.com/platform/fleet
        revision: HEAD
        directories: [{path: "clusters/*"}]
  template:
    metadata:
      name: "{{ .path.basename }}"
    spec:
      project: default
      source:
        repoURL: https://git.example.com/platform/fleet
        path: charts/cluster
        helm:
          valueFiles: ["/{{ .path.path }}/values.yaml"]
      destination: {name: in-cluster, namespace: fleet}
