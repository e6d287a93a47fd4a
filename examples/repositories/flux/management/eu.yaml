apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: eu, namespace: flux-system}
spec:
  interval: 10m
  prune: true
  sourceRef: {kind: GitRepository, name: flux-system}
  path: ./templates/cluster
  targetNamespace: fleet
  postBuild:
    substitute: {NAME: eu, WORKERS: "12"}
    substituteFrom: [{kind: ConfigMap, name: settings}]
