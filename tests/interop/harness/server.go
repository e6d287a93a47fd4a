package harness

import (
	"bytes"
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/cert"
	hooks "sigs.k8s.io/cluster-api/api/runtime/hooks/v1alpha1"
	runtimev1 "sigs.k8s.io/cluster-api/api/runtime/v1beta2"
)

// Server is a `capiwasm serve` or `capiwasm admit` process. It keeps its addresses and files when it is stopped and started again.
type Server struct {
	// URL is the Runtime Extension's, and HealthURL that of /readyz and /metrics.
	URL, HealthURL string
	// ConfigFile is its capiwasm.yaml. CertDir holds tls.crt and tls.key.
	ConfigFile, CertDir string
	// CA is the PEM that verifies its certificate.
	CA []byte

	t       testing.TB
	command []string
	// environment is the test's own if it is nil.
	environment []string
	log         logBuffer
	process     *exec.Cmd
	exited      chan struct{}
}

// Serve starts `capiwasm serve` with this text as its config file and any further arguments, and waits until it is
// ready. It is stopped when the test ends, and its log is printed if the test failed.
func Serve(t testing.TB, config string, arguments ...string) *Server {
	t.Helper()
	s := newServer(t, "serve", arguments...)
	s.WriteConfig(config)
	s.Start()
	return s
}

// newServer prepares `capiwasm serve` or `capiwasm admit`, which still needs its config.
func newServer(t testing.TB, command string, arguments ...string) *Server {
	t.Helper()
	folder := t.TempDir()
	program, err := leashed(folder, Binary(t))
	must(t, err)
	addresses := freeAddresses(t, 2)
	s := &Server{
		URL:        "https://" + addresses[0],
		HealthURL:  "http://" + addresses[1],
		ConfigFile: filepath.Join(folder, "capiwasm.yaml"),
		CertDir:    t.TempDir(),
		t:          t,
	}
	s.command = append([]string{
		program, command, "--listen", addresses[0], "--health-listen", addresses[1],
		"--cert-dir", s.CertDir, "--config", s.ConfigFile,
	}, arguments...)

	s.writeCertificate()

	t.Cleanup(func() {
		if s.process != nil {
			_ = s.process.Process.Kill() // It may have exited already.
			<-s.exited
		}
		if t.Failed() {
			t.Logf("the last words of capiwasm %s:\n%s", command, s.log.tail(""))
		}
	})
	return s
}

func (s *Server) writeCertificate() {
	s.t.Helper()
	chain, key, err := cert.GenerateSelfSignedCertKey(loopback, nil, nil)
	must(s.t, err)
	s.CA = chain
	must(s.t, os.WriteFile(filepath.Join(s.CertDir, "tls.crt"), chain, 0o600))
	must(s.t, os.WriteFile(filepath.Join(s.CertDir, "tls.key"), key, 0o600))
}

func freeAddresses(t testing.TB, n int) []string {
	t.Helper()
	var addresses []string
	for range n {
		listener, err := net.Listen("tcp", loopback+":0")
		must(t, err)
		defer listener.Close()
		addresses = append(addresses, listener.Addr().String())
	}
	return addresses
}

// WriteConfig replaces the config file in one step.
func (s *Server) WriteConfig(config string) {
	s.t.Helper()
	must(s.t, os.WriteFile(s.ConfigFile+".new", []byte(config), 0o600))
	must(s.t, os.Rename(s.ConfigFile+".new", s.ConfigFile))
}

// Start starts a stopped server and waits until it is ready.
func (s *Server) Start() {
	s.t.Helper()
	process, exited := exec.Command(s.command[0], s.command[1:]...), make(chan struct{})
	process.Stdout, process.Stderr, process.Env = &s.log, &s.log, s.environment
	must(s.t, process.Start())
	s.process, s.exited = process, exited
	go func() {
		defer close(exited)
		_ = process.Wait() // The outcome is in its ProcessState.
	}()
	health := http.Client{Timeout: patience}
	Eventually(s.t, func() error {
		select {
		case <-exited:
			s.t.Fatalf("capiwasm serve ended at its start: %v", process.ProcessState)
		default:
		}
		response, err := health.Get(s.HealthURL + "/readyz")
		if err != nil {
			return err
		}
		_, err = bodyOf(response)
		return err
	})
}

