package controller

import (
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"capiwasm/tests/interop/harness"
)

// behindOneAddress stands in for a Service: each new connection goes to the next replica that takes it.
func behindOneAddress(t *testing.T, replicas []*harness.Server) *harness.Server {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { listener.Close() })
	forward := func(caller net.Conn, turn int) {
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
	service := &harness.Server{URL: "https://" + listener.Addr().String()}
	for _, replica := range replicas {
		service.CA = append(service.CA, replica.CA...)
	}
	return service
}

// It is not parallel, since it restarts the manager.
func TestReplicasFaultsRotateNoTemplate(t *testing.T) {
	replicas := []*harness.Server{harness.Serve(t, kubeadmConfig), harness.Serve(t, kubeadmConfig)}
	ns := management.Namespace(t)
	ns.Register("capiwasm", behindOneAddress(t, replicas))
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
		replica.WriteConfig(brokenConfig)
		harness.Eventually(t, func() error {
			if !strings.Contains(replica.Log(), "reload rejected") {
				return fmt.Errorf("the broken plugin has not been rejected")
			}
			return nil
		})
	}
	expectReconciled("after a broken plugin was reloaded")

	// Now there is no last good set to fall back on.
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
