# No Cluster runs a Kubernetes version that is older than the oldest one that the team supports.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: least-version
spec:
  matchConstraints:
    resourceRules:
      - apiGroups: [cluster.x-k8s.io]
        apiVersions: [v1beta2]
        operations: [CREATE, UPDATE]
        resources: [clusters]
  matchConditions:
    - name: has-topology
      expression: has(object.spec.topology)
  validations:
    # The message names no version, so a Cluster that is behind stays an existing violation while it catches up.
    - expression: semver(object.spec.topology.version, true).compareTo(semver('1.32.0')) >= 0
      message: use Kubernetes 1.32 or later
