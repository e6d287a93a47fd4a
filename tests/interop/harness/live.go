package harness

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

const reviewer = "capiwasm-diff"

// Prediction is what `capiwasm diff` says of one Cluster.
type Prediction struct {
	Name, Verdict              string
	Replaced, Unknown, Removed []string
	Machines, Deleted          map[string]struct{ Min, Max int64 }
	Upgrade                    *Upgrade
	Changes                    []struct{ Role, Path, Effect string }
	Live                       struct {
		InProgress  []struct{ Role, State, Version string }
		Drift       []struct{ Role, Path, Effect string }
		ManualEdits []struct {
			Path, Manager string
			Undone        bool
		}
	}
	// Text is the whole report.
	Text string `json:"-"`
}

// Kubeconfig returns the file of a user who has the ClusterRole of docs/reference/live.md, and no other.
func (m *Management) Kubeconfig(t testing.TB) string {
	t.Helper()
	m.reviewerOnce.Do(func() { m.reviewerConfig = m.addReviewer(t) })
	return m.reviewerConfig
}

func (m *Management) addReviewer(t testing.TB) string {
	page, err := os.ReadFile("../../../docs/reference/live.md")
	must(t, err)
	_, block, _ := strings.Cut(string(page), "```yaml\n")
	block, _, _ = strings.Cut(block, "```")
	role := ParseManifests(t, block)[0]
	must(t, m.Client.Create(t.Context(), role))
	must(t, m.Client.Create(t.Context(), &rbacv1.ClusterRoleBinding{
		ObjectMeta: metav1.ObjectMeta{Name: reviewer},
		RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: role.GetKind(), Name: role.GetName()},
		Subjects:   []rbacv1.Subject{{APIGroup: rbacv1.GroupName, Kind: rbacv1.UserKind, Name: reviewer}},
	}))
	user, err := m.environment.AddUser(envtest.User{Name: reviewer}, nil)
	must(t, err)
	config, err := user.KubeConfig()
	must(t, err)
	path := filepath.Join(m.folder, "reviewer.kubeconfig")
	must(t, os.WriteFile(path, config, 0o600))
	// The authorizer learns of the binding a moment later.
	Eventually(t, func() error { return m.Command(t, "kubectl", "get", "clusters", "--kubeconfig", path).Run() })
	return path
}

// Command prepares capiwasm or kubectl in an empty folder and with an environment that leads to no cluster.
func (m *Management) Command(t testing.TB, program string, arguments ...string) *exec.Cmd {
	command := exec.Command(program, arguments...)
	command.Dir = t.TempDir()
	command.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + m.folder}
	return command
}

// WriteSide writes the objects as [Namespace.Apply] would apply them, and returns the file.
func (ns *Namespace) WriteSide(objects ...*Object) string {
	ns.t.Helper()
	var text []byte
	for _, object := range objects {
		document, err := ns.adopt(object).MarshalJSON()
		must(ns.t, err)
		text = fmt.Appendf(text, "---\n%s", document)
	}
	path := filepath.Join(ns.t.TempDir(), "side.yaml")
	must(ns.t, os.WriteFile(path, text, 0o600))
	return path
}

// PredictLive asks `capiwasm diff live:` what applying the objects would do to this namespace's one Cluster.
func (ns *Namespace) PredictLive(objects ...*Object) Prediction {
	ns.t.Helper()
	return ns.Predict("live:", objects, "--kubeconfig", ns.management.Kubeconfig(ns.t), "--live-namespace", ns.Name)
}

// Predict is [Namespace.PredictLive] for any old side.
func (ns *Namespace) Predict(oldSide string, objects []*Object, flags ...string) Prediction {
	ns.t.Helper()
	arguments := append([]string{"diff", oldSide, ns.WriteSide(objects...), "-o", "json"}, flags...)
	var stderr bytes.Buffer
	command := ns.management.Command(ns.t, Binary(ns.t), arguments...)
	command.Stderr = &stderr
	stdout, runErr := command.Output()
	var report struct {
		Clusters []Prediction
		Classes  []any
	}
	if err := json.Unmarshal(stdout, &report); err != nil || len(report.Clusters) != 1 {
		ns.t.Fatalf("no diff of one Cluster (%v, %v): %s%s", runErr, err, stdout, &stderr)
	}
	predicted := report.Clusters[0]
	predicted.Text = string(stdout)
	if len(report.Classes) > 0 {
		predicted.Verdict = "refused"
	}
	return predicted
}

// ExpectUnchanged fails the test unless the objects, which were applied last, are no change and show no drift.
func (ns *Namespace) ExpectUnchanged(source ...*Object) {
	ns.t.Helper()
	if predicted := ns.PredictLive(source...); predicted.Verdict != "unchanged" || len(predicted.Live.Drift) > 0 {
		ns.t.Errorf("the fleet differs from its own source:\n%s", predicted.Text)
	}
}

// IsOpen says whether the prediction leaves anything unknown.
func (p Prediction) IsOpen() bool {
	return p.Verdict == "unknown" || len(p.Unknown) > 0
}

// Mistake says how the prediction differs from what happened, or returns "". What it calls unknown may go either way.
func (p Prediction) Mistake(happened Outcome) string {
	if happened.Refused != "" || happened.Endless {
		if p.Verdict != "refused" && p.Verdict != "unknown" {
			return "it misses a refusal"
		}
		return ""
	}
	if p.Verdict == "refused" {
		return "it refuses an update that Cluster API takes"
	}
	for _, role := range slices.Concat(happened.Replaced, happened.ProviderDecides) {
		if !slices.Contains(p.Replaced, role) && !slices.Contains(p.Unknown, role) {
			return "it misses that the machines of " + role + " may be replaced"
		}
	}
	for _, role := range p.Replaced {
		if !slices.Contains(happened.Replaced, role) && !slices.Contains(happened.ProviderDecides, role) {
			return "it names the machines of " + role + ", which stay"
		}
	}
	for _, role := range happened.Removed {
		if !slices.Contains(p.Removed, role) {
			return "it misses that " + role + " is removed"
		}
	}
	if role := p.miscounted(happened); role != "" {
		return "it miscounts the machines that " + role + " loses"
	}
	if !p.hasStepsOf(happened) {
		return "it has other steps than the upgrade took"
	}
	return ""
}

func (p Prediction) miscounted(happened Outcome) string {
	for _, role := range slices.Concat(slices.Collect(maps.Keys(p.Deleted)), slices.Collect(maps.Keys(happened.Deleted))) {
		count, said := happened.Deleted[role], p.Deleted[role]
		if !slices.Contains(happened.Removed, role) && !slices.Contains(p.Unknown, role) && (count < said.Min || count > said.Max) {
			return role
		}
	}
	return ""
}

// hasStepsOf allows for a deferred pool, which halts an upgrade whose later steps are printed too.
func (p Prediction) hasStepsOf(happened Outcome) bool {
	var printed, taken Upgrade
	if p.Upgrade != nil {
		printed = *p.Upgrade
	}
	if happened.Upgrade != nil {
		taken = *happened.Upgrade
	}
	halts := slices.ContainsFunc(p.Changes, func(change struct{ Role, Path, Effect string }) bool {
		return change.Effect == "deferred" && change.Path == "spec.template.spec.version"
	})
	fits := func(printed, taken []string) bool {
		return slices.Equal(printed, taken) || halts && len(taken) < len(printed) && slices.Equal(printed[:len(taken)], taken)
	}
	return fits(printed.ControlPlane, taken.ControlPlane) && fits(printed.Workers, taken.Workers)
}
