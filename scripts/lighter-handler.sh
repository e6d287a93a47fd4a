#!/bin/sh
# Writes to FOLDER a Go module that is tests/bench/ported, but with a copy of Cluster API's test handler in which two
# imports are changed to the SDK's. It is copied from the module cache each time, so that none is kept here.
set -eu
mkdir -p "${1:?usage: lighter-handler.sh FOLDER}/topologymutation"
folder=$(cd "$1" && pwd)
cd "$(dirname "$0")/../tests/bench"

upstream=sigs.k8s.io/cluster-api/test/extension/handlers/topologymutation
sed -e 's|"sigs.k8s.io/cluster-api/exp/runtime/topologymutation"|"capiwasm/capi/topologymutation"|' \
	-e 's|ctrl "sigs.k8s.io/controller-runtime"|ctrl "capiwasm/capi/logging"|' \
	"$(go list -f '{{.Dir}}' $upstream)/handler.go" >"$folder/topologymutation/handler.go"
sed "s|$upstream|capiwasm/tests/bench/topologymutation|" ported/main.go >"$folder/main.go"
sed "s|=> \.\./\.\./|=> $(cd ../.. && pwd)/|" go.mod >"$folder/go.mod"
cp go.sum "$folder/"
