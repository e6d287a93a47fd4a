package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
	yamlout "sigs.k8s.io/yaml"
)

type object = map[string]any

// example is a class with its templates, and one Cluster of it.
type example struct {
	class   []object
	cluster object
}

func readExample(files ...string) example {
	var e example
	for _, file := range files {
		decoder := yaml.NewYAMLOrJSONDecoder(bytes.NewReader(must(os.ReadFile(file))), 4096)
		for {
			var document object
			if err := decoder.Decode(&document); err == io.EOF {
				break
			} else {
				check(err)
			}
			if document["kind"] == "Cluster" {
				e.cluster = document
			} else if document != nil {
				e.class = append(e.class, document)
			}
		}
	}
	return e
}

func exampleOf(folder string) example {
	folder = filepath.Join(*checkout, folder, "example")
	return readExample(filepath.Join(folder, "class.yaml"), filepath.Join(folder, "cluster.yaml"))
}

// withPools repeats the Cluster's first pool.
func (e example) withPools(count int) example {
	e.cluster = (&unstructured.Unstructured{Object: e.cluster}).DeepCopy().Object
	workers := e.cluster["spec"].(object)["topology"].(object)["workers"].(object)
	kind := slices.Min(slices.Collect(maps.Keys(workers)))
	first, pools := workers[kind].([]any)[0].(object), make([]any, count)
	for i := range pools {
		pool := maps.Clone(first)
		pool["name"] = fmt.Sprintf("p%d", i)
		pools[i] = pool
	}
	clear(workers)
	workers[kind] = pools
	return e
}

// fleet writes the class and this many copies of the Cluster to one file, and gives its path.
func (e example) fleet(name string, clusters int) string {
	var documents [][]byte
	for _, document := range e.class {
		documents = append(documents, must(yamlout.Marshal(document)))
	}
	cluster := (&unstructured.Unstructured{Object: e.cluster}).DeepCopy()
	for i := range clusters {
		cluster.SetName(fmt.Sprintf("cluster-%d", i))
		documents = append(documents, must(yamlout.Marshal(cluster.Object)))
	}
	return write(name, bytes.Join(documents, []byte("---\n")))
}

// request is the GeneratePatches request that `render` sends to the plugin for this example.
func (e example) request(plugin, source string) []byte {
	var recorded []byte
	recorder := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, handler := must(io.ReadAll(r.Body)), path.Base(r.URL.Path)
		if handler == plugin+"-generate" {
			recorded = body
		}
		if handler != "discovery" && !strings.HasSuffix(handler, "-variables") {
			must(io.WriteString(w, `{"status": "Success"}`))
			return
		}
		// With no flag all bundled plugins are there, and an example may name several.
		arguments := []string{"call", handler}
		if !strings.HasPrefix(source, "builtin:") {
			arguments = append(arguments, "--plugin", plugin+"="+source)
		}
		must(w.Write(output(arguments...)))
	}))
	defer recorder.Close()
	extension := object{"name": "capiwasm", "url": recorder.URL, "ca": write("recorder.crt", pemOf(recorder))}
	config := write("recorder.yaml", must(json.Marshal(object{"version": 1, "extensions": []object{extension}})))
	output("render", "--config", config, e.fleet("recorded.yaml", 1))
	return recorded
}

// output runs capiwasm, which must succeed.
func output(arguments ...string) []byte {
	stdout, _ := outputs(arguments...)
	return stdout
}

// outputs gives standard error too.
func outputs(arguments ...string) ([]byte, []byte) {
	var stderr bytes.Buffer
	command := exec.Command(*capiwasm, arguments...)
	command.Dir, command.Stderr = scratch, &stderr
	stdout, err := command.Output()
	if err != nil {
		log.Panicf("capiwasm %v: %v\n%s", arguments, err, &stderr)
	}
	return stdout, stderr.Bytes()
}

type size struct {
	name  string
	pools int
}

var sizes = []size{{"small", 2}, {"medium", 20}, {"large", 200}}

func quickstartRequest(pools int) []byte {
	return exampleOf("tests/bench/plugin").withPools(pools).request("quickstart", *rustPlugin)
}

// request is the real controller's if the reference data is at hand.
func (s size) request() []byte {
	if *shared == "" {
		return quickstartRequest(s.pools)
	}
	return must(os.ReadFile(filepath.Join(*shared, "wire", "generate-patches-"+s.name+".request.json")))
}

// withNewWorkers changes every worker bootstrap template.
func (e example) withNewWorkers() example {
	var class []object
	check(json.Unmarshal(must(json.Marshal(e.class)), &class))
	for _, document := range class {
		if document["kind"] == "KubeadmConfigTemplate" {
			check(unstructured.SetNestedStringSlice(document, []string{"true"}, "spec", "template", "spec", "postKubeadmCommands"))
		}
	}
	e.class = class
	return e
}
