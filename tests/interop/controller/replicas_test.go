package controller

import (
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	runtimev1 "sigs.k8s.io/cluster-api/api/runtime/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"capiwasm/tests/interop/harness"
)

// service stands in for a Service: each new connection goes to the next replica that takes it.
type service struct {
	harness.Server
	connections sync.Map
}

// dropConnections does at once what 90 idle seconds do.
func (s *service) dropConnections() {
	for connection := range s.connections.Range {
		connection.(net.Conn).Close()
	}
}

func behindOneAddress(t *testing.T, replicas []*harness.Server) *service {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { listener.Close() })
	s := &service{Server: harness.Server{URL: "https://" + listener.Addr().String()}}
	forward := func(caller net.Conn, turn int) {
		s.connections.Store(caller, true)
		defer s.connections.Delete(caller)
		defer caller.Close()
		for i := range replicas {
			replica, err := net.Dial("tcp", strings.TrimPrefix(replicas[(turn+i)%len(replicas)].URL, "https://"))
			if err != nil {
				continue
			}
			// Either end's error only means that it has gone, and the other then learns so too.
			go func() {
				_, _ = io.Copy(replica, caller)
				replica.Close()
			}()
			_, _ = io.Copy(caller, replica)
			return
		}
	}
	go func() {
		for turn := 0; ; turn++ {
			caller, err := listener.Accept()
			if err != nil {
				return
			}
			go forward(caller, turn)
		}
	}()
	for _, replica := range replicas {
		s.CA = append(s.CA, replica.CA...)
	}
	return s
}

// It is not parallel, since it restarts the manager.
func TestReplicasFaultsRotateNoTemplate(t *testing.T) {
	replicas := []*harness.Server{harness.Serve(t, kubeadmConfig), harness.Serve(t, kubeadmConfig)}
	ns := management.Namespace(t)
	ns.Register("capiwasm", &behindOneAddress(t, replicas).Server)
	manifests := harness.ReadManifests(t, exampleFolder+"class.yaml", exampleFolder+"cluster.yaml")
	second := firstOfKind(t, "Cluster", manifests).DeepCopy()
	second.SetName("second")
	ns.MustApply(harness.ServerSide, append(manifests, second)...)

	clusters := []string{exampleCluster, second.GetName()}
	before := map[string]map[string]any{}
	for _, cluster := range clusters {
		ns.Settle(cluster)
		before[cluster] = fingerprints(ns.Objects(cluster))
	}
	expectUntouched := func(when string) {
		t.Helper()
		for _, cluster := range clusters {
			expectEqual(t, cluster+" "+when, fingerprints(ns.Objects(cluster)), before[cluster])
		}
	}
	expectReconciled := func(when string) {
		t.Helper()
		for _, cluster := range clusters {
			ns.Settle(cluster)
			ns.WaitForCondition(cluster, &clusterv1.Cluster{}, clusterv1.ClusterTopologyReconciledCondition, metav1.ConditionTrue)
		}
		expectUntouched(when)
	}
	restartWith := func(config string) {
		for _, replica := range replicas {
			replica.Restart(config)
		}
	}

	// Each in turn, since the controller keeps to one connection.
	for _, replica := range replicas {
		replica.Signal(syscall.SIGKILL)
		replica.Wait()
		expectReconciled("with one replica killed")
		replica.Start()
	}

	for _, replica := range replicas {
		replica.Stop()
	}
	expectMentions(t, ns.Refusal(exampleCluster), "kubeadm-generate")
	expectUntouched("with no replica")
	for _, replica := range replicas {
		replica.Start()
	}
	expectReconciled("after both restarted")

	broken := filepath.Join(t.TempDir(), "broken.wasm")
	must(t, os.WriteFile(broken, []byte("no component"), 0o600))
	brokenConfig := fmt.Sprintf("version: 1\nplugins: [{name: kubeadm, source: %q}]\n", broken)
	for _, replica := range replicas {
		reload(t, replica, brokenConfig)
	}
	expectMentions(t, ns.Refusal(exampleCluster), "is not WebAssembly")
	expectUntouched("after a broken plugin was reloaded")

	restartWith(brokenConfig)
	management.RestartManager(t)
	class := firstOfKind(t, "ClusterClass", manifests)
	variablesReady := func(status metav1.ConditionStatus) string {
		return ns.WaitForCondition(class.GetName(), &clusterv1.ClusterClass{}, clusterv1.ClusterClassVariablesReadyCondition, status).Message
	}
	expectMentions(t, variablesReady(metav1.ConditionFalse), "is not WebAssembly")
	ns.Refusal(exampleCluster)
	expectUntouched("while the plugin is broken")

	restartWith(kubeadmConfig)
	variablesReady(metav1.ConditionTrue)
	expectReconciled("after the plugin was mended")
}

func reload(t *testing.T, replica *harness.Server, config string) {
	t.Helper()
	before := strings.Count(replica.Log(), "reloaded")
	replica.WriteConfig(config)
	harness.Eventually(t, func() error {
		if strings.Count(replica.Log(), "reloaded") == before {
			return fmt.Errorf("the config has not been reloaded")
		}
		return nil
	})
}

