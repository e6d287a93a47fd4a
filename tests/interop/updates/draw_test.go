package updates

import (
	"fmt"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/yaml"

	"capiwasm/tests/interop/harness"
)

// editable says which CRD describes each document of the bases, and below which field it is edited.
var editable = []struct{ document, crd, below string }{
	{"cluster", "clusters.cluster.x-k8s.io", "spec.topology"},
	{"class", "clusterclasses.cluster.x-k8s.io", "spec"},
	{"control-plane", "kubeadmcontrolplanetemplates.controlplane.cluster.x-k8s.io", "spec"},
	{"bootstrap", "kubeadmconfigtemplates.bootstrap.cluster.x-k8s.io", "spec"},
}

// versions take turns. The second is older, and costs more to try.
var versions = []string{"v1beta2", "v1beta1", "v1beta2"}

// A deck has all the fields of one document, shuffled. Seeds go through it in order, so none repeats before all are drawn.
type deck struct {
	document string
	root     field
	fields   []field
	// inUse are the values and lists that the base has.
	inUse []field
}

// A drawer makes up an update for each seed.
type drawer struct {
	bases    map[string]documents
	decks    map[string][]deck
	sensible map[string][]any
}

// A draw is an update, with the edits that made it.
type draw struct {
	version  string
	mode     harness.ApplyMode
	edits    []edit
	old, new documents
}

func newDrawer(t *testing.T) drawer {
	d := drawer{bases: map[string]documents{}, decks: map[string][]deck{}}
	text, err := os.ReadFile("testdata/values.yaml")
	must(t, err)
	var sensible map[string]any
	must(t, yaml.Unmarshal(text, &sensible))
	d.sensible = map[string][]any{}
	for key, choices := range sensible {
		d.sensible[key] = choices.([]any)
	}
	for _, version := range slices.Compact(slices.Sorted(slices.Values(versions))) {
		d.bases[version] = readBase(t, version)
		for _, e := range editable {
			d.decks[version] = append(d.decks[version], newDeck(e.document, rootOf(t, e.crd, version), e.below, d.bases[version]))
		}
	}
	return d
}

func newDeck(document string, root field, below string, base documents) deck {
	top := root
	for step := range strings.SplitSeq(below, ".") {
		top = top.child(step)
	}
	made := deck{document: document, root: root, fields: top.descendants()}
	for _, f := range made.fields {
		if f.Properties == nil && has(base[document], f.steps) {
			made.inUse = append(made.inUse, f)
		}
	}
	rand.New(rand.NewPCG(0, 0)).Shuffle(len(made.fields), reflect.Swapper(made.fields))
	return made
}

func (d drawer) draw(seed int) draw {
	// A rollout time on the old side is before harness.MachinesBorn, or the machines would not be settled.
	v := values{Rand: rand.New(rand.NewPCG(uint64(seed), 1)), sensible: d.sensible, years: []int{2020, 2021}}
	round := seed / len(editable)
	drawn := draw{version: versions[round%len(versions)], mode: harness.ServerSide}
	if v.oneIn(4) {
		drawn.mode = harness.ClientSide
	}
	drawn.edits = d.edits(v, seed, drawn.version)

	drawn.old = d.bases[drawn.version].clone()
	dropSparePools(v, drawn)
	for _, e := range drawn.edits {
		e.prepare(v, drawn.old)
	}
	drawn.new = drawn.old.clone()
	v.years = []int{2019, 2024, 2025}
	for _, e := range drawn.edits {
		e.perform(v, drawn.new)
	}
	renameTemplates(v, drawn.old, drawn.new)
	// An upgrade changes when, and with which version, every other edit takes effect.
	if v.oneIn(12) {
		upgrade := d.decks[drawn.version][0].versionChange()
		upgrade.perform(v, drawn.new)
		drawn.edits = append(drawn.edits, upgrade)
	}
	return drawn
}

func (d deck) versionChange() edit {
	return edit{action: change, document: d.document, root: d.root, field: d.root.child("spec").child("topology").child("version")}
}

// edits returns the edit of the seed's own field. Fields in use are what teams edit most, and few among all, so some
// seeds edit one of those instead, and some as well.
func (d drawer) edits(v values, seed int, version string) []edit {
	own := d.decks[version][seed%len(editable)]
	earlier := 0
	for round := range seed / len(editable) {
		if versions[round%len(versions)] == version {
			earlier++
		}
	}
	next := own.edit(v, own.fields[earlier%len(own.fields)])
	cluster := d.decks[version][0]
	switch v.IntN(8) {
	case 0:
		return []edit{own.edit(v, pick(v, own.inUse...))}
	case 1:
		return []edit{next, cluster.edit(v, pick(v, cluster.inUse...))}
	case 2:
		other := pick(v, d.decks[version]...)
		return []edit{next, other.edit(v, pick(v, other.fields...))}
	}
	return []edit{next}
}

func (d deck) edit(v values, f field) edit {
	actions := []action{set, set, set, change, change, change, remove, remove, spoil}
	if f.Type == "array" {
		actions = append(actions, reorder, reorder, reorder, reorder)
	}
	return edit{action: pick(v, actions...), document: d.document, root: d.root, field: f, positions: map[string]int{}}
}

// dropSparePools saves time: most updates are tried on one pool, unless an edit is about pools.
func dropSparePools(v values, drawn draw) {
	mentions := func(word string) bool {
		return slices.ContainsFunc(drawn.edits, func(e edit) bool { return strings.Contains(e.field.String(), word) })
	}
	workers := harness.Field(drawn.old.object("cluster"), "spec", "topology", "workers").(map[string]any)
	if !mentions("machinePool") && !v.oneIn(10) {
		delete(workers, "machinePools")
	}
	if !mentions("machineDeployment") && !v.oneIn(10) {
		workers["machineDeployments"] = workers["machineDeployments"].([]any)[:1]
	}
}

// renameTemplates nearly always renames an edited control plane template, which is immutable, and the other kind often.
func renameTemplates(v values, old, new documents) {
	if !reflect.DeepEqual(old["control-plane"], new["control-plane"]) && !v.oneIn(20) {
		new.rename("control-plane")
	}
	if !reflect.DeepEqual(old["bootstrap"], new["bootstrap"]) && v.oneIn(3) {
		new.rename("bootstrap")
	}
}

func (e edit) String() string {
	return fmt.Sprint(e.action, " ", e.document, " ", e.field)
}
