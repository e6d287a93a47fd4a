package harness

import (
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	// attempts is how often a stepped controller may fail in a row. Nothing else acts, so it would then fail for ever.
	attempts = 3
	// maxPasses is well above what an upgrade over several minor versions takes.
	maxPasses = 20
)

var errEndless = errors.New("every pass changes the Cluster's objects")

// Running is a Cluster whose machines are all taken to be up and healthy. It needs [Options.Stepped].
type Running struct {
	ns      *Namespace
	mode    ApplyMode
	cluster string
	applied []*Object
	objects Roles
	// machines are those of a KubeadmControlPlane.
	machines controlPlaneMachines
	// written has the versions that the topology controller has written since the last apply.
	written Upgrade
	// versions has the last version that it wrote to each object, by kind and name.
	versions map[string]string
}

// Create applies one Cluster with its class and templates, and runs the controllers until they have made its objects.
// The error is the refusal of a CRD, a webhook or a controller.
func (ns *Namespace) Create(mode ApplyMode, objects ...*Object) (*Running, error) {
	ns.t.Helper()
	cluster := objects[slices.IndexFunc(objects, func(o *Object) bool { return o.GetKind() == "Cluster" })]
	r := &Running{ns: ns, mode: mode, cluster: cluster.GetName(), versions: map[string]string{}}
	r.applied = objects
	return r, r.apply(objects)
}

// Update applies the objects, and returns what the controllers do about it. It needs [Options.Rollouts]. No machine
// is ever really replaced, so a pool that one update replaces is replaced in the outcomes of later ones too.
func (r *Running) Update(objects ...*Object) Outcome {
	r.ns.t.Helper()
	// The same Cluster may fare differently under a new class, so it is always applied.
	changed := slices.DeleteFunc(slices.Clone(objects), func(o *Object) bool {
		return o.GetKind() != "Cluster" && reflect.DeepEqual(o, find(r.applied, o.GroupVersionKind().GroupKind(), o.GetName()))
	})
	r.applied = objects
	return r.UpdateOnly(changed...)
}

// UpdateOnly is [Running.Update] for a part of an update: it applies these objects and no other.
func (r *Running) UpdateOnly(objects ...*Object) Outcome {
	r.ns.t.Helper()
	before := *r
	err := r.apply(objects)
	var outcome Outcome
	switch {
	case errors.Is(err, errEndless):
		outcome.Endless = true
	case err != nil:
		outcome.Refused = r.ns.Repeatable(err)
	default:
		outcome = r.changesSince(&before)
	}
	if r.written.ControlPlane != nil || r.written.Workers != nil {
		outcome.Upgrade = &r.written
	}
	return outcome
}

func (r *Running) apply(objects []*Object) (err error) {
	r.ns.t.Helper()
	defer func() { r.ns.expectNoOutage(err) }()
	r.written = Upgrade{}
	if err := r.ns.Apply(r.mode, objects...); err != nil {
		return err
	}
	if err := r.settleTopology(); err != nil {
		return err
	}
	if !r.ns.management.options.Rollouts {
		return nil
	}
	r.objects = r.ns.Objects(r.cluster)
	for _, role := range r.objects.groups() {
		if object := r.objects[role]; object.GetKind() == "MachineDeployment" && object.GetDeletionTimestamp() == nil {
			if err := r.settleDeployment(object.GetName()); err != nil {
				return fmt.Errorf("reconciling %s: %w", role, err)
			}
		}
	}
	if r.machines, err = r.makeControlPlaneMachines(); err != nil {
		return fmt.Errorf("making the control plane's machines: %w", err)
	}
	return nil
}

// settleTopology runs the topology controller until it applies nothing more.
func (r *Running) settleTopology() error {
	r.ns.t.Helper()
	idle := 0
	for range maxPasses {
		pass, result, err := r.ns.step(r.ns.management.stepped.topology, r.cluster)
		r.ns.expectNoOutage(err)
		r.ns.management.observer.add(r.ns.key(r.cluster), pass)
		progressed := r.followVersions(pass.Applied)
		// A failing pass may apply a new template each time, and remove it again.
		if progressed || err == nil && (len(pass.Applied) > 0 || !result.IsZero()) {
			idle = 0
			continue
		}
		idle++
		if err != nil && idle >= attempts {
			return fmt.Errorf("reconciling the topology: %w", err)
		}
		// A deferred upgrade keeps the condition false.
		if err == nil && (idle >= attempts || r.isTopologyReconciled()) {
			return nil
		}
	}
	return errEndless
}

