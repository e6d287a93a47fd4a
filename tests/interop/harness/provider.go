package harness

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

// Provider is a provider's release, without its controllers.
type Provider struct {
	// Program serves its webhooks. It is found on PATH, and takes the flags of ../providers/programs/serve.
	Program string
	// CRDs and Webhooks are files of the release.
	CRDs, Webhooks []string
	// Labels are the contract labels that the release puts on its CRDs.
	Labels map[string]string
	// Converts says that the program converts between the versions of a kind.
	Converts bool
}

// ProviderServer is a running [Provider.Program].
type ProviderServer struct {
	URL    string
	Client *http.Client
}

// InstallProvider installs a provider's CRDs and webhooks, and serves the webhooks until the test ends.
func (m *Management) InstallProvider(t testing.TB, provider Provider) ProviderServer {
	t.Helper()
	webhooks := envtest.WebhookInstallOptions{LocalServingHost: loopback, MaxTime: patience}
	for i, object := range ReadManifests(t, provider.Webhooks...) {
		object.SetName(fmt.Sprintf("%s-%d", provider.Program, i))
		if object.GetKind() == "MutatingWebhookConfiguration" {
			must(t, appendAs[admissionv1.MutatingWebhookConfiguration](&webhooks.MutatingWebhooks, object))
		} else {
			must(t, appendAs[admissionv1.ValidatingWebhookConfiguration](&webhooks.ValidatingWebhooks, object))
		}
	}
	must(t, webhooks.Install(m.Config()))
	t.Cleanup(func() { must(t, webhooks.Cleanup()) })
	server := m.startProvider(t, provider.Program, webhooks)

	definitions := map[string]*crd{}
	for _, object := range ReadManifests(t, provider.CRDs...) {
		definition, err := convert[crd](object)
		must(t, err)
		definition.Labels = provider.Labels
		if provider.Converts && len(definition.Spec.Versions) > 1 {
			definition.Spec.Conversion = conversionAt(server.URL, webhooks.LocalServingCAData)
		}
		definitions[definition.Name] = definition
	}
	m.crdChanges.Lock()
	defer m.crdChanges.Unlock()
	must(t, m.installCRDs(slices.Collect(maps.Values(definitions))))
	return server
}

func (m *Management) startProvider(t testing.TB, name string, webhooks envtest.WebhookInstallOptions) ProviderServer {
	t.Helper()
	folder := t.TempDir()
	if _, err := exec.LookPath(name); err != nil {
		t.Fatalf("%v: run `make verify-providers`", err)
	}
	program, err := leashed(folder, name)
	must(t, err)
	kubeconfig := filepath.Join(folder, "kubeconfig")
	must(t, os.WriteFile(kubeconfig, m.environment.KubeConfig, 0o600))

	var log logBuffer
	command := exec.Command(program, "-cluster", kubeconfig,
		"-certificates", webhooks.LocalServingCertDir, "-port", strconv.Itoa(webhooks.LocalServingPort))
	// The program links parts of a cloud's SDK, so it is told of no credentials.
	command.Env = []string{"PATH=" + os.Getenv("PATH")}
	command.Stdout, command.Stderr = &log, &log
	must(t, command.Start())
	t.Cleanup(func() {
		must(t, command.Process.Kill())
		_ = command.Wait()
	})

	authority := x509.NewCertPool()
	authority.AppendCertsFromPEM(webhooks.LocalServingCAData)
	server := ProviderServer{
		URL:    fmt.Sprintf("https://%s:%d", loopback, webhooks.LocalServingPort),
		Client: &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: authority}}},
	}
	Eventually(t, func() error {
		response, err := server.Client.Get(server.URL)
		if err != nil {
			return fmt.Errorf("%w\n%s", err, log.tail(""))
		}
		return response.Body.Close()
	})
	return server
}

func conversionAt(url string, authority []byte) *apiextensionsv1.CustomResourceConversion {
	return &apiextensionsv1.CustomResourceConversion{
		Strategy: apiextensionsv1.WebhookConverter,
		Webhook: &apiextensionsv1.WebhookConversion{
			ConversionReviewVersions: []string{"v1"},
			ClientConfig:             &apiextensionsv1.WebhookClientConfig{URL: new(url + "/convert"), CABundle: authority},
		},
	}
}
