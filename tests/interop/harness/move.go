package harness

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Clusterctl is Cluster API's own program, in the version of the controllers.
type Clusterctl string

// BuildClusterctl compiles it, which takes a minute the first time.
func BuildClusterctl(t testing.TB) Clusterctl {
	t.Helper()
	program := filepath.Join(t.TempDir(), "clusterctl")
	if output, err := exec.Command("go", "build", "-o", program, "sigs.k8s.io/cluster-api/cmd/clusterctl").CombinedOutput(); err != nil {
		t.Fatalf("building clusterctl: %v\n%s", err, output)
	}
	return Clusterctl(program)
}

// Twin makes a namespace of the same name in another cluster, as the target of a move.
func (ns *Namespace) Twin(m *Management) *Namespace {
	ns.t.Helper()
	must(ns.t, m.Client.Create(ns.t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: ns.Name}}))
	return &Namespace{Name: ns.Name, Client: client.NewNamespacedClient(m.Client, ns.Name), t: ns.t, management: m}
}

// Move runs `clusterctl move` from a namespace to its [Namespace.Twin], as an administrator of both clusters.
func (c Clusterctl) Move(from, to *Namespace) error {
	t := from.t
	t.Helper()
	from.management.labelCRDs(t)
	command := from.management.Command(t, string(c), "move", "--namespace", from.Name,
		"--kubeconfig", from.management.adminKubeconfig(t), "--to-kubeconfig", to.management.adminKubeconfig(t))
	// It would ask GitHub for its latest release.
	command.Env = append(command.Env, "CLUSTERCTL_DISABLE_VERSIONCHECK=true")
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("clusterctl move: %w\n%s", err, output)
	}
	return nil
}

// labelCRDs marks every CRD as `clusterctl init` does. A move finds no object of any other kind.
func (m *Management) labelCRDs(t testing.TB) {
	t.Helper()
	var crds metav1.PartialObjectMetadataList
	crds.APIVersion, crds.Kind = "apiextensions.k8s.io/v1", "CustomResourceDefinitionList"
	must(t, m.Client.List(t.Context(), &crds))
	label := client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"labels":{"clusterctl.cluster.x-k8s.io":""}}}`))
	for _, definition := range crds.Items {
		must(t, m.Client.Patch(t.Context(), &definition, label))
	}
}
