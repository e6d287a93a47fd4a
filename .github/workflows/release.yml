# A tag vVERSION publishes a release. Started by hand, this builds and checks every target, and publishes nothing.
name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  ci:
    uses: ./.github/workflows/ci.yml

  advisories:
    uses: ./.github/workflows/advisories.yml

  # Each target builds on its own kind of machine, which can then run what it built. No cache is used.
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          # The container decides the oldest glibc that the archive runs on, and the image's libraries.
          - {runner: ubuntu-24.04, container: "rust:bookworm"}
          - {runner: ubuntu-24.04-arm, container: "rust:bookworm"}
          - {runner: macos-15-intel}
          - {runner: macos-15}
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.container }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Install the Rust that CI tests with
        run: scripts/setup.sh oldest-rust
      - uses: actions/setup-go@v6
        with:
          go-version-file: tests/interop/go.mod
          cache: false
      - run: make check-dist LANGUAGES="go rust"
      - if: runner.os == 'Linux'
        name: Build the image, with Debian's latest fixes
        run: |
          apt-get update
          apt-get install --yes ca-certificates libc6 libgcc-s1
          make image
      - uses: actions/upload-artifact@v4
        with:
          name: release-${{ matrix.runner }}
          path: dist/capiwasm-*
          if-no-files-found: error

  publish:
    if: github.event_name == 'push'
    needs: [ci, advisories, build]
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    permissions:
      contents: write
      packages: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v5
        with:
          pattern: release-*
          path: dist
          merge-multiple: true
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - name: Install crane
        run: |
          scripts/setup.sh crane
          echo "${XDG_CACHE_HOME:-$HOME/.cache}/capiwasm/crane/bin" >>"$GITHUB_PATH"
      - name: Publish the image and the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          echo "$GH_TOKEN" | crane auth login ghcr.io --username "$GITHUB_ACTOR" --password-stdin
          scripts/release.sh "$GITHUB_REF_NAME" "ghcr.io/$GITHUB_REPOSITORY" dist >notes.md
          gh release create "$GITHUB_REF_NAME" --verify-tag --notes-file notes.md dist/*
