#!/bin/sh
# Installs the last commit with `cargo install --git`, as docs/install.md says, and uses it away from the checkout.
# cargo builds in TARGET_FOLDER, and reuses the dependencies that are there. Usage: check-git-install.sh TARGET_FOLDER LANGUAGE...
set -eu
# shellcheck source=scripts/common.sh
. "$(dirname "$0")/common.sh"

[ $# -ge 2 ] || fail "usage: check-git-install.sh TARGET_FOLDER LANGUAGE..."
mkdir -p "$1"
target=$(cd "$1" && pwd -P)
shift
work_in "${TMPDIR:-/tmp}"
cd "$work"

echo "== Install from git"
# A user has no such variable, and the build would replace the checkout's bundled plugins in that folder.
unset CAPIWASM_GUEST_TARGET_DIR
# cargo takes a git source never to change, so it would reuse our crates as an earlier commit built them.
rm -rf "$target"/release/.fingerprint/capiwasm-*
cargo install --locked --git "file://$checkout" --rev "$(git -C "$checkout" rev-parse HEAD)" \
  --root "$work/installed" --target-dir "$target" capiwasm

"$checkout/scripts/check-installed.sh" "$work/installed/bin" "$@"
echo "What cargo installs from git works without the checkout."
