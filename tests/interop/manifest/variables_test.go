package manifest

import (
	"errors"
	"strings"
	"testing"
	"unicode/utf8"

	"sigs.k8s.io/cluster-api/cmd/clusterctl/client/yamlprocessor"
)

// The Rust test has the same variables. U and V are not set.
var variables = map[string]string{"A": "ab/cd.ab", "B": "Éßx y", "E": "", "M": "世a.é", "N": "2", "S": "*b"}

var templates = []string{
	"${A}", "$A", "$", "$$", "$$$", "$${A}", "$$${A}", "${ A }", "${A }", "$${ A }", "${ A:-x }", "${}", "${", "${A", "${A.b}", `\${A}`, `a\\b\/`,
	"${U}", "${V} ${U} ${V}", "${E}", "${U:=x} ${U}", "${U} ${U:=x}", "${U:=}", `${U:=""}`, "${U=x}", "${U:-x}", "${U-x}", "${U:?x}", "${A:+x}", "${U:+x}",
	"${E:-x}", "${U:-${V}}", "${U:-a${A}b${N}}", "${U:-$$}", "${U:={}}", "${U:=[a, b]}", "${#A}", "${#B}", "${#U}", "${#A:1}",
	"${A^}", "${A^^}", "${B^^}", "${B,}", "${B,,}", "${A,^}", "${A^^^}", "${A:1}", "${A:1:2}", "${A: -2}", "${A:99}", "${A:1:99}", "${A:1:-1}", "${A:x}",
	"${A:${N}:${N}}", "${A:1::2}", "${B:1}", "${A:é}", "${A#*b}", "${A##*b}", "${A#${S}}", "${A%b*}", "${A%%b*}", "${A#[a-c]}", "${A#[^a]}", "${A%[ab]}",
	"${A%]ab[}", "${A#[}", "${A#}", "${A##*/}", "${A#?}", "${B##*x}", "${B#É}", `${A#\a}`, "${U#x}", "${A/ab/x}", "${A//ab/x}", "${A/#ab/x}", "${A/%ab/x}", "${A/ab/}", "${A/#ab/}",
	"${A/ab}", `${A/\//-}`, `${A/a/\\$$}`, "${A//${E}/-}", "${A/a/x${N}}", "${A/a///x}",
	"${B#?}", "${B#*}", "${B#[^a]}", "${B#??}", "${B##?}", "${B#*ß}", "${B#[É]}", "${M#??}", "${M%?}", "${M%%?}", "${M%.*}", "${M#*.}", "${M##*}",
}

func randomTemplate(d dice) string {
	if d.Intn(4) == 0 {
		return d.join(8, "$", "${", "${", "}", "}", "A", "A", "U", " ", ":", "-", "/", "#", `\`, "é")
	}
	operator := d.pick("", ":=", ":-", "=", ":", ":", ",", "^^", "#", "##", "%", "%%", "/", "//", "/#", "/%")
	argument := d.join(3, "a", "b", "ab", "x", "*", "*", "?", "[a-c]", "[^b]", "]", "/", "/", ":", "1", "3", "-1", `\`, "$$", "${N}", "${E}", "${S}", "${V}")
	return "${" + d.pick("A", "A", "A", "S", "E", "U") + operator + argument + "}"
}

func substitute(text string, variables map[string]string) (out string, err error) {
	// envsubst panics on a negative length.
	defer func() {
		if recover() != nil {
			err = errors.New("panic")
		}
	}()
	processed, err := yamlprocessor.NewSimpleProcessor().Process([]byte(text), func(name string) (string, error) {
		if value, ok := variables[name]; ok {
			return value, nil
		}
		return "", errors.New("not set")
	})
	if !utf8.Valid(processed) {
		return "", errors.New("a character was split, and no YAML reader accepts that")
	}
	return string(processed), err
}

func TestSubstitution(t *testing.T) {
	checkTable(t, "substitution.jsonl", append(templates, random(800, randomTemplate)...), func(t *testing.T, in string) row {
		out, err := substitute(in, variables)
		result := accepted(t, in, out, err)
		if err != nil {
			if names, ok := strings.CutPrefix(err.Error(), "value for variables ["); ok {
				names, _, _ = strings.Cut(names, "]")
				result.Unset = strings.Split(names, ", ")
			}
		}
		return result
	})
}
