# No change puts more than 50 machines at risk, over all Clusters.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: replace-budget
  annotations:
    capiwasm/overridable: "true"
spec:
  matchConstraints:
    resourceRules:
      - apiGroups: [review.capiwasm]
        apiVersions: [v1]
        operations: [CREATE]
        resources: [fleetchanges]
  validations:
    - expression: has(object.atRisk.max) && object.atRisk.max <= 50
      messageExpression: >-
        has(object.atRisk.max)
        ? 'up to %d machines are at risk, and the budget is 50'.format([object.atRisk.max])
        : 'nothing bounds the machines at risk, and the budget is 50'
