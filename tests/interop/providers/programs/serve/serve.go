// Package serve runs a provider's webhooks on loopback, without its controllers.
//
// Each program that imports it chooses the version of controller-runtime, so this module requires none.
package serve

import (
	"flag"
	"log"
	"strings"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
)

// Webhooks serves until the process is interrupted. Each of `setups` registers the webhooks of one kind.
func Webhooks(types runtime.SchemeBuilder, setups ...func(ctrl.Manager) error) {
	cluster := flag.String("cluster", "", "the kubeconfig of the test's API server")
	certificates := flag.String("certificates", "", "the folder that has tls.crt and tls.key")
	port := flag.Int("port", 0, "the port to listen on")
	flag.Parse()
	ctrl.SetLogger(logr.Discard())

	// Unlike controller-runtime's own loader, this never falls back to the developer's cluster.
	kubeconfig, err := clientcmd.LoadFromFile(*cluster)
	must(err)
	connection, err := clientcmd.NewDefaultClientConfig(*kubeconfig, nil).ClientConfig()
	must(err)
	if !strings.HasPrefix(connection.Host, "https://127.0.0.1:") {
		log.Fatalf("the API server %s is not on loopback", connection.Host)
	}
	connection.QPS = -1

	scheme := runtime.NewScheme()
	must(types.AddToScheme(scheme))
	manager, err := ctrl.NewManager(connection, ctrl.Options{
		Scheme:        scheme,
		NewClient:     withoutCache,
		Metrics:       metrics.Options{BindAddress: "0"},
		WebhookServer: webhook.NewServer(webhook.Options{Host: "127.0.0.1", Port: *port, CertDir: *certificates}),
	})
	must(err)
	for _, setup := range setups {
		must(setup(manager))
	}
	must(manager.Start(ctrl.SetupSignalHandler()))
}

// withoutCache lets a webhook see an object that the test has only just made.
func withoutCache(connection *rest.Config, options client.Options) (client.Client, error) {
	options.Cache = nil
	return client.New(connection, options)
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
