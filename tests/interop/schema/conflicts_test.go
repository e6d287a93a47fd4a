package schema

import (
	"context"
	"encoding/json"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	featuretesting "k8s.io/component-base/featuregate/testing"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/api/runtime/catalog"
	hooks "sigs.k8s.io/cluster-api/api/runtime/hooks/v1alpha1"
	"sigs.k8s.io/cluster-api/core/reconcilers/clusterclass"
	runtimeclient "sigs.k8s.io/cluster-api/exp/runtime/client"
	"sigs.k8s.io/cluster-api/feature"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// conflictRow is two schemas for one variable.
type conflictRow struct {
	// Schema is the class's. Reading it as YAML has written it as the API server does.
	Schema json.RawMessage `json:"schema"`
	// Discovered is the very text that an extension sends.
	Discovered string `json:"discovered"`
	Differs    bool   `json:"differs,omitempty"`
	Conflict   bool   `json:"conflict,omitempty"`
}

// extension answers each call with one variable of this schema.
type extension struct {
	runtimeclient.Client
	schema string
}

func (e extension) CallExtension(_ context.Context, _ catalog.Hook, _ client.Object, _ string, _ hooks.RequestObject, response hooks.ResponseObject, _ ...runtimeclient.CallExtensionOption) error {
	return json.Unmarshal([]byte(`{"status":"Success","variables":[{"name":"v","schema":{"openAPIV3Schema":`+e.schema+`}}]}`), response)
}

func TestConflicts(t *testing.T) {
	featuretesting.SetFeatureGateDuringTest(t, feature.Gates, feature.RuntimeSDK, true)
	scheme := runtime.NewScheme()
	check(clusterv1.AddToScheme(scheme))
	rows := read[[]conflictRow]("conflicts.yaml")
	for i, row := range rows {
		class := &clusterv1.ClusterClass{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "class"}}
		class.Spec.Variables = []clusterv1.ClusterClassVariable{{Name: "v"}}
		check(json.Unmarshal(row.Schema, &class.Spec.Variables[0].Schema.OpenAPIV3Schema))
		class.Spec.Patches = []clusterv1.ClusterClassPatch{{Name: "p", External: &clusterv1.ExternalPatchDefinition{DiscoverVariablesExtension: "e"}}}
		objects := fake.NewClientBuilder().WithScheme(scheme).WithObjects(class).WithStatusSubresource(class).Build()
		controller := clusterclass.Reconciler{Client: objects, RuntimeClient: extension{schema: row.Discovered}}
		key := client.ObjectKeyFromObject(class)
		var err error
		// The first pass only notes that the class is not paused.
		for range 2 {
			_, err = controller.Reconcile(t.Context(), reconcile.Request{NamespacedName: key})
		}
		check(objects.Get(t.Context(), key, class))
		if len(class.Status.Variables) != 1 || len(class.Status.Variables[0].Definitions) != 2 {
			t.Fatalf("the controller did not get as far as comparing %s: %v", row.Discovered, err)
		}
		rows[i].Conflict = *class.Status.Variables[0].DefinitionsConflict
	}
	compare(t, "conflicts.jsonl", rows)
}
