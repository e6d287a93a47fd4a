package userdata

import (
	"bytes"
	"encoding/json"
	"io"
	"mime/multipart"
	"testing"

	"github.com/blang/semver/v4"
	eksv1 "sigs.k8s.io/cluster-api-provider-aws/v2/bootstrap/eks/api/v1beta2"
	eks "sigs.k8s.io/cluster-api-provider-aws/v2/bootstrap/eks/internal/userdata"
	kubeadmv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	"sigs.k8s.io/cluster-api/bootstrap/kubeadm/pkg/cloudinit"
	kubeadmtypes "sigs.k8s.io/cluster-api/bootstrap/kubeadm/pkg/types"
)

// placeholder stands in a place for the text that is tried.
const placeholder = "PLACEHOLDER"

// A place is a field of a template.
type place struct {
	Kind string          `json:"kind"`
	Spec json.RawMessage `json:"spec"`
	// ClusterName is the cluster's name in EKS.
	ClusterName string `json:"clusterName,omitempty"`
	// Kubelet is set if the field is the value of the kubelet's --node-labels.
	Kubelet bool `json:"kubelet,omitempty"`
}

// userData has the documents that a machine reads. Either may be empty.
type userData struct {
	cloudConfig string
	nodeConfig  string
}

func (p place) with(t *testing.T, text string) place {
	quoted, err := json.Marshal(text)
	must(t, err)
	encoded, err := json.Marshal(p)
	must(t, err)
	var filled place
	must(t, json.Unmarshal(bytes.ReplaceAll(encoded, []byte(placeholder), quoted[1:len(quoted)-1]), &filled))
	return filled
}

func (p place) decode(t *testing.T, spec any) {
	decoder := json.NewDecoder(bytes.NewReader(p.Spec))
	decoder.DisallowUnknownFields()
	must(t, decoder.Decode(spec))
}

// userData passes the spec to the provider's generator, as the provider's controller does.
func (p place) userData(t *testing.T) userData {
	switch p.Kind {
	case "KubeadmControlPlaneTemplate":
		var spec struct {
			Config kubeadmv1.KubeadmConfigSpec `json:"kubeadmConfigSpec"`
		}
		p.decode(t, &spec)
		return firstControlPlane(t, spec.Config)
	case "KubeadmConfigTemplate":
		var spec kubeadmv1.KubeadmConfigSpec
		p.decode(t, &spec)
		return worker(t, spec)
	case "EKSConfigTemplate":
		var spec eksv1.EKSConfigSpec
		p.decode(t, &spec)
		data, err := eks.NewNode(&eks.NodeInput{ClusterName: p.ClusterName, KubeletExtraArgs: spec.KubeletExtraArgs, Files: spec.Files, Users: spec.Users, NTP: spec.NTP})
		must(t, err)
		return userData{cloudConfig: string(data)}
	case "NodeadmConfigTemplate":
		var spec eksv1.NodeadmConfigSpec
		p.decode(t, &spec)
		return nodeadm(t, p.ClusterName, spec)
	}
	t.Fatalf("no place has the kind %q", p.Kind)
	return userData{}
}

var kubernetes = semver.MustParse("1.34.0")

func base(spec kubeadmv1.KubeadmConfigSpec) cloudinit.BaseUserData {
	data := cloudinit.BaseUserData{
		AdditionalFiles:     spec.Files,
		BootCommands:        spec.BootCommands,
		PreKubeadmCommands:  spec.PreKubeadmCommands,
		PostKubeadmCommands: spec.PostKubeadmCommands,
		Users:               spec.Users,
		Mounts:              spec.Mounts,
	}
	if spec.NTP.IsDefined() {
		data.NTP = &spec.NTP
	}
	if spec.DiskSetup.IsDefined() {
		data.DiskSetup = &spec.DiskSetup
	}
	return data
}

func firstControlPlane(t *testing.T, spec kubeadmv1.KubeadmConfigSpec) userData {
	cluster, err := kubeadmtypes.MarshalClusterConfigurationForVersion(&spec.ClusterConfiguration, kubernetes, nil)
	must(t, err)
	init, err := kubeadmtypes.MarshalInitConfigurationForVersion(&spec.InitConfiguration, kubernetes)
	must(t, err)
	data, err := cloudinit.NewInitControlPlane(&cloudinit.ControlPlaneInput{BaseUserData: base(spec), ClusterConfiguration: cluster, InitConfiguration: init})
	must(t, err)
	return userData{cloudConfig: string(data)}
}

func worker(t *testing.T, spec kubeadmv1.KubeadmConfigSpec) userData {
	join, err := kubeadmtypes.MarshalJoinConfigurationForVersion(&spec.JoinConfiguration, kubernetes)
	must(t, err)
	data, err := cloudinit.NewNode(&cloudinit.NodeInput{BaseUserData: base(spec), JoinConfiguration: join})
	must(t, err)
	return userData{cloudConfig: string(data)}
}

func nodeadm(t *testing.T, clusterName string, spec eksv1.NodeadmConfigSpec) userData {
	input := eks.NodeadmInput{ClusterName: clusterName, APIServerEndpoint: "https://api.example.com", CACert: "Q0E=", Files: spec.Files, Users: spec.Users, NTP: spec.NTP}
	if spec.Kubelet != nil {
		input.KubeletFlags = spec.Kubelet.Flags
	}
	message, err := eks.NewNodeadmUserdata(&input)
	must(t, err)
	var data userData
	parts := multipart.NewReader(bytes.NewReader(message), input.Boundary)
	for {
		part, err := parts.NextPart()
		if err == io.EOF {
			return data
		}
		must(t, err)
		body, err := io.ReadAll(part)
		must(t, err)
		if part.Header.Get("Content-Type") == "text/cloud-config" {
			data.cloudConfig = string(body)
		} else {
			data.nodeConfig = string(body)
		}
	}
}
