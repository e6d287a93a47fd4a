// Package userdata finds out which values survive the way from a bootstrap template to a machine. It puts each through
// the real provider's user data, Jinja2, PyYAML and the kubelet's flag parser, and records the outcomes in a table.
// tests/e2e/bundled/user_data.rs holds the bundled plugins to that table.
//
// It is a module of its own, under the AWS provider's path, so that it may import that provider's internal package.
package userdata

import (
	"bytes"
	"encoding/json"
	"flag"
	"math/rand"
	"os"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

var (
	update = flag.Bool("update", false, "rewrite the table")
	scale  = flag.Int("scale", 1, "multiply the number of random texts, to search for a value that is wrongly refused")
	strict = flag.Bool("strict", false, "record the failures of undecided texts too, to search for a value that is missed")
)

const table = "testdata/outcomes.jsonl"

// A group is a list of texts, each of which is tried in each of the places.
type group struct {
	Places []string `json:"places"`
	Texts  []string `json:"texts"`
	// OnPurpose marks texts that are written as YAML, so that another value is meant to arrive.
	OnPurpose bool `json:"onPurpose"`
	// Undecided marks texts whose failure the plugins need not foresee. They still must not refuse one that works.
	Undecided bool `json:"undecided"`
	// Pieces are strung together at random, between Before and After, into further texts.
	Pieces []string `json:"pieces"`
	Before string   `json:"before"`
	After  string   `json:"after"`
}

// A row names the places in which a text works, and those in which it fails and must be refused.
type row struct {
	Text  string   `json:"text"`
	Works []string `json:"works,omitempty"`
	Fails []string `json:"fails,omitempty"`
}

func TestOutcomesAreRecorded(t *testing.T) {
	var places map[string]place
	var groups []group
	readYAML(t, "testdata/places.json", &places)
	readYAML(t, "testdata/texts.yaml", &groups)
	machine := startMachine(t)

	var want bytes.Buffer
	encoder := json.NewEncoder(&want)
	encoder.SetEscapeHTML(false)
	for _, group := range groups {
		for _, text := range append(group.Texts, group.randomTexts()...) {
			row := row{Text: text}
			for _, name := range group.Places {
				outcome := machine.try(places[name], text)
				if outcome == intact || outcome == changed && group.OnPurpose {
					row.Works = append(row.Works, name)
				} else if !group.Undecided || *strict {
					row.Fails = append(row.Fails, name)
				}
			}
			if row.Works != nil || row.Fails != nil {
				must(t, encoder.Encode(row))
			}
		}
	}
	if *update {
		must(t, os.WriteFile(table, want.Bytes(), 0o644))
	}
	recorded, err := os.ReadFile(table)
	must(t, err)
	if !bytes.Equal(recorded, want.Bytes()) {
		t.Errorf("%s is not what the real programs give: run `go test -update`", table)
	}
}

// randomTexts gives the same texts on every run.
func (g group) randomTexts() []string {
	if g.Pieces == nil {
		return nil
	}
	dice := rand.New(rand.NewSource(1))
	var texts []string
	for range 300 * *scale {
		var text strings.Builder
		for range 1 + dice.Intn(5) {
			text.WriteString(g.Pieces[dice.Intn(len(g.Pieces))])
		}
		texts = append(texts, g.Before+text.String()+g.After)
	}
	slices.Sort(texts)
	return slices.Compact(texts)
}

func readYAML(t *testing.T, path string, into any) {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	must(t, yaml.UnmarshalStrict(content, into))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
