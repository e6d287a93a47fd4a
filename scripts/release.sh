#!/bin/sh
# Finishes a release in FOLDER, which has what `make dist` and `make image` built on each target: checks that nothing is
# missing, pushes the image, writes SHA256SUMS and prints the release's notes.
# Usage: release.sh TAG REGISTRY/REPOSITORY FOLDER
set -eu
# shellcheck source=scripts/common.sh
. "$(dirname "$0")/common.sh"

[ $# -eq 3 ] || fail "usage: release.sh TAG REGISTRY/REPOSITORY FOLDER"
tag=$1
# A GitHub owner's name may have capitals, and an image's may not.
repository=$(echo "$2" | tr '[:upper:]' '[:lower:]')
version=$(version)
[ "$tag" = "v$version" ] || fail "the tag is $tag, but Cargo.toml has the version $version"
cd "$3"

files=
images=
for target in aarch64-apple-darwin aarch64-unknown-linux-gnu x86_64-apple-darwin x86_64-unknown-linux-gnu; do
  name=capiwasm-$version-$target
  files="$files $name.cdx.json $name.tar.gz"
  case $target in
    *-linux-*) images="$images $name.oci.tar" ;;
  esac
done
for file in $files $images; do
  [ -s "$file" ] || fail "$3 has no $file"
  case $file in
    *.tar.gz) shasum -a 256 -c "$file.sha256" >&2 ;;
  esac
done

# shellcheck disable=SC2086 # These are lists of names without spaces.
{
  shasum -a 256 $files $images >SHA256SUMS
  image=$("$checkout/scripts/push-image.sh" "$repository:$version" $images)
}
printf "The image, for amd64 and arm64, is \`%s\`.\n\n" "$image"
echo "docs/install.md says how to install an archive, and CHANGELOG.md what to do when you upgrade."
