package controller

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"testing"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	hooks "sigs.k8s.io/cluster-api/api/runtime/hooks/v1alpha1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"capiwasm/tests/interop/harness"
)

// kubeadmFields has values for each field of the variable `kubeadm`. The first of each is the fullest.
var kubeadmFields = map[string][]string{
	"proxy": {
		`{http: "http://proxy.example.com:3128", https: "https://proxy.example.com:3129", noProxy: [.example.com, 10.0.0.0/8]}`,
		`{https: "http://proxy.example.com:3128"}`,
	},
	"registryMirrors": {
		`[{registry: docker.io, endpoints: ["https://a.example.com/v2/docker", "https://b.example.com"], caSecret: {name: mirror, key: ca.crt}},
		  {registry: "registry.example.com:5000", endpoints: ["http://c.example.com"]}]`,
		`[{endpoints: ["https://a.example.com"]}]`,
	},
	"imageRepository": {`registry.example.com/kubernetes`},
	"audit": {
		`{policy: "apiVersion: audit.k8s.io/v1\nkind: Policy\nrules: [{level: Request}]\n", maxAgeDays: 7, maxBackups: 3, maxSizeMB: 50}`,
		`{policySecret: {name: audit, key: policy.yaml}}`,
		`{}`,
	},
	"podSecurity": {`{enforce: restricted, audit: baseline, warn: privileged, exemptNamespaces: [kube-system, storage]}`, `{}`},
	"extraSANs":   {`[api.example.com, "*.example.com", 192.0.2.1, "2001:db8::1"]`},
	"ntpServers":  {`[a.example.com, b.example.com]`},
	"users": {
		`[{name: ops, sshAuthorizedKeys: [ssh-ed25519 AAAA ops@example.com], sudo: "ALL=(ALL) NOPASSWD:ALL", passwordSecret: {name: ops, key: hash}},
		  {name: guest}]`,
	},
	"apiServerArgs": {`{profiling: "false", v: "2", request-timeout: 2m, event-ttl: 30m}`, `{audit-log-path: ""}`},
}

func everyKubeadmField(t *testing.T) map[string]any {
	all := map[string]any{}
	for field, values := range kubeadmFields {
		all[field] = value(t, values[0])
	}
	return all
}

// kubeadmCases returns sets of variables by name: each value alone, and everything at once.
func kubeadmCases(t *testing.T) map[string]map[string]any {
	kubeletArgs := value(t, `{max-pods: "60", v: "4"}`)
	cases := map[string]map[string]any{
		"kubeletArgs": {"kubeletArgs": kubeletArgs},
		"everything":  {"kubeletArgs": kubeletArgs, "kubeadm": everyKubeadmField(t)},
	}
	for field, values := range kubeadmFields {
		for i, text := range values {
			cases[fmt.Sprintf("%s %d", field, i)] = map[string]any{"kubeadm": map[string]any{field: value(t, text)}}
		}
	}
	return cases
}

func TestKubeadmOutputIsAcceptedUnderClusterAPIsCRDs(t *testing.T) {
	t.Parallel()
	checkKubeadmOutputIsAccepted(t, management)
}

func checkKubeadmOutputIsAccepted(t *testing.T, cluster *harness.Management) {
	ns, server := cluster.Namespace(t), harness.Serve(t, kubeadmConfig)
	cluster.InstallStandIns(t, harness.ParseManifests(t, `{apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: SampleMachineTemplate}`)...)
	schemas := structuralSchemas(t, server)
	expectEqual(t, "variables with cases", slices.Sorted(maps.Keys(schemas)), []string{"kubeadm", "kubeletArgs"})
	expectEqual(t, "fields with cases", slices.Sorted(maps.Keys(kubeadmFields)), slices.Sorted(maps.Keys(schemas["kubeadm"].Properties)))

	for _, version := range []string{"v1beta1", "v1beta2"} {
		for name, variables := range kubeadmCases(t) {
			t.Run(version+" "+name, func(t *testing.T) {
				request := bareKubeadmRequest(t, version)
				for name, value := range variables {
					defaulting.Default(value, schemas[name])
					request.Variables = append(request.Variables, hooks.Variable{Name: name, Value: apiextensionsv1.JSON{Raw: toJSON(t, value)}})
				}
				patched := patchedTemplates(t, request, generatePatches(t, server, harness.HTTP2, request))
				if patched["control-plane"] == nil {
					t.Fatal("the control plane was not patched")
				}
				expectStoredWhole(t, ns, concreteControlPlane(t, version, patched["control-plane"]))
				if patched["worker"] != nil {
					expectStoredWhole(t, ns, patched["worker"])
				} else if name == "everything" {
					t.Error("the worker was not patched")
				}
			})
		}
	}
}

