package gotemplate

import (
	"encoding/base64"
	"encoding/pem"
	"os"
	"strings"
	"testing"
	"text/template"
)

const throwawayKeys = tables + "../throwaway-keys/"

// keyFiles has each file in base64, by its extension and then by its stem.
func keyFiles(t *testing.T) map[string]map[string]any {
	entries, err := os.ReadDir(throwawayKeys)
	if err != nil {
		t.Fatal(err)
	}
	files := map[string]map[string]any{"crt": {}, "key": {}}
	for _, entry := range entries {
		stem, extension, _ := strings.Cut(entry.Name(), ".")
		files[extension][stem] = base64.StdEncoding.EncodeToString(read(t, throwawayKeys+entry.Name()))
	}
	return files
}

func certificateRows(t *testing.T) (rows []row) {
	files := keyFiles(t)
	for _, source := range templatesIn(t, "certificates") {
		if strings.Contains(source, "$c") {
			source = "{{ $c := buildCustomCert .crt.ed25519 .key.ed25519 }}" + source
		}
		rows = append(rows, runOn(map[string]any{"crt": files["crt"], "key": files["key"]}, source, false))
	}
	return rows
}

func TestCertificateTemplates(t *testing.T) {
	checkRows(t, tables+"certificates.jsonl", certificateRows(t))
}

// TestDamagedCertificates asks Sprig about each file as it is, and with one bit of each of its bytes flipped in turn.
func TestDamagedCertificates(t *testing.T) {
	type verdicts struct {
		File   string `json:"file"`
		Intact bool   `json:"intact"`
		// Flipped has, for each bit, a + or a - for each byte.
		Flipped map[int]string `json:"flipped"`
	}
	files := keyFiles(t)
	build := template.Must(template.New("").Funcs(hermetic).Parse("{{ $_ := buildCustomCert .crt .key }}"))
	entries, err := os.ReadDir(throwawayKeys)
	if err != nil {
		t.Fatal(err)
	}
	var rows []verdicts
	for _, entry := range entries {
		block, _ := pem.Decode(read(t, throwawayKeys+entry.Name()))
		_, extension, _ := strings.Cut(entry.Name(), ".")
		accepts := func() bool {
			data := map[string]any{"crt": files["crt"]["ed25519"], "key": files["key"]["ed25519"]}
			data[extension] = base64.StdEncoding.EncodeToString(pem.EncodeToMemory(block))
			return build.Execute(&strings.Builder{}, data) == nil
		}
		row := verdicts{entry.Name(), accepts(), map[int]string{}}
		for _, bit := range []int{0, 7} {
			for i := range block.Bytes {
				block.Bytes[i] ^= 1 << bit
				row.Flipped[bit] += map[bool]string{true: "+", false: "-"}[accepts()]
				block.Bytes[i] ^= 1 << bit
			}
		}
		rows = append(rows, row)
	}
	checkRows(t, tables+"damaged-certificates.jsonl", rows)
}
