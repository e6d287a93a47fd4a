apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: classes, namespace: flux-system}
spec:
  interval: 10m
  prune: true
  sourceRef: {kind: GitRepository, name: flux-system}
  path: ./classes
  targetNamespace: fleet
