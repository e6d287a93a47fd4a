package controller

import (
	"context"
	"crypto/x509"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/transport"
	hooks "sigs.k8s.io/cluster-api/api/runtime/hooks/v1alpha1"
	runtimev1 "sigs.k8s.io/cluster-api/api/runtime/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"capiwasm/tests/interop/harness"
)

// installation is the output of `capiwasm manifests`, as the API server stored it.
type installation struct {
	printed    string
	objects    []*harness.Object
	client     client.Client
	deployment appsv1.Deployment
	configMap  corev1.ConfigMap
	service    corev1.Service
}

func printManifests(t *testing.T, arguments ...string) string {
	t.Helper()
	command := exec.Command(harness.Binary(t), "manifests", "--image=registry.example.com/capiwasm:1")
	command.Args, command.Stderr = append(command.Args, arguments...), os.Stderr
	printed, err := command.Output()
	must(t, err)
	return string(printed)
}

// register applies the ExtensionConfig of the manifests server-side, with a URL in the place of its Service.
func register(t *testing.T, manifests, url string) {
	t.Helper()
	extension := firstOfKind(t, "ExtensionConfig", harness.ParseManifests(t, manifests))
	must(t, unstructured.SetNestedMap(extension.Object, map[string]any{"url": url}, "spec", "clientConfig"))
	must(t, management.Client.Apply(t.Context(), client.ApplyConfigurationFromUnstructured(extension), client.FieldOwner("kubectl")))
}

// install applies the manifests. The ExtensionConfig is only a dry run, as nothing here resolves a Service's name.
func install(t *testing.T, arguments ...string) *installation {
	t.Helper()
	printed := printManifests(t, append(arguments, "--plugin=builtin:kubeadm")...)
	in := &installation{printed: printed, objects: harness.ParseManifests(t, printed)}
	for _, object := range in.objects {
		options := []client.ApplyOption{client.FieldOwner("kubectl")}
		if object.GetKind() == "ExtensionConfig" {
			options = append(options, client.DryRunAll)
		}
		// Server-side apply refuses any field that the kind lacks.
		if object.GroupVersionKind().Group != "cert-manager.io" {
			must(t, management.Client.Apply(t.Context(), client.ApplyConfigurationFromUnstructured(object), options...))
		}
	}
	key := client.ObjectKeyFromObject(firstOfKind(t, "Deployment", in.objects))
	in.client = client.NewNamespacedClient(management.Client, key.Namespace)
	for _, object := range []client.Object{&in.deployment, &in.configMap, &in.service} {
		must(t, in.client.Get(t.Context(), key, object))
	}
	return in
}

// start issues the serving Certificate and runs one Pod. It returns the Secret, and the URL behind the Service's port.
func (in *installation) start(t *testing.T) (*corev1.Secret, string) {
	t.Helper()
	ip, secret, pod := newPodIP(), &corev1.Secret{}, in.deployment.Spec.Template.Spec
	for _, object := range in.objects {
		if names, found, _ := unstructured.NestedStringSlice(object.Object, "spec", "dnsNames"); found {
			secret.Name = at(object, "spec.secretName").(string)
			secret.Data = issueSecret(t, x509.Certificate{DNSNames: names, IPAddresses: []net.IP{ip}})
		}
	}
	must(t, in.client.Create(t.Context(), secret))
	runPod(t, pod, ip, &in.configMap, secret)

	wanted := at(firstOfKind(t, "ExtensionConfig", in.objects), "spec.clientConfig.service.port")
	for _, port := range in.service.Spec.Ports {
		if int64(port.Port) == wanted {
			return secret, fmt.Sprintf("https://%s:%d", ip, namedPort(t, pod.Containers[0], port.TargetPort.StrVal))
		}
	}
	t.Fatalf("the Service has no port %v", wanted)
	return nil, ""
}

// expectRestrictedPod needs a namespace that enforces that level.
func (in *installation) expectRestrictedPod(t *testing.T) {
	t.Helper()
	template := in.deployment.Spec.Template
	template.Name = "pod"
	pod := &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
	lax := pod.DeepCopy()
	lax.Spec.Containers[0].SecurityContext = nil
	expectMentions(t, fmt.Sprint(in.client.Create(t.Context(), lax)), `violates PodSecurity "restricted`)
	must(t, in.client.Create(t.Context(), pod))
	expectEqual(t, "the Service selects the Pod", labels.SelectorFromSet(in.service.Spec.Selector).Matches(labels.Set(pod.Labels)), true)
}

