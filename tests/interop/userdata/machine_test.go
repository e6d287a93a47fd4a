package userdata

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

// readers answers each line [FUNCTION, TEXT] with the result, or with null for a failure. Jinja2 has the settings of
// cloud-init's templater.py. shlex stands in for systemd, which splits words by the same quotes.
const readers = `
import json, shlex, sys, jinja2, jinja2.sandbox, yaml
class Missing(jinja2.DebugUndefined):
    def __str__(self): return "CI_MISSING_JINJA_VAR"
jinja = jinja2.sandbox.SandboxedEnvironment(undefined=Missing, trim_blocks=True, extensions=["jinja2.ext.do"])
host = {"hostname": "a.internal", "local_hostname": "a", "local-hostname": "a", "instance_id": "i-1", "region": "north"}
def tagged(value):
    if isinstance(value, dict): return {str(key): tagged(item) for key, item in value.items()}
    if isinstance(value, list): return [tagged(item) for item in value]
    return value if isinstance(value, str) else {"python": repr(value)}
def load(text):
    if text.startswith("## template: jinja\n"):
        text = jinja.from_string(text.split("\n", 1)[1]).render(ds={"meta_data": host}, v1=host) + "\n"
    return tagged(yaml.safe_load(text))
for line in sys.stdin:
    function, text = json.loads(line)
    try: result = {"load": load, "split": shlex.split}[function](text)
    except Exception: result = None
    print(json.dumps(result), flush=True)
`

type outcome int

const (
	// intact means that the text arrives, with its Jinja rendered.
	intact outcome = iota
	// changed means that another value arrives in the field.
	changed
	// broken means that the user data is ignored, another field is damaged, or the kubelet exits.
	broken
)

// A machine reads user data as a new machine does, but runs none of it.
type machine struct {
	t         *testing.T
	questions *json.Encoder
	answers   *json.Decoder
	baselines map[string]any
}

func startMachine(t *testing.T) *machine {
	if exec.Command("python3", "-c", "import jinja2, yaml").Run() != nil {
		t.Fatal("python3 with Jinja2 and PyYAML is needed on PATH: `make verify` installs it")
	}
	if _, err := exec.LookPath("kubelet"); err != nil {
		t.Fatal("kubelet is needed on PATH: `make verify` installs it")
	}
	python := exec.CommandContext(t.Context(), "python3", "-X", "utf8", "-c", readers)
	python.Stderr = os.Stderr
	stdin, err := python.StdinPipe()
	must(t, err)
	stdout, err := python.StdoutPipe()
	must(t, err)
	must(t, python.Start())
	t.Cleanup(func() { _ = python.Wait() })
	return &machine{t, json.NewEncoder(stdin), json.NewDecoder(stdout), map[string]any{}}
}

func (m *machine) ask(function, text string, answer any) {
	must(m.t, m.questions.Encode([]string{function, text}))
	must(m.t, m.answers.Decode(answer))
}

// try compares what the machine reads with what it reads when the place has a plain word.
func (m *machine) try(p place, text string) outcome {
	var found comparison
	if !found.walk(m.baseline(p), m.read(p.with(m.t, text).userData(m.t))) {
		return broken
	}
	arrived, isString := found.arrived.(string)
	if !isString {
		return changed
	}
	if p.Kubelet && !m.kubeletStarts(kubeletFlags(p, arrived)) {
		return broken
	}
	if strings.HasPrefix(p.Kind, "Kubeadm") && hasJinja(text) {
		// The shell's ${#name} is never meant as a comment.
		if strings.Contains(arrived, "CI_MISSING_JINJA_VAR") || strings.Count(arrived, "${#") != strings.Count(text, "${#") {
			return changed
		}
		return intact
	}
	if words(arrived) != words(strings.ReplaceAll(found.pattern, placeholder, text)) {
		return changed
	}
	return intact
}

func (m *machine) baseline(p place) any {
	key := p.Kind + p.ClusterName + string(p.Spec)
	if m.baselines[key] == nil {
		read := m.read(p.userData(m.t))
		var found comparison
		if found.walk(read, read); found.pattern == "" {
			m.t.Fatalf("the placeholder of %s does not arrive", key)
		}
		m.baselines[key] = read
	}
	return m.baselines[key]
}

// read gives the parsed documents. kubeadm and nodeadm parse theirs with Go's YAML.
func (m *machine) read(data userData) any {
	var cloudConfig any
	m.ask("load", data.cloudConfig, &cloudConfig)
	fields, _ := cloudConfig.(map[string]any)
	files, _ := fields["write_files"].([]any)
	for _, file := range files {
		file, _ := file.(map[string]any)
		path, _ := file["path"].(string)
		if content, ok := file["content"].(string); ok && strings.HasPrefix(path, "/run/kubeadm/") {
			file["content"] = goDocuments(content)
		}
	}
	return []any{cloudConfig, goDocuments(data.nodeConfig)}
}

func goDocuments(text string) []any {
	var documents []any
	for part := range strings.SplitSeq("\n"+text, "\n---\n") {
		var document any
		if yaml.Unmarshal([]byte(part), &document) != nil {
			return nil
		}
		documents = append(documents, document)
	}
	return documents
}

func kubeletFlags(p place, arrived string) string {
	switch p.Kind {
	case "NodeadmConfigTemplate":
		return arrived
	case "EKSConfigTemplate":
		_, flags, _ := strings.Cut(arrived, "--kubelet-extra-args '")
		return strings.TrimSuffix(flags, "'")
	}
	return "--node-labels=" + arrived
}

// kubeletStarts names a config file that does not exist. The kubelet looks for it right after it has checked its flags,
// and exits before it does anything else.
func (m *machine) kubeletStarts(flags string) bool {
	var arguments []string
	if m.ask("split", flags, &arguments); arguments == nil {
		return false
	}
	absent := "--config=" + filepath.Join(m.t.TempDir(), "absent")
	output, _ := exec.Command("kubelet", append([]string{absent}, arguments...)...).CombinedOutput()
	return strings.Contains(string(output), "failed to load kubelet config file")
}

// A comparison holds the baseline's string that has the placeholder, and the value that arrived in its stead.
type comparison struct {
	pattern string
	arrived any
}

// walk reports whether everything else that the baseline has is unchanged.
func (c *comparison) walk(baseline, actual any) bool {
	switch baseline := baseline.(type) {
	case map[string]any:
		actual, ok := actual.(map[string]any)
		for key, value := range baseline {
			ok = ok && c.walk(value, actual[key])
		}
		return ok
	case []any:
		actual, ok := actual.([]any)
		ok = ok && len(actual) == len(baseline)
		for index, value := range baseline {
			ok = ok && c.walk(value, actual[index])
		}
		return ok
	case string:
		if strings.Contains(baseline, placeholder) {
			c.pattern, c.arrived = baseline, actual
			return true
		}
	}
	return baseline == actual
}

func hasJinja(text string) bool {
	return strings.Contains(text, "{{") || strings.Contains(text, "{%") || strings.Contains(text, "{#")
}

// words drops differences of white space: YAML trims a value, and a block loses its common indentation.
func words(text string) string {
	return strings.Join(strings.Fields(text), " ")
}
