apiVersion: cluster.x-k8s.io/v1beta1
kind: ClusterClass
metadata: {name: sample}
spec:
  infrastructure:
    ref: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: OldClusterTemplate, name: sample}
  infrastructureNamingStrategy: {template: "infra-{{ .cluster.name }}-{{ .random }}"}
  controlPlane:
    ref: {apiVersion: controlplane.cluster.x-k8s.io/v1beta1, kind: OldControlPlaneTemplate, name: sample}
    machineInfrastructure:
      ref: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: OldHostTemplate, name: sample}
    metadata: {}
    namingStrategy: {template: "{{ .cluster.name }}"}
    readinessGates: [{conditionType: FromClass}]
    taints: [{key: from-class, effect: NoSchedule, propagation: Always}]
    nodeDrainTimeout: 1.5m
    nodeVolumeDetachTimeout: 2h
    machineHealthCheck:
      maxUnhealthy: 1
      nodeStartupTimeout: 10m0.9s
      unhealthyConditions: [{type: Ready, status: "False", timeout: 0s}]
  workers:
    machineDeployments:
      - class: worker
        template:
          metadata: {labels: {from: class, empty: ""}}
          bootstrap:
            ref: {apiVersion: bootstrap.cluster.x-k8s.io/v1beta1, kind: OldConfigTemplate, name: sample}
          infrastructure:
            ref: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: OldMachineTemplate, name: sample}
        nodeDeletionTimeout: 1500ms
        readinessGates: [{conditionType: FromClass}]
        strategy:
          type: RollingUpdate
          rollingUpdate: {maxSurge: 0, maxUnavailable: 1, deletePolicy: Oldest}
          remediation: {maxInFlight: 2}
        machineHealthCheck:
          unhealthyRange: "[2-3]"
          unhealthyMachineConditions: [{type: NodeHealthy, status: Unknown, timeout: 1m}]
          remediationTemplate: {apiVersion: remedy.example.com/v1, kind: RebootTemplate, name: reboot, namespace: elsewhere}
    machinePools:
      - class: worker
        template:
          bootstrap:
            ref: {apiVersion: bootstrap.cluster.x-k8s.io/v1beta1, kind: OldConfigTemplate, name: sample}
          infrastructure:
            ref: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: OldGroupTemplate, name: sample}
        failureDomains: [a]
        nodeDrainTimeout: 1s
  variables:
    - name: tags
      required: false
      metadata: {labels: {group: general}}
      schema:
        openAPIV3Schema: {type: object, additionalProperties: {type: string}}
  patches:
    - name: tags
      definitions:
        - selector:
            apiVersion: controlplane.cluster.x-k8s.io/v1beta1
            kind: OldControlPlaneTemplate
            matchResources: {controlPlane: true, infrastructureCluster: false}
          jsonPatches:
            - {op: add, path: /spec/template/spec/tags, valueFrom: {variable: tags}}
            - {op: add, path: /spec/template/spec/none, value: {list: [], map: {}, text: ""}}
            - {op: add, path: /spec/template/spec/machineTemplate, value: {taints: [], nodeDrainTimeout: 1s, other: 1}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: OldClusterTemplate
metadata: {name: sample}
spec: {template: {spec: {region: north}}}
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta1
kind: OldControlPlaneTemplate
metadata: {name: sample}
spec: {template: {spec: {}}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: OldHostTemplate
metadata: {name: sample}
spec: {template: {spec: {image: base-1}}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: OldMachineTemplate
metadata: {name: sample}
spec: {template: {spec: {image: base-1}}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: OldGroupTemplate
metadata: {name: sample}
spec: {template: {spec: {image: base-1}}}
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta1
kind: OldConfigTemplate
metadata: {name: sample}
spec: {template: {spec: {}}}
---
apiVersion: cluster.x-k8s.io/v1beta1
kind: Cluster
metadata: {name: demo}
spec:
  paused: false
  clusterNetwork: {pods: {cidrBlocks: []}}
  controlPlaneEndpoint: {host: "", port: 0}
  topology:
    class: sample
    version: v1.33.1
    rolloutAfter: "2030-01-02T03:04:05Z"
    variables:
      - {name: tags, definitionFrom: "", value: {empty: ""}}
    controlPlane:
      metadata: {}
      nodeDeletionTimeout: 0s
      machineHealthCheck: {}
    workers:
      machineDeployments:
        - {class: worker, name: as-the-class, readinessGates: [], strategy: {}}
        - class: worker
          name: own
          strategy: {rollingUpdate: {maxSurge: 3}}
          machineHealthCheck: {enable: true, maxUnhealthy: 40%}
        - {class: worker, name: order-only, strategy: {rollingUpdate: {deletePolicy: Newest}}}
      machinePools:
        - {class: worker, name: mp-0, failureDomains: [], nodeDrainTimeout: 1m}
