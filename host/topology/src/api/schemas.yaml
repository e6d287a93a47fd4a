# What the API server admits in the `spec` of a ClusterClass and of a Cluster. It is the same in
# every supported release; tests/interop/topology holds it equal to Cluster API's own CRDs.
shared:
  - &bool {type: boolean}
  - &string {type: string}
  - &int32 {type: integer, format: int32}
  - &int64 {type: integer, format: int64}
  - &seconds {type: integer, format: int32, minimum: 0}
  - &port {type: integer, format: int32, minimum: 1, maximum: 65535}
  - &time {type: string, format: date-time}
  - &any {x-kubernetes-preserve-unknown-fields: true}
  - &amount {x-kubernetes-int-or-string: true}
  - &strings {type: object, additionalProperties: *string}
  - &text {type: string, minLength: 1}
  - &text256 {<<: *text, maxLength: 256}
  - &text512 {<<: *text, maxLength: 512}
  - &text1024 {<<: *text, maxLength: 1024}
  - &text4096 {<<: *text, maxLength: 4096}
  - &subdomain {<<: *text, maxLength: 253, pattern: '^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$'}
  - &namespace {<<: *text, maxLength: 63, pattern: '^[a-z0-9]([-a-z0-9]*[a-z0-9])?$'}
  - &kind {<<: *text, maxLength: 63, pattern: '^[a-zA-Z]([-a-zA-Z0-9]*[a-zA-Z0-9])?$'}
  - &apiVersion {<<: *text, maxLength: 317, pattern: '^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*\/[a-z]([-a-z0-9]*[a-z0-9])?$'}
  - &conditionType {<<: *text, maxLength: 316, pattern: '^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$'}
  - &machineConditionType
    <<: *conditionType
    x-kubernetes-validations:
      - rule: "!(self in ['Ready','Available','HealthCheckSucceeded','OwnerRemediated','ExternallyRemediated'])"
        message: a health check cannot use Ready, Available, HealthCheckSucceeded, OwnerRemediated or ExternallyRemediated
  - &conditionStatus {type: string, enum: ["True", "False", Unknown]}
  - &range {<<: *text, maxLength: 32, pattern: '^\[[0-9]+-[0-9]+\]$'}
  - &order {type: string, enum: [Random, Newest, Oldest]}
  - &strategyType {type: string, enum: [RollingUpdate, OnDelete]}
  - &object {type: object}
  - &filled {type: object, minProperties: 1}
  - &list {type: array, maxItems: 100}
  - &longList {type: array, maxItems: 1000}
  - &names {<<: *list, items: *text256}
  - &byName {type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [name]}
  - &byClass {<<: *list, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [class]}
  - &metadata1 {<<: *object, properties: {labels: *strings, annotations: *strings}}
  - &metadata2 {<<: *metadata1, minProperties: 1}
  - &naming1 {<<: *object, properties: {template: *text1024}}
  - &naming2 {<<: *naming1, minProperties: 1}
  - &rolloutAfter {<<: *filled, properties: {after: *time}}
  - &cidrs {<<: *list, items: {<<: *text, maxLength: 43}}
  - &gates1
    type: array
    maxItems: 32
    x-kubernetes-list-type: map
    x-kubernetes-list-map-keys: [conditionType]
    items:
      <<: *object
      required: [conditionType]
      properties: {conditionType: *conditionType, polarity: {type: string, enum: [Positive, Negative]}}
  - &gates2 {<<: *gates1, minItems: 1}
  - &taints
    type: array
    minItems: 1
    maxItems: 64
    x-kubernetes-list-type: map
    x-kubernetes-list-map-keys: [key, effect]
    items:
      <<: *object
      required: [effect, key, propagation]
      properties:
        key: {<<: *text, maxLength: 317, pattern: '^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*\/)?([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9]$'}
        value: {<<: *text, maxLength: 63, pattern: '^(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])?$'}
        effect: {type: string, enum: [NoSchedule, PreferNoSchedule, NoExecute]}
        propagation: {type: string, enum: [Always, OnInitialization]}
  - &kubernetesVersions {<<: *names, minItems: 1}
  - &upgrade {<<: *filled, properties: {external: {<<: *filled, properties: {generateUpgradePlanExtension: *text512}}}}
  - &operations
    <<: *list
    items:
      <<: *object
      required: [op, path]
      properties:
        op: {type: string, enum: [add, replace, remove]}
        path: *text512
        value: *any
        valueFrom: {<<: *object, properties: {variable: *text256, template: {<<: *text, maxLength: 10240}}}
  - &matchResources
    <<: *object
    properties:
      controlPlane: *bool
      infrastructureCluster: *bool
      machineDeploymentClass: &classNames {<<: *object, properties: {names: *names}}
      machinePoolClass: *classNames
  - &rules
    <<: *list
    x-kubernetes-list-type: map
    x-kubernetes-list-map-keys: [rule]
    items:
      <<: *object
      required: [rule]
      properties:
        rule: *text4096
        message: *text512
        messageExpression: *text1024
        fieldPath: *text512
        reason:
          type: string
          default: FieldValueInvalid
          enum: [FieldValueInvalid, FieldValueForbidden, FieldValueRequired, FieldValueDuplicate]
  - &keywords
    type: {type: string, enum: [object, array, string, integer, number, boolean]}
    description: *text4096
    format: {<<: *text, maxLength: 32}
    pattern: *text512
    enum: {<<: *list, items: *any}
    default: *any
    example: *any
    properties: *any
    additionalProperties: *any
    items: *any
    allOf: *any
    anyOf: *any
    oneOf: *any
    not: *any
    minimum: *int64
    maximum: *int64
    minLength: *int64
    maxLength: *int64
    minItems: *int64
    maxItems: *int64
    minProperties: *int64
    maxProperties: *int64
    exclusiveMinimum: *bool
    exclusiveMaximum: *bool
    uniqueItems: *bool
    x-kubernetes-int-or-string: *bool
    x-kubernetes-preserve-unknown-fields: *bool

  # v1beta2
  - &templateRef {<<: *object, required: [apiVersion, kind, name], properties: {apiVersion: *apiVersion, kind: *kind, name: *subdomain}}
  - &template2 {<<: *object, required: [templateRef], properties: {templateRef: *templateRef}}
  - &contractRef {<<: *object, required: [apiGroup, kind, name], properties: {apiGroup: *subdomain, kind: *kind, name: *subdomain}}
  - &timeouts2 {nodeDrainTimeoutSeconds: *seconds, nodeVolumeDetachTimeoutSeconds: *seconds, nodeDeletionTimeoutSeconds: *seconds}
  - &machines2 {metadata: *metadata2, taints: *taints, deletion: {<<: *filled, properties: *timeouts2}}
  - &deployment2
    <<: *machines2
    class: *text256
    deletion: {<<: *filled, properties: {<<: *timeouts2, order: *order}}
    failureDomain: *text256
    minReadySeconds: *seconds
    readinessGates: *gates2
  - &checks
    <<: *filled
    properties:
      nodeStartupTimeoutSeconds: *seconds
      unhealthyNodeConditions:
        <<: *list
        minItems: 1
        items:
          <<: *object
          required: [status, timeoutSeconds, type]
          properties: {type: *text, status: *text, timeoutSeconds: *seconds}
      unhealthyMachineConditions:
        <<: *list
        minItems: 1
        items:
          <<: *object
          required: [status, timeoutSeconds, type]
          properties: {type: *machineConditionType, status: *conditionStatus, timeoutSeconds: *seconds}
  - &remedies
    templateRef: *templateRef
    triggerIf: {<<: *filled, properties: {unhealthyInRange: *range, unhealthyLessThanOrEqualTo: *amount}}
  - &controlPlaneHealth {checks: *checks, remediation: {<<: *filled, properties: *remedies}}
  - &deploymentHealth {checks: *checks, remediation: {<<: *filled, properties: {<<: *remedies, maxInFlight: *amount}}}
  - &strategy2
    <<: *filled
    required: [type]
    properties:
      type: *strategyType
      rollingUpdate: {<<: *filled, properties: {maxSurge: *amount, maxUnavailable: *amount}}
  - &values2
    <<: *byName
    minItems: 1
    maxItems: 1000
    items: {<<: *object, required: [name, value], properties: {name: *text256, value: *any}}
  - &overrides2 {<<: *filled, properties: {overrides: *values2}}
  - &network2 {<<: *object, required: [cidrBlocks], properties: {cidrBlocks: {<<: *cidrs, minItems: 1}}}

  # v1beta1
  - &objectRef
    <<: *object
    properties: {apiVersion: *string, kind: *string, name: *string, namespace: *string, uid: *string, resourceVersion: *string, fieldPath: *string}
  - &template1 {<<: *object, required: [ref], properties: {ref: *objectRef}}
  - &workerTemplate
    <<: *object
    required: [bootstrap, infrastructure]
    properties: {metadata: *metadata1, bootstrap: *template1, infrastructure: *template1}
  - &machines1 {nodeDrainTimeout: *string, nodeVolumeDetachTimeout: *string, nodeDeletionTimeout: *string, taints: *taints}
  - &pool1 {<<: *machines1, class: *text256, failureDomains: *names, minReadySeconds: *int32}
  - &deployment1
    <<: *machines1
    class: *text256
    failureDomain: *text256
    minReadySeconds: *int32
    readinessGates: *gates1
    strategy:
      <<: *object
      properties:
        type: *strategyType
        remediation: {<<: *object, properties: {maxInFlight: *amount}}
        rollingUpdate: {<<: *object, properties: {deletePolicy: *order, maxSurge: *amount, maxUnavailable: *amount}}
  - &health1
    maxUnhealthy: *amount
    unhealthyRange: *range
    nodeStartupTimeout: *string
    remediationTemplate: *objectRef
    unhealthyConditions:
      <<: *list
      items: {<<: *object, required: [status, timeout, type], properties: {type: *text, status: *text, timeout: *string}}
    unhealthyMachineConditions:
      <<: *list
      minItems: 1
      items:
        <<: *object
        required: [status, timeout, type]
        properties: {type: *machineConditionType, status: *conditionStatus, timeout: *string}
  - &classHealth1 {<<: *object, properties: *health1}
  - &topologyHealth1 {<<: *object, properties: {<<: *health1, enable: *bool}}
  - &values1
    <<: *byName
    maxItems: 1000
    items:
      <<: *object
      required: [name, value]
      properties: {name: *text256, value: *any, definitionFrom: {type: string, maxLength: 256}}
  - &topologyMachines1
    metadata: *metadata1
    replicas: *int32
    variables: {<<: *object, properties: {overrides: *values1}}
  - &network1 {<<: *object, required: [cidrBlocks], properties: {cidrBlocks: *cidrs}}

