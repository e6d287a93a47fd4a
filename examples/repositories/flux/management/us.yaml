apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: us, namespace: fleet}
spec:
  interval: 10m
  chart:
    spec:
      chart: ./charts/cluster
      reconcileStrategy: Revision
      sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}
  values:
    workers: 8
