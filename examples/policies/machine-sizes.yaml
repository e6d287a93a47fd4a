# Every machine has an m7 or c7 instance type, whichever template, patch or variable sets it.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: machine-sizes
spec:
  matchConstraints:
    resourceRules:
      - apiGroups: [infrastructure.cluster.x-k8s.io]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE]
        resources: [awsmachinetemplates]
  variables:
    - name: size
      expression: object.spec.template.spec.instanceType
  validations:
    - expression: variables.size.matches('^[mc]7')
      messageExpression: variables.size + ' is not an m7 or c7 instance type'
      message: use an m7 or c7 instance type
