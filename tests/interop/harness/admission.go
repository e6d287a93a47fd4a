package harness

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// ManagerUser is who Cluster API's controllers are, here as in a cluster that clusterctl installed.
const ManagerUser = "system:serviceaccount:capi-system:capi-manager"

const guardLabel = "capiwasm.example.com/guarded-by"

// Admission is `capiwasm admit`, installed from what `capiwasm manifests` prints. It runs with the printed config, as
// the printed service account. The printed webhooks differ in two things: they reach it by URL, and they see only the
// namespaces of [Namespace.Guard].
type Admission struct {
	*Server
	name string
}

// Admit installs the webhook until the test ends. The files are capiwasm.yaml and whatever that names.
func (m *Management) Admit(t testing.TB, files map[string]string) *Admission {
	t.Helper()
	return m.admit(t, files, func(_, token string) *Server {
		server := newServer(t, "admit", "--kubeconfig", m.writeKubeconfig(t, &clientcmdapi.AuthInfo{Token: token}))
		server.environment = []string{"PATH=" + os.Getenv("PATH")}
		return server
	})
}

// AdmitInPod is [Management.Admit] with no kubeconfig, as the printed Deployment has it.
func (m *Management) AdmitInPod(t testing.TB, files map[string]string) (admission *Admission, pod *Pod) {
	t.Helper()
	admission = m.admit(t, files, func(namespace, token string) *Server {
		pod = m.newPod(t, namespace, token)
		server := newServer(t, "admit")
		inPod := pod.Command(server.command...)
		server.command, server.environment = inPod.Args, slices.Clone(inPod.Env)
		return server
	})
	return admission, pod
}

// admit has `prepare` make the server, for the service account's namespace and token.
func (m *Management) admit(t testing.TB, files map[string]string, prepare func(namespace, token string) *Server) *Admission {
	t.Helper()
	name := "admit-" + strings.ToLower(rand.Text()[:8])
	var configMap *corev1.ConfigMap
	var webhooks *admissionv1.ValidatingWebhookConfiguration
	var account *corev1.ServiceAccount
	for _, object := range printManifests(t, name, files) {
		var err error
		switch kind := object.GetKind(); kind {
		case "Issuer", "Certificate", "ExtensionConfig":
			continue
		case "ValidatingWebhookConfiguration":
			webhooks, err = convert[admissionv1.ValidatingWebhookConfiguration](object)
			must(t, err)
			continue
		case "ConfigMap":
			configMap, err = convert[corev1.ConfigMap](object)
		case "ServiceAccount":
			account, err = convert[corev1.ServiceAccount](object)
		}
		must(t, err)
		must(t, m.Client.Apply(t.Context(), client.ApplyConfigurationFromUnstructured(object), client.FieldOwner("kubectl")))
	}

	token := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(24 * 3600))}}
	must(t, m.Client.SubResource("token").Create(t.Context(), account, token))
	server := prepare(account.Namespace, token.Status.Token)
	server.environment = append(server.environment, "CAPIWASM_CACHE_DIR="+t.TempDir())
	writeFiles(t, filepath.Dir(server.ConfigFile), configMap.Data)
	writeFiles(t, filepath.Dir(server.ConfigFile), configMap.BinaryData)
	server.WriteConfig(configMap.Data["admit.yaml"])
	server.Start()

	for i := range webhooks.Webhooks {
		webhook := &webhooks.Webhooks[i]
		webhook.ClientConfig = admissionv1.WebhookClientConfig{URL: new(server.URL + *webhook.ClientConfig.Service.Path), CABundle: server.CA}
		webhook.NamespaceSelector = &metav1.LabelSelector{MatchLabels: map[string]string{guardLabel: name}}
	}
	must(t, m.Client.Create(t.Context(), webhooks))
	t.Cleanup(func() { must(t, m.Client.Delete(context.Background(), webhooks)) })
	return &Admission{server, name}
}

func printManifests(t testing.TB, name string, files map[string]string) []*Object {
	t.Helper()
	command := exec.Command(Binary(t), "manifests", "--image=registry.example.com/capiwasm:1", "--name="+name)
	command.Dir, command.Stderr = t.TempDir(), os.Stderr
	command.Env = []string{"CAPIWASM_CACHE_DIR=" + t.TempDir()}
	writeFiles(t, command.Dir, files)
	printed, err := command.Output()
	must(t, err)
	return ParseManifests(t, string(printed))
}

func writeFiles[T string | []byte](t testing.TB, folder string, files map[string]T) {
	t.Helper()
	for name, content := range files {
		must(t, os.WriteFile(filepath.Join(folder, name), []byte(content), 0o600))
	}
}

