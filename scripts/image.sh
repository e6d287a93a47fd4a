#!/bin/sh
# Builds the container image for this machine's architecture as an OCI archive, and prints the archive's path.
# It needs no daemon, no root and no base image. Usage: image.sh FOLDER
set -eu
# shellcheck source=scripts/common.sh
. "$(dirname "$0")/common.sh"

output=${1:?usage: image.sh FOLDER}
command -v dpkg-query >/dev/null ||
  fail "the image takes its C library from this system, which must be Debian or Ubuntu; elsewhere, use a release's image"
require_current_binary
architecture=$(dpkg --print-architecture)
case $architecture in
  amd64 | arm64) ;;
  *) fail "the image is for amd64 or arm64, and this system is $architecture" ;;
esac

# The user that `capiwasm manifests` names. It is a number, so that the kubelet can check runAsNonRoot.
user=65532
# The packages of which the image has files.
packages="ca-certificates libc6:$architecture libgcc-s1:$architecture"

# copy ROOT FILE...: copies files of this system to the same paths below ROOT. A link becomes the file that it names.
copy() {
  destination=$1
  shift
  for file; do
    install -D -m "$(stat -L -c %a "$file")" "$file" "$destination$file"
  done
}

# The libraries that the binary was linked against, and the loader.
add_libraries() {
  for library in $(ldd "$capiwasm" | grep -o '/[^ ]*'); do
    case ${library##*/} in
      ld-linux-* | libc.so.* | libm.so.* | libgcc_s.so.*) ;;
      *) fail "the binary needs $library; add its package to \`packages\` in $0, and its name to this list" ;;
    esac
    case $library in
      /lib* | /usr/lib*) copy "$1" "$library" ;;
      *) fail "the binary loads $library, which is not the system's; build it with the system's C compiler" ;;
    esac
  done
}

# Mozilla's roots, for registries. The bundle in /etc/ssl would also bring every CA that this machine was told to trust.
add_certificates() {
  mkdir -p "$1/etc/ssl/certs"
  dpkg-query --listfiles ca-certificates | grep '/mozilla/.*\.crt$' | LC_ALL=C sort | tr '\n' '\0' |
    xargs -0 awk 1 >"$1/etc/ssl/certs/ca-certificates.crt"
  [ -s "$1/etc/ssl/certs/ca-certificates.crt" ] || fail "install the package ca-certificates"
}

# Each package's licence, and its version where vulnerability scanners look in an image that has no dpkg.
add_package_records() {
  mkdir -p "$1/var/lib/dpkg/status.d"
  for package in $packages; do
    dpkg-query --status "$package" >"$1/var/lib/dpkg/status.d/${package%:*}"
    copy "$1" "/usr/share/doc/${package%:*}/copyright"
  done
  # The copyright files refer to these texts.
  copy "$1" /etc/os-release /usr/share/common-licenses/GPL-[23] /usr/share/common-licenses/LGPL-2.1 \
    /usr/share/common-licenses/MPL-2.0
}

lay_out_system() {
  add_libraries "$1"
  add_certificates "$1"
  add_package_records "$1"
  printf 'root:x:0:0::/:/sbin/nologin\nnonroot:x:%s:%s::/home/nonroot:/sbin/nologin\n' "$user" "$user" >"$1/etc/passwd"
  printf 'root:x:0:\nnonroot:x:%s:\n' "$user" >"$1/etc/group"
  echo 'hosts: files dns' >"$1/etc/nsswitch.conf"
  mkdir -p "$1/home/nonroot"
  mkdir -m 1777 "$1/tmp"
}

lay_out_capiwasm() {
  install -D -m 755 "$capiwasm" "$1/usr/local/bin/capiwasm"
  # The binary looks for compiled code in ../lib/capiwasm. In a folder with no config, this compiles the bundled plugins.
  (cd "$1" && CAPIWASM_CACHE_DIR=$work/cache usr/local/bin/capiwasm precompile usr/local/lib/capiwasm >&2)
  mkdir -p "$1/usr/share/doc/capiwasm"
  write_notices "$1/usr/share/doc/capiwasm"
}

# store FILE TYPE: moves a file among the image's blobs, and prints its descriptor.
store() {
  digest=$(sha256_of "$1")
  printf '{"mediaType":"application/vnd.oci.image.%s","digest":"sha256:%s","size":%s}' "$2" "$digest" "$(wc -c <"$1")"
  mv "$1" "$work/layout/blobs/sha256/$digest"
}

name=$(release_name).oci.tar
work_in "$output"
umask 022
mkdir -p "$work/layout/blobs/sha256"

# Two layers, so that a node that has one release pulls only the second for the next.
lay_out_system "$work/system"
lay_out_capiwasm "$work/capiwasm"
layers=
diff_ids=
for layer in system capiwasm; do
  (cd "$work/$layer" && pack ./*) >"$work/$layer.tar"
  diff_ids=${diff_ids:+$diff_ids,}\"sha256:$(sha256_of "$work/$layer.tar")\"
  gzip -n "$work/$layer.tar"
  layers=${layers:+$layers,}$(store "$work/$layer.tar.gz" layer.v1.tar+gzip)
done

cat >"$work/config" <<END
{
  "os": "linux",
  "architecture": "$architecture",
  "config": {
    "User": "$user:$user",
    "Entrypoint": ["/usr/local/bin/capiwasm"],
    "Env": ["PATH=/usr/local/bin", "XDG_CACHE_HOME=/tmp"],
    "ExposedPorts": {"9440/tcp": {}, "9443/tcp": {}},
    "Labels": {"org.opencontainers.image.title": "capiwasm", "org.opencontainers.image.version": "$(version)"}
  },
  "rootfs": {"type": "layers", "diff_ids": [$diff_ids]}
}
END
config=$(store "$work/config" config.v1+json)
printf '{"schemaVersion":2,"mediaType":"application/vnd.oci.image.manifest.v1+json","config":%s,"layers":[%s]}' \
  "$config" "$layers" >"$work/manifest"
manifest=$(store "$work/manifest" manifest.v1+json)
printf '{"schemaVersion":2,"manifests":[%s]}' "$manifest" >"$work/layout/index.json"
printf '{"imageLayoutVersion":"1.0.0"}' >"$work/layout/oci-layout"

(cd "$work/layout" && pack blobs index.json oci-layout) >"$work/$name"
mv "$work/$name" "$output"
echo "$output/$name"
