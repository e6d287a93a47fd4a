//go:build verify

package policies

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"capiwasm/tests/interop/harness"
)

const starters = "../../../examples/policies"

// edit is a change of the starter policies' fleet, and what the policies say of it when they are installed.
type edit struct {
	File string `json:"file"`
	From string `json:"from"`
	To   string `json:"to"`
	// Said has each POLICY: MESSAGE once, sorted.
	Said []string `json:"said"`
}

const changeKinds = `
{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: %[1]schanges.review.capiwasm}, spec: {
  group: review.capiwasm, scope: %[3]s, names: {plural: %[1]schanges, kind: %[2]sChange},
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}
`

func TestVerifyStarters(t *testing.T) {
	text, err := os.ReadFile("testdata/edits.yaml")
	must(t, err)
	var edits []edit
	must(t, yaml.UnmarshalStrict(text, &edits))

	s := start(t)
	crds := filepath.Join(t.TempDir(), "crds.yaml")
	both := fmt.Sprintf(changeKinds, "cluster", "Cluster", "Namespaced") + "---" + fmt.Sprintf(changeKinds, "fleet", "Fleet", "Cluster")
	must(t, os.WriteFile(crds, []byte(both), 0o644))
	s.InstallCRDs(t, crds)
	ns := s.Namespace(t)
	ns.MustApply(harness.ServerSide, harness.ReadManifests(t, starters+"/fleet/class.yaml", starters+"/fleet/templates.yaml")...)
	suites, err := filepath.Glob(starters + "/*.test.yaml")
	must(t, err)
	for _, suite := range suites {
		policy := harness.ReadManifests(t, strings.Replace(suite, ".test.yaml", ".yaml", 1))[0]
		must(t, s.create(policy.Object))
		// A denial has only the first message, and warnings have all.
		must(t, s.create(binding(policy.GetName(), policy.GetName(), object{"validationActions": []string{"Warn"}})))
	}
	s.awaitPolicies()

	for i, e := range edits {
		said := []string{}
		for _, written := range e.objects(t) {
			if written.GetKind() != "FleetChange" {
				written.SetNamespace(ns.Name)
			}
			_, warnings := s.dryRun(nil, written.Object)
			for _, one := range warnings {
				said = append(said, one.policy+": "+one.message)
			}
		}
		slices.Sort(said)
		edits[i].Said = slices.Compact(said)
	}
	hold(t, "../../e2e/policies/starters.jsonl", edits)
}

// objects gives the edited fleet's Clusters and machine templates, and the changes that lead to it. capiwasm runs with no policy.
func (e edit) objects(t *testing.T) []*harness.Object {
	folder := t.TempDir()
	for _, side := range []string{"old", "new"} {
		must(t, os.CopyFS(filepath.Join(folder, side, "fleet"), os.DirFS(starters+"/fleet")))
	}
	file := filepath.Join(folder, "new", e.File)
	text, err := os.ReadFile(file)
	must(t, err)
	must(t, os.WriteFile(file, []byte(strings.Replace(string(text), e.From, e.To, 1)), 0o644))
	run := func(arguments ...string) []byte {
		command := exec.Command(harness.Binary(t), arguments...)
		command.Dir = folder
		output, err := command.Output()
		if err != nil {
			t.Fatalf("capiwasm %v after %+v: %v\n%s", arguments, e, err, output)
		}
		return output
	}

	objects := slices.DeleteFunc(harness.ParseManifests(t, string(run("render", "new"))), func(o *harness.Object) bool {
		return o.GetKind() != "AWSMachineTemplate"
	})
	for _, rendered := range objects {
		rendered.SetOwnerReferences(nil)
	}
	objects = append(objects, harness.ReadManifests(t, folder+"/new/fleet/shop.yaml", folder+"/new/fleet/staging.yaml")...)
	var r report
	must(t, json.Unmarshal(run("diff", "old", "new", "-o", "json"), &r))
	return append(objects, r.changes(t)...)
}

// report is the output of `diff -o json`.
type report struct {
	Summary  map[string]int
	Clusters []struct {
		Name, Verdict                     string
		Replaced, Removed, Unknown, Added []string
		Machines                          map[string]count
	}
}

type count struct {
	Min int  `json:"min"`
	Max *int `json:"max,omitempty"`
}

func (c count) plus(other count) count {
	if c.Max == nil || other.Max == nil {
		return count{Min: c.Min + other.Min}
	}
	return count{c.Min + other.Min, new(*c.Max + *other.Max)}
}

// changes makes the two kinds of change from a report, as docs/reference/policies.md describes them.
func (r report) changes(t *testing.T) (changes []*harness.Object) {
	total := count{Max: new(0)}
	for _, c := range r.Clusters {
		if c.Verdict == "unchanged" {
			continue
		}
		atRisk := count{Max: new(0)}
		for _, role := range slices.Concat(c.Replaced, c.Removed, c.Unknown) {
			atRisk = atRisk.plus(c.Machines[role])
		}
		total = total.plus(atRisk)
		// The old side's labels win, and no edit adds a key.
		var labels map[string]string
		if c.Verdict != "added" {
			labels = harness.ReadManifests(t, starters+"/fleet/"+c.Name+".yaml")[0].GetLabels()
		}
		changes = append(changes, &harness.Object{Object: object{
			"apiVersion": "review.capiwasm/v1", "kind": "ClusterChange", "metadata": object{"name": c.Name, "labels": labels},
			"verdict": c.Verdict, "replaced": c.Replaced, "removed": c.Removed, "unknown": c.Unknown, "added": c.Added,
			"machines": c.Machines, "atRisk": atRisk,
		}})
	}
	return append(changes, &harness.Object{Object: object{
		"apiVersion": "review.capiwasm/v1", "kind": "FleetChange", "metadata": object{"name": "fleet"}, "summary": r.Summary, "atRisk": total,
	}})
}
