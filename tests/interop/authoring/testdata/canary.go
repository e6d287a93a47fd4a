// This plugin passes the variable passphrase, in upper case, through the helper that the Cluster is named after.
package main

import (
	"strings"

	"capiwasm"
	"capiwasm/kubeadm"
)

var (
	passphrase = capiwasm.Variable[string]{Name: "passphrase", Description: "The canary."}
	told       = capiwasm.WarningRule("TOLD", "Says what it is given.")
)

type entries = []map[string]string

var helpers = map[string]func(t *capiwasm.Template, s string) error{
	"set":       func(t *capiwasm.Template, s string) error { return t.Set("x", s) },
	"set-key":   func(t *capiwasm.Template, s string) error { return t.Set(`x["`+s+`"]`, 1) },
	"set-bytes": func(t *capiwasm.Template, s string) error { return t.Set("x", []byte(s)) },
	"merge":     func(t *capiwasm.Template, s string) error { return t.Merge("x", map[string]string{s: s}) },
	"set-entries": func(t *capiwasm.Template, s string) error {
		return t.SetEntries("x", "name", entries{{"name": s, "y": s}})
	},
	"merge-entries": func(t *capiwasm.Template, s string) error {
		return t.MergeEntries("x", "name", entries{{"name": s, "y": s}})
	},
	"remove": func(t *capiwasm.Template, s string) error { return t.Remove("kubeadmConfigSpec[name=" + s + "]") },
	"errorf": func(t *capiwasm.Template, s string) error { return t.Errorf("x[name="+s+"]", "%s", s) },
	"get": func(t *capiwasm.Template, s string) error {
		_, err := t.Get("kubeadmConfigSpec[name="+s+"]", new(int))
		return err
	},
	"has": func(t *capiwasm.Template, s string) error {
		_, err := t.At("kubeadmConfigSpec").Has("[name=" + s + "]")
		return err
	},
	"items": func(t *capiwasm.Template, s string) error {
		_, err := t.Items("kubeadmConfigSpec[name=" + s + "]")
		return err
	},
	"reportf": func(t *capiwasm.Template, s string) error {
		t.Reportf(told, "x[name="+s+"]", "%s", s)
		return nil
	},
	"set-files": func(t *capiwasm.Template, s string) error {
		return kubeadm.SetFiles(t, kubeadm.File{Path: "/" + s, Content: "a\n" + s + "\n"}, kubeadm.File{Path: "/a", SecretName: s, SecretKey: s})
	},
	"set-args": func(t *capiwasm.Template, s string) error {
		return kubeadm.SetArgs(t, "clusterConfiguration.scheduler.extraArgs", map[string]string{s: s})
	},
	"set-kubelet-args": func(t *capiwasm.Template, s string) error {
		return kubeadm.SetKubeletArgs(t, map[string]string{"v": s})
	},
}

func init() {
	capiwasm.Export(&capiwasm.Plugin{
		Name:      "canary",
		Version:   "0.1.0",
		Variables: []capiwasm.AnyVariable{passphrase},
		Rules:     []capiwasm.Rule{told},
		Generate:  generate,
	})
}

func main() {}

func generate(topology *capiwasm.Topology) error {
	template := topology.Template("control-plane")
	value, err := passphrase.For(template)
	if err != nil || value == nil {
		return err
	}
	cluster, err := topology.Cluster()
	if err != nil {
		return err
	}
	text := strings.ToUpper(*value)
	capiwasm.Debugf("%s", text)
	capiwasm.Infof("%s", text)
	capiwasm.Warnf("%s", text)
	topology.Reportf(told, "passphrase", "%s", text)
	return helpers[cluster.Name](template, text)
}
