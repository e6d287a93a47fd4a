#!/bin/sh
# Packs the release binary into an archive, with its checksum and SBOM beside it, and prints the archive's path.
# Usage: dist.sh FOLDER
set -eu
# shellcheck source=scripts/common.sh
. "$(dirname "$0")/common.sh"

output=${1:?usage: dist.sh FOLDER}
require_current_binary
name=$(release_name)
# Beside the result, so that an archive appears whole or not at all.
work_in "$output"

umask 022
mkdir -p "$work/$name/completions"
install -m 755 "$capiwasm" "$work/$name/capiwasm"
write_notices "$work/$name"
(
  cd "$work/$name"
  ./capiwasm completions bash >completions/capiwasm.bash
  ./capiwasm completions zsh >completions/_capiwasm
  ./capiwasm completions fish >completions/capiwasm.fish
  shasum -a 256 capiwasm capiwasm.cdx.json LICENSE THIRD-PARTY-LICENSES completions/* >SHA256SUMS
  cd ..
  pack "$name" >"$name.tar"
  gzip -n "$name.tar"
  shasum -a 256 "$name.tar.gz" >"$name.tar.gz.sha256"
  cp "$name/capiwasm.cdx.json" "$name.cdx.json"
)
mv "$work/$name.tar.gz" "$work/$name.tar.gz.sha256" "$work/$name.cdx.json" "$output"
echo "$output/$name.tar.gz"
