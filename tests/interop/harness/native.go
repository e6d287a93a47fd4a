package harness

import (
	"net"
	"os/exec"
	"strings"
	"testing"
)

// ServeNative starts a Runtime Extension that is a Go program with the flags -port and -cert-dir, and waits until it
// listens. The result is only for [Namespace.Register] and [Server.Call].
func ServeNative(t testing.TB, program string) *Server {
	t.Helper()
	program, err := leashed(t.TempDir(), program)
	must(t, err)
	address := freeAddresses(t, 1)[0]
	s := &Server{URL: "https://" + address, CertDir: t.TempDir(), t: t}
	s.writeCertificate()

	process := exec.CommandContext(t.Context(), program, "-port", strings.TrimPrefix(address, loopback+":"), "-cert-dir", s.CertDir)
	must(t, process.Start())
	t.Cleanup(func() { _ = process.Wait() }) // The end of the test's context has killed it.
	Eventually(t, func() error {
		connection, err := net.Dial("tcp", address)
		if err != nil {
			return err
		}
		return connection.Close()
	})
	return s
}