v1beta2:
  ClusterClass:
    <<: *object
    required: [controlPlane, infrastructure]
    properties:
      availabilityGates: *gates2
      kubernetesVersions: *kubernetesVersions
      upgrade: *upgrade
      infrastructure: {<<: *template2, properties: {templateRef: *templateRef, naming: *naming2}}
      controlPlane:
        <<: *template2
        properties:
          <<: *machines2
          templateRef: *templateRef
          machineInfrastructure: *template2
          naming: *naming2
          readinessGates: *gates2
          healthCheck: {<<: *filled, properties: *controlPlaneHealth}
      workers:
        <<: *filled
        properties:
          machineDeployments:
            <<: *byClass
            minItems: 1
            items:
              <<: *object
              required: [bootstrap, class, infrastructure]
              properties:
                <<: *deployment2
                bootstrap: *template2
                infrastructure: *template2
                naming: *naming2
                healthCheck: {<<: *filled, properties: *deploymentHealth}
                rollout: {<<: *filled, properties: {strategy: *strategy2}}
          machinePools:
            <<: *byClass
            minItems: 1
            items:
              <<: *object
              required: [bootstrap, class, infrastructure]
              properties:
                <<: *machines2
                class: *text256
                bootstrap: *template2
                infrastructure: *template2
                naming: *naming2
                failureDomains: *names
                minReadySeconds: *seconds
      variables:
        <<: *longList
        minItems: 1
        items:
          <<: *object
          required: [name, required, schema]
          properties:
            name: *text256
            required: *bool
            deprecatedV1Beta1Metadata: *metadata2
            schema:
              <<: *object
              required: [openAPIV3Schema]
              properties:
                openAPIV3Schema:
                  <<: *filled
                  properties:
                    <<: *keywords
                    required: {<<: *longList, minItems: 1, items: *text256}
                    x-kubernetes-validations: {<<: *rules, minItems: 1}
                    x-metadata: *metadata2
      patches:
        <<: *longList
        minItems: 1
        items:
          <<: *object
          required: [name]
          properties:
            name: *text256
            description: *text1024
            enabledIf: *text256
            external:
              <<: *object
              properties:
                generatePatchesExtension: *text512
                validateTopologyExtension: *text512
                discoverVariablesExtension: *text512
                settings: *strings
            definitions:
              <<: *list
              items:
                <<: *object
                required: [jsonPatches, selector]
                properties:
                  jsonPatches: {<<: *operations, minItems: 1}
                  selector:
                    <<: *object
                    required: [apiVersion, kind, matchResources]
                    properties: {apiVersion: *apiVersion, kind: *kind, matchResources: {<<: *matchResources, minProperties: 1}}
  Cluster:
    <<: *filled
    properties:
      paused: *bool
      availabilityGates: *gates2
      controlPlaneRef: *contractRef
      infrastructureRef: *contractRef
      controlPlaneEndpoint: {<<: *filled, properties: {host: *text512, port: *port}}
      clusterNetwork:
        <<: *filled
        properties: {apiServerPort: *port, serviceDomain: {<<: *text, maxLength: 253}, pods: *network2, services: *network2}
      topology:
        <<: *object
        required: [classRef, version]
        properties:
          classRef: {<<: *object, required: [name], properties: {name: *subdomain, namespace: *namespace}}
          version: *text256
          variables: *values2
          controlPlane:
            <<: *filled
            properties:
              <<: *machines2
              replicas: *int32
              variables: *overrides2
              readinessGates: *gates2
              rollout: *rolloutAfter
              healthCheck: {<<: *filled, properties: {<<: *controlPlaneHealth, enabled: *bool}}
          workers:
            <<: *filled
            properties:
              machineDeployments:
                <<: *byName
                minItems: 1
                maxItems: 2000
                items:
                  <<: *object
                  required: [class, name]
                  properties:
                    <<: *deployment2
                    name: {<<: *subdomain, maxLength: 63}
                    replicas: *int32
                    variables: *overrides2
                    rollout: {<<: *filled, properties: {after: *time, strategy: *strategy2}}
                    healthCheck: {<<: *filled, properties: {<<: *deploymentHealth, enabled: *bool}}
              machinePools:
                <<: *byName
                minItems: 1
                maxItems: 2000
                items:
                  <<: *object
                  required: [class, name]
                  properties:
                    <<: *machines2
                    class: *text256
                    name: {<<: *subdomain, maxLength: 63}
                    replicas: *int32
                    variables: *overrides2
                    failureDomains: {<<: *names, minItems: 1}
                    minReadySeconds: *seconds

