// This file joins the scaffold's plugin. It adds the fault that the plugin's settings name.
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
	plugin.Generate = func(topology *capiwasm.Topology) error {
		if err := generate(topology); err != nil {
			return err
		}
		return misbehave(topology)
	}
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
	case "start":
		return fmt.Errorf("%s, %d, %t", program, len(key), time.Since(started) > 0)
	case "library":
		base64.NewEncoding("short") // library
	case "goroutine":
		go func() { panic("in the background") }() // goroutine
		time.Sleep(time.Second)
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