// Signal sends the process a signal.
func (s *Server) Signal(signal os.Signal) {
	s.t.Helper()
	must(s.t, s.process.Process.Signal(signal))
}

// Wait waits until the process has ended, and says how it did.
func (s *Server) Wait() *os.ProcessState {
	s.t.Helper()
	select {
	case <-s.exited:
	case <-time.After(patience):
		s.t.Fatal("capiwasm serve does not end")
	}
	return s.process.ProcessState
}

// Stop ends the server as a kubelet would, and fails the test unless it exits cleanly.
func (s *Server) Stop() {
	s.t.Helper()
	s.Signal(syscall.SIGTERM)
	if state := s.Wait(); !state.Success() {
		s.t.Fatalf("capiwasm serve answered SIGTERM with %v", state)
	}
}

// Restart stops the server, and starts it with this text as its config file.
func (s *Server) Restart(config string) {
	s.t.Helper()
	s.Stop()
	s.WriteConfig(config)
	s.Start()
}

// Log returns all that the server has printed.
func (s *Server) Log() string {
	return s.log.String()
}

// Protocol is a major version of HTTP.
type Protocol int

// The protocols that Cluster API's client may speak.
const (
	HTTP1 Protocol = 1
	HTTP2 Protocol = 2
)

// Call posts a request over a new connection as Cluster API does, with no Content-Type, and returns the body of the
// answer, which must be a 200 in that protocol. The handler is empty for the hook Discovery.
func (s *Server) Call(protocol Protocol, hook, handler string, request []byte) []byte {
	s.t.Helper()
	roots, err := cert.NewPoolFromBytes(s.CA)
	must(s.t, err)
	transport := &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, Protocols: &http.Protocols{}}
	transport.Protocols.SetHTTP1(protocol == HTTP1)
	transport.Protocols.SetHTTP2(protocol == HTTP2)
	defer transport.CloseIdleConnections()

	ctx, cancel := context.WithTimeout(s.t.Context(), patience)
	defer cancel()
	url := s.URL + path.Join("/", hooks.GroupVersion.String(), strings.ToLower(hook), handler) + "?timeout=10s"
	post, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(request))
	must(s.t, err)
	response, err := transport.RoundTrip(post)
	must(s.t, err)
	body, err := bodyOf(response)
	must(s.t, err)
	if Protocol(response.ProtoMajor) != protocol {
		s.t.Fatalf("asked in HTTP/%d and was answered in %s", protocol, response.Proto)
	}
	return body
}

func bodyOf(response *http.Response) ([]byte, error) {
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s: %s", response.Request.URL, response.Status, body)
	}
	return body, err
}

// Register makes the server the extension of that name for this namespace, until the test ends, and returns its
// ExtensionConfig once it is discovered. ExtensionConfigs belong to the whole cluster, so the real name is a unique
// one, and [Namespace.Apply] puts it into classes.
func (ns *Namespace) Register(name string, server *Server) *runtimev1.ExtensionConfig {
	ns.t.Helper()
	extension := &runtimev1.ExtensionConfig{
		ObjectMeta: metav1.ObjectMeta{Name: name + "-" + ns.Name},
		Spec: runtimev1.ExtensionConfigSpec{
			ClientConfig:      runtimev1.ClientConfig{URL: server.URL, CABundle: server.CA},
			NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: ns.Name}},
		},
	}
	must(ns.t, ns.Client.Create(ns.t.Context(), extension))
	ns.t.Cleanup(func() { must(ns.t, ns.Client.Delete(context.Background(), extension)) })
	ns.WaitForCondition(extension.Name, extension, runtimev1.ExtensionConfigDiscoveredCondition, metav1.ConditionTrue)
	// The condition is written first, and a class that comes before the registration fails once.
	Eventually(ns.t, func() error {
		if _, ok := ns.management.observer.registered.Load(extension.Name); !ok {
			return fmt.Errorf("%s is discovered but not registered", extension.Name)
		}
		return nil
	})
	ns.extensions[name] = extension.Name
	return extension
}
