//go:build shared

package topology

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"capiwasm/tests/interop/harness"
)

// The recordings were made with schemaless CRDs, which neither convert nor refuse a kubeadm template.
const asRecorded = "--as-written"

// eachPublished runs the check on each case of a published class that has this file.
func eachPublished(t *testing.T, file string, check func(t *testing.T, folder string)) {
	files, err := filepath.Glob(harness.Shared(t, "conformance/real/*/"+file))
	must(t, err)
	if len(files) == 0 {
		t.Fatalf("no case has %s", file)
	}
	for _, file := range files {
		folder := filepath.Dir(file) + "/"
		t.Run(filepath.Base(folder), func(t *testing.T) { check(t, folder) })
	}
}

func TestFilesAsPublishedRenderAsTheirSubstitutedForm(t *testing.T) {
	eachPublished(t, "raw.yaml", func(t *testing.T, folder string) {
		want, wantStatus, _ := render(t, asRecorded, "--assume-defaults", folder+"input.yaml")
		got, status, message := render(t, asRecorded, "--assume-defaults", "--env-file", folder+"vars.env", folder+"raw.yaml")
		if _, err := os.Stat(folder + "expected.json"); err == nil && status != 0 {
			t.Fatal(message)
		}
		expectEqual(t, "exit status", status, wantStatus)
		expectEqual(t, "output", got, want)
	})
}

func TestAnExtensionIsSentWhatTheControllerSent(t *testing.T) {
	eachPublished(t, "request.json", func(t *testing.T, folder string) {
		var sent []byte
		_, status, message := renderThrough(t, func(w http.ResponseWriter, r *http.Request) {
			sent, _ = io.ReadAll(r.Body) // A short read fails the comparison.
			fmt.Fprint(w, `{"status": "Success"}`)
		}, folder+"input.yaml", asRecorded, "--capi-version", "v1.13")
		if status != 0 {
			t.Fatal(message)
		}
		recorded, err := os.ReadFile(folder + "request.json")
		must(t, err)
		expectEqual(t, "request", withoutChance(t, sent), withoutChance(t, recorded))
	})
}

var (
	uid        = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
	randomPart = regexp.MustCompile(`-[bcdfghjklmnpqrstvwxz2456789]{5}\b`)
)

// withoutChance leaves out what is random, what the API server wrote, and the order of the items.
func withoutChance(t *testing.T, text []byte) schema {
	var request struct {
		Variables any
		Items     []struct{ HolderReference, Object, Variables any }
	}
	must(t, json.Unmarshal(randomPart.ReplaceAll(uid.ReplaceAll(text, []byte("UID")), []byte("-RANDOM")), &request))
	parts := schema{"variables": request.Variables}
	for _, item := range request.Items {
		metadata := item.Object.(schema)["metadata"].(schema)
		for _, key := range []string{"uid", "resourceVersion", "generation", "creationTimestamp", "ownerReferences"} {
			delete(metadata, key)
		}
		parts[fmt.Sprint(item.HolderReference, item.Variables)] = item.Object
	}
	return parts
}
