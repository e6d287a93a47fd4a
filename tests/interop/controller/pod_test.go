package controller

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"maps"
	mathrand "math/rand/v2"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"

	"capiwasm/tests/interop/harness"
)

// newPodIP returns a loopback address on which the Pod's fixed ports are free. Only Linux has more than one.
func newPodIP() net.IP {
	if runtime.GOOS != "linux" {
		return net.IPv4(127, 0, 0, 1)
	}
	return net.IPv4(127, 1+mathrand.N[byte](250), mathrand.N[byte](255), 1+mathrand.N[byte](250))
}

// issueSecret plays cert-manager: it returns `tls.crt`, `tls.key` and `ca.crt`, from a new CA.
func issueSecret(t *testing.T, leaf x509.Certificate) map[string][]byte {
	t.Helper()
	newKey := func() *ecdsa.PrivateKey {
		key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
		must(t, err)
		return key
	}
	caKey, key := newKey(), newKey()
	ca, err := cert.NewSelfSignedCACert(cert.Config{CommonName: "test CA"}, caKey)
	must(t, err)
	leaf.NotBefore, leaf.NotAfter = ca.NotBefore, ca.NotAfter
	issued, err := x509.CreateCertificate(rand.Reader, &leaf, ca, key.Public(), caKey)
	must(t, err)
	keyPEM, err := keyutil.MarshalPrivateKeyToPEM(key)
	must(t, err)
	encode := func(der []byte) []byte { return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}) }
	return map[string][]byte{"tls.crt": encode(issued), "tls.key": keyPEM, "ca.crt": encode(ca.Raw)}
}

func namedPort(t *testing.T, container corev1.Container, name string) int32 {
	t.Helper()
	i := slices.IndexFunc(container.Ports, func(port corev1.ContainerPort) bool { return port.Name == name })
	if i < 0 {
		t.Fatalf("the container has no port %q", name)
	}
	return container.Ports[i].ContainerPort
}

// writeVolumes lays out the Pod's volumes below root, at their mount paths.
func writeVolumes(t *testing.T, root string, pod corev1.PodSpec, configMap *corev1.ConfigMap, secret *corev1.Secret) {
	t.Helper()
	for _, mount := range pod.Containers[0].VolumeMounts {
		volume := pod.Volumes[slices.IndexFunc(pod.Volumes, func(v corev1.Volume) bool { return v.Name == mount.Name })]
		files := map[string][]byte{}
		switch {
		case volume.ConfigMap != nil && volume.ConfigMap.Name == configMap.Name:
			maps.Copy(files, configMap.BinaryData)
			for name, text := range configMap.Data {
				files[name] = []byte(text)
			}
		case volume.Secret != nil && volume.Secret.SecretName == secret.Name:
			files = secret.Data
		case volume.EmptyDir == nil:
			t.Fatalf("nothing provides the volume %s", volume.Name)
		}
		must(t, os.MkdirAll(filepath.Join(root, mount.MountPath), 0o700))
		for name, content := range files {
			must(t, os.WriteFile(filepath.Join(root, mount.MountPath, name), content, 0o400))
		}
	}
}

// expand returns the container's arguments and environment as the kubelet would. Its volumes are below root.
func expand(container corev1.Container, ip net.IP, root string) (arguments, environment []string) {
	arguments, environment = slices.Clone(container.Args), []string{}
	for _, variable := range container.Env {
		value := variable.Value
		if variable.ValueFrom != nil && variable.ValueFrom.FieldRef.FieldPath == "status.podIP" {
			value = ip.String()
		} else if filepath.IsAbs(value) {
			value = filepath.Join(root, value)
		}
		environment = append(environment, variable.Name+"="+value)
		for i := range arguments {
			arguments[i] = strings.ReplaceAll(arguments[i], "$("+variable.Name+")", value)
		}
	}
	return arguments, environment
}

// runPod plays the kubelet. It lays out the Pod's volumes below a temporary root, starts the binary with the
// container's own arguments and nothing but its environment, and waits until both probes pass.
func runPod(t *testing.T, pod corev1.PodSpec, ip net.IP, configMap *corev1.ConfigMap, secret *corev1.Secret) {
	t.Helper()
	root, container := t.TempDir(), pod.Containers[0]
	writeVolumes(t, root, pod, configMap, secret)
	arguments, environment := expand(container, ip, root)
	process := exec.CommandContext(t.Context(), harness.Binary(t), arguments...)
	process.Dir, process.Env = filepath.Join(root, container.WorkingDir), environment
	startContainer(t, process, container, ip)
}

// startContainer starts a process that ends with the test, and waits until both probes pass.
func startContainer(t *testing.T, process *exec.Cmd, container corev1.Container, ip net.IP) {
	t.Helper()
	var log bytes.Buffer
	process.Stderr = &log
	must(t, process.Start())
	t.Cleanup(func() {
		_ = process.Wait() // The end of the test has killed it.
		if t.Failed() {
			t.Logf("the Pod's log:\n%s", &log)
		}
	})

	for _, probe := range []*corev1.Probe{container.LivenessProbe, container.ReadinessProbe} {
		url := fmt.Sprintf("http://%s:%d%s", ip, namedPort(t, container, probe.HTTPGet.Port.StrVal), probe.HTTPGet.Path)
		harness.Eventually(t, func() error {
			body, status, err := get(url)
			if err == nil && status != http.StatusOK {
				err = fmt.Errorf("%s: %d %s", url, status, body)
			}
			return err
		})
	}
}
