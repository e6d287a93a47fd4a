#!/bin/sh
# Pushes archives of image.sh, one for each architecture, under one tag, and prints that reference with its digest.
# The login is Docker's, or that of `crane auth login`. Usage: push-image.sh REGISTRY/REPOSITORY:TAG ARCHIVE...
set -eu
# shellcheck source=scripts/common.sh
. "$(dirname "$0")/common.sh"

[ $# -ge 2 ] || fail "usage: push-image.sh REGISTRY/REPOSITORY:TAG ARCHIVE..."
reference=$1
shift
# crane would take a name with no registry for one on Docker Hub, and a missing tag for `latest`.
echo "$reference" | grep -Eq '^(localhost|[^/@]*[.:][^/@]*)/[^:@]+:[^/:@]+$' ||
  fail "$reference is not REGISTRY/REPOSITORY:TAG, as registry.example.com/platform/capiwasm:$(version) is"
command -v crane >/dev/null || fail "crane is not on PATH; \`make image IMAGE=$reference\` installs it"
work_in "${TMPDIR:-/tmp}"

# Each image goes up by its digest, so the tag moves once, when all of them are there.
manifests=
for archive; do
  layout=$(mktemp -d "$work/layout.XXXXXX")
  tar -xf "$archive" -C "$layout"
  image=${reference%:*}@$(grep -Eo 'sha256:[0-9a-f]{64}' "$layout/index.json")
  crane push "$layout" "$image" >&2
  manifests=${manifests:+$manifests,}$image
done
index=$(crane index append --manifest "$manifests" --tag "$reference")
echo "$reference@${index##*@}"
