package updates

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"capiwasm/tests/interop/harness"
)

func readCase(t *testing.T, folder string) (before, after []*harness.Object) {
	return harness.ReadManifests(t, rollouts+folder+"/old.yaml"), harness.ReadManifests(t, rollouts+folder+"/new.yaml")
}

func toList(t *testing.T, objects []*harness.Object) []byte {
	text, err := json.Marshal(map[string]any{"apiVersion": "v1", "kind": "List", "items": objects})
	must(t, err)
	return text
}

// admit installs the webhook for the kinds of these objects' templates.
func admit(t *testing.T, m *harness.Management, mode, policies string, objects ...*harness.Object) *harness.Admission {
	return m.Admit(t, admissionFiles(t, m, mode, policies, objects))
}

// admissionFiles installs the objects' kinds, and returns the config with the files that it names.
func admissionFiles(t *testing.T, m *harness.Management, mode, policies string, objects []*harness.Object) map[string]string {
	m.InstallStandIns(t, objects...)
	files := map[string]string{"capiwasm.yaml": "version: 1\nadmission: {mode: " + mode + "}\ninputs: [fleet.json]\n", "fleet.json": string(toList(t, objects))}
	if policies != "" {
		files["capiwasm.yaml"] += "policies: [{source: policies.yaml}]\n"
		files["policies.yaml"] = policies
	}
	return files
}

func isSame(a, b *harness.Object) bool {
	return a.GetKind() == b.GetKind() && a.GetName() == b.GetName()
}

func ofKind(objects []*harness.Object, kind string) *harness.Object {
	return objects[slices.IndexFunc(objects, func(o *harness.Object) bool { return o.GetKind() == kind })]
}

// with returns the objects, with this one in the place of its namesake or added.
func with(objects []*harness.Object, object *harness.Object) []*harness.Object {
	return append(slices.DeleteFunc(slices.Clone(objects), func(o *harness.Object) bool { return isSame(o, object) }), object)
}

// writes returns what differs, with templates first, then classes. The Cluster is always last, since a client-side
// apply of the same file drops its stored defaults.
func writes(before, after []*harness.Object) []*harness.Object {
	changed := slices.DeleteFunc(slices.Clone(after), func(o *harness.Object) bool {
		return o.GetKind() != "Cluster" && slices.ContainsFunc(before, func(old *harness.Object) bool { return reflect.DeepEqual(old, o) })
	})
	stage := func(o *harness.Object) int { return slices.Index([]string{"ClusterClass", "Cluster"}, o.GetKind()) }
	slices.SortStableFunc(changed, func(a, b *harness.Object) int { return stage(a) - stage(b) })
	return changed
}

// asFile returns a stored object as a file would have it, so that `diff` takes it for no export.
func asFile(stored *harness.Object) *harness.Object {
	file := stored.DeepCopy()
	file.SetManagedFields(nil)
	file.SetResourceVersion("")
	unstructured.RemoveNestedField(file.Object, "status")
	return file
}

func storedFiles(t *testing.T, ns *harness.Namespace, objects []*harness.Object) (files []*harness.Object) {
	for _, object := range objects {
		stored := &harness.Object{}
		stored.SetGroupVersionKind(object.GroupVersionKind())
		must(t, ns.Client.Get(t.Context(), client.ObjectKey{Name: object.GetName()}, stored))
		files = append(files, asFile(stored))
	}
	return files
}

type machines struct {
	Min int
	Max *int
}

func (m machines) String() string {
	switch {
	case m.Max == nil && m.Min == 0:
		return "an unknown number of machines"
	case m.Max == nil:
		return fmt.Sprintf("%d or more machines", m.Min)
	case *m.Max != m.Min:
		return fmt.Sprintf("%d to %d machines", m.Min, *m.Max)
	case m.Min == 1:
		return "1 machine"
	}
	return fmt.Sprintf("%d machines", m.Min)
}

type prediction struct {
	Machines struct{ Replaced machines }
	Clusters []struct {
		Verdict                    string
		Replaced, Unknown, Removed []string
	}
}

func predict(t *testing.T, before, after []*harness.Object) (predicted prediction) {
	folder := t.TempDir()
	must(t, os.WriteFile(filepath.Join(folder, "old.json"), toList(t, before), 0o600))
	must(t, os.WriteFile(filepath.Join(folder, "new.json"), toList(t, after), 0o600))
	command := exec.Command(harness.Binary(t), "diff", "old.json", "new.json", "-o", "json")
	command.Dir, command.Env = folder, []string{"CAPIWASM_CACHE_DIR=" + folder}
	printed, runErr := command.Output()
	if err := json.Unmarshal(printed, &predicted); err != nil || len(predicted.Clusters) != 1 {
		t.Fatalf("no diff of one Cluster (%v, %v): %s", runErr, err, printed)
	}
	return predicted
}

func warns(answer harness.Answer, pattern string) bool {
	return slices.ContainsFunc(answer.Warnings, regexp.MustCompile(pattern).MatchString)
}

func expectWarning(t *testing.T, answer harness.Answer, pattern string, wanted bool) {
	t.Helper()
	must(t, answer.Err)
	if warns(answer, pattern) != wanted {
		t.Errorf("for %s %s, a warning like %q is wanted: %v. There are %q", answer.Object.GetKind(), answer.Object.GetName(), pattern, wanted, answer.Warnings)
	}
}

