//go:build verify

package providers

import (
	"bytes"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"capiwasm/tests/interop/harness"
)

// inputs is a provider's inputs.yaml.
type inputs struct {
	Values map[string][]any
	Groups []kindInputs
}

type kindInputs struct {
	Kinds, Versions []string
	Rotated         bool
	WrittenTwice    bool
	Spec            object
	Variants        []object
	Values          map[string][]any
	Generated       []string
	Comparison      string
	Untried         map[string]string
	Updates         []struct {
		Name     string
		Old, New object
		Except   []string
	}
	Machines []object
}

// The rows of a table.
type (
	header struct {
		APIVersion string   `json:"apiVersion"`
		Kind       string   `json:"kind"`
		Release    string   `json:"release"`
		Updates    []string `json:"updates"`
		Compared   bool     `json:"compared,omitempty"`
		Specs      []state  `json:"specs"`
	}
	state struct {
		Written any `json:"written"`
		Stored  any `json:"stored"`
	}
	leafRow struct {
		Field    string   `json:"field"`
		Spec     int      `json:"spec,omitempty"`
		With     object   `json:"with,omitempty"`
		Values   []any    `json:"values"`
		Without  string   `json:"without,omitempty"`
		Outcomes []string `json:"outcomes"`
		Filled   []object `json:"filled,omitempty"`
	}
	untriedRow struct {
		Field   string `json:"field"`
		Untried string `json:"untried"`
	}
	updateRow struct {
		Update   string   `json:"update"`
		Old      state    `json:"old"`
		New      state    `json:"new"`
		Outcomes []string `json:"outcomes"`
	}
	machineRow struct {
		Machine any  `json:"machine"`
		Refused bool `json:"refused"`
	}
)

// TestVerifyWebhooks sets, changes and removes every leaf of each kind that a class can use.
func TestVerifyWebhooks(t *testing.T) {
	releases := readReleases(t)
	for _, name := range slices.Sorted(maps.Keys(releases)) {
		if release := releases[name]; release.Webhooks != nil {
			t.Run(name, func(t *testing.T) { recordProvider(t, name, release) })
		}
	}
}

func recordProvider(t *testing.T, name string, release release) {
	management := harness.StartFor(t, harness.Options{Stepped: true})
	provider := release.install(t, name, management)
	// The webhooks of AKS read the Cluster that an object belongs to.
	must(t, management.Client.Create(t.Context(), &clusterv1.Cluster{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: ownerName},
		Spec: clusterv1.ClusterSpec{
			ClusterNetwork:    clusterv1.ClusterNetwork{Services: clusterv1.NetworkRanges{CIDRBlocks: []string{"192.168.0.0/16"}}},
			InfrastructureRef: clusterv1.ContractVersionedObjectReference{APIGroup: "example.com", Kind: "None", Name: ownerName},
		},
	}))
	definitions := release.definitions(t)
	all := readYAML[inputs](t, filepath.Join(tablesFolder, name, "inputs.yaml"))
	for _, group := range all.Groups {
		given := map[string][]any{}
		maps.Copy(given, all.Values)
		maps.Copy(given, group.Values)
		for _, kind := range group.Kinds {
			for _, version := range group.Versions {
				t.Run(kind+"."+version, func(t *testing.T) {
					t.Parallel()
					r := recorder{
						server: &server{
							t: t, client: management.Client, provider: provider, inputs: group, made: map[string]*stored{},
							apiVersion: definitions[kind].Spec.Group + "/" + version, kind: kind,
						},
						sampler: sampler{specSchema(definitions[kind], version), given},
					}
					record(t, filepath.Join(tablesFolder, name, kind+"."+version+".jsonl"), r.table(release.Version))
				})
			}
		}
	}
}

// recorder makes the table of one kind.
type recorder struct {
	*server
	sampler sampler
	// specs are the spec of the inputs, then each variant of it.
	specs []state
}

func (r *recorder) ways() []string {
	switch {
	case !strings.HasSuffix(r.kind, "Template"):
		return []string{asObject}
	case r.inputs.Rotated:
		return []string{asEdit, asRotation}
	}
	return []string{asEdit}
}

