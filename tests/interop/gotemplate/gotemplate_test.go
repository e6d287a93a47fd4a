// Package gotemplate computes, with Go's text/template and Sprig, the tables to which the Rust
// crate in host/gotemplate is held.
package gotemplate

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"text/template"
	"time"
	"unicode/utf8"

	"github.com/Masterminds/sprig/v3"
	"github.com/google/go-cmp/cmp"
)

const tables = "../../../host/gotemplate/tests/tables/"

var (
	update = flag.Bool("update", false, "rewrite the tables")
	count  = flag.Int("templates", 2000, "how many random templates to draw")
	seed   = flag.Uint64("seed", 1, "the seed of the random templates")
	random = flag.String("random-table", tables+"random.jsonl", "the table of random templates")
)

var hermetic = sprig.HermeticTxtFuncMap()

var builtins = strings.Fields("and call html index slice js len not or print printf println urlquery eq ge gt le lt ne")

// refused lists the hermetic functions that the crate does not run.
var refused = strings.Fields(`ago bcrypt encryptAES genCA genCAWithKey genPrivateKey genSelfSignedCert
	genSelfSignedCertWithKey genSignedCert genSignedCertWithKey htpasswd randInt shuffle`)

func TestMain(m *testing.M) {
	// Cluster API's images set no time zone.
	time.Local = time.UTC
	os.Exit(m.Run())
}

// row is a template and exactly one outcome.
type row struct {
	Template   string  `json:"template"`
	Naming     bool    `json:"naming,omitempty"`
	Output     *string `json:"output,omitempty"`
	Binary     string  `json:"binary,omitempty"`
	ParseError string  `json:"parseError,omitempty"`
	Error      string  `json:"error,omitempty"`
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return content
}

// run renders a patch template or a naming template as the topology controller does.
func run(t *testing.T, source string, naming bool) row {
	t.Helper()
	var data map[string]any
	if err := json.Unmarshal(read(t, tables+"data.json"), &data); err != nil {
		t.Fatal(err)
	}
	return runOn(data, source, naming)
}

func runOn(data map[string]any, source string, naming bool) row {
	result := row{Template: source, Naming: naming}
	empty := template.New("tpl").Funcs(hermetic)
	if naming {
		empty = template.New("template name generator").Option("missingkey=error")
	}
	parsed, err := empty.Parse(source)
	if err != nil {
		result.ParseError = err.Error()
		return result
	}
	var output bytes.Buffer
	switch err := parsed.Execute(&output, data); {
	case err != nil:
		result.Error = err.Error()
	case utf8.Valid(output.Bytes()):
		result.Output = new(output.String())
	default:
		result.Binary = hex.EncodeToString(output.Bytes())
	}
	return result
}

func checkRows[Row any](t *testing.T, path string, rows []Row) {
	t.Helper()
	var table bytes.Buffer
	encoder := json.NewEncoder(&table)
	encoder.SetEscapeHTML(false)
	for _, row := range rows {
		if err := encoder.Encode(row); err != nil {
			t.Fatal(err)
		}
	}
	checkFile(t, path, table.String())
}

func checkFile(t *testing.T, path, computed string) {
	t.Helper()
	if *update {
		if err := os.WriteFile(path, []byte(computed), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if diff := cmp.Diff(string(read(t, path)), computed); diff != "" {
		t.Errorf("%s is not what Go computes; run with -update:\n%s", path, diff)
	}
}

// templatesIn reads a file in testdata: one template a line, with ␤ for a newline and # before a comment.
func templatesIn(t *testing.T, file string) (sources []string) {
	for line := range strings.SplitSeq(string(read(t, "testdata/"+file+".txt")), "\n") {
		if line != "" && line[0] != '#' {
			sources = append(sources, strings.ReplaceAll(line, "␤", "\n"))
		}
	}
	return sources
}

func TestWrittenTemplates(t *testing.T) {
	var rows []row
	for _, file := range []string{"language", "functions", "naming"} {
		for _, source := range templatesIn(t, file) {
			rows = append(rows, run(t, source, file == "naming"))
		}
	}
	checkRows(t, tables+"written.jsonl", rows)

	rows = append(rows, certificateRows(t)...)
	for _, name := range slices.Concat(builtins, slices.Collect(maps.Keys(hermetic))) {
		call := regexp.MustCompile(`(\{\{|[(|]|:=) ?` + name + `[ )]`)
		// No value in a template is a function, so `call` can only fail.
		covers := func(r row) bool { return (r.Output != nil || name == "call") && call.MatchString(r.Template) }
		if !slices.Contains(refused, name) && !slices.ContainsFunc(rows, covers) {
			t.Errorf("no template in testdata calls %s with success", name)
		}
	}
}

func TestEveryRefusedFunctionVaries(t *testing.T) {
	const key = `(b64dec .key.p256)`
	const authority = `(buildCustomCert .crt.p256 .key.p256)`
	arguments := map[string]string{
		"ago":                      `0`,
		"bcrypt":                   `"a"`,
		"encryptAES":               `"key" "a"`,
		"genCA":                    `"a" 1`,
		"genCAWithKey":             `"a" 1 ` + key,
		"genPrivateKey":            `"ed25519"`,
		"genSelfSignedCert":        `"a" nil nil 1`,
		"genSelfSignedCertWithKey": `"a" nil nil 1 ` + key,
		"genSignedCert":            `"a" nil nil 1 ` + authority,
		"genSignedCertWithKey":     `"a" nil nil 1 ` + authority + " " + key,
		"htpasswd":                 `"a" "b"`,
		"randInt":                  `0 9000000000000000000`,
		"shuffle":                  `"abcdefghijklmnopqrstuvwxyz"`,
	}
	files := keyFiles(t)
	data := map[string]any{"crt": files["crt"], "key": files["key"]}
	synctest.Test(t, func(t *testing.T) {
		for _, name := range refused {
			source := "{{ " + name + " " + arguments[name] + " }}"
			first := runOn(data, source, false)
			time.Sleep(time.Second)
			second := runOn(data, source, false)
			if first.Output == nil || second.Output == nil || *first.Output == *second.Output {
				t.Errorf("%s fails or is deterministic: %s", source, first.Error)
			}
		}
	})
}

func TestFunctionList(t *testing.T) {
	var list strings.Builder
	for _, name := range slices.Sorted(maps.Keys(sprig.TxtFuncMap())) {
		status := "exact"
		if hermetic[name] == nil {
			status = "absent"
		} else if slices.Contains(refused, name) {
			status = "refused"
		}
		fmt.Fprintln(&list, name, status)
	}
	checkFile(t, tables+"functions.txt", list.String())
}

func TestRandomTemplates(t *testing.T) {
	generator := newGenerator(*seed)
	rows := make([]row, *count)
	for i := range rows {
		source, naming := generator.template()
		rows[i] = run(t, source, naming)
		// Only the stage of an error is compared, and its text can hold addresses.
		for _, message := range []*string{&rows[i].ParseError, &rows[i].Error} {
			if *message != "" {
				*message = "failed"
			}
		}
	}
	checkRows(t, *random, rows)
}
