package controller

import (
	"archive/tar"
	"bytes"
	"cmp"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"capiwasm/tests/interop/harness"
	"capiwasm/tests/interop/oci"
)

const (
	scripts            = "../../../scripts/"
	serviceAccountPath = "/var/run/secrets/kubernetes.io/serviceaccount"
)

// image is what a container runtime makes of a pulled image.
type image struct {
	reference string
	// root is the unpacked file system.
	root string
	// environment is that of the capiwasm that installs the image.
	environment []string
	Config      struct {
		User            string
		Entrypoint, Env []string
	}
}

func outputOf(t *testing.T, command *exec.Cmd) []byte {
	t.Helper()
	var log bytes.Buffer
	command.Stderr = &log
	output, err := command.Output()
	if err != nil {
		t.Fatalf("%s: %v; `make interop` installs the programs that tests need\n%s", command, err, &log)
	}
	return output
}

// pushAndPull builds and pushes the image as `make image` does, and unpacks what the registry then has.
func pushAndPull(t *testing.T, registry *oci.Registry) *image {
	t.Helper()
	logins := registry.DockerConfig(t, oci.Login{})
	run := func(program string, arguments ...string) []byte {
		command := exec.Command(program, arguments...)
		command.Env = append(os.Environ(), "DOCKER_CONFIG="+logins)
		return bytes.TrimSpace(outputOf(t, command))
	}
	archive := string(run(scripts+"image.sh", t.TempDir()))
	pulled := &image{root: t.TempDir()}
	pulled.reference = string(run(scripts+"push-image.sh", registry.Host+"/platform/capiwasm:test", archive))

	platform, files := "--platform=linux/"+runtime.GOARCH, filepath.Join(t.TempDir(), "files.tar")
	must(t, json.Unmarshal(run("crane", "config", platform, pulled.reference), pulled))
	run("crane", "export", platform, pulled.reference, files)
	expectOwnedByRootAndReadable(t, files)
	run("tar", "-xf", files, "-C", pulled.root)
	// The commands that the tests run outside the image need not compile the bundled plugins either.
	pulled.environment = append(os.Environ(), "DOCKER_CONFIG="+logins, "CAPIWASM_PRECOMPILED_DIR="+filepath.Join(pulled.root, "usr/local/lib/capiwasm"))
	return pulled
}

// In a user namespace the container's user owns the unpacked files, so running it cannot show what another may read.
func expectOwnedByRootAndReadable(t *testing.T, files string) {
	t.Helper()
	file, err := os.Open(files)
	must(t, err)
	defer file.Close()
	for entries := tar.NewReader(file); ; {
		entry, err := entries.Next()
		if err == io.EOF {
			return
		}
		must(t, err)
		isUsual := entry.Mode == 0o755 || entry.Mode == 0o644 && entry.Typeflag == tar.TypeReg
		if entry.Uid != 0 || entry.Gid != 0 || !isUsual && filepath.Clean(entry.Name) != "tmp" {
			t.Errorf("%s belongs to %d:%d, with the mode %o", entry.Name, entry.Uid, entry.Gid, entry.Mode)
		}
	}
}

// install applies what `manifests` prints for a config, in a namespace of that name, and returns the Deployments. It
// leaves out the objects that would register the servers, since other tests share the API server.
func (im *image) install(t *testing.T, name, config string) (deployments []appsv1.Deployment) {
	t.Helper()
	command := exec.Command(harness.Binary(t), "manifests", "--image="+im.reference, "--name="+name, "--namespace="+name)
	command.Dir, command.Env = t.TempDir(), im.environment
	must(t, os.WriteFile(filepath.Join(command.Dir, "capiwasm.yaml"), []byte(config), 0o600))
	for _, object := range harness.ParseManifests(t, string(outputOf(t, command))) {
		if slices.Contains([]string{"Issuer", "Certificate", "ExtensionConfig", "ValidatingWebhookConfiguration"}, object.GetKind()) {
			continue
		}
		must(t, management.Client.Apply(t.Context(), client.ApplyConfigurationFromUnstructured(object), client.FieldOwner("kubectl")))
		if object.GetKind() == "Deployment" {
			var deployment appsv1.Deployment
			must(t, management.Client.Get(t.Context(), client.ObjectKeyFromObject(object), &deployment))
			deployments = append(deployments, deployment)
		}
	}
	return deployments
}

