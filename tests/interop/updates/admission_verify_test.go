//go:build verify

package updates

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/yaml"

	"capiwasm/tests/interop/harness"
)

func TestAdmissionAgreesOnTheWrittenUpdates(t *testing.T) {
	sides, err := filepath.Glob(rollouts + "*/*/*.yaml")
	must(t, err)
	admission := admit(t, management, "warn", "", harness.ReadManifests(t, sides...)...)
	for _, side := range sides {
		folder, isUpdate := strings.CutSuffix(strings.TrimPrefix(side, rollouts), "/old.yaml")
		if !isUpdate {
			continue
		}
		t.Run(strings.ReplaceAll(folder, "/", " "), func(t *testing.T) {
			t.Parallel()
			mode := harness.ServerSide
			if strings.HasSuffix(folder, "-client-side") {
				mode = harness.ClientSide
			}
			before, after := readCase(t, folder)
			tryOneByOne(t, admission, mode, before, after)
		})
	}
}

func TestAdmissionAgreesOnTheListedEdits(t *testing.T) {
	var cases map[string]struct{ Old, New map[string]any }
	text, err := os.ReadFile(rollouts + "edits.yaml")
	must(t, err)
	must(t, yaml.Unmarshal(text, &cases))
	base, _ := readCase(t, "recorded/template-image")
	admission := admit(t, management, "warn", "", base...)
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			before := edited(t, base, c.Old)
			after := edited(t, before, c.New)
			after = with(after, ofKind(after, "KubeadmControlPlaneTemplate"))
			after[len(after)-1].SetName("renamed")
			harness.Field(ofKind(after, "ClusterClass"), "spec", "controlPlane", "templateRef").(map[string]any)["name"] = "renamed"
			tryOneByOne(t, admission, harness.ServerSide, before, after)
		})
	}
}

// edited returns a copy of the objects with patches in the form of tests/rollouts/edits.yaml.
func edited(t *testing.T, objects []*harness.Object, patches map[string]any) (copies []*harness.Object) {
	inTemplate := func(patch any) any { return map[string]any{"template": map[string]any{"spec": patch}} }
	specs := map[string]any{}
	for target, patch := range patches {
		switch target {
		case "controlPlane":
			specs["KubeadmControlPlaneTemplate"] = inTemplate(patch)
		case "bootstrap":
			specs["KubeadmConfigTemplate"] = inTemplate(patch)
		case "class":
			specs["ClusterClass"] = patch
		case "topology":
			specs["Cluster"] = map[string]any{"topology": patch}
		}
	}
	for _, object := range objects {
		text, err := object.MarshalJSON()
		must(t, err)
		if spec, found := specs[object.GetKind()]; found {
			patch, err := json.Marshal(map[string]any{"spec": spec})
			must(t, err)
			text, err = jsonpatch.MergePatch(text, patch)
			must(t, err)
		}
		copies = append(copies, harness.ParseManifests(t, string(text))...)
	}
	return copies
}

func TestAdmissionAgreesOnTheRandomEdits(t *testing.T) {
	drawer, recorded := newDrawer(t), readTable(t, randomTable)
	admission := admit(t, management, "warn", "", slices.Concat(drawer.bases["v1beta1"].objects(), drawer.bases["v1beta2"].objects())...)
	for _, seed := range chosenSeeds(recorded) {
		// The table has another update for a seed whose old side Cluster API refuses.
		if line := recorded.rows[seed]; line == nil || strings.HasPrefix(parseRow(t, line).Edits[0], "prepare to") {
			continue
		}
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			drawn := drawer.draw(seed)
			tryOneByOne(t, admission, drawn.mode, drawn.old.objects(), drawn.new.objects())
		})
	}
}

// It prints the times with -v, and asserts only that every Cluster is accounted for.
func TestAdmissionOfAClassWithAThousandClusters(t *testing.T) {
	const clusters = 1000
	m := harness.StartFor(t, harness.Options{Kubeadm: true, Stepped: true})
	before, after := readCase(t, "recorded/template-image")
	admission := admit(t, m, "enforce", "", before...)
	ns := m.Namespace(t)
	cluster := ofKind(before, "Cluster").DeepCopy()
	harness.Field(cluster, "spec").(map[string]any)["paused"] = true
	ns.MustApply(harness.ServerSide, with(with(before, cluster), writes(before, after)[0])...)
	for i := 1; i < clusters; i++ {
		another := cluster.DeepCopy()
		another.SetName(fmt.Sprint("demo-", i))
		must(t, ns.Client.Create(t.Context(), another))
	}
	ns.Guard(admission)

	editCluster := func() time.Duration {
		started := time.Now()
		expectWarning(t, ns.DryRun(harness.ServerSide, sized(cluster, "large")), `^replaces 4 machines in 1 Cluster`, true)
		return time.Since(started)
	}
	t.Logf("the first Cluster: %v", editCluster())
	t.Logf("a Cluster, alone: %v", editCluster())

	started, answers := time.Now(), make(chan harness.Answer)
	go func() { answers <- ns.DryRun(harness.ServerSide, ofKind(after, "ClusterClass")) }()
	var meanwhile []time.Duration
	var answer harness.Answer
	for answer.Object == nil {
		meanwhile = append(meanwhile, editCluster())
		select {
		case answer = <-answers:
		case <-time.After(100 * time.Millisecond):
		}
	}
	slices.Sort(meanwhile)
	t.Logf("the class, through the API server: %v: %q", time.Since(started), answer.Warnings)
	t.Logf("%d Clusters meanwhile, through the API server: median %v, slowest %v", len(meanwhile), meanwhile[len(meanwhile)/2], slices.Max(meanwhile))
	durations := regexp.MustCompile(`(?m)^(capiwasm_admission_duration_seconds_(sum|count|bucket.*le="0\.2")|process_resident).*$`)
	t.Logf("in the webhook itself:\n%s", strings.Join(durations.FindAllString(admission.Metrics(), -1), "\n"))

	if strings.Contains(admission.Log(), "the time limit has passed") {
		t.Log("the API server did not list the Clusters in time")
		if !apierrors.IsForbidden(answer.Err) {
			t.Errorf("a write whose read fails must be denied: %v", answer.Err)
		}
		return
	}
	must(t, answer.Err)
	counted := 0
	for _, found := range regexp.MustCompile(`(?m)^(?:replaces|may replace) .* in (\d+) Cluster`).FindAllStringSubmatch(strings.Join(answer.Warnings, "\n"), -1) {
		number, err := strconv.Atoi(found[1])
		must(t, err)
		counted += number
	}
	if counted != clusters {
		t.Errorf("the warnings account for %d Clusters: %q", counted, answer.Warnings)
	}
}
