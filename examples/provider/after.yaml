apiVersion: cluster.x-k8s.io/v1beta2
kind: ClusterClass
metadata: {name: hosted}
spec:
  infrastructure:
    templateRef: {apiVersion: infrastructure.example.com/v1, kind: AcmeClusterTemplate, name: network}
  controlPlane:
    templateRef: {apiVersion: controlplane.cluster.x-k8s.io/v1alpha2, kind: KamajiControlPlaneTemplate, name: hosted}
  variables:
    - {name: region, required: true, schema: {openAPIV3Schema: {type: string}}}
  patches:
    - name: region
      definitions:
        - selector: {apiVersion: infrastructure.example.com/v1, kind: AcmeClusterTemplate, matchResources: {infrastructureCluster: true}}
          jsonPatches:
            - {op: add, path: /spec/template/spec/region, valueFrom: {variable: region}}
---
apiVersion: infrastructure.example.com/v1
kind: AcmeClusterTemplate
metadata: {name: network}
spec: {template: {spec: {}}}
---
apiVersion: controlplane.cluster.x-k8s.io/v1alpha2
kind: KamajiControlPlaneTemplate
metadata: {name: hosted}
spec: {template: {spec: {dataStoreName: default}}}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: shop}
spec:
  topology:
    classRef: {name: hosted}
    version: v1.34.1
    variables:
      - {name: region, value: south}
