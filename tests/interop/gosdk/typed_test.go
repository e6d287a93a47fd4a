package gosdk

import (
	"fmt"
	"testing"

	"k8s.io/apimachinery/pkg/api/resource"
	bootstrapv1beta1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta1"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"

	"capiwasm"
	"capiwasm/capi/crd"
	"capiwasm/kubeadm"
	"capiwasm/plugintest"
)

func TestRealStructsKeepWhatTheyLack(t *testing.T) {
	current := capiwasm.Edit(kubeadm.Worker, func(scope *capiwasm.Scope, spec *bootstrapv1.KubeadmConfigTemplateSpec) error {
		config := &spec.Template.Spec
		config.Files[0].Content += scope.Pool()
		config.JoinConfiguration.NodeRegistration.Name = ""
		return nil
	})
	older := capiwasm.Edit(kubeadm.Worker, func(_ *capiwasm.Scope, spec *bootstrapv1beta1.KubeadmConfigTemplateSpec) error {
		spec.Template.Spec.JoinConfiguration.CACertPath = "/ca"
		return nil
	})
	const config = `{"files": [{"path": "/a", "content": "%s", "later": 1}], "users": [], "joinConfiguration": %s}`
	pools := func(edits ...capiwasm.TypedEdit) plugintest.Fixture {
		before := plugintest.JSON(fmt.Sprintf(config, "pool ", `{"nodeRegistration": {"name": "n", "later": 2}}`))
		fixture := plugintest.New(t, &capiwasm.Plugin{Edits: edits}).Kubeadm("MachineDeployment/old", "v1beta1", before)
		for _, pool := range []string{"a", "b", "c"} {
			fixture = fixture.Kubeadm("MachineDeployment/"+pool, "v1beta2", before)
		}
		return fixture
	}

	outcome := must(pools(current, older).Generate())
	// The later pools get copies of one decoded value.
	for _, pool := range []string{"a", "b", "c"} {
		outcome.Expect("MachineDeployment/"+pool+"/bootstrap", "", plugintest.JSON(fmt.Sprintf(config, "pool "+pool, `{"nodeRegistration": {"later": 2}}`)))
	}
	outcome.Expect("MachineDeployment/old/bootstrap", "",
		plugintest.JSON(fmt.Sprintf(config, "pool ", `{"caCertPath": "/ca", "nodeRegistration": {"name": "n", "later": 2}}`)))

	_, err := pools(current).Generate()
	expectError(t, err, "MachineDeployment/old/bootstrap: KubeadmConfigTemplate v1beta1 is not supported; this plugin knows v1beta2")

	onlyOlder := capiwasm.NewKind(bootstrapv1.GroupVersion.Group, "KubeadmConfigTemplate", "v1beta1")
	_, err = pools(capiwasm.Edit(onlyOlder, func(*capiwasm.Scope, *bootstrapv1.KubeadmConfigTemplateSpec) error { return nil })).Generate()
	expectError(t, err, "takes a type of v1beta2, which its Kind does not list")
}

const diskCRD = `---
kind: CustomResourceDefinition
spec:
  versions:
    - name: v1
      schema: {openAPIV3Schema: {}}
    - name: v2
      schema:
        openAPIV3Schema:
          properties:
            spec:
              properties:
                size: {x-kubernetes-int-or-string: true, default: 8Gi}
`

func TestASchemaComesFromACRD(t *testing.T) {
	size := capiwasm.Variable[resource.Quantity]{Name: "size", Schema: crd.Schema(diskCRD, "v2", "spec.size")}
	var bytes int64
	must(plugintest.New(t, &capiwasm.Plugin{Variables: []capiwasm.AnyVariable{size}, Generate: func(topology *capiwasm.Topology) error {
		bytes = must(size.ForCluster(topology)).Value()
		return nil
	}}).Generate())
	if bytes != 8<<30 {
		t.Errorf("the default is %d", bytes)
	}

	for version, want := range map[string]string{"v1": `it has no field "spec" there`, "v3": "it has no such version"} {
		func() {
			defer func() { expectError(t, fmt.Errorf("%v", recover()), want) }()
			crd.Schema(diskCRD, version, "spec.size")
		}()
	}
}
