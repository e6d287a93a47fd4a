//go:build shared

package topology

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"testing"

	"capiwasm/tests/interop/harness"
)

// sizes has, for each kind of worker template, the field that decides the size of a machine and a value that no published
// class has. The Docker provider's machines have no size, so they get another image or timing.
var sizes = map[string]struct {
	path  string
	value any
}{
	"AWSMachineTemplate":                 {"instanceType", "m7i.8xlarge"},
	"AzureASOManagedMachinePoolTemplate": {"resources/0/spec/vmSize", "Standard_D32s_v5"},
	"AzureMachineTemplate":               {"vmSize", "Standard_D32s_v5"},
	"AzureManagedMachinePoolTemplate":    {"sku", "Standard_D32s_v5"},
	"DevMachineTemplate":                 {"backend/inMemory/vm/provisioning/startupDuration", "77s"},
	"DockerMachinePoolTemplate":          {"template/customImage", "example.com/node:large"},
	"DockerMachineTemplate":              {"customImage", "example.com/node:large"},
	"KubevirtMachineTemplate":            {"virtualMachineTemplate/spec/template/spec/domain/cpu", schema{"cores": 32}},
	"NutanixMachineTemplate":             {"vcpuSockets", 32},
	"ProxmoxMachineTemplate":             {"numCores", 32},
	"VSphereMachineTemplate":             {"numCPUs", 32},
}

// everydayUpdates are made to each published class, and must end in one of their verdicts.
var everydayUpdates = []struct {
	name     string
	edit     func(t *testing.T, objects []*harness.Object)
	verdicts []string
}{
	{"upgrade", upgradeByOneMinor, []string{"replaced"}},
	{"machine size", resizeWorkers, []string{"replaced", "refused"}},
	{"scale-up", addOneWorker, []string{"changed"}},
}

// Run it with -v for the counts.
func TestPublishedClassesGetADefiniteVerdict(t *testing.T) {
	var definite, tried, unusable int
	eachPublished(t, "input.yaml", func(t *testing.T, folder string) {
		live := folder + "input.yaml"
		// The kubeadm CRDs refuse some of these classes. Any update of one is `refused`, whatever it changes.
		_, status, _ := render(t, live)
		if status != 0 {
			unusable++
		}
		for _, update := range everydayUpdates {
			objects := harness.ReadManifests(t, live)
			update.edit(t, objects)
			verdict, doubts := verdictOf(t, live, objects)
			wanted := update.verdicts
			if status != 0 {
				wanted = []string{"refused"}
			}
			tried++
			t.Logf("%s: %s", update.name, verdict)
			if len(doubts) > 0 || !slices.Contains(wanted, verdict) {
				t.Errorf("%s: %s, expected one of %v: %v", update.name, verdict, wanted, doubts)
				continue
			}
			definite++
		}
	})
	t.Logf("%d of %d updates get a definite verdict; %d of them are to the %d classes that are refused as published",
		definite, tried, unusable*len(everydayUpdates), unusable)
}

// verdictOf also returns why any part of the update is unknown.
func verdictOf(t *testing.T, live string, objects []*harness.Object) (verdict string, doubts []string) {
	list, err := json.Marshal(schema{"apiVersion": "v1", "kind": "List", "items": objects})
	must(t, err)
	side := filepath.Join(t.TempDir(), "new.json")
	must(t, os.WriteFile(side, list, 0o600))
	output, runErr := exec.Command(harness.Binary(t), "diff", live, side, "-o", "json").Output()
	var report struct {
		Clusters []struct {
			Verdict  string
			Findings []struct{ Level, Message string }
		}
	}
	if err := json.Unmarshal(output, &report); err != nil || len(report.Clusters) != 1 {
		t.Fatalf("no diff of one Cluster (%v, %v)", runErr, err)
	}
	for _, finding := range report.Clusters[0].Findings {
		if finding.Level == "unknown" {
			doubts = append(doubts, finding.Message)
		}
	}
	return report.Clusters[0].Verdict, doubts
}

func specOf(objects []*harness.Object, kind string) schema {
	i := slices.IndexFunc(objects, func(o *harness.Object) bool { return o.GetKind() == kind })
	return objects[i].Object["spec"].(schema)
}

func topologyOf(objects []*harness.Object) schema {
	return specOf(objects, "Cluster")["topology"].(schema)
}

var minorVersion = regexp.MustCompile(`^(v?1\.)(\d+)(\..*)$`)

func upgradeByOneMinor(t *testing.T, objects []*harness.Object) {
	topology := topologyOf(objects)
	parts := minorVersion.FindStringSubmatch(topology["version"].(string))
	minor, err := strconv.Atoi(parts[2])
	must(t, err)
	topology["version"] = fmt.Sprint(parts[1], minor+1, parts[3])
}

func addOneWorker(t *testing.T, objects []*harness.Object) {
	for _, pools := range topologyOf(objects)["workers"].(schema) {
		pool := pools.([]any)[0].(schema)
		replicas, err := strconv.Atoi(fmt.Sprint(pool["replicas"]))
		must(t, err)
		pool["replicas"] = replicas + 1
	}
}

// resizeWorkers adds a last patch to the class, since most classes set the size with a patch of their own.
func resizeWorkers(t *testing.T, objects []*harness.Object) {
	class := specOf(objects, "ClusterClass")
	var definitions []any
	for list, selector := range map[string]string{"machineDeployments": "machineDeploymentClass", "machinePools": "machinePoolClass"} {
		pools, _ := class["workers"].(schema)[list].([]any)
		for _, pool := range pools {
			template := machineTemplateOf(pool.(schema))
			size, ok := sizes[template["kind"].(string)]
			if !ok {
				t.Fatalf("add %s to sizes", template["kind"])
			}
			definitions = append(definitions, schema{
				"selector": schema{
					"apiVersion":     template["apiVersion"],
					"kind":           template["kind"],
					"matchResources": schema{selector: schema{"names": []any{pool.(schema)["class"]}}},
				},
				"jsonPatches": []any{schema{"op": "add", "path": "/spec/template/spec/" + size.path, "value": size.value}},
			})
		}
	}
	patches, _ := class["patches"].([]any)
	class["patches"] = append(patches, schema{"name": "new-size", "definitions": definitions})
}

func machineTemplateOf(pool schema) schema {
	if v1beta1, ok := pool["template"].(schema); ok {
		return v1beta1["infrastructure"].(schema)["ref"].(schema)
	}
	return pool["infrastructure"].(schema)["templateRef"].(schema)
}
