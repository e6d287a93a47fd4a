// Command quickstart is ../plugin in Go, for the benchmark.
package main

import (
	"errors"
	"strconv"
	"strings"

	"capiwasm"
	"capiwasm/kubeadm"
)

type file struct {
	Path    string `json:"path"`
	Content string `json:"content"`
}

type argument struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

const infrastructure = "infrastructure.cluster.x-k8s.io"

var (
	imageRepository = capiwasm.Variable[string]{Name: "imageRepository", Required: true}
	maxSurge        = capiwasm.Variable[string]{Name: "kubeadmControlPlaneMaxSurge"}
	files           = capiwasm.Variable[[]file]{Name: "files"}

	// kind's node images that are pinned by digest. Other versions go by tag.
	pinnedImages = map[string]string{"v1.33.1": "@sha256:050072256b9a903bd914c0b2866828150cb229cea0efe5892e2b644d5dd3b34f"}
	verbose      = map[string]string{"v": "2"}
)

func init() {
	capiwasm.Export(&capiwasm.Plugin{
		Name:      "quickstart",
		Version:   "1.0.0",
		Variables: []capiwasm.AnyVariable{imageRepository, maxSurge, files},
		Generate:  generate,
	})
}

func main() {}

func generate(topology *capiwasm.Topology) error {
	for _, step := range []struct {
		group, kind string
		patch       func(*capiwasm.Template) error
	}{
		{infrastructure, "DockerClusterTemplate", patchCluster},
		{"controlplane.cluster.x-k8s.io", "KubeadmControlPlaneTemplate", patchControlPlane},
		{"bootstrap.cluster.x-k8s.io", "KubeadmConfigTemplate", patchWorker},
		{infrastructure, "DockerMachineTemplate", patchMachine},
		{infrastructure, "DockerMachinePoolTemplate", func(t *capiwasm.Template) error { return setImage(t, "template.customImage") }},
	} {
		templates, err := topology.Select(capiwasm.NewKind(step.group, step.kind, "v1beta2"))
		if err != nil {
			return err
		}
		for _, template := range templates {
			if err := step.patch(template); err != nil {
				return err
			}
		}
	}
	return nil
}

func patchCluster(template *capiwasm.Template) error {
	repository, err := imageRepository.For(template)
	return errors.Join(err, template.Set("loadBalancer.imageRepository", repository))
}

func patchControlPlane(template *capiwasm.Template) error {
	version, err := tag(template)
	for _, component := range []string{"apiServer", "controllerManager", "scheduler"} {
		err = errors.Join(err, kubeadm.SetArgs(template, "clusterConfiguration."+component+".extraArgs", verbose))
	}
	for _, phase := range []string{"init", "join"} {
		path := "kubeadmConfigSpec." + phase + "Configuration.nodeRegistration.kubeletExtraArgs"
		err = errors.Join(err, template.SetEntries(path, "name", []argument{{"v", "2"}, {"node-labels", "kubernetesVersion=" + version}}))
	}
	return errors.Join(err, setSurge(template), addFiles(template))
}

func setSurge(template *capiwasm.Template) error {
	text, err := maxSurge.For(template)
	if text == nil || *text == "" {
		return err
	}
	var surge any = *text
	if number, err := strconv.Atoi(*text); err == nil {
		surge = number
	}
	return template.Merge("rollout.strategy", map[string]any{"type": "RollingUpdate", "rollingUpdate": map[string]any{"maxSurge": surge}})
}

func patchWorker(template *capiwasm.Template) error {
	return errors.Join(kubeadm.SetKubeletArgs(template, verbose), addFiles(template))
}

func addFiles(template *capiwasm.Template) error {
	wanted, err := files.For(template)
	if wanted == nil {
		return err
	}
	var private []kubeadm.File
	for _, f := range *wanted {
		private = append(private, kubeadm.File{Path: f.Path, Content: f.Content, Owner: "root:root", Permissions: "0600"})
	}
	return kubeadm.SetFiles(template, private...)
}

func patchMachine(template *capiwasm.Template) error {
	var images []string
	found, err := template.Get("preLoadImages", &images)
	if found && len(images) == 0 {
		err = errors.Join(err, template.Remove("preLoadImages"))
	}
	return errors.Join(err, setImage(template, "customImage"))
}

func setImage(template *capiwasm.Template, path string) error {
	version, err := tag(template)
	return errors.Join(err, template.Set(path, "kindest/node:"+version+pinnedImages[version]))
}

// tag is the machines' Kubernetes version, in the characters that a tag or a label allows.
func tag(template *capiwasm.Template) (string, error) {
	machines, err := template.Machines()
	if machines == nil {
		return "", errors.Join(err, template.Errorf("", "has no Kubernetes version"))
	}
	return strings.ReplaceAll(machines.Version, "+", "_"), nil
}
