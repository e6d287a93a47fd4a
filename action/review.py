"""The GitHub Action: installs capiwasm, runs `diff`, publishes the report and exits as `diff` did."""

import json
import os
import secrets
import shlex
import subprocess
import sys
from http.client import HTTPException
from pathlib import Path
from urllib.error import HTTPError

from comment import PullRequest
from install import InstallError, install

NO_REPORT = "**capiwasm could not compare this change.** See the job's log.\n"

# The exit status of capiwasm when it cannot do its work.
BROKEN = 2


class UsageError(Exception):
    """The workflow uses the action in a way that could give a wrong verdict."""


def annotate(level: str, message: str) -> None:
    escaped = message.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")
    print(f"::{level}::{escaped}")


def log_untrusted(text: str) -> None:
    """Prints text that quotes the pull request. The runner would obey a line of it such as `::add-mask::`."""
    resume = secrets.token_hex(16)
    print(f"::stop-commands::{resume}\n{text}\n::{resume}::")


def old_side() -> str:
    if os.environ["INPUT_OLD"]:
        return os.environ["INPUT_OLD"]
    if os.environ["GITHUB_EVENT_NAME"] != "pull_request":
        raise UsageError("set the input `old`: only a pull_request event says what the change is compared with")
    # The first parent of GitHub's merge commit is the target branch. That of any other commit would hide changes.
    head = subprocess.run(["git", "rev-parse", "HEAD"], capture_output=True, text=True, check=False)
    if head.stdout.strip() != os.environ["GITHUB_SHA"]:
        raise UsageError("run actions/checkout first, with no `ref` or `path`, or set the input `old`")
    return "git:HEAD^1"


def diff_arguments() -> list[str]:
    if os.environ["GITHUB_EVENT_NAME"] == "pull_request_target":
        raise UsageError("use the event pull_request: pull_request_target gives a fork's pull request your secrets")
    try:
        flags = shlex.split(os.environ["INPUT_ARGUMENTS"])
    except ValueError as error:
        raise UsageError(f"the input `arguments` cannot be split into words: {error}") from error
    sides = [old_side(), os.environ["INPUT_NEW"]]
    return ["diff", f"--fail-on={os.environ['INPUT_FAIL_ON']}", "--output=markdown", *flags, "--", *sides]


def compare() -> tuple[str, int]:
    """Returns the report and the exit status. There is always a report, so that an earlier verdict never stays."""
    try:
        arguments = diff_arguments()
        binary = install()
        with open(os.environ["GITHUB_PATH"], "a") as path:
            print(binary.parent, file=path)
        run = subprocess.run([binary, *arguments], stdin=subprocess.DEVNULL, capture_output=True, check=False)
    except (UsageError, InstallError, OSError) as error:
        annotate("error", str(error))
        return NO_REPORT, BROKEN
    report = run.stdout.decode(errors="replace")
    log_untrusted(run.stderr.decode(errors="replace") + report)
    if run.returncode < 0 or not report:
        return NO_REPORT, BROKEN
    return report, run.returncode


def comment_on_pull_request(report: str, token: str) -> None:
    """A comment that cannot be written leaves the verdict as it is."""
    event = json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes())
    if "pull_request" not in event:
        return
    repository_url = f"{os.environ['GITHUB_API_URL']}/repos/{os.environ['GITHUB_REPOSITORY']}"
    pull_request = PullRequest(repository_url, event["pull_request"]["number"], token)
    try:
        pull_request.set_comment(os.environ["INPUT_NAME"], os.environ["INPUT_AUTHOR"], report)
    except (OSError, HTTPException, ValueError) as error:
        reason = str(error)
        if isinstance(error, HTTPError) and error.code == 403:
            reason += "; the token needs `pull-requests: write`, which GitHub does not give a fork's pull request"
        annotate("warning", f"The comment was not written, so see this job's summary for the report: {reason}")


def main() -> int:
    # Neither capiwasm nor a program that it runs needs the token.
    token = os.environ.pop("INPUT_TOKEN")
    report, status = compare()
    with open(os.environ["GITHUB_STEP_SUMMARY"], "a", encoding="utf-8") as summary:
        summary.write(report)
    comment_on_pull_request(report, token)
    return status


if __name__ == "__main__":
    sys.exit(main())
