# shellcheck shell=sh
# What the scripts that pack, publish and check a release share. They run on Linux and macOS, so they use no GNU option.

checkout=$(cd "$(dirname "$0")/.." && pwd -P)
capiwasm=${CAPIWASM:-$checkout/target/release/capiwasm}

fail() {
  echo "error: $*" >&2
  exit 1
}

# Sets `work` to a new folder in $1, which is removed when the script ends.
work_in() {
  mkdir -p "$1"
  work=$(mktemp -d "$(cd "$1" && pwd -P)/.capiwasm.XXXXXX")
  trap 'rm -rf "$work"' EXIT
  trap 'exit 130' INT TERM
}

# The version in Cargo.toml, which is also that of the binary.
version() {
  sed -n 's/^version = "\(.*\)"$/\1/p' "$checkout/Cargo.toml"
}

# How the names of this machine's release files start: capiwasm-VERSION-TARGET.
release_name() {
  echo "capiwasm-$(version)-$(rustc --print host-tuple)"
}

sha256_of() {
  shasum -a 256 "$1" | cut -d ' ' -f 1
}

# Writes a tar file of the named entries of the working directory to standard output. The same files always give the
# same bytes: the entries are sorted, belong to root and have one date.
pack() {
  find "$@" -exec env TZ=UTC touch -h -t 200001010000 {} +
  case $(tar --version) in
    *GNU*) owner='--owner=0 --group=0' ;;
    *) owner='--uid 0 --gid 0' ;;
  esac
  # shellcheck disable=SC2086 # $owner is several words.
  find "$@" | LC_ALL=C sort | COPYFILE_DISABLE=1 tar --format ustar $owner --numeric-owner --no-recursion -cf - -T -
}

# Writes LICENSE, THIRD-PARTY-LICENSES and the SBOM into the folder $1.
write_notices() {
  install -m 644 "$checkout/LICENSE" "$1/LICENSE"
  "$checkout/scripts/crates.sh" licences >"$1/THIRD-PARTY-LICENSES"
  "$checkout/scripts/crates.sh" sbom >"$1/capiwasm.cdx.json"
}

require_current_binary() {
  [ "$("$capiwasm" --version)" = "capiwasm $(version)" ] || fail "$capiwasm is not version $(version); run \`make build\`"
}
