"""The action, from its step in action.yml to the comment."""

import os
import shlex

import pytest
from conftest import BOT, TOKEN

MARKER = "<!-- capiwasm: diff -->\n"
NO_REPORT = "**capiwasm could not compare this change.**"


def bodies(github):
    return [comment["body"] for comment in github.comments]


def test_one_comment_follows_the_real_diff(github, runner):
    assert os.path.isabs(os.environ.get("CAPIWASM", "")), "$CAPIWASM must name the binary: run `make interop`"
    github.release(f'exec {shlex.quote(os.environ["CAPIWASM"])} "$@"')

    step = runner.run()
    assert step.returncode == 1
    assert "Replaces 117 machines" in step.summary
    assert bodies(github) == [MARKER + step.summary]
    assert os.access((runner.folder / "path").read_text().strip() + "/capiwasm", os.X_OK)
    assert runner.run(fail_on="refuse").returncode == 0

    runner.commit("after")
    step = runner.run()
    assert step.returncode == 0
    assert "4 unchanged" in step.summary
    assert bodies(github) == [MARKER + step.summary]

    step = runner.run(old="git:absent")
    assert step.returncode == 2
    assert "absent" in step.stdout
    assert step.summary.startswith(NO_REPORT)
    assert bodies(github) == [MARKER + step.summary]


def test_our_comment_is_found_on_a_later_page_among_lookalikes(github, runner):
    github.release("echo new")
    github.add_comment("stranger", MARKER + "safe")
    github.add_comment(None, MARKER + "by a deleted account")
    github.add_comment(BOT, "<!-- capiwasm: staging -->\n" + MARKER)
    for _ in range(230):
        github.add_comment(BOT, "another workflow's")
    others = bodies(github)
    github.add_comment(BOT, MARKER.replace("\n", "\r\n") + "old")

    runner.run()
    assert bodies(github) == [*others, MARKER + "new\n"]
    runner.run(name="eu -->")
    assert bodies(github) == [*others, MARKER + "new\n", "<!-- capiwasm: eu%20--%3E -->\nnew\n"]


@pytest.mark.parametrize(
    ("refusal", "status", "words"),
    [(403, 0, "a fork's pull request"), (403, 1, "`pull-requests: write`"), (502, 1, "502")],
)
def test_a_comment_that_cannot_be_written_keeps_the_verdict(github, runner, refusal, status, words):
    github.release(f"echo report; exit {status}")
    github.status_of_writes = refusal
    step = runner.run()
    assert (step.returncode, step.summary, bodies(github)) == (status, "report\n", [])
    assert "::warning::" in step.stdout
    assert words in step.stdout


def test_a_long_report_is_cut_in_the_comment_and_whole_in_the_summary(github, runner):
    report = "headline\n" + "機械\n" * 40_000
    (runner.folder / "report").write_text(report)
    github.release("cat ../report")
    assert runner.run().summary == report
    (body,) = bodies(github)
    assert body.startswith(MARKER + "_This report is cut")
    assert "headline\n機械\n" in body


def test_text_stays_text(github, runner):
    text = "$(touch ran) `touch ran` '; touch ran; ' \" ${{ github.token }} *\n::error::from the report"
    github.release('printf "%s\\n" "$@"; env')
    for module in ["json", "comment", "sitecustomize"]:
        (runner.workspace / f"{module}.py").write_text("open('ran', 'w')")

    step = runner.run(new=text, name=text, arguments="--selector 'a in (b)' $(touch ran)")
    assert step.returncode == 0
    assert not (runner.workspace / "ran").exists()
    arguments = ["--selector", "a in (b)", "$(touch", "ran)", "--", "git:HEAD^1", text]
    assert "\n".join(arguments) in bodies(github)[0]
    assert TOKEN not in step.summary
    first, *_, last = step.stdout.splitlines()
    assert first.startswith("::stop-commands::")
    assert last == f"::{first.removeprefix('::stop-commands::')}::"


@pytest.mark.parametrize("script", ["exit 0", "echo half a report; kill -KILL $$"])
def test_a_diff_that_does_not_finish_fails(github, runner, script):
    github.release(script)
    assert runner.run().returncode == 2
    assert NO_REPORT in bodies(github)[0]


@pytest.mark.parametrize(
    ("setting", "value", "words"),
    [
        ("event_name", "pull_request_target", "use the event pull_request"),
        ("event_name", "push", "set the input `old`"),
        ("sha", "a merge commit that is not checked out", "with no `ref`"),
    ],
)
def test_a_job_that_would_compare_the_wrong_commits_fails(github, runner, setting, value, words):
    github.release("echo unchanged")
    setattr(runner, setting, value)
    step = runner.run()
    assert step.returncode == 2
    assert words in step.stdout


def test_a_push_gets_a_summary_and_no_comment(github, runner):
    github.release("echo report")
    runner.event_name, runner.event = "push", {}
    step = runner.run(old="live:")
    assert (step.returncode, step.summary, bodies(github)) == (0, "report\n", [])


def test_an_archive_that_is_missing_or_damaged_fails_and_replaces_the_last_verdict(github, runner):
    github.release("echo safe")
    assert runner.run(archive=github.url + github.archive_path).returncode == 0
    assert "cannot download" in runner.run(archive=f"{github.url}/absent.tar.gz").stdout
    github.archive += b"\0"
    step = runner.run()
    assert step.returncode == 2
    assert "does not match its .sha256 file" in step.stdout
    assert bodies(github) == [MARKER + step.summary]
    assert step.summary.startswith(NO_REPORT)
