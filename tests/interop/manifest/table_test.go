// Package manifest computes, with the libraries that Kubernetes and clusterctl use, the tables
// that the Rust crate in host/manifest is tested against.
package manifest

import (
	"bytes"
	"encoding/json"
	"flag"
	"math/rand"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

var (
	update = flag.Bool("update", false, "rewrite the tables")
	scale  = flag.Int("scale", 1, "multiply the number of random cases, to search for differences")
)

const tables = "../../../host/manifest/tests/tables"

// A row has Out if Go accepts In, and has only In if Go refuses it.
type row struct {
	In    string          `json:"in"`
	Out   json.RawMessage `json:"out,omitempty"`
	Unset []string        `json:"unset,omitempty"`
}

// accepted is the row for a result, or for the error in its place.
func accepted(t *testing.T, in string, out any, err error) row {
	t.Helper()
	if err != nil {
		return row{In: in}
	}
	encoded, err := json.Marshal(out)
	if err != nil {
		t.Fatal(err)
	}
	return row{In: in, Out: encoded}
}

// checkTable holds the committed table to one row for each distinct input.
func checkTable(t *testing.T, name string, inputs []string, compute func(*testing.T, string) row) {
	t.Helper()
	var want bytes.Buffer
	encoder := json.NewEncoder(&want)
	encoder.SetEscapeHTML(false)
	seen := map[string]bool{}
	for _, in := range inputs {
		if seen[in] {
			continue
		}
		seen[in] = true
		if err := encoder.Encode(compute(t, in)); err != nil {
			t.Fatal(err)
		}
	}
	path := filepath.Join(tables, name)
	if *update {
		if err := os.WriteFile(path, want.Bytes(), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if !bytes.Equal(readFile(t, path), want.Bytes()) {
		t.Errorf("%s is not what Go computes: run `go test ./manifest -update`", path)
	}
}

func readFile(t *testing.T, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return content
}

// dice makes the same random cases on every run.
type dice struct{ *rand.Rand }

func (d dice) pick(choices ...string) string {
	return choices[d.Intn(len(choices))]
}

// join strings together from one to most of the pieces.
func (d dice) join(most int, pieces ...string) string {
	var text strings.Builder
	for range 1 + d.Intn(most) {
		text.WriteString(d.pick(pieces...))
	}
	return text.String()
}

func random(count int, generate func(dice) string) []string {
	d := dice{rand.New(rand.NewSource(1))}
	cases := make([]string, count**scale)
	for i := range cases {
		cases[i] = generate(d)
	}
	return cases
}
