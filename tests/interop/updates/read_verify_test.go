//go:build verify

package updates

import (
	"encoding/json"
	"flag"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"capiwasm/tests/interop/harness"
)

var fleetSize = flag.Int("fleet", 1000, "how many Clusters BenchmarkReadingAFleet reads")

// BenchmarkReadingAFleet times capiwasm beside kubectl, on the same objects of the same API server.
func BenchmarkReadingAFleet(b *testing.B) {
	ns, files := management.Namespace(b), harness.ReadManifests(b, rollouts+"recorded/template-image/old.yaml")
	if _, err := ns.Create(harness.ServerSide, files...); err != nil {
		b.Fatal(err)
	}
	kinds := []string{"clusterclass", "kubeadmcontrolplanetemplate", "sampleclustertemplate", "machinehealthcheck", "machinepool"}
	roles := ns.Objects("demo")
	for _, object := range roles {
		kinds = append(kinds, strings.ToLower(object.GetKind()))
	}
	slices.Sort(kinds)
	var copying sync.WaitGroup
	copiers := make(chan struct{}, 16)
	for i := 1; i < *fleetSize; i++ {
		name := fmt.Sprintf("demo%d", i)
		copiers <- struct{}{}
		copying.Go(func() {
			defer func() { <-copiers }()
			for _, object := range roles {
				copyFor(b, ns, name, object)
			}
		})
		cluster := files[len(files)-1].DeepCopy()
		cluster.SetName(name)
		files = append(files, cluster)
	}
	copying.Wait()
	if b.Failed() {
		return
	}

	access, side := []string{"--kubeconfig", management.Kubeconfig(b)}, ns.WriteSide(files...)
	get := []string{"get", strings.Join(slices.Compact(kinds), ","), "-n", ns.Name}
	for _, run := range []struct {
		name, program string
		arguments     []string
	}{
		{"kubectl-table", "kubectl", get},
		{"kubectl-json", "kubectl", slices.Concat(get, []string{"-o", "json", "--show-managed-fields"})},
		{"export", harness.Binary(b), []string{"export", filepath.Join(b.TempDir(), "export"), "--live-namespace", ns.Name}},
		{"diff", harness.Binary(b), []string{"diff", "live:", side, "--fail-on", "change", "--live-namespace", ns.Name}},
	} {
		b.Run(run.name, func(b *testing.B) {
			var cpu time.Duration
			for b.Loop() {
				command := management.Command(b, run.program, slices.Concat(run.arguments, access)...)
				if said, err := command.CombinedOutput(); err != nil {
					b.Fatalf("%s: %v\n%.2000s", command, err, said)
				}
				cpu += command.ProcessState.UserTime() + command.ProcessState.SystemTime()
			}
			b.ReportMetric(cpu.Seconds()/float64(b.N), "cpu-s/op")
		})
	}
}

// copyFor stores an object of the Cluster demo again for another Cluster, with its field managers. Reconciling a
// thousand Clusters would give the same, and take several times as long.
func copyFor(b *testing.B, ns *harness.Namespace, cluster string, object *harness.Object) {
	text, err := json.Marshal(object)
	copied := &harness.Object{}
	if err == nil {
		err = copied.UnmarshalJSON([]byte(strings.ReplaceAll(string(text), `"demo`, `"`+cluster)))
	}
	if err == nil {
		copied.SetResourceVersion("")
		err = ns.Client.Create(b.Context(), copied, client.FieldOwner("manager"))
	}
	if err != nil {
		b.Error(err)
	}
}
