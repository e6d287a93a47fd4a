package controller

import (
	"fmt"
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"capiwasm/tests/interop/harness"
)

const (
	kubeadmConfig = "version: 1\nplugins: [{name: kubeadm, source: 'builtin:kubeadm@1'}]\n"
	// The fuel is enough for no hook, so every call traps.
	trappingConfig = "version: 1\nplugins: [{name: kubeadm, source: 'builtin:kubeadm@1', limits: {fuel: 1000}}]\n"

	exampleFolder  = "../../../policies/kubeadm/example/"
	exampleCluster = "shop"
)

// example is the kubeadm plugin's own example, not yet applied, in a namespace where `capiwasm serve` is registered.
type example struct {
	*harness.Namespace
	server    *harness.Server
	extension string
	manifests []*harness.Object
	cluster   *harness.Object
}

func newExample(t *testing.T) example {
	t.Helper()
	e := example{Namespace: management.Namespace(t), server: harness.Serve(t, kubeadmConfig)}
	e.extension = e.Register("capiwasm", e.server).Name
	e.manifests = harness.ReadManifests(t, exampleFolder+"class.yaml", exampleFolder+"cluster.yaml")
	e.cluster = firstOfKind(t, "Cluster", e.manifests)
	return e
}

func (e example) applyAndSettle() {
	e.MustApply(harness.ServerSide, e.manifests...)
	e.Settle(exampleCluster)
}

func TestClassStatusShowsThePluginsVariables(t *testing.T) {
	t.Parallel()
	e := newExample(t)
	e.MustApply(harness.ServerSide, harness.ReadManifests(t, exampleFolder+"class.yaml")...)

	var class clusterv1.ClusterClass
	e.WaitForCondition("kubeadm", &class, clusterv1.ClusterClassVariablesReadyCondition, metav1.ConditionTrue)
	shown := map[string]clusterv1.VariableSchema{}
	for _, variable := range class.Status.Variables {
		expectEqual(t, variable.Name+" is from", variable.Definitions[0].From, "kubeadm")
		shown[variable.Name] = variable.Definitions[0].Schema
	}
	expectEqual(t, "type of kubeadm.ntpServers", shown["kubeadm"].OpenAPIV3Schema.Properties["ntpServers"].Type, "array")
	expectEqual(t, "type of kubeletArgs", shown["kubeletArgs"].OpenAPIV3Schema.Type, "object")
	// Cluster API drops in silence any keyword that it does not know.
	expectEqual(t, "schemas in the status", value(t, string(toJSON(t, shown))), any(servedSchemas(t, e.server)))
}

func TestGeneratedObjectsCarryThePatches(t *testing.T) {
	t.Parallel()
	e := newExample(t)
	e.applyAndSettle()

	objects := e.Objects(exampleCluster)
	const (
		ntp         = `{enabled: true, servers: [ntp.example.com]}`
		kubeletArgs = "spec.template.spec.joinConfiguration.nodeRegistration.kubeletExtraArgs"
	)
	for _, c := range []struct{ role, path, want string }{
		{"control-plane", "spec.kubeadmConfigSpec.ntp", ntp},
		{"control-plane", "spec.kubeadmConfigSpec.clusterConfiguration.apiServer.certSANs", `[localhost, 127.0.0.1, shop.example.com]`},
		{"MachineDeployment/md-0/bootstrap", "spec.template.spec.ntp", ntp},
		{"MachineDeployment/md-0/bootstrap", kubeletArgs, `[{name: max-pods, value: "110"}]`},
		{"MachineDeployment/md-1/bootstrap", "spec.template.spec.ntp", ntp},
		{"MachineDeployment/md-1/bootstrap", kubeletArgs, `[{name: max-pods, value: "60"}]`},
	} {
		expectEqual(t, c.role+" "+c.path, at(objects[c.role], c.path), value(t, c.want))
	}
}

func TestRefusalShowsInTopologyReconciled(t *testing.T) {
	t.Parallel()
	var mostFilesAllowed []any
	for i := range 200 {
		mostFilesAllowed = append(mostFilesAllowed, map[string]any{"path": fmt.Sprintf("/etc/file-%d", i), "content": "x"})
	}
	for name, c := range map[string]struct {
		kind, path string
		value      any
		mentions   []string
	}{
		"an error while patching": {
			"KubeadmControlPlaneTemplate", "spec.template.spec.kubeadmConfigSpec.clusterConfiguration.apiServer.extraArgs",
			value(t, `[{name: admission-control-config-file, value: /etc/own.yaml}]`),
			[]string{"kubeadm-generate", "admission"},
		},
		"a broken rule": {
			"KubeadmConfigTemplate", "spec.template.spec.files", mostFilesAllowed,
			[]string{"kubeadm-validate", "KUB01", "MachineDeployment/md-0/bootstrap"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			e := newExample(t)
			set(t, firstOfKind(t, c.kind, e.manifests), c.path, c.value)
			e.MustApply(harness.ServerSide, e.manifests...)

			refusal := e.Refusal(exampleCluster)
			expectMentions(t, refusal, c.mentions...)
			// Each new text would be a new condition, and so cause one more reconcile.
			expectEqual(t, "the next refusal", e.Refusal(exampleCluster), refusal)
			expectEqual(t, "objects made", fingerprints(e.Objects(exampleCluster)), map[string]any{})
		})
	}
}

func TestTrappingPluginLeavesExistingObjectsUntouched(t *testing.T) {
	t.Parallel()
	e := newExample(t)
	e.applyAndSettle()
	before := fingerprints(e.Objects(exampleCluster))

	e.server.Restart(trappingConfig)
	setVariable(t, e.cluster, "kubeadm", `{ntpServers: [other.example.com]}`)
	e.MustApply(harness.ServerSide, e.cluster)
	expectMentions(t, e.Refusal(exampleCluster), "kubeadm-generate", "fuel")
	for _, reconcile := range e.ForceReconciles(exampleCluster, 3) {
		expectEqual(t, "calls", reconcile.Calls, []string{"kubeadm-generate." + e.extension})
	}
	expectEqual(t, "objects while the plugin traps", fingerprints(e.Objects(exampleCluster)), before)

	e.server.Restart(kubeadmConfig)
	e.Settle(exampleCluster)
	servers := at(e.Objects(exampleCluster)["MachineDeployment/md-0/bootstrap"], "spec.template.spec.ntp.servers")
	expectEqual(t, "the change that was held back", servers, value(t, `[other.example.com]`))
}

func TestTwentyReconcilesRotateNoTemplate(t *testing.T) {
	t.Parallel()
	e := newExample(t)
	setVariable(t, e.cluster, "kubeadm", string(toJSON(t, everyKubeadmField(t))))
	e.MustApply(harness.ServerSide, e.manifests...)
	e.Provision(exampleCluster)
	before := fingerprints(e.Objects(exampleCluster))

	forced := e.ForceReconciles(exampleCluster, 10)
	// What varies only from one process to the next, such as a hash map's order, would show from here on.
	e.server.Restart(kubeadmConfig)
	forced = slices.Concat(forced, e.ForceReconciles(exampleCluster, 10))

	for _, reconcile := range forced {
		expectEqual(t, "calls", reconcile.Calls, []string{"kubeadm-generate." + e.extension, "kubeadm-validate." + e.extension})
		expectEqual(t, "objects changed", reconcile.Changed, nil)
	}
	expectEqual(t, "objects", fingerprints(e.Objects(exampleCluster)), before)
	expectEqual(t, "replaced", e.Replaced(exampleCluster), nil)
}