// writeKubeconfig returns a file that knows this cluster and no other.
func (m *Management) writeKubeconfig(t testing.TB, user *clientcmdapi.AuthInfo) string {
	t.Helper()
	path, connection := filepath.Join(t.TempDir(), "kubeconfig"), m.Config()
	must(t, clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"test": {Server: connection.Host, CertificateAuthorityData: connection.CAData}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{"test": user},
		Contexts:       map[string]*clientcmdapi.Context{"test": {Cluster: "test", AuthInfo: "test"}},
		CurrentContext: "test",
	}, path))
	return path
}

func (m *Management) adminKubeconfig(t testing.TB) string {
	t.Helper()
	connection := m.Config()
	return m.writeKubeconfig(t, &clientcmdapi.AuthInfo{ClientCertificateData: connection.CertData, ClientKeyData: connection.KeyData})
}

// Kubectl runs kubectl as an administrator of this namespace, and returns all that it prints.
func (ns *Namespace) Kubectl(stdin []byte, arguments ...string) (string, error) {
	ns.t.Helper()
	kubeconfig := ns.management.adminKubeconfig(ns.t)
	command := exec.Command("kubectl", "--kubeconfig", kubeconfig, "--cache-dir", ns.t.TempDir(), "--namespace", ns.Name)
	command.Args, command.Env, command.Stdin = append(command.Args, arguments...), []string{}, strings.NewReader(string(stdin))
	output, err := command.CombinedOutput()
	return string(output), err
}

// Metrics returns the page of its metrics.
func (a *Admission) Metrics() string {
	a.t.Helper()
	response, err := http.Get(a.HealthURL + "/metrics")
	must(a.t, err)
	page, err := bodyOf(response)
	must(a.t, err)
	return string(page)
}

// Guard puts the namespace under the webhook, and waits until the API server asks it. The config's templates must
// include KubeadmConfigTemplates.
func (ns *Namespace) Guard(admission *Admission) {
	ns.t.Helper()
	var namespace corev1.Namespace
	must(ns.t, ns.management.Client.Get(ns.t.Context(), client.ObjectKey{Name: ns.Name}, &namespace))
	metav1.SetMetaDataLabel(&namespace.ObjectMeta, guardLabel, admission.name)
	must(ns.t, ns.management.Client.Update(ns.t.Context(), &namespace))
	probe := ParseManifests(ns.t, `{"apiVersion": "bootstrap.cluster.x-k8s.io/v1beta2", "kind": "KubeadmConfigTemplate",
		"metadata": {"name": "probe"}, "spec": {"template": {"spec": {"format": "cloud-config"}}}}`)[0]
	Eventually(ns.t, func() error {
		if answer := ns.DryRun(ServerSide, probe); answer.Err != nil || !strings.Contains(admission.Log(), ns.Name+"/probe") {
			return fmt.Errorf("the webhook has not reviewed a write in %s: %v", ns.Name, answer.Err)
		}
		return nil
	})
}

// Answer is what the API server says to one write.
type Answer struct {
	// Object is what it stores, or would store.
	Object   *Object
	Warnings []string
	Err      error
}

// DryRun applies one object as `kubectl apply --dry-run=server` does.
func (ns *Namespace) DryRun(mode ApplyMode, object *Object) Answer {
	ns.t.Helper()
	return ns.listening(object, func(listener *Namespace, object *Object) error {
		listener.Client = client.NewDryRunClient(listener.Client)
		return listener.applyOne(mode, object)
	})
}

// Write applies one object, and neither waits for a controller nor runs one.
func (ns *Namespace) Write(mode ApplyMode, object *Object) Answer {
	ns.t.Helper()
	return ns.listening(object, func(listener *Namespace, object *Object) error { return listener.applyOne(mode, object) })
}

// Delete deletes one object.
func (ns *Namespace) Delete(object *Object) Answer {
	ns.t.Helper()
	return ns.listening(object, func(listener *Namespace, object *Object) error { return listener.Client.Delete(ns.t.Context(), object) })
}

// listening makes a write through a copy of the namespace whose client keeps the API server's warnings.
func (ns *Namespace) listening(object *Object, write func(*Namespace, *Object) error) Answer {
	ns.t.Helper()
	var heard warnings
	connection := ns.management.Config()
	connection.WarningHandler, connection.WarningHandlerWithContext = nil, &heard
	direct, err := client.New(connection, client.Options{Scheme: scheme, Mapper: ns.Client.RESTMapper()})
	must(ns.t, err)
	listener := *ns
	listener.Client = client.NewNamespacedClient(direct, ns.Name)
	object = ns.adopt(object)
	err = write(&listener, object)
	ns.expectNoOutage(err)
	return Answer{object, slices.Compact(heard.texts), err}
}

type warnings struct {
	mu    sync.Mutex
	texts []string
}

func (w *warnings) HandleWarningHeaderWithContext(_ context.Context, _ int, _, text string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.texts = append(w.texts, text)
}