v1beta1:
  ClusterClass:
    <<: *object
    properties:
      availabilityGates: *gates1
      kubernetesVersions: *kubernetesVersions
      upgrade: *upgrade
      infrastructure: *template1
      infrastructureNamingStrategy: *naming1
      controlPlane:
        <<: *template1
        properties:
          <<: *machines1
          ref: *objectRef
          machineInfrastructure: *template1
          metadata: *metadata1
          namingStrategy: *naming1
          readinessGates: *gates1
          machineHealthCheck: *classHealth1
      workers:
        <<: *object
        properties:
          machineDeployments:
            <<: *byClass
            items:
              <<: *object
              required: [class, template]
              properties: {<<: *deployment1, template: *workerTemplate, namingStrategy: *naming1, machineHealthCheck: *classHealth1}
          machinePools:
            <<: *byClass
            items:
              <<: *object
              required: [class, template]
              properties: {<<: *pool1, template: *workerTemplate, namingStrategy: *naming1}
      variables:
        <<: *longList
        items:
          <<: *object
          required: [name, required, schema]
          properties:
            name: *text256
            required: *bool
            metadata: *metadata1
            schema:
              <<: *object
              required: [openAPIV3Schema]
              properties:
                openAPIV3Schema:
                  <<: *object
                  properties:
                    <<: *keywords
                    required: {<<: *longList, items: *text256}
                    x-kubernetes-validations: *rules
                    x-metadata: *metadata1
      patches:
        <<: *longList
        items:
          <<: *object
          required: [name]
          properties:
            name: *text256
            description: *text1024
            enabledIf: *text256
            external:
              <<: *object
              properties:
                generateExtension: *text512
                validateExtension: *text512
                discoverVariablesExtension: *text512
                settings: *strings
            definitions:
              <<: *list
              items:
                <<: *object
                required: [jsonPatches, selector]
                properties:
                  jsonPatches: *operations
                  selector:
                    <<: *object
                    required: [apiVersion, kind, matchResources]
                    properties: {apiVersion: *text512, kind: *text256, matchResources: *matchResources}
  Cluster:
    <<: *object
    properties:
      paused: *bool
      availabilityGates: *gates1
      controlPlaneRef: *objectRef
      infrastructureRef: *objectRef
      controlPlaneEndpoint: {<<: *object, properties: {host: {type: string, maxLength: 512}, port: *int32}}
      clusterNetwork:
        <<: *object
        properties: {apiServerPort: *int32, serviceDomain: {<<: *text, maxLength: 253}, pods: *network1, services: *network1}
      topology:
        <<: *object
        required: [class, version]
        properties:
          class: {<<: *text, maxLength: 253}
          classNamespace: *namespace
          version: *text256
          rolloutAfter: *time
          variables: *values1
          controlPlane:
            <<: *object
            properties:
              <<: [*machines1, *topologyMachines1]
              readinessGates: *gates1
              rollout: *rolloutAfter
              machineHealthCheck: *topologyHealth1
          workers:
            <<: *object
            properties:
              machineDeployments:
                <<: *byName
                maxItems: 2000
                items:
                  <<: *object
                  required: [class, name]
                  properties:
                    <<: [*deployment1, *topologyMachines1]
                    name: {<<: *text, maxLength: 63}
                    rollout: *rolloutAfter
                    machineHealthCheck: *topologyHealth1
              machinePools:
                <<: *byName
                maxItems: 2000
                items:
                  <<: *object
                  required: [class, name]
                  properties:
                    <<: [*pool1, *topologyMachines1]
                    name: {<<: *text, maxLength: 63}