func TestManifestsInstallARestrictedServerThatClusterAPIDiscovers(t *testing.T) {
	t.Parallel()
	in := install(t)
	expectEqual(t, "replicas", *in.deployment.Spec.Replicas, 2)
	in.expectRestrictedPod(t)
	secret, url := in.start(t)

	printed := firstOfKind(t, "ExtensionConfig", in.objects)
	register(t, in.printed, url)
	extension := &runtimev1.ExtensionConfig{ObjectMeta: metav1.ObjectMeta{Name: printed.GetName()}}
	t.Cleanup(func() { must(t, management.Client.Delete(context.Background(), extension)) })
	management.Namespace(t).WaitForCondition(extension.Name, extension, runtimev1.ExtensionConfigDiscoveredCondition, metav1.ConditionTrue)
	// Cluster API writes the condition first, and the rest of the status after it.
	harness.Eventually(t, func() error {
		err := management.Client.Get(t.Context(), client.ObjectKeyFromObject(extension), extension)
		if err == nil && len(extension.Status.Handlers) == 0 {
			return fmt.Errorf("%s has no handlers", extension.Name)
		}
		return err
	})
	expectEqual(t, "injected CA", extension.Spec.ClientConfig.CABundle, secret.Data["ca.crt"])
	// The Pod reads its config from the stored ConfigMap, and must arrive at the digest that was printed.
	settings := at(printed, "spec.settings").(map[string]any)
	metrics, _, err := get(strings.NewReplacer("https", "http", ":9443", ":9440").Replace(url) + "/metrics")
	must(t, err)
	expectMentions(t, metrics, fmt.Sprintf(`capiwasm_patch_digest_info{plugin="kubeadm",digest=%q} 1`, settings["capiwasm/patch-digest.kubeadm"]))
	expectEqual(t, "first handler", extension.Status.Handlers[0].Name, "kubeadm-generate.capiwasm")
	in.followTheGuide(t)

	// The guide also removes plugins, and one of them is the last.
	config := filepath.Join(t.TempDir(), "capiwasm.yaml")
	must(t, os.WriteFile(config, []byte("version: 1\n"), 0o600))
	register(t, printManifests(t, "--config="+config), url)
	stored := &runtimev1.ExtensionConfig{}
	must(t, management.Client.Get(t.Context(), client.ObjectKeyFromObject(extension), stored))
	expectEqual(t, "settings without plugins", len(stored.Spec.Settings), 0)
}

func TestManifestsWithARegistrySecretAreRestrictedToo(t *testing.T) {
	t.Parallel()
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
		GenerateName: "restricted-",
		Labels:       map[string]string{"pod-security.kubernetes.io/enforce": "restricted"},
	}}
	must(t, management.Client.Create(t.Context(), namespace))
	install(t, "--name=private", "--namespace="+namespace.Name, "--existing-namespace", "--registry-secret=login").expectRestrictedPod(t)
}

func TestManifestsWithAClientCAAdmitOnlyClusterAPIsCertificate(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	for name, content := range issueSecret(t, x509.Certificate{ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}}) {
		must(t, os.WriteFile(filepath.Join(folder, name), content, 0o600))
	}
	in := install(t, "--name=mutual", "--namespace=mutual-system", "--client-ca="+filepath.Join(folder, "ca.crt"))
	secret, url := in.start(t)

	// Cluster API builds its transport in this way from its two flags.
	discoverVariables := func(certFile, keyFile string) (string, error) {
		config, err := transport.TLSConfigFor(&transport.Config{TLS: transport.TLSConfig{
			CertFile: certFile, KeyFile: keyFile, CAData: secret.Data["ca.crt"], ServerName: "mutual.mutual-system.svc",
		}})
		must(t, err)
		caller := http.Client{Transport: utilnet.SetTransportDefaults(&http.Transport{TLSClientConfig: config})}
		defer caller.CloseIdleConnections()
		response, err := caller.Post(url+"/"+hooks.GroupVersion.String()+"/discovervariables/kubeadm-variables", "", strings.NewReader("{}"))
		if err != nil {
			return "", err
		}
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		return string(body), err
	}
	body, err := discoverVariables(filepath.Join(folder, "tls.crt"), filepath.Join(folder, "tls.key"))
	must(t, err)
	expectMentions(t, body, `"status":"Success"`)
	if body, err := discoverVariables("", ""); err == nil {
		t.Errorf("a caller with no certificate got %s", body)
	}
}