func (r *Running) isTopologyReconciled() bool {
	var cluster clusterv1.Cluster
	must(r.ns.t, r.ns.Client.Get(r.ns.t.Context(), r.ns.key(r.cluster), &cluster))
	return conditions.IsTrue(&cluster, clusterv1.ClusterTopologyReconciledCondition)
}

// followVersions notes each new version that a pass wrote, and says whether there was one. It plays the control plane's
// provider, by reporting the version as reached. Pools have no Machines here, so theirs is reached at once.
func (r *Running) followVersions(applied []*Object) (progressed bool) {
	r.ns.t.Helper()
	for _, object := range applied {
		_, isWorker := workerNameLabels[object.GetKind()]
		version, _ := Field(object, "spec", "version").(string)
		steps := &r.written.ControlPlane
		if isWorker {
			version, _ = Field(object, "spec", "template", "spec", "version").(string)
			steps = &r.written.Workers
		} else if !strings.HasSuffix(object.GetKind(), "ControlPlane") {
			continue
		}
		key := object.GetKind() + "/" + object.GetName()
		previous, existed := r.versions[key]
		if version == previous {
			continue
		}
		r.versions[key], progressed = version, true
		if existed && !slices.Contains(*steps, version) {
			*steps = append(*steps, version)
		}
		if !isWorker {
			reached := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"status":{"version":%q}}`, version))
			must(r.ns.t, r.ns.Client.Status().Patch(r.ns.t.Context(), r.inNewestVersion(object), reached))
		}
	}
	return progressed
}

func (r *Running) inNewestVersion(object *Object) *Object {
	mapping, err := r.ns.Client.RESTMapper().RESTMapping(object.GroupVersionKind().GroupKind())
	must(r.ns.t, err)
	return newObject(mapping.GroupVersionKind, r.ns.key(object.GetName()))
}

// settleDeployment runs the MachineDeployment controller until it has acted on the pool's spec.
func (r *Running) settleDeployment(name string) (err error) {
	r.ns.t.Helper()
	// A new pool takes one pass for its finalizer, and one for its Paused condition.
	for range 2 + attempts {
		var deployment clusterv1.MachineDeployment
		must(r.ns.t, r.ns.Client.Get(r.ns.t.Context(), r.ns.key(name), &deployment))
		if deployment.Status.ObservedGeneration == deployment.Generation {
			return nil
		}
		_, _, err = r.ns.step(r.ns.management.stepped.deployment, name)
		r.ns.expectNoOutage(err)
	}
	return err
}

var outage = regexp.MustCompile(`failed calling webhook|deadline|context canceled|connection refused|etcdserver:|Timeout: `)

// expectNoOutage keeps an overloaded machine from being recorded as a refusal.
func (ns *Namespace) expectNoOutage(err error) {
	ns.t.Helper()
	if err != nil && outage.MatchString(err.Error()) {
		ns.t.Fatalf("the management cluster did not answer: %v", err)
	}
}

var (
	randomSuffix = regexp.MustCompile(`-[bcdfghjklmnpqrstvwxz2456789]{5}\b`)
	filler       = regexp.MustCompile(`admission webhook "[^"]*" denied the request: |\.[a-z.]*x-k8s\.io "[^"]*"|, <nil>: [^]]*were not checked[^]]*`)
)

// Repeatable returns the message of a refusal on one line, without the names that differ from run to run.
func (ns *Namespace) Repeatable(refusal error) string {
	message := strings.ReplaceAll(refusal.Error(), ns.Name, "default")
	message = randomSuffix.ReplaceAllString(filler.ReplaceAllString(message, ""), "-*")
	return strings.Join(strings.Fields(message), " ")
}
