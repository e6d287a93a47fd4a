package harness

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"sync"

	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/api/runtime/catalog"
	hooks "sigs.k8s.io/cluster-api/api/runtime/hooks/v1alpha1"
	runtimev1 "sigs.k8s.io/cluster-api/api/runtime/v1beta2"
	runtimeclient "sigs.k8s.io/cluster-api/exp/runtime/client"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
)

const topologyFieldManager = "capi-topology"

// Reconcile is what the topology controller did in one pass over a Cluster.
type Reconcile struct {
	// Calls are the handlers that it called by name, in order, as `HANDLER.EXTENSIONCONFIG`.
	Calls []string
	// Applied are the bodies of the server-side applies that the API server accepted, in order. Dry runs are left out.
	Applied []*Object
	// Changed are the kinds and names of those that changed their object. The controller also applies what changes
	// nothing, when another controller writes between the two dry runs that it compares.
	Changed []string

	cluster client.ObjectKey
	// revision is the resourceVersion of the Cluster that it started from.
	revision int64
	ended    bool
}

// observer records the topology controller's work without changing it.
type observer struct {
	mu         sync.Mutex
	byID       map[types.UID]*Reconcile
	reconciles []*Reconcile
	// registered has the names of the ExtensionConfigs whose handlers can be called.
	registered sync.Map
	// ownership has, by uid, the topology controller's entry of managedFields after its last apply.
	ownership sync.Map
}

// begin notes a reconcile at its first read of the Cluster. It ends when controller-runtime cancels its context.
func (o *observer) begin(ctx context.Context, cluster *clusterv1.Cluster) {
	id := controller.ReconcileIDFromContext(ctx)
	o.mu.Lock()
	defer o.mu.Unlock()
	if id == "" || o.byID[id] != nil {
		return
	}
	if o.byID == nil {
		o.byID = map[types.UID]*Reconcile{}
	}
	o.byID[id] = &Reconcile{cluster: client.ObjectKeyFromObject(cluster), revision: revision(cluster)}
	o.reconciles = append(o.reconciles, o.byID[id])
	context.AfterFunc(ctx, func() { o.update(ctx, func(r *Reconcile) { r.ended = true }) })
}

// add notes a stepped pass, which has ended.
func (o *observer) add(cluster client.ObjectKey, pass Reconcile) {
	o.mu.Lock()
	defer o.mu.Unlock()
	pass.cluster, pass.ended = cluster, true
	o.reconciles = append(o.reconciles, &pass)
}

// update changes the record of the topology reconcile that the context belongs to, if any.
func (o *observer) update(ctx context.Context, change func(*Reconcile)) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if r, isStepped := ctx.Value(passKey{}).(*Reconcile); isStepped {
		change(r)
	} else if r := o.byID[controller.ReconcileIDFromContext(ctx)]; r != nil {
		change(r)
	}
}

func (o *observer) ended(cluster client.ObjectKey) []Reconcile {
	o.mu.Lock()
	defer o.mu.Unlock()
	var found []Reconcile
	for _, r := range o.reconciles {
		if r.cluster == cluster && r.ended {
			found = append(found, *r)
		}
	}
	return found
}

// revision orders the versions of one object. With etcd behind the API server, a resourceVersion is always a number.
func revision(object client.Object) int64 {
	number, _ := strconv.ParseInt(object.GetResourceVersion(), 10, 64)
	return number
}

type observedClient struct {
	client.Client
	observer *observer
}

func (c observedClient) Get(ctx context.Context, key client.ObjectKey, object client.Object, options ...client.GetOption) error {
	err := c.Client.Get(ctx, key, object, options...)
	if cluster, ok := object.(*clusterv1.Cluster); ok && err == nil {
		c.observer.begin(ctx, cluster)
	}
	return err
}

type observedExtensions struct {
	runtimeclient.Client
	observer *observer
}

func (e observedExtensions) Register(extension *runtimev1.ExtensionConfig) error {
	err := e.Client.Register(extension)
	if err == nil {
		e.observer.registered.Store(extension.Name, true)
	}
	return err
}

func (e observedExtensions) CallExtension(ctx context.Context, hook catalog.Hook, forObject client.Object, name string,
	request hooks.RequestObject, response hooks.ResponseObject, options ...runtimeclient.CallExtensionOption,
) error {
	e.observer.update(ctx, func(r *Reconcile) { r.Calls = append(r.Calls, name) })
	return e.Client.CallExtension(ctx, hook, forObject, name, request, response, options...)
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }

func (o *observer) transport(next http.RoundTripper) http.RoundTripper {
	return roundTripper(func(request *http.Request) (*http.Response, error) {
		query := request.URL.Query()
		if request.Header.Get("Content-Type") != string(types.ApplyYAMLPatchType) ||
			query.Get("fieldManager") != topologyFieldManager || query.Has("dryRun") {
			return next.RoundTrip(request)
		}
		defer request.Body.Close()
		body, err := io.ReadAll(request.Body)
		if err != nil {
			return nil, err
		}
		applied := &Object{}
		if err := applied.UnmarshalJSON(body); err != nil {
			return nil, err
		}
		again := request.Clone(request.Context())
		again.Body = io.NopCloser(bytes.NewReader(body))
		response, err := next.RoundTrip(again)
		if err != nil || response.StatusCode >= http.StatusMultipleChoices {
			return response, err
		}
		stored, err := peek(response)
		if err != nil {
			return nil, err
		}
		isChanged := o.wasChanged(stored)
		o.update(request.Context(), func(r *Reconcile) {
			r.Applied = append(r.Applied, applied)
			if isChanged {
				r.Changed = append(r.Changed, applied.GetKind()+" "+applied.GetName())
			}
		})
		return response, nil
	})
}

// peek decodes a response, and leaves its body to be read again.
func peek(response *http.Response) (*Object, error) {
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, err
	}
	response.Body = io.NopCloser(bytes.NewReader(body))
	stored := &Object{}
	return stored, stored.UnmarshalJSON(body)
}

// wasChanged says whether the apply that returned this object changed it. The API server moves the time of a manager's
// entry only then. That time is in seconds, and the generation tells a change of the spec within one.
func (o *observer) wasChanged(stored *Object) bool {
	now := fmt.Sprint(stored.GetGeneration())
	for _, entry := range stored.GetManagedFields() {
		if entry.Manager == topologyFieldManager && entry.Subresource == "" {
			now += fmt.Sprint(entry.Time, entry.FieldsV1)
		}
	}
	before, _ := o.ownership.Swap(stored.GetUID(), now)
	return before != now
}
