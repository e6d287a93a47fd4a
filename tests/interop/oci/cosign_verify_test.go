//go:build verify

package oci

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"os"
	"path/filepath"
	"testing"
)

func TestVerifyCosignsOtherKindsOfKey(t *testing.T) {
	p384, err := ecdsa.GenerateKey(elliptic.P384(), rand.Reader)
	must(t, err)
	p521, err := ecdsa.GenerateKey(elliptic.P521(), rand.Reader)
	must(t, err)
	rsa2048, err := rsa.GenerateKey(rand.Reader, 2048)
	must(t, err)

	sh := newCosignShell(t, Start(t, Login{}), Login{})
	plugins := map[string]string{}
	for name := range formats {
		plugins[name] = sh.publish(name)
	}
	for kind, key := range map[string]crypto.PrivateKey{"p384": p384, "p521": p521, "rsa": rsa2048} {
		der, err := x509.MarshalPKCS8PrivateKey(key)
		must(t, err)
		text := pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der})
		must(t, os.WriteFile(filepath.Join(sh.folder, "key.pem"), text, 0o600))
		sh.run("cosign import-key-pair --key key.pem --output-key-prefix " + kind)
		for name, format := range formats {
			sh.emptyCache()
			sh.run("cosign sign --key " + kind + ".key" + privately + format + " " + plugins[name])
			sh.run("capiwasm pull --key " + kind + ".pub oci://" + plugins[name])
		}
	}
}
