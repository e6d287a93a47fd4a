# Shows which machines a pull request replaces, and fails if it may replace any.
# It runs no program of the pull request. Require a code owner's review of this file.
name: capiwasm
on: pull_request
permissions: {contents: read, pull-requests: write}
concurrency: {group: "capiwasm-${{ github.ref }}", cancel-in-progress: true}
jobs:
  diff:
    runs-on: ubuntu-latest
    env: {REPORT: /tmp/diff.md}
    steps:
      - name: Install capiwasm, kustomize, helm and flux
        # Set this variable of the repository to the URL of your capiwasm-VERSION-TARGET.tar.gz.
        env: {ARCHIVE: "${{ vars.CAPIWASM_ARCHIVE }}"}
        run: |
          tools=$RUNNER_TEMP/tools
          "$CONDA/bin/conda" create --yes --quiet --prefix "$tools" --override-channels --channel conda-forge \
            kustomize=5 kubernetes-helm=4 flux=2
          curl --fail --silent --show-error --location "${ARCHIVE:?set the variable CAPIWASM_ARCHIVE}" |
            tar -xz --strip-components=1 -C "$tools/bin"
          echo "$tools/bin" >> "$GITHUB_PATH"
      # The history tells which defaults the Clusters have stored.
      - uses: actions/checkout@v4
        with: {fetch-depth: 0, persist-credentials: false}
      - name: Compare with the target branch
        run: |
          status=0
          capiwasm diff git:HEAD^1 . APPLY --fail-on replace -o markdown > "$REPORT" || status=$?
          if [ ! -s "$REPORT" ]; then
            echo "**capiwasm could not compare this change.** See the job's log." > "$REPORT"
          fi
          cat "$REPORT" >> "$GITHUB_STEP_SUMMARY"
          echo "$status" > "$REPORT.status"
      - if: github.event.pull_request.head.repo.full_name == github.repository
        run: gh pr comment "$NUMBER" --body-file "$REPORT" --edit-last --create-if-none
        env: {GH_TOKEN: "${{ github.token }}", NUMBER: "${{ github.event.number }}"}
      - run: exit "$(cat "$REPORT.status")"
