#!/bin/sh
# Installs an archive as docs/install.md says, and uses it away from the checkout. Usage: check-dist.sh ARCHIVE
set -eu

checkout=$(cd "$(dirname "$0")/.." && pwd -P)
archive=${1:?usage: check-dist.sh ARCHIVE}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
trap 'exit 130' INT TERM

fail() {
  echo "error: $*" >&2
  exit 1
}

# Runs a command with an empty home folder, and none of our variables or toolchains.
as_new_user() {
  env -i HOME="$work/home" PATH="$work/home/.local/bin:/usr/bin:/bin" CAPIWASM=capiwasm "$@"
}

mkdir "$work/home" "$work/download" "$work/plugins" "$work/demo"
cp "$archive" "$archive.sha256" "$work/download"
unpacked=$work/download/$(basename "$archive" .tar.gz)

echo "== Verify and install"
cd "$work/download"
as_new_user sh -ec "$(awk '/^```sh$/ { show = 1; next } show && /^```$/ { exit } show' "$checkout/docs/install.md")"
cd "$unpacked"
sha256sum -c SHA256SUMS
cmp LICENSE "$checkout/LICENSE"
grep -A 3 '^==== wasmtime v' THIRD-PARTY-LICENSES | grep 'Apache License'
as_new_user bash -c '. completions/capiwasm.bash && complete -p capiwasm'

echo "== Serve, render and diff"
tar -C "$checkout" -cf - scripts/demo.sh policies/kubeadm/example examples/fleet | tar -C "$work/demo" -xf -
as_new_user "$work/demo/scripts/demo.sh" >"$work/demo.txt"
grep 'byte for byte' "$work/demo.txt"
grep 'Replaces [0-9]* machines' "$work/demo.txt"

echo "== Scaffold"
cd "$work/plugins"
for language in rust go; do
  as_new_user capiwasm new "in-$language" --lang "$language"
done
cmp in-rust/sdk/wit/plugin.wit "$checkout/wit/plugin.wit"
cmp in-go/sdk/plugin.go "$checkout/guest/go/plugin.go"

echo "== Look for the checkout's path"
! find . -type l | grep . || fail "\`new\` wrote links"
! grep -rlF "$checkout" . || fail "\`new\` wrote the checkout's path"
# A panic in a dependency names its source file, which is never opened, and may be generated.
cd "$checkout"
generated=$(realpath -m "${CARGO_TARGET_DIR:-target}/release/build")
! tr -c '[:print:]' '\n' <"$unpacked/capiwasm" | grep -F "$checkout" |
  awk -v checkout="$checkout" -v generated="$generated/" -v crates="${CARGO_HOME:-$HOME/.cargo}/registry/" '{
    for (rest = $0; (at = index(rest, checkout)); rest = substr(rest, at + 1)) {
      path = substr(rest, at)
      if (index(path, generated) != 1 && index(path, crates) != 1) print substr(path, 1, 200)
    }
  }' | grep . || fail "the binary holds the checkout's path"
echo "$archive works without the checkout."