func (r *recorder) table(release string) []byte {
	for _, variant := range slices.Concat([]object{nil}, r.inputs.Variants) {
		if made := r.create(r.edited(variant)); made.refusal == nil {
			r.specs = append(r.specs, r.state(made))
		} else {
			r.t.Fatalf("the spec with %v is refused: %v", variant, made.refusal)
		}
	}
	rows := []any{header{r.apiVersion, r.kind, release, r.ways(), r.inputs.Comparison != "", r.specs}}
	for _, leaf := range leaves(r.sampler.schema) {
		rows = append(rows, r.leafRows(leaf)...)
	}
	var table bytes.Buffer
	for _, row := range slices.Concat(rows, r.updateRows(), r.machineRows()) {
		table.Write(append(toJSON(r.t, row), '\n'))
	}
	return table.Bytes()
}

// edited returns the spec of the inputs after the edits.
func (r *recorder) edited(edits ...object) any {
	var spec any = r.inputs.Spec
	for _, edit := range edits {
		spec = putAll(spec, edit)
	}
	return withoutUnknownFields(spec, r.sampler.schema)
}

func (r *recorder) state(made *stored) state {
	return state{made.written, r.repeatable(made)}
}

// leafRows has one row for most leaves. A boolean or an enum gets one for each value, which changes to the next.
func (r *recorder) leafRows(leaf path) (rows []any) {
	values := r.sampler.values(leaf)
	field := schemaAt(r.sampler.schema, leaf)
	starts := min(1, len(values))
	if field.Type == "boolean" || enumValues(field) != nil {
		starts = len(values)
	}
	var refusal error
	for i := range starts {
		pair := []any{values[i], values[(i+1)%len(values)]}[:min(2, len(values))]
		var row *leafRow
		if row, refusal = r.bestRow(leaf, pair); row != nil {
			rows = append(rows, row)
		}
	}
	if rows != nil {
		rows = append(rows, r.rowsWithoutRequired(*rows[0].(*leafRow))...)
	}
	reason := r.reasonNotToTry(leaf)
	if rows == nil && reason == "" {
		r.t.Errorf("%s cannot be tried, so give it a variant, values or a reason: %v", leaf, refusal)
	}
	if rows == nil {
		return []any{untriedRow{leaf.String(), reason}}
	}
	return rows
}

// rowsWithoutRequired removes a required leaf alone, which works if a default fills it in before the CRD is checked.
func (r *recorder) rowsWithoutRequired(tried leafRow) []any {
	row := &leafRow{Field: tried.Field, Spec: tried.Spec, With: tried.With, Values: tried.Values[:1], Without: tried.Field}
	leaf := parsePath(row.Field)
	isAlone := hasOneChild(get(row.specWith(r.specs[row.Spec].Written, 0), leaf.parent()))
	if tried.Without == tried.Field || isAlone || r.sampler.isListKey(leaf) {
		return nil
	}
	if sides := r.makeSides(row); sides.refusal() == nil && r.observe(row, sides) {
		return []any{row}
	}
	return nil
}

func (r *recorder) reasonNotToTry(leaf path) string {
	for at := leaf; len(at) > 0; at = at.parent() {
		if reason := r.inputs.Untried[at.String()]; reason != "" {
			return reason
		}
	}
	return ""
}

// bestRow tries the leaf in the first of the specs that allows the most updates. Without one, it returns a refusal.
func (r *recorder) bestRow(leaf path, values []any) (best *leafRow, refusal error) {
	var bestSides leafSides
	for index, spec := range r.specs {
		row := &leafRow{Field: leaf.String(), Spec: index, With: r.sampler.required(spec.Written, leaf), Values: values}
		if removal := r.sampler.removal(row.specWith(spec.Written, 0), leaf); removal != nil {
			row.Without = removal.String()
		}
		sides := r.makeSides(row)
		if refusal == nil {
			refusal = sides.refusal()
		}
		if sides.first.refusal == nil && (best == nil || sides.updates() > bestSides.updates()) {
			best, bestSides = row, sides
		}
		if sides.refusal() == nil {
			break
		}
	}
	if best == nil || !r.observe(best, bestSides) {
		return nil, refusal
	}
	return best, nil
}

