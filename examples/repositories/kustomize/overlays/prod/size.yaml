- op: replace
  path: /spec/topology/workers/machineDeployments/0/replicas
  value: 20
