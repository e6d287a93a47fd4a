package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"
)

var scalars = strings.Fields(`y Y yes Yes YES yEs n N no NO on On ON oN off OFF true True TRUE tRUE false
	~ null Null NULL nULL 0 -0 +0 -0.0 1 +1 -1 007 08 09 0644 -0644 0o17 0O17 0x1f 0X1F -0x1f +0x1f 0x 0xg 0x+1
	0b101 0B101 -0b101 0b-101 0b+1 0b2 1_000 1__0 _1 1_ -_1 0_x1 1.0 1.30 1. .5 -.5 +.5 ._5 .5_5 .5_ .e1 . .. 1e3 1E3 1e+3
	1e-7 1e21 1e400 1e-400 .1e400 1e 1.5e300 0x1p3 1,000 1:30 190:20:30 1.2.3 1000000.0 123456789.5 0.00001 0.0001
	9223372036854775807 9223372036854775808 -9223372036854775808 -9223372036854775809 18446744073709551615
	18446744073709551616 +9223372036854775808 0xffffffffffffffff 1234567890123456789.0 .inf -.inf +.INF .nan .NaN inf +inf -Infinity
	+nan 2001-12-14 2001-12-14T21:59:43Z 2001-1-2t3:4:5.6+01:00 2001-13-14 = << v1.30 10.0.0.0/8 --flag é`)

var documents = []string{
	"", "\n", "...", "---\n...", "!a b\nc: 1", "# only a comment", "---", "--- a", "a\n---\nb", "a\n...\nb", "---\n---\na", "a: 1\n---\n[",
	"%YAML 1.1\n---\na", "%TAG !e! tag:yaml.org,2002:\n---\n!e!int '1'", "\ufeffa: 1", "a: 1\r\nb: |\r\n  x\r\n  y\r\n",
	"a:", "a: !!str", "a: !!null", "a: &x", "a: ''", "- \n-", "a: 1\na: 2", "? a\n: b", "? [a]\n: b", "{a: b}: c", "a: {{ .b }}",
	"a: |\n  x", "a: |+\n  x\n\n", "a: |-\n  x\n", "a: >\n  x\n  y\n\n   z\n", "a: |2\n    x\n", "|\n x\n", "a: x\n  y\n\n  z",
	`"\x41\u00e9\U0001F600\0\a\e\N\_\L\P\ \"\\"`, `"\q"`, `'it''s'`, "\"a\\\n  b\"", "a: \x01", "a: \x7f", "a:\n\tb: 1", "a:\tb",
	"!!binary aGk=", "!!binary |\n aG\n k=\n", "!!binary /+8=", "!!binary aGl=", "!!binary aGk", "!!set {a, b}", "!!omap [a: 1]",
	"!!str [a]", "!<tag:yaml.org,2002:int> '3'", "!custom {a: 1}", "!e!x a",
	"a: &x 1\nb: *x", "a: &x [1]\nb: *x\nc: &x 2\nd: *x", "&x a: *x", "a: &x 1.50\n*x : b", "a: *x", "&x [*x]",
	"a: &x {k: 1}\nb: {<<: *x, k: 2}", "a: &x {k: 1}\nb: {k: 2, <<: *x}", "<<: [{a: 1}, {a: 2, b: 2}]", "<<: 1", "<<: [1]", "<<:",
	"a: &x [{k: 1}]\n<<: *x", "'<<': {a: 1}", "!!merge <<: {a: 1}", "! <<: {a: 1}", "!!str <<: {a: 1}", "a: &x <<\n*x : {b: 1}",
	"a: &x {y: 1, 2: 2}\nb: {<<: *x, y: 3}", "{1: a, <<: [{b: 1}, {1: c}], 1: d}", "{yes: 1, true: 2, 1.5: 3, 1.50: 4}", "a: |2#c\n   x\nb: [#c\n 1,#c\n]",
	"a: &x{1}", "&x[a]", "[&x, &y]", "%YAML 1.2\n---\na", "# c\n%OTHER\n---\na", "|\n**", "[a]\n*b#", "!a !b\n%c", "# c\n\ufeffa: 1", "# \ufeff\na: 1",
	"a:\u00a0b", "a: 1\nb:\u00a02", "a:\n  b:\u00a0c",
	"  a: 1\nb: 2", "  - a\n- b", "- a\nb: 1", "a:\n  b: 1\n c: 2", "a: b: c", "a: - b", "[a] b", "{a: 1}\n{b: 2}", "'a'\n'b'",
	`"a" b`, `"a", "b"`, `a: "b" c`, `a: "b"#c`, "[a]#b", "[a, b", "[a,, b]", "[a, b,]", "[a: b]", "[a:b]", "{a:b}", `{"a":1}`, "{a}", "{a:}", "[a:]",
	"[http://example.com/a?b=c]", "[-]", "[-, -a]", "[:a]", "[?a]", ": a", "a: [\n1,\n2\n]", "a:\n  b: \"x\ny\"", "<no value>", "map[a:1 b:2]", "[a b]",
	"@a", "`a", "%a", "a: &x.y 1", "a: *", `"\/"`, `"\'"`, `"\ud83d\ude00"`, "{\n\t\"a\": [\n\t\t1\n\t]\n}", "- a\n\t\n- b", "-\ta",
	"{\"a\"\n: 1}", "a:\n|\n  x\n", "a: \"x\u2028y\"", "a: x\u0085b: y", "a: !!b[ 1", "a: \"b\"#c\nd: ['e'#f\n]#g\nh: \"i'#j\"",
	"a: x\n  \t\nb: 1", "a: 'x'\n  \t\nb: 1", "a: |2\n  \tx\n", "a: |\n  x\n  \ty\n", "a: |\n  x\n\t\nb: 1", "a: [x\n\t]", "a: 1\t# c\n# \td\n",
	strings.Repeat("k", 1020) + ": 1", strings.Repeat("k", 1030) + ": 1",
}

