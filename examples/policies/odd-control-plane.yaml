# A production control plane keeps its etcd quorum when one machine is lost.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: odd-control-plane
spec:
  matchConstraints:
    objectSelector:
      matchLabels:
        tier: production
    resourceRules:
      - apiGroups: [cluster.x-k8s.io]
        apiVersions: [v1beta2]
        operations: [CREATE, UPDATE]
        resources: [clusters]
  matchConditions:
    - name: has-topology
      expression: has(object.spec.topology)
  variables:
    - name: replicas
      expression: object.spec.topology.?controlPlane.?replicas.orValue(1)
  validations:
    - expression: variables.replicas >= 3 && variables.replicas % 2 == 1
      messageExpression: >-
        'a production control plane needs an odd number of three or more machines, and this has %d'.format([variables.replicas])
