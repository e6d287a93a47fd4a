#!/bin/sh
# Packs the release binary into an archive, and prints the archive's path. Usage: dist.sh FOLDER
set -eu

checkout=$(cd "$(dirname "$0")/.." && pwd)
capiwasm=${CAPIWASM:-$checkout/target/release/capiwasm}
output=${1:?usage: dist.sh FOLDER}
version=$("$capiwasm" --version)
name=capiwasm-${version#* }-$(rustc --print host-tuple)

# The licences of the crates in the binary and in the bundled plugins, from cargo's copies of them.
third_party_licences() {
  crates=$(cargo tree --manifest-path "$checkout/Cargo.toml" --locked --edges normal,no-proc-macro --prefix none --format '{p} {l}')
  echo "$crates" | grep -v '^capiwasm' | sed 's/ (\*)$//; /^$/d' | sort -u | while read -r crate release licence; do
    printf '\n==== %s %s: %s\n\n' "$crate" "$release" "$licence"
    for source in "${CARGO_HOME:-$HOME/.cargo}"/registry/src/*/"$crate-${release#v}"; do
      [ ! -d "$source" ] || find "$source" -maxdepth 1 -type f \( -iname 'licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' \) -exec cat {} +
      break
    done
  done
}

mkdir -p "$output"
# Beside the result, so that an archive appears whole or not at all.
work=$(mktemp -d "$output/.work.XXXXXX")
trap 'rm -rf "$work"' EXIT
trap 'exit 130' INT TERM

umask 022
mkdir -p "$work/$name/completions"
install -m 755 "$capiwasm" "$work/$name/capiwasm"
install -m 644 "$checkout/LICENSE" "$work/$name/LICENSE"
third_party_licences >"$work/$name/THIRD-PARTY-LICENSES"
(
  cd "$work/$name"
  ./capiwasm completions bash >completions/capiwasm.bash
  ./capiwasm completions zsh >completions/_capiwasm
  ./capiwasm completions fish >completions/capiwasm.fish
  sha256sum capiwasm LICENSE THIRD-PARTY-LICENSES completions/* >SHA256SUMS
  cd ..
  tar --owner=0 --group=0 --numeric-owner -czf "$name.tar.gz" "$name"
  sha256sum "$name.tar.gz" >"$name.tar.gz.sha256"
)
mv "$work/$name.tar.gz" "$work/$name.tar.gz.sha256" "$output"
echo "$output/$name.tar.gz"