// run plays the kubelet and the container runtime for one Pod, which sees only the image and its volumes. Once the Pod
// is ready, run returns the code that it has compiled into its cache.
func (im *image) run(t *testing.T, deployment appsv1.Deployment) (compiled []string) {
	t.Helper()
	pod, ip, volumes := deployment.Spec.Template.Spec, newPodIP(), t.TempDir()
	container := pod.Containers[0]
	user, group := fmt.Sprint(*pod.SecurityContext.RunAsUser), fmt.Sprint(*pod.SecurityContext.RunAsGroup)
	expectEqual(t, "the image's user", im.Config.User, user+":"+group)
	expectEqual(t, "readOnlyRootFilesystem", *container.SecurityContext.ReadOnlyRootFilesystem, true)

	configMap, secret := &corev1.ConfigMap{}, &corev1.Secret{Data: issueSecret(t, x509.Certificate{IPAddresses: []net.IP{ip}})}
	for _, volume := range pod.Volumes {
		if volume.ConfigMap != nil {
			must(t, management.Client.Get(t.Context(), client.ObjectKey{Namespace: deployment.Namespace, Name: volume.ConfigMap.Name}, configMap))
		} else if volume.Secret != nil {
			secret.Name = volume.Secret.SecretName
		}
	}
	writeVolumes(t, volumes, pod, configMap, secret)
	arguments, environment := expand(container, ip, "/")
	mounts := container.VolumeMounts
	if *pod.AutomountServiceAccountToken {
		environment = append(environment, writeServiceAccount(t, volumes, deployment.Namespace, pod.ServiceAccountName)...)
		mounts = append(mounts, corev1.VolumeMount{MountPath: serviceAccountPath, ReadOnly: true})
	}

	sandbox := []string{
		"--unshare-user", "--unshare-pid", "--die-with-parent", "--uid", user, "--gid", group, "--cap-drop", "ALL",
		"--bind", im.root, "/", "--proc", "/proc", "--dev", "/dev", "--ro-bind", "/etc/hosts", "/etc/hosts",
	}
	for _, mount := range mounts {
		bind := "--bind"
		if mount.ReadOnly {
			bind = "--ro-bind"
		}
		sandbox = append(sandbox, bind, filepath.Join(volumes, mount.MountPath), mount.MountPath)
	}
	sandbox = append(sandbox, "--remount-ro", "/", "--chdir", cmp.Or(container.WorkingDir, "/"), "--")
	process := exec.CommandContext(t.Context(), "bwrap", slices.Concat(sandbox, im.Config.Entrypoint, arguments)...)
	process.Env = slices.Concat(im.Config.Env, environment)
	began := time.Now()
	startContainer(t, process, container, ip)
	t.Logf("%s was ready within %v", arguments[0], time.Since(began))

	compiled, err := filepath.Glob(filepath.Join(volumes, "capiwasm/cache/compiled/*"))
	must(t, err)
	return compiled
}

// writeServiceAccount writes the account's volume below root, and returns the variables that name the API server.
func writeServiceAccount(t *testing.T, root, namespace, name string) []string {
	t.Helper()
	account, token := &corev1.ServiceAccount{}, &authenticationv1.TokenRequest{}
	account.Namespace, account.Name = namespace, name
	must(t, management.Client.SubResource("token").Create(t.Context(), account, token))
	connection, folder := management.Config(), filepath.Join(root, serviceAccountPath)
	must(t, os.MkdirAll(folder, 0o700))
	for name, content := range map[string]string{"token": token.Status.Token, "ca.crt": string(connection.CAData), "namespace": namespace} {
		must(t, os.WriteFile(filepath.Join(folder, name), []byte(content), 0o400))
	}
	server, err := url.Parse(connection.Host)
	must(t, err)
	return []string{"KUBERNETES_SERVICE_HOST=" + server.Hostname(), "KUBERNETES_SERVICE_PORT=" + server.Port()}
}

// pushOwnPlugin publishes a plugin that is not bundled, and returns its entry for a config. That names the registry by a
// host name, which the image's C library has to resolve.
func (im *image) pushOwnPlugin(t *testing.T, registry *oci.Registry) string {
	t.Helper()
	reference := "oci://" + strings.Replace(registry.Host, "127.0.0.1", "localhost", 1) + "/platform/own:1"
	// An empty custom section gives a bundled plugin another digest.
	command := exec.Command("sh", "-ec", `"$0" push builtin:aws-network "$1" >&2; "$0" pull "$1" own.wasm >&2
		printf '\0\2\1x' >>own.wasm; "$0" push own.wasm "$1"`, harness.Binary(t), reference)
	command.Dir, command.Env = t.TempDir(), im.environment
	return string(outputOf(t, command))
}

func TestTheImageRunsAsTheManifestsSay(t *testing.T) {
	t.Parallel()
	registry := oci.Start(t, oci.Login{})
	im := pushAndPull(t, registry)

	t.Run("it trusts Mozilla's roots, and no CA that the building machine added", func(t *testing.T) {
		roots, err := cert.CertsFromFile(filepath.Join(im.root, "etc/ssl/certs/ca-certificates.crt"))
		must(t, err)
		mozilla, err := filepath.Glob("/usr/share/ca-certificates/mozilla/*.crt")
		must(t, err)
		expectEqual(t, "roots", len(roots), len(mozilla))
	})

	t.Run("serve and admit are ready without compiling a bundled plugin", func(t *testing.T) {
		config := "version: 1\nadmission: {mode: warn, templates: [kubeadmconfigtemplates.bootstrap.cluster.x-k8s.io]}\nplugins:\n"
		examples, err := filepath.Glob("../../../policies/*/example")
		must(t, err)
		for _, example := range examples {
			config += fmt.Sprintf("  - {name: %[1]s, source: 'builtin:%[1]s@1'}\n", filepath.Base(filepath.Dir(example)))
		}
		var commands []string
		for _, deployment := range im.install(t, "image-bundled", config) {
			command := deployment.Spec.Template.Spec.Containers[0].Args[0]
			commands = append(commands, command)
			expectEqual(t, "plugins that "+command+" compiled", len(im.run(t, deployment)), 0)
		}
		expectEqual(t, "commands", strings.Join(commands, " "), "serve admit")
	})

	t.Run("serve pulls and compiles any other plugin", func(t *testing.T) {
		config := "version: 1\nplugins:\n" + im.pushOwnPlugin(t, registry)
		expectEqual(t, "compiled plugins", len(im.run(t, im.install(t, "image-own", config)[0])), 1)
	})
}
