# Each row changes the input of a v1.14 case, `every-setting` unless it names another.
#
# set:     "KIND POINTER" and the value to put there, or null to remove the field. In the order of the keys.
# refused: Cluster API refuses the result, and our errors have these words.
# gives:   Cluster API takes it, and "ROLE POINTER" has this value, or is absent for null.

# The CRDs
- name: a mistyped field of a Cluster
  set: {Cluster /spec/topology/controlPlane/replcias: 1}
  refused: ["spec.topology.controlPlane.replcias: unknown field", "did you mean `replicas`?"]
- name: a mistyped field of a class
  set: {ClusterClass /spec/patches/0/enableIf: "true"}
  refused: ["did you mean `enabledIf`?"]
- name: a mistyped topology
  set: {Cluster /spec: {topolgy: {}}}
  refused: ["did you mean `topology`?"]
- name: a mistyped field of metadata
  set: {Cluster /metadata/lables: {a: b}}
  refused: ["did you mean `labels`?"]
- name: a field of the other API version
  set: {Cluster /spec/topology/class: sample}
  refused: [this field belongs to v1beta1]
- name: an empty object in v1beta2
  set: {Cluster /spec/topology/controlPlane: {}}
  refused: [spec.topology.controlPlane, at least 1]
- name: replicas as a string
  set: {Cluster /spec/topology/controlPlane/replicas: "3"}
  refused: [replicas, integer]
- name: replicas beyond 32 bits
  set: {Cluster /spec/topology/controlPlane/replicas: 4294967296}
  refused: [replicas]
- name: two pools of one name
  set: {Cluster /spec/topology/workers/machineDeployments/2/name: as-the-class}
  refused: ["machineDeployments[2]", Duplicate]
- name: a variable that is set twice
  set: {Cluster /spec/topology/variables/-: {name: disks, value: []}}
  refused: [Duplicate, disks]
- name: a variable without required
  set: {ClusterClass /spec/variables/0/required: null}
  refused: ["spec.variables[0].required", Required]
- name: a health check of a reserved condition
  set: {ClusterClass /spec/workers/machineDeployments/0/healthCheck/checks/unhealthyMachineConditions/0/type: Ready}
  refused: [cannot use Ready]
- name: a variable without a value takes its default
  set: {Cluster /spec/topology/variables/-: {name: size}}
  gives: {MachinePool/mp-0/machine /metadata/annotations/size: small}
- name: a variable without a value or a default
  set: {Cluster /spec/topology/variables/0/value: null}
  refused: [no value and no default]

# The Cluster's webhook
- name: a name that is no label value
  set: {Cluster /metadata/name: a-name-of-sixty-four-characters-is-one-more-than-a-label-can-hold}
  refused: [label value]
- name: a bad CIDR block
  set: {Cluster /spec/clusterNetwork: {pods: {cidrBlocks: [10.0.0.0/8, 10.0.0.0/33]}}}
  refused: ["cidrBlocks[1]"]
- name: a CIDR block with host bits
  set: {Cluster /spec/clusterNetwork: {pods: {cidrBlocks: [10.1.2.3/8, "fd00::1/64"]}}}
  gives: {cluster /spec/clusterNetwork/pods/cidrBlocks/0: 10.1.2.3/8}
- name: a version without a patch number
  set: {Cluster /spec/topology/version: v1.33, ClusterClass /spec/kubernetesVersions: null}
  refused: [semantic version]
- name: a version that the class does not list
  set: {Cluster /spec/topology/version: v1.33.2}
  refused: [kubernetesVersions, v1.32.4]
- name: no upgrade concurrency
  set: {Cluster /metadata/annotations: {topology.cluster.x-k8s.io/upgrade-concurrency: "0"}}
  refused: [at least 1]
- name: a bad label
  set: {Cluster /spec/topology/controlPlane/metadata/labels/from: two words}
  refused: [spec.topology.controlPlane.metadata.labels.from]
- name: a reserved taint
  set: {Cluster /spec/topology/controlPlane/taints: [{key: node.kubernetes.io/unreachable, effect: NoSchedule, propagation: Always}]}
  refused: [only out-of-service]
