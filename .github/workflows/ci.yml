# The checks of .ci/run, less those that need the reference data.
name: ci

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  # One job, since every step needs the same long build.
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Install the oldest Rust that is supported
        run: scripts/setup.sh oldest-rust
      - name: Allow user namespaces, in which a test runs the image
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - uses: Swatinem/rust-cache@v2
      - uses: actions/setup-go@v6
        with:
          go-version-file: tests/interop/go.mod
          cache-dependency-path: "**/go.sum"
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: make test
      - run: make demo
      - run: make check-dist
      - run: make lint
      - run: make interop
