#!/bin/sh
# Has the capiwasm in FOLDER run serve, render, diff, init, new and build, away from the checkout. Each LANGUAGE is one to
# build a plugin in. Usage: check-installed.sh FOLDER [LANGUAGE...]
set -eu
# shellcheck source=scripts/common.sh
. "$(dirname "$0")/common.sh"

[ $# -ge 1 ] || fail "usage: check-installed.sh FOLDER [LANGUAGE...]"
installed=$(cd "$1" && pwd -P)
shift
# Where the plugins of tests/interop/authoring are built too, so that the SDK's macros compile once.
plugin_target=$(dirname "$capiwasm")/../plugins
work_in "${TMPDIR:-/tmp}"
mkdir "$work/home" "$work/demo" "$work/plugins"

# Runs a command with an empty home folder, and none of our variables or toolchains.
as_new_user() {
  env -i HOME="$work/home" PATH="$installed:/usr/bin:/bin" CAPIWASM=capiwasm "$@"
}

# Runs capiwasm with this user's compilers and their caches.
as_author() {
  CAPIWASM_CACHE_DIR=$work/home/.cache/capiwasm CARGO_TARGET_DIR=$plugin_target \
    PATH=${XDG_CACHE_HOME:-$HOME/.cache}/capiwasm/rust/bin:$PATH "$installed/capiwasm" "$@"
}

echo "== Serve, render and diff"
tar -C "$checkout" -cf - scripts/demo.sh policies/kubeadm/example examples/fleet | tar -C "$work/demo" -xf -
as_new_user "$work/demo/scripts/demo.sh" >"$work/demo.txt"
grep 'byte for byte' "$work/demo.txt"
grep 'Replaces [0-9]* machines' "$work/demo.txt"

echo "== Init"
cp -R "$checkout/examples/fleet/before" "$work/fleet"
cd "$work/fleet"
rm capiwasm.yaml
as_new_user git init --quiet
as_new_user capiwasm init --suite
as_new_user capiwasm test

echo "== New"
cd "$work/plugins"
for language in rust go python; do
  as_new_user capiwasm new "in-$language" --lang "$language"
done
cmp in-rust/sdk/wit/plugin.wit "$checkout/wit/plugin.wit"
cmp in-go/sdk/plugin.go "$checkout/guest/go/plugin.go"
! find . -type l | grep . || fail "\`new\` wrote links"
! grep -rlF "$checkout" . || fail "\`new\` wrote the checkout's path"

for language; do
  echo "== Build in $language"
  cd "$work/plugins/in-$language"
  as_author build
  as_new_user capiwasm test
done