// printedSettings are those of the ExtensionConfig that `capiwasm manifests` prints for a replica's config.
func printedSettings(t *testing.T, replica *harness.Server) any {
	t.Helper()
	command := exec.Command(harness.Binary(t), "manifests", "--image=registry.example.com/capiwasm:1", "--config="+replica.ConfigFile)
	command.Stderr = os.Stderr
	printed, err := command.Output()
	must(t, err)
	return at(firstOfKind(t, "ExtensionConfig", harness.ParseManifests(t, string(printed))), "spec.settings")
}

// The class takes its patches from `node`, whose code changes: aws-network finds nothing to patch in it, and kubeadm
// patches both pools. It takes its variables and its validation from `kubeadm`, whose settings change.
const (
	configBeforeUpdate = `{version: 1, plugins: [
  {name: node, source: 'builtin:aws-network@1'}, {name: kubeadm, source: 'builtin:kubeadm@1'}]}`
	configAfterUpdate = `{version: 1, plugins: [
  {name: node, source: 'builtin:kubeadm@1'}, {name: kubeadm, source: 'builtin:kubeadm@1', settings: {revision: 2}}]}`
)

// update is a change of plugin that reaches two replicas at different times.
type update struct {
	*harness.Namespace
	t         *testing.T
	replicas  []*harness.Server
	service   *service
	extension *runtimev1.ExtensionConfig
}

func startUpdate(t *testing.T) update {
	t.Helper()
	u := update{Namespace: management.Namespace(t), t: t}
	u.replicas = []*harness.Server{harness.Serve(t, configBeforeUpdate), harness.Serve(t, configBeforeUpdate)}
	u.service = behindOneAddress(t, u.replicas)
	u.extension = u.Register("capiwasm", &u.service.Server)
	manifests := harness.ReadManifests(t, exampleFolder+"class.yaml", exampleFolder+"cluster.yaml")
	patch := at(firstOfKind(t, "ClusterClass", manifests), "spec.patches").([]any)[0].(map[string]any)
	patch["external"].(map[string]any)["generatePatchesExtension"] = "node-generate.capiwasm"
	u.MustApply(harness.ServerSide, manifests...)
	u.Settle(exampleCluster)
	return u
}

func (u update) askForPluginsOf(replica *harness.Server) {
	u.t.Helper()
	patch := toJSON(u.t, map[string]any{"spec": map[string]any{"settings": printedSettings(u.t, replica)}})
	must(u.t, u.Client.Patch(u.t.Context(), u.extension, client.RawPatch(types.MergePatchType, patch)))
}

func (u update) reconcileOnEachReplicaTwice() {
	u.t.Helper()
	for range 2 * len(u.replicas) {
		u.service.dropConnections()
		u.ForceReconciles(exampleCluster, 1)
	}
}

// rotations counts, for each pool, the bootstrap templates that the controller has made after the first.
func (u update) rotations() map[string]int {
	names, rotations := map[string]bool{}, map[string]int{"md-0": -1, "md-1": -1}
	for _, reconcile := range u.Reconciles(exampleCluster) {
		for _, object := range reconcile.Applied {
			if object.GetKind() == "KubeadmConfigTemplate" && !names[object.GetName()] {
				names[object.GetName()] = true
				rotations[object.GetLabels()[clusterv1.ClusterTopologyMachineDeploymentNameLabel]]++
			}
		}
	}
	return rotations
}

func (u update) waitForRotations(least int) {
	u.t.Helper()
	harness.Eventually(u.t, func() error {
		if rotations := u.rotations(); min(rotations["md-0"], rotations["md-1"]) < least {
			u.reconcileOnEachReplicaTwice()
			return fmt.Errorf("the rotations are %v", rotations)
		}
		return nil
	})
}

func TestAChangeOfPluginRotatesEachTemplateOnce(t *testing.T) {
	t.Parallel()
	u := startUpdate(t)
	early, late := u.replicas[0], u.replicas[1]
	u.askForPluginsOf(early)
	u.WaitForCondition(u.extension.Name, u.extension, runtimev1.ExtensionConfigDiscoveredCondition, metav1.ConditionTrue)
	u.Settle(exampleCluster)

	reload(t, early, configAfterUpdate)
	u.reconcileOnEachReplicaTwice()
	expectMentions(t, early.Log(), "digest_mismatch")
	expectEqual(t, "rotations before the ExtensionConfig changes", u.rotations(), map[string]int{"md-0": 0, "md-1": 0})

	u.askForPluginsOf(early)
	u.waitForRotations(1)
	u.reconcileOnEachReplicaTwice()
	expectMentions(t, late.Log(), "digest_mismatch")

	reload(t, late, configAfterUpdate)
	u.reconcileOnEachReplicaTwice()
	u.Settle(exampleCluster)
	expectEqual(t, "rotations", u.rotations(), map[string]int{"md-0": 1, "md-1": 1})
	servers := at(u.Objects(exampleCluster)["MachineDeployment/md-0/bootstrap"], "spec.template.spec.ntp.servers")
	expectEqual(t, "the new patch", servers, value(t, `[ntp.example.com]`))
}

// This shows that the test above could fail.
func TestWithoutDigestsReplicasThatDifferRotateTemplatesAgain(t *testing.T) {
	t.Parallel()
	u := startUpdate(t)
	reload(t, u.replicas[0], configAfterUpdate)
	u.waitForRotations(2)
}