- name: a short startup timeout
  set: {Cluster /spec/topology/controlPlane/healthCheck: {checks: {nodeStartupTimeoutSeconds: 29}}}
  refused: [at least 30s]
- name: a health check that is enabled but not defined
  set: {Cluster /spec/topology/controlPlane/healthCheck: {enabled: true}, ClusterClass /spec/controlPlane/healthCheck: null}
  refused: [defines this health check]
- name: replicas beside the class's autoscaler annotations
  set:
    ClusterClass /spec/workers/machineDeployments/0/metadata/annotations: {cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size: "3"}
  refused: ["machineDeployments[1].replicas", autoscaler]
- name: a mistyped class of pool
  set: {Cluster /spec/topology/workers/machinePools/0/class: wroker}
  refused: ["did you mean `worker`?"]
- name: a mistyped override
  set: {Cluster /spec/topology/workers/machinePools/0/variables/overrides/0/name: disk}
  refused: ["did you mean `disks`?"]
- name: an override of the wrong type
  set: {Cluster /spec/topology/workers/machinePools/0/variables/overrides/0/value/0/gb: big}
  refused: ["disks[0].gb", integer]

# The class's webhook
- name: a kind that is no template
  set: {ClusterClass /spec/infrastructure/templateRef/kind: SampleCluster}
  refused: ["did you mean `SampleClusterTemplate`?"]
- name: versions out of order
  set: {ClusterClass /spec/kubernetesVersions: [v1.33.1, v1.33.0]}
  refused: [greater than v1.33.1]
- name: versions that leave out a minor
  set: {ClusterClass /spec/kubernetesVersions: [v1.31.0, v1.33.1]}
  refused: [cannot skip]
- name: versions that differ in their build's name
  set: {ClusterClass /spec/kubernetesVersions: [v1.33.1, v1.33.1+z, v1.33.1+a, "1.34"]}
  gives: {control-plane /spec/version: v1.33.1}
- name: a strategy that cannot move
  set: {ClusterClass /spec/workers/machineDeployments/0/rollout/strategy/rollingUpdate: {maxSurge: 0, maxUnavailable: 0}}
  refused: [cannot both be 0]
- name: a number as a string
  set: {ClusterClass /spec/workers/machineDeployments/0/healthCheck/remediation/maxInFlight: "3"}
  refused: [percentage]
- name: a naming template with capitals
  set: {ClusterClass /spec/infrastructure/naming/template: "Infra-{{ .random }}"}
  refused: [generates names like]
- name: a naming template with Sprig
  set: {ClusterClass /spec/infrastructure/naming/template: "{{ .cluster.name | lower }}"}
  refused: [lower]
- name: a naming template with another object's key
  set: {ClusterClass /spec/infrastructure/naming/template: "{{ .machinePool.topologyName }}"}
  refused: [machinePool]
- name: a health check for a managed control plane
  set: {ClusterClass /spec/controlPlane/machineInfrastructure: null}
  refused: [machineInfrastructure]
- name: two variables of one name
  set: {ClusterClass /spec/variables/-: {name: size, required: false, schema: {openAPIV3Schema: {type: string}}}}
  refused: [already a variable]
- name: a default that its schema refuses
  set: {ClusterClass /spec/variables/0/schema/openAPIV3Schema/default: 1}
  refused: ["spec.variables[0].schema.openAPIV3Schema.default"]
- name: two patches of one name
  set: {ClusterClass /spec/patches/1/name: metadata}
  refused: [already a patch]
- name: a patch named inline
  set: {ClusterClass /spec/patches/0/name: inline}
  refused: [cannot be the name]
- name: a patch with no definitions
  set: {ClusterClass /spec/patches/0/definitions: []}
  refused: [either definitions or external]
- name: a patch that only validates
  set: {ClusterClass /spec/patches/-: {name: check, external: {validateTopologyExtension: check.other}}}
  refused: [only validates]