var streams = []string{
	"", "---\n", "A\n---\nB", "---\nA\n---\n---\n# nothing\n---\nB\n---", "A\n--- # comment\nB", "A\n---   \r\nB\r\n", "A\n--- B",
	"A\n----\nB", "A\n...\n---\nB", "A\ntext: |\n  x", "A\ntext: |\n  ---\n  x\n", "A\ntext: \"x\n---\n  y\"", "A\nx: &x 1\n---\nB\ny: *x",
	"%YAML 1.1\n---\nA", "JJ", " J\n\nJ\nJ", "J\n---\nA", "J\n---\nJ\n---\nJ", "J\nJ\n---\nA", "J # comment", "JJ{", "{apiVersion: v1, kind: K, n: 010}",
	`{"apiVersion": "v1", "kind": "K", "n": [1.0, 1e3, -0, 0.1, 1e21, 9223372036854775808], "s": "\/\ud83d\ude00", "d": 1, "d": 2}`,
}

func randomNumber(d dice) string {
	return d.join(6, "0", "0", "1", "7", "9", "12345678", "_", ".", "-", "+", "e", "E", "x", "b", "o", "f")
}

// randomDocument is well-formed, or is a slip or two away from it, like the output of a faulty template.
func randomDocument(d dice) string {
	text := []rune(randomBlock(d, "", 3))
	for range d.Intn(3) {
		at := d.Intn(len(text))
		slip := d.pick("", " ", " ", "\n", "\n ", "\t", ":", ": ", "-", "- ", "#", ",", "\"", "'", "[", "]", "{", "}", "?", "|", "!", "&", "*", "\\", "\r\n", "é", "---", "%")
		text = slices.Concat(text[:at], []rune(slip), text[min(at+d.Intn(2), len(text)-1):])
	}
	return string(text)
}

