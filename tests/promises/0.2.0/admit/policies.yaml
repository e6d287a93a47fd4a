apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: budget
  annotations: {capiwasm/overridable: "true"}
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [review.capiwasm], apiVersions: [v1], operations: ["*"], resources: [clusterchanges]}
  validations:
    - expression: has(object.atRisk.max) && object.atRisk.max <= 3
      message: too many machines are at risk