- name: a handler that nothing answers
  set: {ClusterClass /spec/patches/-: {name: other, external: {generatePatchesExtension: patch.other}}}
  refused: [patch.other, extensions]
- name: a path outside spec
  set: {ClusterClass /spec/patches/0/definitions/0/jsonPatches/0/path: /metadata/labels}
  refused: [must start with /spec]
- name: a path that only starts like spec
  set: {ClusterClass /spec/patches/0/definitions/0/jsonPatches/2/path: /special}
  gives: {infrastructure /spec/region: north}
- name: an add at index 1
  set: {ClusterClass /spec/patches/0/definitions/0/jsonPatches/2/path: /spec/template/spec/1}
  refused: [are 0 (prepend)]
- name: a remove at an index
  set: {ClusterClass /spec/patches/0/definitions/0/jsonPatches/-: {op: remove, path: /spec/template/spec/zones/0}}
  refused: [cannot contain a list index]
- name: both a value and a variable
  set: {ClusterClass /spec/patches/0/definitions/0/jsonPatches/1/value: 1}
  refused: [exactly one of]
- name: a mistyped variable in a patch
  set: {ClusterClass /spec/patches/0/definitions/1/jsonPatches/0/valueFrom/variable: szie}
  refused: ["did you mean `size`?"]
- name: a mistyped builtin variable
  set: {ClusterClass /spec/patches/0/definitions/1/jsonPatches/0/valueFrom/variable: builtin.cluster.nmae}
  refused: ["did you mean `builtin.cluster.name`?"]
- name: a selector with a star in the middle
  set: {ClusterClass /spec/patches/2/definitions/0/selector/matchResources/machinePoolClass/names: [w*r]}
  refused: ["one `*`"]
- name: a selector with a mistyped class
  set: {ClusterClass /spec/patches/2/definitions/0/selector/matchResources/machinePoolClass/names: [workers]}
  refused: ["did you mean `worker`?"]
- name: a selector of another version
  set: {ClusterClass /spec/patches/1/definitions/0/selector/apiVersion: controlplane.cluster.x-k8s.io/v1beta1}
  refused: [no template of the control plane]

# The controller
- name: a missing class
  set: {Cluster /spec/topology/classRef/name: simple}
  refused: [there is no ClusterClass, "did you mean `sample`?"]
- name: a missing template of a class that no pool uses
  set: {Cluster /spec/topology/workers/machinePools: null, SampleGroupTemplate /metadata/name: samples}
  refused: [there is no SampleGroupTemplate, "did you mean `samples`?"]
- name: a builtin variable of another role
  set: {ClusterClass /spec/patches/0/definitions/0/jsonPatches/1/valueFrom/variable: builtin.controlPlane.name}
  refused: [infrastructure, controlPlane]
- name: an index past the end of a variable
  set: {ClusterClass /spec/patches/2/definitions/0/jsonPatches/1/valueFrom/variable: "disks[1].gb"}
  refused: [MachinePool/mp-0/machine, no item 1]
- name: a mistyped field of a variable
  set: {ClusterClass /spec/patches/0/definitions/0/jsonPatches/1/valueFrom/variable: "disks[0].nmae"}
  refused: ["did you mean `name`?", in the value for /spec/template/spec/cluster]
- name: a label that a patch makes a number
  set: {ClusterClass /spec/patches/0/definitions/0/jsonPatches/0/value: {count: 3}}
  refused: [metadata.labels.count, must be a string]
- name: a MachinePool with taints
  set: {Cluster /spec/topology/workers/machinePools/0/taints: [{key: a, effect: NoSchedule, propagation: Always}]}
  refused: [a MachinePool cannot have taints]
