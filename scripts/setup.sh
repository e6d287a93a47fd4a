#!/bin/sh
# Installs what is missing, outside the checkout. Usage: setup.sh oldest-rust|wasm|crane|cargo-deny|lint-rust|lint-others|interop|verify
set -eu

cache=${XDG_CACHE_HOME:-$HOME/.cache}/capiwasm
target=wasm32-unknown-unknown

fail() {
  echo "error: $*" >&2
  exit 1
}

# conda FOLDER PROGRAM PACKAGE...: installs from conda-forge into the cache, unless PROGRAM is there.
conda() {
  prefix=$cache/$1 program=$2
  shift 2
  [ ! -x "$prefix/bin/$program" ] || return 0
  installer=$(command -v micromamba || command -v mamba) ||
    fail "installing $* needs micromamba: https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html"
  echo "Installing $* into $prefix" >&2
  rm -rf "$prefix"
  "$installer" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$@" >&2
}

# For workflows, since it changes rustup's default.
oldest_rust() {
  version=$(sed -n 's/^rust-version = "\(.*\)"$/\1/p' Cargo.toml)
  rustup toolchain install "$version" --profile minimal --component clippy,rustfmt
  rustup default "$version"
}

wasm() {
  command -v cargo >/dev/null || fail "Rust 1.95 or later is needed: https://rustup.rs"
  command -v cc >/dev/null || fail "a C compiler is needed, such as the one in build-essential"
  # host/bundled/build.rs looks in these two places, in this order.
  for rustc in rustc "$cache/rust/bin/rustc"; do
    [ ! -d "$("$rustc" --print sysroot 2>/dev/null)/lib/rustlib/$target/lib" ] || return 0
  done
  # conda-forge has no wasm library for Rust 1.95.
  prefix=$cache/rust-1.96.0
  if [ ! -d "$prefix/lib/rustlib/$target/lib" ]; then
    if [ "${WASM_TARGET_FROM:-rustup}" = rustup ] && command -v rustup >/dev/null && rustup target add "$target"; then
      return 0
    fi
    conda rust-1.96.0 none rust=1.96.0 "rust-std-$target=1.96.0"
  fi
  expose_rust "$prefix"
}

# expose_rust PREFIX: gives conda-forge's Rust a folder that can go on PATH, without the C toolchain that comes with it.
expose_rust() {
  prefix=$1
  linker=CARGO_TARGET_$("$prefix/bin/rustc" --print host-tuple | tr 'a-z-' 'A-Z_')_LINKER
  mkdir -p "$cache/rust/bin"
  # rustc comes last, since it marks the folder as complete.
  for program in cargo rustc; do
    cat >"$cache/rust/bin/$program" <<END
#!/bin/sh
export PATH="$prefix/bin:\$PATH"
# Without this, conda-forge's rustc would link build scripts with conda-forge's own C compiler.
export $linker=cc
exec "$prefix/bin/$program" "\$@"
END
    chmod +x "$cache/rust/bin/$program"
  done
  echo "To build your own plugins with this Rust, put $cache/rust/bin first on PATH." >&2
}

# The checks of the Python SDK, in a virtual environment of their own.
python_tools() {
  prefix=$cache/python
  [ ! -x "$prefix/bin/componentize-py" ] || return 0
  python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))' || fail "Python 3.11 or later is needed: https://www.python.org"
  echo "Installing pytest, mypy, ruff and componentize-py into $prefix" >&2
  python3 -m venv --clear "$prefix"
  "$prefix/bin/pip" install --quiet --disable-pip-version-check --requirement guest/python/requirements.txt
}

crane() {
  conda crane crane crane=0.21
}

cargo_deny() {
  conda cargo-deny cargo-deny cargo-deny=0.19
}

lint_rust() {
  cargo_deny
  cargo clippy --version >/dev/null 2>&1 || rustup component add clippy
  cargo fmt --version >/dev/null 2>&1 || rustup component add rustfmt
}

lint_others() {
  python_tools
  conda shellcheck shellcheck shellcheck=0.11
  conda actionlint actionlint actionlint=1.7
}

# debian PACKAGE PROGRAM: unpacks Debian's package into the cache, unless PROGRAM is there or on PATH.
# Installing it would need root, and would start a service.
debian() {
  prefix=$cache/$1
  [ ! -x "$prefix/usr/bin/$2" ] || return 0
  ! command -v "$2" >/dev/null || return 0
  command -v apt-get >/dev/null || fail "$2 is needed on PATH; Debian has it in the package $1"
  echo "Unpacking $1 into $prefix" >&2
  mkdir -p "$cache/apt/partial"
  rm -rf "$prefix" "$prefix.new"
  mkdir "$prefix.new"
  (
    cd "$prefix.new"
    apt() { apt-get -qq -o Dir::State::lists="$cache/apt" -o Dir::Cache="$cache/apt" -o APT::Sandbox::User="$(id -un)" "$@" >&2; }
    apt update && apt download "$1" && dpkg -x ./*.deb . && rm ./*.deb
  ) || fail "cannot download Debian's package $1"
  mv "$prefix.new" "$prefix"
}

cargo_component() {
  [ -x "$cache/cargo-component/bin/cargo-component" ] ||
    cargo install --quiet --locked --debug --root "$cache/cargo-component" cargo-component@0.21.1
  # It insists on this target's folder, though it builds for another.
  libraries=$(rustc --print sysroot)/lib/rustlib
  if [ -d "$libraries/$target/lib" ]; then
    [ -d "$libraries/wasm32-wasip1" ] || rustup target add wasm32-wasip1
  else
    mkdir -p "$("$cache/rust/bin/rustc" --print sysroot)/lib/rustlib/wasm32-wasip1"
  fi
}

interop() {
  command -v go >/dev/null || fail "Go 1.26 or later is needed: https://go.dev/dl"
  conda kubernetes kube-apiserver kubernetes-server=1.34.3 kubernetes-client=1.34.3 etcd
  python_tools
  conda builders flux kustomize=5.8 kubernetes-helm=4.2 flux=2.8
  conda oras oras oras=1
  conda cosign cosign cosign=3
  crane
  conda bubblewrap bwrap bubblewrap=0.11
  debian prometheus promtool
  debian docker-registry docker-registry
}

verify() {
  interop
  cargo_component
  command -v npm >/dev/null || fail "Node.js 20 or later is needed: https://nodejs.org"
  # What cloud-init reads user data with, for tests/interop/userdata.
  conda readers python3 python=3.12 jinja2=3.1 pyyaml=6
  # The releases whose flags tests/interop/upgrade reads.
  for release in 1.25.3 1.29.4 1.30.3 1.31.4 1.32.3 1.33.4 1.34.3; do
    conda "kubernetes-$release" kubelet "kubernetes-server=$release" "kubernetes-node=$release"
  done
}

case ${1:-} in
  oldest-rust) oldest_rust ;;
  wasm) wasm ;;
  crane) crane ;;
  cargo-deny) cargo_deny ;;
  lint-rust) lint_rust ;;
  lint-others) lint_others ;;
  interop) interop ;;
  verify) verify ;;
  *) fail "usage: setup.sh oldest-rust|wasm|crane|cargo-deny|lint-rust|lint-others|interop|verify" ;;
esac
