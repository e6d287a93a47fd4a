//go:build verify

package updates

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"capiwasm/tests/interop/harness"
)

func TestTheReaderUsesTheServiceAccountOfItsPod(t *testing.T) {
	t.Parallel()
	objects, _ := readCase(t, "recorded/template-image")
	admission, pod := management.AdmitInPod(t, admissionFiles(t, management, "warn", "", objects))
	ns := management.Namespace(t)
	_, err := ns.Create(harness.ServerSide, objects...)
	must(t, err)
	ns.Guard(admission)
	edit := sized(ofKind(objects, "Cluster"), "large")
	expectWarning(t, ns.DryRun(harness.ServerSide, edit), `^replaces 4 machines`, true)

	// The kubelet replaces a token before it expires. The client reads the file again each minute.
	admission.Stop()
	pod.Mount("token", "expired")
	admission.Start()
	expectWarning(t, ns.DryRun(harness.ServerSide, edit), `it cannot read`, true)
	pod.Mount("token", pod.Token)
	harness.Eventually(t, func() error {
		if answer := ns.DryRun(harness.ServerSide, edit); !warns(answer, `^replaces 4 machines`) {
			return fmt.Errorf("the new token is not used: %q", answer.Warnings)
		}
		return nil
	})

	expectError := func(words string, flags ...string) {
		t.Helper()
		arguments := append([]string{harness.Binary(t), "diff", "live:", ns.WriteSide(objects...)}, flags...)
		printed, err := pod.Command(arguments...).CombinedOutput()
		if err == nil || !strings.Contains(string(printed), words) || strings.Contains(string(printed), pod.Token) {
			t.Errorf("an error with %q and without the token is wanted (%v): %s", words, err, printed)
		}
	}
	// The API server names the account, whose role is the webhook's and too small for a diff.
	expectError(`in this Pod's cluster: the API server answers 403: machinedeployments.cluster.x-k8s.io is forbidden: User "system:serviceaccount:`)
	// The account is no substitute for a kubeconfig that is broken, or it would be the wrong cluster that is read.
	broken := filepath.Join(t.TempDir(), "kubeconfig")
	must(t, os.WriteFile(broken, []byte("{"), 0o600))
	expectError("it is not a valid kubeconfig", "--kubeconfig", broken)
	pod.Mount("ca.crt", string(admission.CA))
	expectError("certificate")
}
