// Package patch computes, with the library that Cluster API applies patches with, the table that capiwasm-protocol's
// own patcher is held to.
package patch

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
)

const tableFile = "../../../host/protocol/tests/patches.json"

var update = flag.Bool("update", false, "rewrite the table")

const (
	jsonPatch  = "JSONPatch"
	mergePatch = "JSONMergePatch"
)

type row struct {
	Name     string          `json:"name"`
	Type     string          `json:"type"`
	Document json.RawMessage `json:"document"`
	Patch    json.RawMessage `json:"patch"`
	// Result is absent where the library fails.
	Result json.RawMessage `json:"result,omitempty"`
}

// apply counts a panic as a failure, as Cluster API does.
func apply(r row) (result []byte, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			result, err = nil, fmt.Errorf("panic: %v", cause)
		}
	}()
	if r.Type == mergePatch {
		return jsonpatch.MergePatch(r.Document, r.Patch)
	}
	operations, err := jsonpatch.DecodePatch(r.Patch)
	if err != nil {
		return nil, err
	}
	return operations.Apply(r.Document)
}

// sorted orders the keys, since the library merges in the order of a Go map.
func sorted(t *testing.T, text []byte) []byte {
	var value any
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&value); err != nil {
		t.Fatal(err)
	}
	return encode(value)
}

func encode(value any) []byte {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return text
}

func TestTableIsWhatTheLibraryComputes(t *testing.T) {
	var lines [][]byte
	for _, r := range append(writtenRows(), randomRows()...) {
		if result, err := apply(r); err == nil {
			r.Result = sorted(t, result)
		}
		lines = append(lines, encode(r))
	}
	want := fmt.Appendf(nil, "[\n%s\n]\n", bytes.Join(lines, []byte(",\n")))
	if *update {
		if err := os.WriteFile(tableFile, want, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	got, err := os.ReadFile(tableFile)
	if err != nil {
		t.Fatal(err)
	}
	if !bytes.Equal(got, want) {
		t.Fatalf("%s is not what the library computes: run `go test ./patch -update`", tableFile)
	}
}
