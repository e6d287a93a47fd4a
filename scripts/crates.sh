#!/bin/sh
# Prints the licences, or a CycloneDX SBOM, of the crates that are linked into this machine's binary and into the bundled
# plugins. Usage: crates.sh licences|sbom
set -eu
# shellcheck source=scripts/common.sh
. "$(dirname "$0")/common.sh"
cd "$checkout"

tree() {
  cargo tree --quiet --locked --edges normal,no-proc-macro --prefix none --format '{p} {l}' "$@"
}

in_binary=$(tree --package capiwasm)
# shellcheck disable=SC2046 # Each word is an argument.
in_plugins=$(tree --target wasm32-unknown-unknown $(for plugin in policies/*/Cargo.toml; do
  sed -n 's/^name = "\(capiwasm-.*\)"$/--package=\1/p' "$plugin"
done))
# Lines of NAME vVERSION LICENCE. Older crates write MIT/Apache-2.0 for the SPDX expression MIT OR Apache-2.0.
crates=$(printf '%s\n' "$in_binary" "$in_plugins" | sed '/^capiwasm/d; /^$/d; s/ (\*)$//; s| */ *| OR |g' | LC_ALL=C sort -u)

# The texts come from cargo's copies of the crates.
licences() {
  echo "$crates" | while read -r crate release licence; do
    printf '\n==== %s %s: %s\n\n' "$crate" "$release" "$licence"
    set -- "${CARGO_HOME:-$HOME/.cargo}"/registry/src/*/"$crate-${release#v}"
    [ -d "$1" ] || fail "cargo has no copy of $crate $release; run \`cargo fetch\`"
    find "$1" -maxdepth 1 -type f \( -iname 'licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' \) | LC_ALL=C sort |
      while read -r text; do cat "$text"; done
  done
}

# It has no date or serial number, so that one commit gives one file. No field can hold a character that JSON escapes.
sbom() {
  cat <<END
{
  "bomFormat": "CycloneDX",
  "specVersion": "1.5",
  "version": 1,
  "metadata": {
    "component": {"type": "application", "name": "capiwasm", "version": "$(version)", "licenses": [{"expression": "Apache-2.0"}]}
  },
  "components": [
END
  echo "$crates" | awk '
    FILENAME == "Cargo.lock" {
      gsub(/"/, "")
      if ($1 == "name") name = $3
      if ($1 == "version") version = $3
      if ($1 == "checksum") checksums[name, version] = $3
      next
    }
    {
      name = $1
      version = in_url = substr($2, 2)
      sub(/\+/, "%2B", in_url)
      sub(/^[^ ]+ [^ ]+ /, "")
      printf "%s    {\"type\": \"library\", \"name\": \"%s\", \"version\": \"%s\", ", separator, name, version
      printf "\"purl\": \"pkg:cargo/%s@%s\", \"licenses\": [{\"expression\": \"%s\"}], ", name, in_url, $0
      printf "\"hashes\": [{\"alg\": \"SHA-256\", \"content\": \"%s\"}]}", checksums[name, version]
      separator = ",\n"
    }' Cargo.lock -
  printf '\n  ]\n}\n'
}

case ${1:-} in
  licences) licences ;;
  sbom) sbom ;;
  *) fail "usage: crates.sh licences|sbom" ;;
esac
