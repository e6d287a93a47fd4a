# Values that make sense for a field, where its schema does not say. The longest key that ends the field's path is used;
# `[]` stands for a list's items. This file chooses no fields: one that is missing here gets values from its schema.

# The topology
topology.version: [v1.33.2, v1.34.0, v1.34.1, v1.33.1+build.2, v1.32.5, v1.35.0, 1.33.3]
topology.class: [class, other]
classRef.name: [class, other]
machineDeployments[].class: [worker, spare, other]
machinePools[].class: [pool, other]
machineDeployments[].name: [md-2, md-3, md-0]
machinePools[].name: [mp-1, mp-2]
controlPlane.replicas: [1, 5, 7, 2, 0]
replicas: [0, 1, 2, 6]
variables[].name: [size, motd, zone]
overrides[].name: [size, motd, region]
variables[].value: [small, large, south]
overrides[].value: [small, large, south]
definitionFrom: ["", inline]
namespace: [default, elsewhere]
classNamespace: [default, elsewhere]
labels: [{team: red}, {team: blue}, {tier: one}, {node-role.kubernetes.io/worker: ""}]
annotations:
  - {team: red}
  - {note: two words}
  - {cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size: "1", cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size: "2"}
  - {topology.cluster.x-k8s.io/defer-upgrade: ""}
maxSurge: [0, 1, 1, 25%]
maxUnavailable: [0, 1, 2, 25%]
maxInFlight: [1, 2, 25%]
maxUnhealthy: [1, 2, 40%]
unhealthyLessThanOrEqualTo: [1, 2, 40%]
unhealthyRange: ["[1-2]", "[0-3]"]
unhealthyInRange: ["[1-2]", "[0-3]"]
conditionType: [Checked, example.com/Warm, Joined]
Conditions[].type: [Ready, DiskPressure, Checked]
status: ["False", Unknown]
taints[].key: [dedicated, example.com/spot, maintenance]
effect: [NoSchedule, NoExecute]
Timeout: [45s, 10m, 1h0m0s]
timeout: [45s, 10m, 1h0m0s]
Period: [45s, 10m, 1h0m0s]
ttl: [45s, 10m, 1h0m0s]
timeoutForControlPlane: [45s, 10m, 4m0s]
Seconds: [0, 45, 600]

# The class
ref.apiVersion: &apiVersions [infrastructure.cluster.x-k8s.io/v1beta2, bootstrap.cluster.x-k8s.io/v1beta1, bootstrap.cluster.x-k8s.io/v1beta2]
Ref.apiVersion: *apiVersions
selector.apiVersion: *apiVersions
remediationTemplate.apiVersion: *apiVersions
ref.kind: &kinds [SampleMachineTemplate, SampleClusterTemplate, KubeadmConfigTemplate]
Ref.kind: *kinds
selector.kind: *kinds
remediationTemplate.kind: *kinds
templateRef.name: [machine, other]
ref.name: [machine, other]
naming.template: &names ["{{ .cluster.name }}-a-{{ .random }}", "{{ .cluster.name }}-b-{{ .random }}", "x-{{ .random }}", "{{ .cluster.name }}"]
Naming.template: *names
Strategy.template: *names
kubernetesVersions: [[v1.33.1], [v1.33.1, v1.34.0], [v1.32.0, v1.33.1, v1.34.1], [v1.33.1, v1.35.0]]
kubernetesVersions[]: [v1.33.1, v1.34.0, v1.35.0]
jsonPatches[].path: [/spec/template/spec/size, /spec/template/spec/image, /spec/template/spec/preKubeadmCommands, /spec/template/metadata]
jsonPatches[].value: [small, large, 40, [date]]
valueFrom.variable: [region, size, motd, builtin.cluster.name, builtin.cluster.topology.version]
valueFrom.template: ["{{ .size }}", "{{ .region | upper }}", small, "{{ .builtin.cluster.name }}"]
machineDeploymentClass.names[]: [worker, spare, "*", "w*"]
machinePoolClass.names[]: [pool, "*"]
enabledIf: ["true", "false", '{{ eq .region "north" }}', '{{ ne .size "small" }}']
Extension: [handler.absent]
openAPIV3Schema.type: [string, integer, object]
openAPIV3Schema.format: [hostname, password, int32, date]
default: [small, large, 80]
example: [small, large, 80]
enum: [[small, large, north, hello], [small, north, hello], [40, 80]]
enum[]: [small, large, north, hello]
pattern: ["^[a-z]+$", "^[a-z]{5}$", "^s"]
maxLength: [5, 63]
maximum: [30, 100]
additionalProperties: [{type: string}, {type: integer}]
items: [{type: string}, {type: integer}]
properties: [{a: {type: string}}, {b: {type: integer}}]
allOf: &alternatives [[{minLength: 1}], [{minLength: 1}, {maxLength: 4}]]
anyOf: *alternatives
oneOf: *alternatives
not: [{enum: [large]}, {enum: [small]}]
rule: ["self == oldSelf", "string(self) != 'large'", "string(self).size() > 1", "string(self) == 'never'"]
messageExpression: ["'not allowed'", "'try ' + 'again'"]
x-kubernetes-validations[].fieldPath: [.a]

# kubeadm
extraArgs[].name: [audit-log-maxage, feature-gates, bind-address]
ExtraArgs[].name: [node-labels, eviction-hard, feature-gates]
featureGates: [{ControlPlaneKubeletLocalMode: true}, {ControlPlaneKubeletLocalMode: false}, {RootlessControlPlane: true}]
divisor: ["1", 1Mi, 1000m]
pathType: [File, DirectoryOrCreate]
imageRepository: [registry.example.com, mirror.example.com/k8s]
dns.imageTag: [v1.11.3, v1.12.0, v1.12.1, v1.99.0]
imageTag: [3.5.21-0, 3.6.4-0]
kubernetesVersion: [v1.33.1, v1.34.0]
bootstrapTokens[].token: [abcdef.0123456789abcdef, ghijkl.0123456789abcdef]
certificateAuthorityData: [b25l, dHdv]
files[].path: [/etc/three, /etc/four, /etc/one]
permissions: ["0644", "0600"]
bindPort: [6443, 8443]
percentage: [40, 50, 100]
partitionType: ["82", "83"]
certificatesExpiryDays: [7, 21, 90]
ValidityPeriodDays: [365, 730, 3650]