const (
	refusalWarning = `\brefused\b`
	doubtWarning   = `^(may replace|has an unknown effect)`
)

// expectAgreement holds the warnings for one write to `diff` for that write.
func expectAgreement(t *testing.T, answer harness.Answer, predicted prediction) {
	t.Helper()
	cluster := predicted.Clusters[0]
	expectWarning(t, answer, `^replaces`, len(cluster.Replaced) > 0)
	expectWarning(t, answer, `^replaces `+predicted.Machines.Replaced.String()+` in 1 Cluster`, len(cluster.Replaced) > 0)
	expectWarning(t, answer, `^removes`, len(cluster.Removed) > 0)
	expectWarning(t, answer, doubtWarning, len(cluster.Unknown) > 0 || cluster.Verdict == "unknown")
	expectWarning(t, answer, refusalWarning, cluster.Verdict == "refused")
}

// tryOneByOne applies an update one object at a time, and lets the controllers act after each. Each write's warnings
// must agree with `diff` for that write, and with what the controllers then do.
func tryOneByOne(t *testing.T, admission *harness.Admission, mode harness.ApplyMode, before, after []*harness.Object) {
	ns := management.Namespace(t)
	running, err := ns.Create(mode, before...)
	must(t, err)
	ns.Guard(admission)
	applied, replaced := before, map[string]bool{}
	for _, object := range writes(before, after) {
		answer := ns.DryRun(mode, object)
		if answer.Err != nil {
			return // A CRD or Cluster API's own webhook refuses it, so no warning matters.
		}
		if warns(answer, "there was no time|could not review") {
			t.Fatalf("the machine is too busy for this test: %q", answer.Warnings)
		}
		stored := storedFiles(t, ns, applied)
		predicted := predict(t, stored, with(stored, asFile(answer.Object)))
		if warns(answer, "is missing after this write") {
			expectWarning(t, answer, refusalWarning, false)
			return
		}
		// The webhook may not read that kind, so it cannot tell whether the template exists.
		if warns(answer, "is not in admission.templates") {
			expectWarning(t, answer, doubtWarning, true)
			return
		}
		expectAgreement(t, answer, predicted)

		applied = with(applied, object)
		outcome := running.UpdateOnly(object)
		cluster, hasStopped := predicted.Clusters[0], outcome.Refused != "" || outcome.Endless
		if cluster.Verdict != "unknown" && warns(answer, refusalWarning) != hasStopped {
			t.Errorf("the outcome of %s %s is %+v, and the warnings are %q", object.GetKind(), object.GetName(), outcome, answer.Warnings)
		}
		if hasStopped {
			return
		}
		for _, role := range slices.Concat(outcome.Replaced, cluster.Replaced) {
			isOpen := replaced[role] || slices.Contains(cluster.Unknown, role) || slices.Contains(outcome.ProviderDecides, role)
			if !isOpen && slices.Contains(outcome.Replaced, role) != slices.Contains(cluster.Replaced, role) {
				t.Errorf("the controllers replace %v, and the warnings are %q", outcome.Replaced, answer.Warnings)
			}
		}
		for _, role := range outcome.Replaced {
			replaced[role] = true
		}
	}
}

// `make verify` tries every update of tests/rollouts.
func TestAdmissionWarnsOfWhatTheControllersThenDo(t *testing.T) {
	t.Parallel()
	before, after := readCase(t, "recorded/template-image")
	admission := admit(t, management, "warn", "", before...)
	class := ofKind(after, "ClusterClass")
	template := writes(before, after)[0]
	pools := harness.Outcome{Replaced: []string{"MachineDeployment/md-0", "MachineDeployment/md-1"}}
	start := func(t *testing.T) (*harness.Namespace, *harness.Running) {
		ns := management.Namespace(t)
		running, err := ns.Create(harness.ServerSide, before...)
		must(t, err)
		ns.Guard(admission)
		return ns, running
	}

	t.Run("template first", func(t *testing.T) { tryOneByOne(t, admission, harness.ServerSide, before, after) })

	t.Run("class first", func(t *testing.T) {
		ns, running := start(t)
		expectWarning(t, ns.Write(harness.ServerSide, class), `^may replace 3 machines in 1 Cluster`, true)
		expectWarning(t, ns.Write(harness.ServerSide, template), `.`, false)
		expectOutcome(t, running.Update(after...), pools)
	})

	t.Run("delete, then create", func(t *testing.T) {
		ns, running := start(t)
		edited := template.DeepCopy()
		edited.SetName("worker")
		expectWarning(t, ns.Delete(edited), `^may replace 3 machines in 1 Cluster`, true)
		expectWarning(t, ns.Write(harness.ServerSide, edited), `.`, false)
		expectOutcome(t, running.Update(with(before, edited)...), pools)
	})

	promtool(t, admission.Metrics(), "check", "metrics")
	promtool(t, "", "test", "rules", "../../../deploy/admission-alerts_test.yaml")
}

func expectOutcome(t *testing.T, got, want harness.Outcome) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("the controllers did %+v, not %+v", got, want)
	}
}

func promtool(t *testing.T, input string, arguments ...string) {
	t.Helper()
	command := exec.Command("promtool", arguments...)
	command.Stdin = strings.NewReader(input)
	if output, err := command.CombinedOutput(); err != nil {
		t.Errorf("%v: %v (`make interop` installs it)\n%s", command, err, output)
	}
}