func structuralSchemas(t *testing.T, server *harness.Server) map[string]*schema.Structural {
	schemas := map[string]*schema.Structural{}
	for name, served := range servedSchemas(t, server) {
		var external apiextensionsv1.CustomResourceValidation
		var internal apiextensions.JSONSchemaProps
		must(t, json.Unmarshal(toJSON(t, served), &external))
		must(t, apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(external.OpenAPIV3Schema, &internal, nil))
		structural, err := schema.NewStructural(&internal)
		must(t, err)
		schemas[name] = structural
	}
	return schemas
}

// bareKubeadmRequest has templates with nothing in them, so all that the API server sees is the plugin's.
func bareKubeadmRequest(t *testing.T, version string) *hooks.GeneratePatchesRequest {
	text := fmt.Sprintf(`
apiVersion: hooks.runtime.cluster.x-k8s.io/v1alpha1
kind: GeneratePatchesRequest
variables:
  - name: builtin
    value:
      cluster:
        name: shop
        namespace: default
        topology: {version: v1.33.1, classRef: {name: kubeadm, namespace: default}}
        network: {pods: [192.168.0.0/16], services: [10.128.0.0/12], serviceDomain: cluster.local}
items:
  - uid: infrastructure
    holderReference: {apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, namespace: default, name: shop, fieldPath: spec.infrastructureRef}
    object: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: SampleClusterTemplate, metadata: {name: bare}, spec: {template: {}}}
  - uid: control-plane
    holderReference: {apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, namespace: default, name: shop, fieldPath: spec.controlPlaneRef}
    object: {apiVersion: controlplane.cluster.x-k8s.io/%[1]s, kind: KubeadmControlPlaneTemplate, metadata: {name: bare}, spec: {template: {}}}
    variables: [{name: builtin, value: {controlPlane: {name: shop-x7k2p, version: v1.33.1}}}]
  - uid: worker
    holderReference:
      {apiVersion: cluster.x-k8s.io/v1beta2, kind: MachineDeployment, namespace: default, name: shop-md-0-x7k2p,
       fieldPath: spec.template.spec.bootstrap.configRef}
    object: {apiVersion: bootstrap.cluster.x-k8s.io/%[1]s, kind: KubeadmConfigTemplate, metadata: {name: bare}, spec: {template: {}}}
    variables: [{name: builtin, value: {machineDeployment: {name: shop-md-0-x7k2p, topologyName: md-0, class: worker, version: v1.33.1}}}]
`, version)
	var request hooks.GeneratePatchesRequest
	must(t, json.Unmarshal(toJSON(t, value(t, text)), &request))
	return &request
}

// concreteControlPlane is the object that the topology controller makes from the template, which is never stored itself.
func concreteControlPlane(t *testing.T, version string, template *harness.Object) *harness.Object {
	machineTemplate := map[string]string{
		"v1beta1": `{infrastructureRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: SampleMachineTemplate, name: bare}}`,
		"v1beta2": `{spec: {infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: SampleMachineTemplate, name: bare}}}`,
	}
	object := template.DeepCopy()
	object.SetKind("KubeadmControlPlane")
	set(t, object, "spec", at(template, "spec.template.spec"))
	set(t, object, "spec.version", "v1.33.1")
	set(t, object, "spec.machineTemplate", value(t, machineTemplate[version]))
	return object
}

// expectStoredWhole creates the object as a dry run, which passes the schema, the webhooks and conversion.
func expectStoredWhole(t *testing.T, ns *harness.Namespace, sent *harness.Object) {
	t.Helper()
	stored := sent.DeepCopy()
	must(t, ns.Client.Create(t.Context(), stored, client.DryRunAll, client.FieldValidation(metav1.FieldValidationStrict)))
	expectEqual(t, sent.GetKind()+" as stored", withoutAdditions(at(stored, "spec"), at(sent, "spec")), at(sent, "spec"))
}

// withoutAdditions drops the keys that were not sent, which are defaults.
func withoutAdditions(stored, sent any) any {
	switch stored := stored.(type) {
	case map[string]any:
		sent, _ := sent.(map[string]any)
		kept := map[string]any{}
		for key, field := range stored {
			if _, wasSent := sent[key]; wasSent {
				kept[key] = withoutAdditions(field, sent[key])
			}
		}
		return kept
	case []any:
		sent, _ := sent.([]any)
		kept := slices.Clone(stored)
		for i := range min(len(stored), len(sent)) {
			kept[i] = withoutAdditions(stored[i], sent[i])
		}
		return kept
	}
	return stored
}