- name: a worker with the control plane's taint
  set: {ClusterClass /spec/workers/machineDeployments/0/taints/0/key: node-role.kubernetes.io/control-plane}
  refused: [control plane's taint]
- name: an unknown preflight check
  set: {Cluster /spec/topology/workers/machineDeployments/0/metadata: {annotations: {machineset.cluster.x-k8s.io/skip-preflight-checks: None}}}
  refused: [KubeadmVersionSkew]
- name: an autoscaler size that is no number
  set:
    Cluster /spec/topology/workers/machineDeployments/0/metadata:
      annotations:
        cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size: "1"
        cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size: ten
  refused: [node-group-max-size, 32-bit integer]
- name: one autoscaler size alone is not read
  set:
    Cluster /spec/topology/workers/machineDeployments/0/metadata:
      annotations: {cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size: ten}
  gives: {MachineDeployment/as-the-class /spec/replicas: null}
- name: a managed control plane
  set:
    ClusterClass /spec/controlPlane/healthCheck: null
    ClusterClass /spec/controlPlane/machineInfrastructure: null
    SampleControlPlaneTemplate /spec/template/spec/machineTemplate: null
  gives:
    control-plane /spec/machineTemplate/spec/infrastructureRef: null
    control-plane /spec/machineTemplate/metadata: {labels: {lost: "yes"}}
    control-plane/machine /kind: null
- name: a patch sets replicas that nothing else sets
  set: {Cluster /spec/topology/controlPlane/replicas: null}
  gives: {control-plane /spec/replicas: 9}
- name: a patch cannot change replicas that the template sets
  set: {Cluster /spec/topology/controlPlane/replicas: null, SampleControlPlaneTemplate /spec/template/spec/replicas: 5}
  gives: {control-plane /spec/replicas: 5}
- name: removing a whole spec leaves it unpatched
  set: {ClusterClass /spec/patches/0/definitions/0/jsonPatches/-: {op: remove, path: /spec/template/spec}}
  gives: {infrastructure /spec: {region: north}}
- name: a class without patches
  set: {ClusterClass /spec/patches: null}
  gives: {infrastructure /metadata/labels/of: the-object}
- name: a MachineDeployment's negative replicas
  set: {Cluster /spec/topology/workers/machineDeployments/0/replicas: -1}
  refused: ["spec.replicas: cannot be negative"]
- name: a MachinePool's negative replicas
  set: {Cluster /spec/topology/workers/machinePools/0/replicas: -1}
  refused: ["spec.replicas: cannot be negative"]

# v1beta1
- name: a bad duration
  base: every-setting-v1beta1
  set: {ClusterClass /spec/controlPlane/machineHealthCheck/unhealthyConditions/0/timeout: "300"}
  refused: ["spec.controlPlane.machineHealthCheck.unhealthyConditions[0].timeout", not a duration]
- name: an error names the v1beta1 field
  base: every-setting-v1beta1
  set: {Cluster /spec/topology/workers/machineDeployments/1/machineHealthCheck/nodeStartupTimeout: 5s}
  refused: ["machineDeployments[1].machineHealthCheck.nodeStartupTimeout: must be at least 30s"]
- name: a v1beta2 field in v1beta1
  base: every-setting-v1beta1
  set: {ClusterClass /spec/controlPlane/naming: {template: cp}}
  refused: [this field belongs to v1beta2]
- name: no infrastructure
  base: every-setting-v1beta1
  set: {ClusterClass /spec/infrastructure: null}
  refused: [must name a template]
- name: a pool's name with capitals
  base: every-setting-v1beta1
  set: {Cluster /spec/topology/workers/machineDeployments/0/name: Big}
  refused: [MachineDeployment/Big, lowercase]
- name: a negative timeout
  base: every-setting-v1beta1
  set: {ClusterClass /spec/workers/machineDeployments/0/nodeDeletionTimeout: -1s}
  refused: [negative]
- name: a remediation template without its kind
  base: every-setting-v1beta1
  set: {ClusterClass /spec/controlPlane/machineHealthCheck/remediationTemplate: {apiVersion: remedy.example.com/v1, name: reboot}}
  refused: [control-plane/health, spec.remediation.templateRef.kind]
- name: a condition's negative timeout
  base: every-setting-v1beta1
  set: {ClusterClass /spec/controlPlane/machineHealthCheck/unhealthyConditions/0/timeout: -5m}
  refused: [control-plane/health, negative]
