package main

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"log"
	"net"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	certutil "k8s.io/client-go/util/cert"
)

// certificates gives the folder that both servers take theirs from, and a client's config.
var certificates = sync.OnceValues(func() (string, *tls.Config) {
	certificate, key, err := certutil.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	check(err)
	write("tls/tls.key", key)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(certificate)
	return filepath.Dir(write("tls/tls.crt", certificate)), &tls.Config{RootCAs: roots}
})

// write puts a file in the scratch folder, and gives its path.
func write(name string, content []byte) string {
	path := filepath.Join(scratch, name)
	check(os.MkdirAll(filepath.Dir(path), 0o700))
	check(os.WriteFile(path, content, 0o600))
	return path
}

func pemOf(server *httptest.Server) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
}

type server struct {
	process *exec.Cmd
	address string
}

func freeAddress() string {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	return listener.Addr().String()
}

func startPeer() *server {
	folder, _ := certificates()
	address := freeAddress()
	_, port, _ := strings.Cut(address, ":")
	s := &server{exec.Command(*peer, "-port", port, "-cert-dir", folder), address}
	check(s.process.Start())
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		if connection, err := net.Dial("tcp", address); err == nil {
			check(connection.Close())
			return s
		}
	}
	s.stop()
	panic("the peer did not start")
}

// startCapiwasm returns once the server is ready. It has every default, limits included.
func startCapiwasm(flags ...string) *server {
	folder, _ := certificates()
	address := freeAddress()
	arguments := []string{"serve", "--listen", address, "--health-listen", "127.0.0.1:0", "--cert-dir", folder}
	s := &server{exec.Command(*capiwasm, append(arguments, flags...)...), address}
	s.process.Dir = scratch
	stdout := must(s.process.StdoutPipe())
	check(s.process.Start())
	if _, err := stdout.Read(make([]byte, 4096)); err != nil {
		s.stop()
		log.Panicf("%v did not start", s.process.Args)
	}
	return s
}

func (s *server) stop() {
	_ = s.process.Process.Signal(syscall.SIGTERM)
	_ = s.process.Wait()
}

// cpu is the user and system time of all threads. Linux reports it in hundredths of a second.
func (s *server) cpu() time.Duration {
	stat := string(must(os.ReadFile(fmt.Sprintf("/proc/%d/stat", s.process.Process.Pid))))
	fields := strings.Fields(stat[strings.LastIndex(stat, ")")+1:])
	return time.Duration(must(strconv.Atoi(fields[11]))+must(strconv.Atoi(fields[12]))) * 10 * time.Millisecond
}

// memory is VmRSS, or its peak VmHWM, in MiB.
func (s *server) memory(field string) float64 {
	status := must(os.ReadFile(fmt.Sprintf("/proc/%d/status", s.process.Process.Pid)))
	kibibytes := regexp.MustCompile(field + `:\s*(\d+)`).FindSubmatch(status)[1]
	return must(strconv.ParseFloat(string(kibibytes), 64)) / 1024
}