func randomBlock(d dice, indent string, depth int) string {
	var text strings.Builder
	isList := d.Intn(3) == 0
	for _, key := range []string{"a", "b", "c"}[:1+d.Intn(3)] {
		if isList {
			text.WriteString(indent + "-")
		} else {
			text.WriteString(indent + key + ":")
		}
		switch kind := d.Intn(8); {
		case kind < 2 && depth > 0:
			text.WriteString(d.pick("", "", " &x", " # c") + "\n" + randomBlock(d, indent+"  ", depth-1))
		case kind == 2:
			text.WriteString(" " + d.pick("|", ">", "|-", ">+", "|2") + "\n" + d.join(3, indent+"  x y\n", indent+"   z\n", "\n"))
		default:
			text.WriteString(" " + randomFlow(d, depth) + "\n")
		}
	}
	return text.String()
}

func randomFlow(d dice, depth int) string {
	switch kind := d.Intn(8); {
	case kind == 0 && depth > 0:
		return "[" + randomFlow(d, depth-1) + ", " + randomFlow(d, depth-1) + "]"
	case kind == 1 && depth > 0:
		return "{" + d.pick("k", `"k"`) + ": " + randomFlow(d, depth-1) + "}"
	default:
		return d.pick("x", "x y", "1", "no", "a:b", `"q"`, `"q\n"`, "'s'", "", "[]", "{}", "!!str 1", "&x v", "-v")
	}
}

// asKubernetesHolds decodes JSON to int64s and float64s.
func asKubernetesHolds(encoded []byte, err error) (value any, _ error) {
	if err == nil {
		err = utiljson.Unmarshal(encoded, &value)
	}
	return value, err
}

func firstDocument(t *testing.T, in string) row {
	value, err := asKubernetesHolds(yaml.YAMLToJSON([]byte(in)))
	return accepted(t, in, value, err)
}

// readStream reads documents as kubectl does.
func readStream(text []byte) ([]any, error) {
	values := []any{}
	decoder := utilyaml.NewYAMLOrJSONDecoder(bytes.NewReader(text), 4096)
	for {
		var raw json.RawMessage
		err := decoder.Decode(&raw)
		if errors.Is(err, io.EOF) {
			return values, nil
		}
		if err == nil && (len(raw) == 0 || string(raw) == "null") {
			continue
		}
		value, err := asKubernetesHolds(raw, err)
		if err != nil {
			return nil, err
		}
		values = append(values, value)
	}
}

func TestScalars(t *testing.T) {
	var inputs []string
	for _, scalar := range scalars {
		inputs = append(inputs, scalar, scalar+": key")
	}
	for _, tag := range strings.Fields("!!str !!int !!float !!bool !!null !!timestamp !!other !local !") {
		for _, scalar := range strings.Fields("1 '1' 1.5 yes ~ x 2001-12-14 18446744073709551615") {
			inputs = append(inputs, tag+" "+scalar)
		}
	}
	checkTable(t, "scalars.jsonl", append(inputs, random(400, randomNumber)...), firstDocument)
}

func TestDocuments(t *testing.T) {
	checkTable(t, "documents.jsonl", append(documents, random(500, randomDocument)...), firstDocument)
}

func TestStreams(t *testing.T) {
	// The first pair keeps the A of the %YAML directive.
	objects := strings.NewReplacer("YAML", "YAML", "A", "apiVersion: v1\nkind: A", "B", "apiVersion: v1\nkind: B", "J", `{"apiVersion": "v1", "kind": "J"}`)
	var inputs []string
	for _, stream := range streams {
		inputs = append(inputs, objects.Replace(stream))
	}
	checkTable(t, "streams.jsonl", inputs, func(t *testing.T, in string) row {
		values, err := readStream([]byte(in))
		return accepted(t, in, values, err)
	})
}

// Each row of this table is YAML that the Rust crate wrote, and the value that it was given.
func TestWrittenYAMLReadsBack(t *testing.T) {
	for line := range bytes.Lines(readFile(t, filepath.Join(tables, "written.jsonl"))) {
		var written row
		if err := json.Unmarshal(line, &written); err != nil {
			t.Fatal(err)
		}
		want, err := asKubernetesHolds(written.Out, nil)
		if err != nil {
			t.Fatal(err)
		}
		got, err := readStream([]byte(written.In))
		if diff := cmp.Diff([]any{want}, got); err != nil || diff != "" {
			t.Errorf("%q reads back differently: %v\n%s", written.In, err, diff)
		}
	}
}
