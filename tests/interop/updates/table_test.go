package updates

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"capiwasm/tests/interop/harness"
)

// A row is an update and its outcome. Old is a JSON patch of the base's documents, and New one of the result.
type row struct {
	Seed    int             `json:"seed"`
	Edits   []string        `json:"edits"`
	Base    string          `json:"base"`
	Apply   string          `json:"apply"`
	Old     []operation     `json:"old,omitempty"`
	New     []operation     `json:"new,omitempty"`
	Outcome harness.Outcome `json:"outcome"`
}

func observe(t *testing.T, d drawer, seed int, drawn draw) row {
	observed := row{Seed: seed, Base: drawn.version, Apply: "server"}
	if drawn.mode == harness.ClientSide {
		observed.Apply = "client"
	}
	for _, e := range drawn.edits {
		observed.Edits = append(observed.Edits, e.String())
	}
	base := d.bases[drawn.version]
	ns := management.Namespace(t)
	running, err := ns.Create(drawn.mode, drawn.old.objects()...)
	if err != nil {
		// No Cluster can be in that state, so the update that is tried is the one that leads there.
		observed.Edits = []string{fmt.Sprint("prepare to ", observed.Edits)}
		drawn.old, drawn.new = base, drawn.old
		renameTemplates(values{Rand: rand.New(rand.NewPCG(uint64(seed), 3))}, drawn.old, drawn.new)
		ns = management.Namespace(t)
		running, err = ns.Create(drawn.mode, base.objects()...)
		must(t, err)
	}
	observed.Old, observed.New = base.patchTo(drawn.old), drawn.old.patchTo(drawn.new)
	if seed < *liveSeeds {
		observed.Outcome = shortened(updateLive(t, ns, running, drawn.old.objects(), drawn.new.objects()))
	} else {
		observed.Outcome = shortened(running.Update(drawn.new.objects()...))
	}
	return observed
}

// table holds the file's lines by seed.
type table struct {
	path string
	mu   sync.Mutex
	rows map[int][]byte
}

func readTable(t *testing.T, path string) *table {
	text, err := os.ReadFile(path)
	must(t, err)
	read := &table{path: path, rows: map[int][]byte{}}
	for line := range bytes.Lines(text) {
		read.rows[parseRow(t, line).Seed] = line
	}
	return read
}

func parseRow(t *testing.T, line []byte) (parsed row) {
	if line != nil {
		must(t, json.Unmarshal(line, &parsed))
	}
	return parsed
}

// check saves each new row at once, so that an interrupted recording can be resumed.
func (r *table) check(t *testing.T, observed row) {
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	must(t, encoder.Encode(observed))

	r.mu.Lock()
	defer r.mu.Unlock()
	difference := cmp.Diff(parseRow(t, r.rows[observed.Seed]), parseRow(t, line.Bytes()), ignoringWords)
	if difference == "" {
		return
	}
	if !*update {
		t.Fatalf("`make verify` records the table again (-recorded +observed):\n%s", difference)
	}
	r.rows[observed.Seed] = line.Bytes()
	var text []byte
	for _, seed := range slices.Sorted(maps.Keys(r.rows)) {
		text = append(text, r.rows[seed]...)
	}
	must(t, os.WriteFile(r.path+".new", text, 0o644))
	must(t, os.Rename(r.path+".new", r.path))
}
