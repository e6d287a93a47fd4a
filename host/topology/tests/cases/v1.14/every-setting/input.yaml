apiVersion: cluster.x-k8s.io/v1beta2
kind: ClusterClass
metadata: {name: sample}
spec:
  kubernetesVersions: [v1.32.4, v1.33.1, v1.33.1+vendor.2]
  infrastructure:
    templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: SampleClusterTemplate, name: sample}
    naming: {template: "{{ .cluster.name }}-infra"}
  controlPlane:
    templateRef: {apiVersion: controlplane.cluster.x-k8s.io/v1beta2, kind: SampleControlPlaneTemplate, name: sample}
    machineInfrastructure:
      templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: SampleHostTemplate, name: sample}
    metadata:
      labels: {from: class, tier: control}
      annotations: {note: class}
    readinessGates: [{conditionType: FromClass}]
    taints: [{key: from-class, effect: NoSchedule, propagation: Always}]
    deletion: {nodeDrainTimeoutSeconds: 90, nodeDeletionTimeoutSeconds: 7}
    healthCheck:
      checks:
        unhealthyNodeConditions: [{type: Ready, status: Unknown, timeoutSeconds: 0}]
      remediation:
        triggerIf: {unhealthyLessThanOrEqualTo: 33%}
  workers:
    machineDeployments:
      - class: worker
        bootstrap:
          templateRef: {apiVersion: bootstrap.cluster.x-k8s.io/v1beta2, kind: SampleConfigTemplate, name: sample}
        infrastructure:
          templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: SampleMachineTemplate, name: sample}
        metadata:
          labels: {from: class}
          annotations: {topology.cluster.x-k8s.io/defer-upgrade: ""}
        failureDomain: a
        minReadySeconds: 5
        readinessGates: [{conditionType: FromClass, polarity: Negative}]
        taints: [{key: example.com/gpu, value: "yes", effect: NoExecute, propagation: OnInitialization}]
        deletion: {order: Oldest, nodeVolumeDetachTimeoutSeconds: 20}
        rollout:
          strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 2, maxUnavailable: 10%}}
        healthCheck:
          checks:
            nodeStartupTimeoutSeconds: 0
            unhealthyMachineConditions: [{type: NodeHealthy, status: "False", timeoutSeconds: 60}]
          remediation:
            maxInFlight: 3
            triggerIf: {unhealthyInRange: "[1-4]"}
            templateRef: {apiVersion: remedy.example.com/v1, kind: RebootTemplate, name: reboot}
    machinePools:
      - class: worker
        bootstrap:
          templateRef: {apiVersion: bootstrap.cluster.x-k8s.io/v1beta2, kind: SampleConfigTemplate, name: sample}
        infrastructure:
          templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: SampleGroupTemplate, name: sample}
        naming: {template: "{{ .machinePool.topologyName }}.{{ .cluster.name }}.{{ .random }}"}
        failureDomains: [a, b]
        minReadySeconds: 1
        deletion: {nodeDrainTimeoutSeconds: 3}
  variables:
    - name: size
      required: true
      schema:
        openAPIV3Schema: {type: string, default: small}
    - name: disks
      required: false
      schema:
        openAPIV3Schema:
          type: array
          items:
            type: object
            properties:
              name: {type: string}
              gb: {type: integer, default: 64}
  patches:
    - name: metadata
      definitions:
        - selector:
            apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
            kind: SampleClusterTemplate
            matchResources: {infrastructureCluster: true}
          jsonPatches:
            - {op: add, path: /spec/template/metadata/labels, value: {only: this, cluster.x-k8s.io/cluster-name: other}}
            - {op: add, path: /spec/template/spec/cluster, valueFrom: {variable: builtin.cluster.topology}}
            - {op: add, path: /spec/elsewhere, value: dropped}
        - selector:
            apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
            kind: SampleMachineTemplate
            matchResources: {machineDeploymentClass: {names: ["*"]}}
          jsonPatches:
            - {op: add, path: /spec/template/metadata/labels/size, valueFrom: {variable: size}}
            - {op: add, path: /spec/template/spec/pool, valueFrom: {variable: builtin.machineDeployment}}
    - name: kept-fields
      definitions:
        - selector:
            apiVersion: controlplane.cluster.x-k8s.io/v1beta2
            kind: SampleControlPlaneTemplate
            matchResources: {controlPlane: true}
          jsonPatches:
            - {op: add, path: /spec/template/spec/version, value: v1.0.0}
            - {op: add, path: /spec/template/spec/replicas, value: 9}
            - op: add
              path: /spec/template/spec/machineTemplate
              value: {metadata: {labels: {lost: "yes"}}, spec: {deletion: {nodeDrainTimeoutSeconds: 1, nodeVolumeDetachTimeoutSeconds: 2}}}
            - {op: add, path: /spec/template/spec/self, valueFrom: {variable: builtin.controlPlane}}
    - name: pools
      definitions:
        - selector:
            apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
            kind: SampleGroupTemplate
            matchResources: {machinePoolClass: {names: [work*]}}
          jsonPatches:
            - {op: add, path: /spec/template/spec/pool, valueFrom: {variable: builtin.machinePool}}
            - {op: add, path: /spec/template/spec/disk, valueFrom: {variable: disks.0.gb}}
            - {op: add, path: /spec/template/metadata/annotations/size, valueFrom: {variable: size}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: SampleClusterTemplate
metadata: {name: sample, labels: {of: the-template-itself}}
spec:
  template:
    metadata: {labels: {of: the-object}}
    spec: {region: north, controlPlaneEndpoint: {host: "", port: 0}}
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: SampleControlPlaneTemplate
metadata: {name: sample}
spec:
  template:
    metadata: {labels: {from: template, extra: template}}
    spec:
      controlPlaneEndpoint: {host: "", port: 6443}
      machineTemplate:
        metadata: {labels: {from: machine-template, own: label}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: SampleHostTemplate
metadata: {name: sample, annotations: {own: note}}
spec: {template: {spec: {image: base-1}}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: SampleMachineTemplate
metadata: {name: sample, labels: {own: label}}
spec: {template: {metadata: {labels: {machine: label}}, spec: {image: base-1}}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: SampleGroupTemplate
metadata: {name: sample}
spec: {template: {spec: {image: base-1}}}
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: SampleConfigTemplate
metadata: {name: sample}
spec: {template: {}}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: demo}
spec:
  topology:
    classRef: {name: sample}
    version: 1.33.1
    variables:
      - {name: disks, value: [{name: data}]}
    controlPlane:
      replicas: 3
      metadata: {labels: {from: topology}}
      readinessGates: [{conditionType: FromTopology}]
      deletion: {nodeDeletionTimeoutSeconds: 0}
      rollout: {after: "2030-01-02T03:04:05.678+02:00"}
    workers:
      machineDeployments:
        - {class: worker, name: as-the-class}
        - class: worker
          name: a-name-that-is-long-enough-to-be-cut-short-when-the-rest-joins
          replicas: 0
          failureDomain: b
          minReadySeconds: 0
          deletion: {order: Newest}
          rollout: {after: "2030-01-02T03:04:05Z"}
          healthCheck: {remediation: {maxInFlight: 50%}}
          variables: {overrides: [{name: size, value: large}]}
        - {class: worker, name: unchecked, healthCheck: {enabled: false}}
      machinePools:
        - class: worker
          name: mp-0
          replicas: 2
          failureDomains: [c]
          variables: {overrides: [{name: disks, value: [{gb: 128}]}]}
