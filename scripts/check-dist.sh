#!/bin/sh
# Installs an archive as docs/install.md says, and uses it away from the checkout. Each LANGUAGE is one to build a plugin in.
# Usage: check-dist.sh ARCHIVE [LANGUAGE...]
set -eu
# shellcheck source=scripts/common.sh
. "$(dirname "$0")/common.sh"

[ $# -ge 1 ] || fail "usage: check-dist.sh ARCHIVE [LANGUAGE...]"
archive=$1
shift
generated=$(cd "$(dirname "$capiwasm")" && pwd -P)/build
work_in "${TMPDIR:-/tmp}"
mkdir "$work/home" "$work/download"
cp "$archive" "$archive.sha256" "$work/download"
unpacked=$work/download/$(basename "$archive" .tar.gz)

echo "== Verify and install"
cd "$work/download"
steps=$(awk '/^```sh$/ { show = 1; next } show && /^```$/ { exit } show' "$checkout/docs/install.md")
env -i HOME="$work/home" PATH="$work/home/.local/bin:/usr/bin:/bin" sh -ec "$steps"
cd "$unpacked"
shasum -a 256 -c SHA256SUMS
cmp LICENSE "$checkout/LICENSE"
grep -A 3 '^==== wasmtime v' THIRD-PARTY-LICENSES | grep 'Apache License'
# One crate of the binary, and one that only the bundled plugins have.
for crate in wasmtime wit-bindgen; do
  grep -Eq "\"pkg:cargo/$crate@.*\"content\": \"[0-9a-f]{64}\"" capiwasm.cdx.json || fail "the SBOM lacks $crate"
done
PATH=$work/home/.local/bin:$PATH bash -c '. completions/capiwasm.bash && complete -p capiwasm'

echo "== Look for paths of the build machine"
LC_ALL=C tr -c '[:print:]' '\n' <capiwasm | grep -F -e "$checkout" -e capiwasm/rust >"$work/strings" || true
! grep -F capiwasm/rust "$work/strings" || fail "the binary looks for the toolchain that \`make setup\` installs"
# A panic in a dependency names its source file, which is never opened, and may be generated.
! awk -v checkout="$checkout" -v generated="$generated/" -v crates="${CARGO_HOME:-$HOME/.cargo}/registry/" '{
    for (rest = $0; (at = index(rest, checkout)); rest = substr(rest, at + 1)) {
      path = substr(rest, at)
      if (index(path, generated) != 1 && index(path, crates) != 1) print substr(path, 1, 200)
    }
  }' "$work/strings" | grep . || fail "the binary contains the checkout's path"

"$checkout/scripts/check-installed.sh" "$work/home/.local/bin" "$@"
echo "$archive works without the checkout."
