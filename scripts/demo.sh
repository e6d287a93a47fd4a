#!/bin/sh
# Serves a plugin on loopback and calls it as Cluster API would, then renders and diffs offline.
set -eu
cd "$(dirname "$0")/.."

capiwasm=${CAPIWASM:-target/release/capiwasm}
example=policies/kubeadm/example
work=$(mktemp -d)
server=
trap 'rm -rf "$work"; [ -z "$server" ] || kill "$server" 2>/dev/null' EXIT
trap 'exit 130' INT TERM

step() {
  printf '\n== %s\n\n' "$*"
}

step "Serve the kubeadm plugin on loopback"
mkfifo "$work/ready"
"$capiwasm" serve --plugin builtin:kubeadm@1 --listen 127.0.0.1:0 --write-ca "$work/ca.crt" >"$work/ready" &
server=$!
read -r endpoints <"$work/ready"
url=$(echo "$endpoints" | sed 's/.*"url":"\([^"]*\)".*/\1/')

step "Call its three hooks over HTTPS, for $example. The workers' patched template:"
# `render` does what the topology controller does, and here knows the plugin only by its address.
printf 'version: 1\nextensions: [{name: capiwasm, url: "%s", ca: ca.crt}]\n' "$url" >"$work/capiwasm.yaml"
"$capiwasm" render --config "$work/capiwasm.yaml" "$example" >"$work/served.yaml"
awk '/^kind: KubeadmConfigTemplate/ { found = 1 } found && /^spec:/ { show = 1 } show && /^---/ { exit } show' "$work/served.yaml"
kill "$server"
wait "$server"
server=

step "Render the same Cluster with no server"
"$capiwasm" render --plugin builtin:kubeadm@1 "$example" >"$work/offline.yaml"
cmp "$work/served.yaml" "$work/offline.yaml"
echo "The same $(grep -c '^kind:' "$work/offline.yaml") objects, byte for byte."

step "capiwasm diff examples/fleet/before examples/fleet/after"
"$capiwasm" diff examples/fleet/before examples/fleet/after
