// This file joins the scaffold's plugin. It adds a typed edit, and the fault that the plugin's settings name.
package main

import (
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"os"
	"strings"
	"time"

	"capiwasm"
)

// Limit is a type as a provider writes it.
type Limit struct {
	// +kubebuilder:validation:Minimum=1
	Max int `json:"max"`
}

var (
	program = os.Args[0]
	started = time.Now()
	key     = rand.Text()
)

func init() {
	time.Sleep(time.Millisecond)
	capiwasm.Infof("init has run")
	plugin.Variables = append(plugin.Variables,
		capiwasm.Variable[[]Limit]{Name: "derived"},
		capiwasm.Variable[Limit]{Name: "given", Schema: `{"type": "object", "properties": {"max": {"type": "integer", "minimum": 1}}}`})
	machine := capiwasm.NewKind("infrastructure.cluster.x-k8s.io", "DockerMachineTemplate", "v1beta2")
	plugin.Edits = []capiwasm.TypedEdit{capiwasm.Edit(machine, setImage).ForWorkerClass("worker")}
	plugin.Generate = func(topology *capiwasm.Topology) error {
		if err := generate(topology); err != nil {
			return err
		}
		return misbehave(topology)
	}
}

type machineSpec struct {
	Template struct {
		Spec struct {
			CustomImage string `json:"customImage"`
		} `json:"spec"`
	} `json:"template"`
}

func setImage(scope *capiwasm.Scope, spec *machineSpec) error {
	value, err := pods.In(scope)
	if value != nil {
		spec.Template.Spec.CustomImage = fmt.Sprintf("node:%s-%d", scope.Version(), value.Max)
	}
	return err
}

func descend(levels int) {
	if levels == 0 {
		panic("at the bottom")
	}
	if levels%2 == 0 {
		descend(levels - 1)
	}
	descend(levels - 1)
}

func misbehave(topology *capiwasm.Topology) error {
	var settings struct {
		Fault, Role, Path string
		Value             any
	}
	if err := topology.Settings(&settings); err != nil {
		return err
	}
	switch settings.Fault {
	case "write":
		return topology.Template(settings.Role).Set(settings.Path, settings.Value)
	case "request":
		pool := topology.Template("MachineDeployment/md-1/machine")
		cost, _ := topology.Cost()
		return fmt.Errorf("%s %s %s %v", topology.Variables(), pool.Overrides(), pool.Holder().FieldPath, cost)
	case "merge":
		return topology.Template("infrastructure").MergePatch([]byte(`{"spec": {"template": {"spec": {"loadBalancer": {"imageTag": "merged"}}}}}`))
	case "start":
		return fmt.Errorf("%s, %d, %t", program, len(key), time.Since(started) > 0)
	case "library":
		base64.NewEncoding("short") // library
	case "goroutine":
		go func() { panic("in the background") }() // goroutine
		time.Sleep(time.Second)
	case "deep":
		descend(100) // deep
	case "struct":
		panic(Limit{7}) // struct
	case "full log":
		fmt.Println(strings.Repeat("x", 100_000))
		panic("after much output") // full log
	case "deadlock":
		<-make(chan int) // deadlock
	case "random":
		return fmt.Errorf("the key is %s", rand.Text()) // random
	}
	return nil
}
