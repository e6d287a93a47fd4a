// Package harness runs a real Cluster API management cluster, and `capiwasm serve` beside it, for tests.
//
// etcd and kube-apiserver are child processes, found on PATH. Cluster API's controllers and webhooks run inside the
// test process. Everything listens on 127.0.0.1, and nothing dials a workload cluster. There is no kubelet, garbage
// collector or infrastructure provider, so no machine ever boots.
//
// A test works in a [Namespace] of a [Management] cluster, which many tests may share:
//
//	ns := management.Namespace(t)
//	ns.Register("capiwasm", harness.Serve(t, "version: 1", "--plugin", "kubeadm=builtin:kubeadm@1"))
//	ns.MustApply(harness.ServerSide, harness.ReadManifests(t, "class.yaml", "cluster.yaml")...)
//	ns.Settle("demo")
//	bootstrap := ns.Objects("demo")["MachineDeployment/md-0/bootstrap"]
//
// On a cluster with [Options.Stepped], a test instead asks what an update does:
//
//	running, err := management.Namespace(t).Create(harness.ServerSide, before...)
//	outcome := running.Update(after...)
//
// Whatever takes or was made from a [testing.TB] fails that test instead of returning an error, and cleans up after
// it. Logs are printed only for a test that fails.
package harness
