apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: classes, namespace: argocd}
spec:
  project: default
  source:
    repoURL: https://git.example.com/platform/fleet
    path: classes
  destination: {name: in-cluster, namespace: fleet}
