# Ten policies that the kubeadm example meets. Between them they read every kind of object that it has.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: budget}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: [review.capiwasm], apiVersions: ["*"], operations: [CREATE], resources: [fleetchanges]}]
  validations:
    - expression: >-
        object.atRisk.min <= 1000000
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: no-deletion}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: [review.capiwasm], apiVersions: ["*"], operations: [CREATE], resources: [clusterchanges]}]
  validations:
    - expression: >-
        size(object.removed) == 0
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: least-version}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: [cluster.x-k8s.io], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [clusters]}]
  validations:
    - expression: >-
        semver(object.spec.topology.version, true).compareTo(semver('1.28.0')) >= 0
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: odd-control-plane}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: [cluster.x-k8s.io], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [clusters]}]
  validations:
    - expression: >-
        object.spec.topology.?controlPlane.?replicas.orValue(1) % 2 == 1
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: named-patches}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: [cluster.x-k8s.io], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [clusterclasses]}]
  validations:
    - expression: >-
        object.spec.patches.all(patch, patch.name.matches('^[a-zA-Z-]+$'))
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: pool-size}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: [cluster.x-k8s.io], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [machinedeployments]}]
  validations:
    - expression: >-
        oldObject == null || object.spec.?replicas.orValue(1) <= 2 * oldObject.spec.?replicas.orValue(1)
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: images}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: [infrastructure.cluster.x-k8s.io], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: ["*"]}]
  validations:
    - expression: >-
        object.spec.?template.?spec.?customImage.orValue('kindest/node').matches('^kindest/')
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: file-modes}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: [bootstrap.cluster.x-k8s.io], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [kubeadmconfigtemplates]}]
  validations:
    - expression: >-
        object.spec.template.spec.?files.orValue([]).all(file, file.?permissions.orValue('') != '0777')
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: no-anonymous}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: [controlplane.cluster.x-k8s.io], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [kubeadmcontrolplanes]}]
  validations:
    - expression: >-
        !object.spec.kubeadmConfigSpec.?clusterConfiguration.?apiServer.?extraArgs.orValue([]).exists(flag, flag.name == 'anonymous-auth')
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: short-names}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: ["*"], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: ["*"]}]
  validations:
    - expression: >-
        size(object.metadata.name) <= 63