func (row *leafRow) specWith(spec any, value int) any {
	return put(putAll(spec, row.With), parsePath(row.Field), row.Values[value])
}

// sideSpecs returns a spec without the leaf, with its first value and with its second. Each is nil if there is none.
func (row *leafRow) sideSpecs(spec any) (specs [3]any) {
	for i := range row.Values {
		specs[1+i] = row.specWith(spec, i)
	}
	if row.Without != "" {
		specs[0] = put(specs[1], parsePath(row.Without), nil)
	}
	return specs
}

// leafSides are the objects that are made from [leafRow.sideSpecs].
type leafSides struct{ without, first, second *stored }

func (r *recorder) makeSides(row *leafRow) (sides leafSides) {
	specs := row.sideSpecs(r.specs[row.Spec].Written)
	if sides.first = r.create(specs[1]); sides.first.refusal != nil {
		return sides
	}
	if specs[0] != nil {
		sides.without = r.create(specs[0])
	}
	if specs[2] != nil {
		sides.second = r.create(specs[2])
	}
	return sides
}

func (s leafSides) all() []*stored { return []*stored{s.without, s.first, s.second} }

func (s leafSides) refusal() error {
	for _, side := range s.all() {
		if side != nil && side.refusal != nil {
			return side.refusal
		}
	}
	return nil
}

// updates counts the updates that can be tried: setting and removing, and changing.
func (s leafSides) updates() (count int) {
	if s.without != nil && s.without.refusal == nil {
		count += 2
	}
	if s.second != nil && s.second.refusal == nil {
		count++
	}
	return count
}

// observe completes the row, and says whether any of its updates could be tried.
func (r *recorder) observe(row *leafRow, sides leafSides) bool {
	for _, how := range r.ways() {
		set, change := r.outcome(how, sides.without, sides.first), r.outcome(how, sides.first, sides.second)
		row.Outcomes = append(row.Outcomes, set+change+r.outcome(how, sides.first, sides.without))
	}
	// The table has only what the same edits of the stored spec do not foretell.
	spec := r.specs[row.Spec]
	foretold := row.sideSpecs(spec.Stored)
	if without := parsePath(row.Without); row.Without != "" && get(spec.Written, without) == nil {
		foretold[0] = put(foretold[1], without, get(spec.Stored, without))
	}
	filled := make([]object, len(foretold))
	for i, side := range sides.all() {
		if side != nil && side.refusal == nil {
			filled[i] = editsBetween(foretold[i], r.repeatable(side))
		}
	}
	if slices.ContainsFunc(filled, func(edits object) bool { return edits == nil || len(edits) > 0 }) {
		row.Filled = filled
	}
	return strings.Trim(strings.Join(row.Outcomes, ""), notTried) != ""
}

func (r *recorder) updateRows() (rows []any) {
	for _, written := range r.inputs.Updates {
		old, updated := r.create(r.edited(written.Old)), r.create(r.edited(written.Old, written.New))
		if reflect.DeepEqual(old.written, updated.written) {
			continue // The template lacks the field.
		}
		if slices.Contains(written.Except, r.kind) {
			continue
		}
		if old.refusal != nil || updated.refusal != nil {
			r.t.Errorf("a side of the update %q is refused: %v, %v", written.Name, old.refusal, updated.refusal)
			continue
		}
		row := updateRow{Update: written.Name, Old: r.state(old), New: r.state(updated)}
		for _, how := range r.ways() {
			row.Outcomes = append(row.Outcomes, r.outcome(how, old, updated))
		}
		rows = append(rows, row)
	}
	return rows
}

// machineRows makes machines from templates that the template's own webhook accepts.
func (r *recorder) machineRows() (rows []any) {
	machines := *r.server
	machines.kind, machines.made = strings.TrimSuffix(r.kind, "Template"), map[string]*stored{}
	for _, edits := range r.inputs.Machines {
		spec := r.edited(edits)
		must(r.t, r.create(spec).refusal)
		rows = append(rows, machineRow{spec, machines.create(spec).refusal != nil})
	}
	return rows
}
