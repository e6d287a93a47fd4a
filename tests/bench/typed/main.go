// Command typed does what Cluster API's Go test extension does, with the Go SDK's typed edits and the real structs.
package main

import (
	"strings"

	"github.com/blang/semver/v4"
	"k8s.io/apimachinery/pkg/util/intstr"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	infrav1 "sigs.k8s.io/cluster-api/test/infrastructure/docker/api/v1beta2"
	"sigs.k8s.io/cluster-api/test/infrastructure/kind"

	"capiwasm"
	"capiwasm/kubeadm"
)

type file struct {
	Path    string `json:"path"`
	Content string `json:"content"`
}

var (
	imageRepository = capiwasm.Variable[string]{Name: "imageRepository", Required: true}
	maxSurge        = capiwasm.Variable[string]{Name: "kubeadmControlPlaneMaxSurge"}
	files           = capiwasm.Variable[[]file]{Name: "files"}

	verbose = bootstrapv1.Arg{Name: "v", Value: new("2")}
)

func init() {
	capiwasm.Export(&capiwasm.Plugin{
		Name:      "quickstart",
		Version:   "1.0.0",
		Variables: []capiwasm.AnyVariable{imageRepository, maxSurge, files},
		Edits: []capiwasm.TypedEdit{
			capiwasm.Edit(docker("DockerClusterTemplate"), editCluster),
			capiwasm.Edit(kubeadm.ControlPlane, editControlPlane),
			capiwasm.Edit(kubeadm.Worker, editWorker),
			capiwasm.Edit(docker("DockerMachineTemplate"), editMachine),
			capiwasm.Edit(docker("DockerMachinePoolTemplate"), editMachinePool),
		},
	})
}

func main() {}

func docker(name string) capiwasm.Kind {
	return capiwasm.NewKind(infrav1.GroupVersion.Group, name, infrav1.GroupVersion.Version)
}

func editCluster(scope *capiwasm.Scope, spec *infrav1.DockerClusterTemplateSpec) error {
	repository, err := imageRepository.In(scope)
	if repository != nil {
		spec.Template.Spec.LoadBalancer.ImageRepository = *repository
	}
	return err
}

func editControlPlane(scope *capiwasm.Scope, spec *controlplanev1.KubeadmControlPlaneTemplateSpec) error {
	config := &spec.Template.Spec.KubeadmConfigSpec
	cluster := &config.ClusterConfiguration
	for _, args := range []*[]bootstrapv1.Arg{&cluster.APIServer.ExtraArgs, &cluster.ControllerManager.ExtraArgs, &cluster.Scheduler.ExtraArgs} {
		*args = append(*args, verbose)
	}
	label := bootstrapv1.Arg{Name: "node-labels", Value: new("kubernetesVersion=" + strings.ReplaceAll(scope.Version(), "+", "_"))}
	for _, node := range []*bootstrapv1.NodeRegistrationOptions{&config.InitConfiguration.NodeRegistration, &config.JoinConfiguration.NodeRegistration} {
		node.KubeletExtraArgs = append(node.KubeletExtraArgs, verbose, label)
	}

	surge, err := maxSurge.In(scope)
	if err != nil {
		return err
	}
	if surge != nil && *surge != "" {
		strategy := &spec.Template.Spec.Rollout.Strategy
		strategy.Type, strategy.RollingUpdate.MaxSurge = controlplanev1.RollingUpdateStrategyType, new(intstr.Parse(*surge))
	}
	return addFiles(scope, config)
}

func editWorker(scope *capiwasm.Scope, spec *bootstrapv1.KubeadmConfigTemplateSpec) error {
	node := &spec.Template.Spec.JoinConfiguration.NodeRegistration
	node.KubeletExtraArgs = append(node.KubeletExtraArgs, verbose)
	return addFiles(scope, &spec.Template.Spec)
}

func addFiles(scope *capiwasm.Scope, config *bootstrapv1.KubeadmConfigSpec) error {
	wanted, err := files.In(scope)
	if wanted == nil {
		return err
	}
	for _, f := range *wanted {
		config.Files = append(config.Files, bootstrapv1.File{Path: f.Path, Content: f.Content, Owner: "root:root", Permissions: "0600"})
	}
	return nil
}

func editMachine(scope *capiwasm.Scope, spec *infrav1.DockerMachineTemplateSpec) error {
	return setImage(scope, &spec.Template.Spec.CustomImage)
}

func editMachinePool(scope *capiwasm.Scope, spec *infrav1.DockerMachinePoolTemplateSpec) error {
	return setImage(scope, &spec.Template.Spec.Template.CustomImage)
}

func setImage(scope *capiwasm.Scope, image *string) error {
	version, err := semver.ParseTolerant(scope.Version())
	*image = kind.GetMapping(version, "").Image
	return err
}
