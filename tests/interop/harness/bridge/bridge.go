// Package bridge hands out the two parts of Cluster API's manager that have no public constructor.
//
// Go lets a package import sigs.k8s.io/cluster-api/internal only if its own path has that prefix, so this folder is a
// module with such a path. It is never published: ../../go.mod points at it, and chooses its dependencies' versions.
package bridge

import (
	"context"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/cluster-api/api/runtime/catalog"
	hooks "sigs.k8s.io/cluster-api/api/runtime/hooks/v1alpha1"
	runtimeclient "sigs.k8s.io/cluster-api/exp/runtime/client"
	"sigs.k8s.io/cluster-api/internal/contract"
	internalclient "sigs.k8s.io/cluster-api/internal/runtime/client"
	"sigs.k8s.io/cluster-api/internal/runtime/registry"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// NewRuntimeClient returns the client with which Cluster API calls Runtime Extensions, with none registered yet.
func NewRuntimeClient(ctx context.Context, c client.Client) (runtimeclient.Client, error) {
	known := catalog.New()
	if err := hooks.AddToCatalog(known); err != nil {
		return nil, err
	}
	made, _, err := internalclient.New(ctx, internalclient.Options{Catalog: known, Registry: registry.New(), Client: c})
	return made, err
}

// APIVersion returns the apiVersion that Cluster API uses for a provider's kind, going by its CRD's contract labels.
func APIVersion(ctx context.Context, c client.Reader, kind schema.GroupKind) (string, error) {
	return contract.GetAPIVersion(ctx, c, kind)
}
