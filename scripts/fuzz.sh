#!/bin/sh
# Fuzzes each target of fuzz/ in turn, or one, and stops at the first finding.
# Usage: fuzz.sh [SECONDS] [TARGET]
set -eu
cd "$(dirname "$0")/.."

seconds=${1:-300}
tool=${XDG_CACHE_HOME:-$HOME/.cache}/capiwasm/cargo-fuzz
PATH=$tool/bin:$PATH

fail() {
  echo "error: $*" >&2
  exit 2
}

# libFuzzer takes 0, or a word, for no limit.
case $seconds in
  0* | *[!0-9]*) fail "usage: fuzz.sh [SECONDS] [TARGET]" ;;
esac
command -v c++ >/dev/null || fail "libFuzzer needs a C++ compiler, such as the one in build-essential"
[ -x "$tool/bin/cargo-fuzz" ] || cargo install --quiet --locked --debug --root "$tool" cargo-fuzz@0.13.2

for target in ${2:-$(cargo fuzz list)}; do
  [ -d "fuzz/seeds/$target" ] || fail "there is no target $target; the targets are $(cargo fuzz list | xargs)"
  mkdir -p "fuzz/corpus/$target"
  # These crates have no unsafe code, so overflow checks and debug assertions do instead of a
  # sanitizer, which would need nightly Rust.
  cargo fuzz run --sanitizer none --debug-assertions --target-dir "${CARGO_TARGET_DIR:-target}/fuzz" \
    "$target" "fuzz/corpus/$target" "fuzz/seeds/$target" -- \
    -dict="fuzz/dictionaries/$target.dict" -max_total_time="$seconds" -max_len=2048 -timeout=30 \
    -entropic_scale_per_exec_time=1 -verbosity=0 -print_funcs=0 -print_final_stats=1
done
