// Command plugin edits machine templates through the AWS provider's own structs.
package main

import (
	infrastructure "sigs.k8s.io/cluster-api-provider-aws/v2/api/v1beta2"

	"capiwasm"
)

var machine = capiwasm.NewKind(infrastructure.GroupVersion.Group, "AWSMachineTemplate", "v1beta2")

var disk = capiwasm.Variable[int64]{Name: "disk"}

func setDisk(scope *capiwasm.Scope, spec *infrastructure.AWSMachineTemplateSpec) error {
	size, err := disk.In(scope)
	if size != nil {
		spec.Template.Spec.RootVolume = &infrastructure.Volume{Size: *size, Type: infrastructure.VolumeTypeGP3}
	}
	return err
}

func init() {
	capiwasm.Export(&capiwasm.Plugin{
		Name:      "disk",
		Version:   "1.0.0",
		Variables: []capiwasm.AnyVariable{disk},
		Edits:     []capiwasm.TypedEdit{capiwasm.Edit(machine, setDisk)},
	})
}

func main() {}
