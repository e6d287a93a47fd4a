# No change deletes a production Cluster or one of its pools.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: keep-production
  annotations:
    capiwasm/overridable: "true"
spec:
  matchConstraints:
    objectSelector:
      matchLabels:
        tier: production
    resourceRules:
      - apiGroups: [review.capiwasm]
        apiVersions: [v1]
        operations: [CREATE]
        resources: [clusterchanges]
  validations:
    - expression: size(object.removed) == 0
      message: a production Cluster or pool would be deleted
