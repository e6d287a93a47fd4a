package controller

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"testing"

	"capiwasm/tests/interop/harness"
)

func TestScaffoldedGoPluginPatchesACluster(t *testing.T) {
	t.Parallel()
	plugin := filepath.Join(t.TempDir(), "pod-limit")
	for _, arguments := range [][]string{{"new", plugin, "--lang", "go"}, {"build", plugin}} {
		if output, err := exec.Command(harness.Binary(t), arguments...).CombinedOutput(); err != nil {
			t.Fatalf("capiwasm %s: %v\n%s", arguments[0], err, output)
		}
	}
	ns := management.Namespace(t)
	config := fmt.Sprintf("version: 1\nplugins: [{name: pod-limit, source: %q}]\n", plugin+"/dist/pod-limit.wasm")
	ns.Register("capiwasm", harness.Serve(t, config))
	manifests := harness.ReadManifests(t, plugin+"/example/class.yaml", plugin+"/example/cluster.yaml")
	ns.MustApply(harness.ServerSide, manifests...)
	ns.Settle("shop")

	objects := ns.Objects("shop")
	expectEqual(t, "the control plane's arguments",
		at(objects["control-plane"], "spec.kubeadmConfigSpec.initConfiguration.nodeRegistration.kubeletExtraArgs"),
		value(t, `[{name: max-pods, value: "100"}]`))
	expectEqual(t, "a pool's arguments",
		at(objects["MachineDeployment/md-0/bootstrap"], "spec.template.spec.joinConfiguration.nodeRegistration.kubeletExtraArgs"),
		value(t, `[{name: max-pods, value: "100"}, {name: v, value: "2"}]`))
	for _, reconcile := range ns.ForceReconciles("shop", 3) {
		expectEqual(t, "objects changed again", reconcile.Changed, nil)
	}

	// The webhook enforces the schema that the struct's tags gave.
	cluster := firstOfKind(t, "Cluster", manifests)
	setVariable(t, cluster, "pods", `{max: 1}`)
	expectMentions(t, fmt.Sprint(ns.Apply(harness.ServerSide, cluster)), "greater than or equal to 10")
}
