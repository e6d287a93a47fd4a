"""A loopback stand-in for GitHub, and a runner that runs the step of action.yml as GitHub's would."""

import hashlib
import io
import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest

CHECKOUT = Path(__file__).parent.parent
BOT = "github-actions[bot]"
TOKEN = "the-token"


class GitHub(HTTPServer):
    """The comments of the pull request 7 of team/fleet, and the releases of team/capiwasm."""

    def __init__(self, archive_path):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.archive_path = archive_path
        self.comments = []
        self.status_of_writes = None
        self.archive = self.checksum = b""

    def add_comment(self, login, body):
        self.comments.append({"id": 1000 + len(self.comments), "user": login and {"login": login}, "body": body})
        return self.comments[-1]

    def release(self, script):
        """Publishes an archive whose capiwasm is this shell script."""
        content = f"#!/bin/sh\n{script}\n".encode()
        member = tarfile.TarInfo("capiwasm-VERSION-TARGET/capiwasm")
        member.size = len(content)
        packed = io.BytesIO()
        with tarfile.open(fileobj=packed, mode="w:gz") as archive:
            archive.addfile(member, io.BytesIO(content))
        self.archive = packed.getvalue()
        self.checksum = f"{hashlib.sha256(self.archive).hexdigest()}  capiwasm.tar.gz\n".encode()


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        github, url = self.server, urlsplit(self.path)
        written = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "null")
        if url.path == github.archive_path:
            return 200, github.archive
        if url.path == f"{github.archive_path}.sha256":
            return 200, github.checksum
        if not url.path.startswith("/repos/team/fleet/issues/"):
            return 404, {}
        if self.headers["Authorization"] != f"Bearer {TOKEN}":
            return 401, {}
        route = self.command, url.path.removeprefix("/repos/team/fleet/issues/")
        if route == ("GET", "7/comments"):
            query = parse_qs(url.query)
            size = min(int(query.get("per_page", [30])[0]), 100)
            start = (int(query.get("page", [1])[0]) - 1) * size
            return 200, github.comments[start : start + size]
        if github.status_of_writes:
            return github.status_of_writes, {}
        if len(written["body"]) > 65_536:
            return 422, {}
        if route == ("POST", "7/comments"):
            return 201, github.add_comment(BOT, written["body"])
        for comment in github.comments:
            if route == ("PATCH", f"comments/{comment['id']}"):
                comment.update(written)
                return 200, comment
        return 404, {}

    def do_GET(self):
        status, body = self.answer()
        self.send_response(status)
        self.end_headers()
        self.wfile.write(body if isinstance(body, bytes) else json.dumps(body).encode())

    do_POST = do_PATCH = do_GET


class Runner:
    """A job whose checkout is a repository with two commits. The second stands for GitHub's merge commit."""

    def __init__(self, folder, github):
        self.folder, self.github = folder, github
        self.workspace = folder / "workspace"
        self.event_name, self.event = "pull_request", {"pull_request": {"number": 7}}
        self.commit("before")
        self.commit("after")

    def git(self, *arguments):
        command = ["git", "-c", "user.name=a", "-c", "user.email=a@example.com", *arguments]
        environment = {"PATH": os.environ["PATH"]}
        return subprocess.check_output(command, cwd=self.workspace, env=environment, text=True).strip()

    def commit(self, side):
        # With new times, or git would miss an edit that keeps a file's size.
        source = CHECKOUT / "examples/fleet" / side
        shutil.copytree(source, self.workspace, dirs_exist_ok=True, copy_function=shutil.copy)
        self.git("init", "--quiet")
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "--message", side)
        self.sha = self.git("rev-parse", "HEAD")

    def run(self, **inputs):
        action = (CHECKOUT / "action.yml").read_text()
        defaults = re.findall(r'^  ([\w-]+):\n    description: .*\n    default: "?(.*?)"?$', action, re.MULTILINE)
        context = {f"inputs.{name}": value for name, value in defaults}
        context |= {"inputs.token": TOKEN, "github.action_repository": "team/capiwasm"}
        context |= {f"inputs.{name.replace('_', '-')}": value for name, value in inputs.items()}
        environment = {
            name: context[key] for name, key in re.findall(r"^ {8}(\w+): \${{ (.*) }}$", action, re.MULTILINE)
        }
        (self.folder / "event.json").write_text(json.dumps(self.event))
        (self.folder / "summary").write_text("")
        environment |= {
            "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
            "CAPIWASM_CACHE_DIR": self.folder / "cache",
            "GITHUB_ACTION_PATH": CHECKOUT,
            "GITHUB_API_URL": self.github.url,
            "GITHUB_EVENT_NAME": self.event_name,
            "GITHUB_EVENT_PATH": self.folder / "event.json",
            "GITHUB_PATH": self.folder / "path",
            "GITHUB_REPOSITORY": "team/fleet",
            "GITHUB_SERVER_URL": self.github.url,
            "GITHUB_SHA": self.sha,
            "GITHUB_STEP_SUMMARY": self.folder / "summary",
            "RUNNER_TEMP": self.folder,
        }
        (script,) = re.findall(r"^ +run: (.*)$", action, re.MULTILINE)
        assert "${{" not in script, "GitHub pastes an expression's value into the script"
        step = ["bash", "-eo", "pipefail", "-c", script]
        finished = subprocess.run(
            step, cwd=self.workspace, env=environment, capture_output=True, text=True, check=False
        )
        assert finished.stderr == ""
        finished.summary = (self.folder / "summary").read_text()
        return finished


@pytest.fixture(scope="session")
def archive_path():
    """Where a release has this machine's archive, named by the scripts that make one."""
    script = '. scripts/common.sh; echo "v$(version)/$(release_name).tar.gz"'
    name = subprocess.check_output(["sh", "-c", script, "scripts/dist.sh"], cwd=CHECKOUT, text=True)
    return f"/team/capiwasm/releases/download/{name.strip()}"


@pytest.fixture
def github(archive_path):
    with GitHub(archive_path) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.fixture
def runner(tmp_path, github):
    return Runner(tmp_path, github)
