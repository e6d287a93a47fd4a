// Package schema computes the tables that capiwasm-schema is held to: with Cluster API's webhooks for variables, and
// with the API server's libraries for custom resources. The inputs are in testdata.
package schema

import (
	"bytes"
	"cmp"
	"encoding/json"
	"flag"
	"os"
	"slices"
	"testing"

	"sigs.k8s.io/yaml"
)

var update = flag.Bool("update", false, "rewrite the tables")

// fault is a field path and a message.
type fault [2]string

func sorted(faults []fault) []fault {
	slices.SortFunc(faults, func(a, b fault) int { return cmp.Or(cmp.Compare(a[0], b[0]), cmp.Compare(a[1], b[1])) })
	return faults
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func read[T any](name string) (inputs T) {
	check(yaml.UnmarshalStrict(must(os.ReadFile("testdata/"+name)), &inputs))
	return inputs
}

// compare holds the committed table, one row a line, to rows.
func compare[T any](t *testing.T, name string, rows []T) {
	var computed bytes.Buffer
	encoder := json.NewEncoder(&computed)
	encoder.SetEscapeHTML(false)
	for _, row := range rows {
		check(encoder.Encode(row))
	}
	path := "../../../host/schema/tests/tables/" + name
	if *update {
		check(os.WriteFile(path, computed.Bytes(), 0o644))
	}
	if !bytes.Equal(must(os.ReadFile(path)), computed.Bytes()) {
		t.Errorf("%s is not what Kubernetes computes: run this test with -update, and look at the change", path)
	}
}
