package harness

import (
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// mountAccount gives the command the folder $0 at the path where the kubelet mounts a service account.
const mountAccount = `mount -t tmpfs tmpfs /var/run/ && mkdir -p /var/run/secrets/kubernetes.io &&
ln -s "$0" /var/run/secrets/kubernetes.io/serviceaccount && exec "$@"`

// Pod is what a container knows of its cluster: two variables and a service account's files, and no kubeconfig. Its
// processes have user and mount namespaces of their own, which Linux must allow.
type Pod struct {
	// Token is the service account's.
	Token string

	t           testing.TB
	folder      string
	environment []string
}

func (m *Management) newPod(t testing.TB, namespace, token string) *Pod {
	t.Helper()
	if output, err := exec.Command("unshare", "--map-root-user", "--mount", "true").CombinedOutput(); err != nil {
		t.Fatalf("this test needs `unshare` of util-linux, and a kernel that allows user namespaces: %v\n%s", err, output)
	}
	server, err := url.Parse(m.Config().Host)
	must(t, err)
	pod := &Pod{Token: token, t: t, folder: t.TempDir(), environment: []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(),
		"KUBERNETES_SERVICE_HOST=" + server.Hostname(), "KUBERNETES_SERVICE_PORT=" + server.Port(),
	}}
	pod.Mount("namespace", namespace)
	pod.Mount("ca.crt", string(m.Config().CAData))
	pod.Mount("token", token)
	return pod
}

// Mount replaces one file of the service account in one step.
func (p *Pod) Mount(name, content string) {
	p.t.Helper()
	path := filepath.Join(p.folder, name)
	must(p.t, os.WriteFile(path+".new", []byte(content), 0o600))
	must(p.t, os.Rename(path+".new", path))
}

// Command prepares a program to run in the Pod.
func (p *Pod) Command(arguments ...string) *exec.Cmd {
	command := exec.Command("unshare", append([]string{"--map-root-user", "--mount", "sh", "-c", mountAccount, p.folder}, arguments...)...)
	command.Dir, command.Env = p.t.TempDir(), p.environment
	return command
}
