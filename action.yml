name: capiwasm diff
description: Comment on a pull request with the machines that it replaces, and fail if it replaces any.

inputs:
  fail-on:
    description: "What fails the step: change, replace or refuse."
    default: replace
  arguments:
    description: More flags of `capiwasm diff`, such as `--apply client`. Quotes group words, and nothing is expanded.
    default: ""
  old:
    description: What is live. The default is the branch that the pull request merges into.
    default: ""
  new:
    description: What is to be applied.
    default: "."
  archive:
    description: The URL of a capiwasm archive, with its `.sha256` file beside it. The default is this version's release.
    default: ""
  name:
    description: Tells this comment from those of other jobs that use the action on the same pull request.
    default: diff
  token:
    description: The token that writes the comment.
    default: ${{ github.token }}
  author:
    description: The login that the token writes as. Only a comment by this author is updated.
    default: github-actions[bot]

runs:
  using: composite
  steps:
    # Inputs reach the script as variables, so no shell reads them. With -E and -s, Python loads nothing from the checkout.
    - shell: bash
      run: python3 -B -E -s "$GITHUB_ACTION_PATH/action/review.py"
      env:
        ACTION_REPOSITORY: ${{ github.action_repository }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_ARGUMENTS: ${{ inputs.arguments }}
        INPUT_OLD: ${{ inputs.old }}
        INPUT_NEW: ${{ inputs.new }}
        INPUT_ARCHIVE: ${{ inputs.archive }}
        INPUT_NAME: ${{ inputs.name }}
        INPUT_TOKEN: ${{ inputs.token }}
        INPUT_AUTHOR: ${{ inputs.author }}
