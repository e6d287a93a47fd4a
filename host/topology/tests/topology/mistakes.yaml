apiVersion: cluster.x-k8s.io/v1beta2
kind: ClusterClass
metadata: {name: base}
spec:
  infrastructure:
    templateRef: {apiVersion: example.test/v1beta2, kind: NetTemplate, name: net}
  controlPlane:
    templateRef: {apiVersion: example.test/v1beta2, kind: PlaneTemplate, name: plane}
    machineInfrastructure:
      templateRef: {apiVersion: example.test/v1beta2, kind: BoxTemplate, name: box}
  workers:
    machineDeployments:
      - class: worker
        bootstrap:
          templateRef: {apiVersion: example.test/v1beta2, kind: BootTemplate, name: boot}
        infrastructure:
          templateRef: {apiVersion: example.test/v1beta2, kind: BoxTemplate, name: box}
  variables:
    - {name: unset, required: false, schema: {openAPIV3Schema: {type: string}}}
    - {name: word, required: false, schema: {openAPIV3Schema: {type: string, default: canary}}}
    - {name: count, required: false, schema: {openAPIV3Schema: {type: integer, default: 31337}}}
    - {name: script, required: false, schema: {openAPIV3Schema: {type: string, default: "grep '<no value>'"}}}
    - name: table
      required: false
      schema:
        openAPIV3Schema: {type: object, additionalProperties: {type: string}, default: {canary: canary}}
    - name: network
      required: false
      schema:
        openAPIV3Schema:
          type: object
          x-kubernetes-preserve-unknown-fields: true
          default: {ranges: [canary], gateway: canary}
---
apiVersion: example.test/v1beta2
kind: NetTemplate
metadata: {name: net}
spec: {template: {spec: {}}}
---
apiVersion: example.test/v1beta2
kind: PlaneTemplate
metadata: {name: plane}
spec:
  template:
    spec:
      image: placeholder
      empty: []
      commands: [first]
      users: [{name: admin, key: placeholder}]
      network: {ranges: [10.0.0.0/8], gateway: 10.0.0.1}
---
apiVersion: example.test/v1beta2
kind: BoxTemplate
metadata: {name: box}
spec: {template: {spec: {}}}
---
apiVersion: example.test/v1beta2
kind: BootTemplate
metadata: {name: boot}
spec: {template: {spec: {}}}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: one}
spec:
  topology:
    classRef: {name: base}
    version: v1.33.4
    controlPlane:
      replicas: 3
      deletion: {nodeDrainTimeoutSeconds: 60}
    workers:
      machineDeployments: [{name: apps, class: worker}]
