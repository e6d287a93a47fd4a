// Command peer serves the topology handlers of Cluster API's Go test extension, unchanged, with
// Cluster API's own extension server. It discards their log, which can only help them.
package main

import (
	"flag"
	"log"

	"github.com/go-logr/logr"
	hooks "sigs.k8s.io/cluster-api/api/runtime/hooks/v1alpha1"
	"sigs.k8s.io/cluster-api/exp/runtime/catalog"
	"sigs.k8s.io/cluster-api/exp/runtime/server"
	"sigs.k8s.io/cluster-api/test/extension/handlers/topologymutation"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager/signals"
)

func main() {
	port := flag.Int("port", 0, "the port on 127.0.0.1")
	certDir := flag.String("cert-dir", "", "a folder with tls.crt and tls.key")
	flag.Parse()
	ctrllog.SetLogger(logr.Discard())
	if err := serve(*port, *certDir); err != nil {
		log.Fatal(err)
	}
}

func serve(port int, certDir string) error {
	known := catalog.New()
	if err := hooks.AddToCatalog(known); err != nil {
		return err
	}
	extension, err := server.New(server.Options{Catalog: known, Host: "127.0.0.1", Port: port, CertDir: certDir})
	if err != nil {
		return err
	}
	handlers := topologymutation.NewExtensionHandlers()
	for _, handler := range []server.ExtensionHandler{
		{Hook: hooks.DiscoverVariables, Name: "quickstart-variables", HandlerFunc: handlers.DiscoverVariables},
		{Hook: hooks.GeneratePatches, Name: "quickstart-generate", HandlerFunc: handlers.GeneratePatches},
		{Hook: hooks.ValidateTopology, Name: "quickstart-validate", HandlerFunc: handlers.ValidateTopology},
	} {
		if err := extension.AddExtensionHandler(handler); err != nil {
			return err
		}
	}
	return extension.Start(signals.SetupSignalHandler())
}
