apiVersion: v1
kind: ConfigMap
metadata: {name: settings, namespace: flux-system}
data:
  IMAGE: node-1
