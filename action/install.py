"""Downloads the release of capiwasm that this action belongs to."""

import hashlib
import io
import os
import platform
import re
import tarfile
import tempfile
from http.client import HTTPException
from pathlib import Path, PurePosixPath
from urllib.request import urlopen

TIMEOUT_SECONDS = 60

TARGETS = {
    ("Linux", "x86_64"): "x86_64-unknown-linux-gnu",
    ("Linux", "aarch64"): "aarch64-unknown-linux-gnu",
    ("Darwin", "x86_64"): "x86_64-apple-darwin",
    ("Darwin", "arm64"): "aarch64-apple-darwin",
}


class InstallError(Exception):
    """capiwasm could not be installed."""


def release_url() -> str:
    """The version comes from the action's own files, so a workflow may name the action by a commit."""
    repository = os.environ["ACTION_REPOSITORY"]
    target = TARGETS.get((platform.system(), platform.machine()))
    manifest = (Path(__file__).parent.parent / "Cargo.toml").read_text(encoding="utf-8")
    version = re.findall(r'^version = "(.*)"$', manifest, re.MULTILINE)[0]
    if not target:
        raise InstallError(f"there is no release for {platform.system()} on {platform.machine()}")
    if not repository:
        raise InstallError("set the input `archive`: an action that is used by its path belongs to no release")
    releases = f"{os.environ['GITHUB_SERVER_URL']}/{repository}/releases"
    return f"{releases}/download/v{version}/capiwasm-{version}-{target}.tar.gz"


def download(url: str) -> bytes:
    try:
        with urlopen(url, timeout=TIMEOUT_SECONDS) as response:
            return bytes(response.read())
    except (OSError, HTTPException, ValueError) as error:
        raise InstallError(f"cannot download {url}: {error}; the input `archive` takes another URL") from error


def binary_in(archive: bytes) -> bytes:
    try:
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            for member in files:
                if PurePosixPath(member.name).parts[1:] == ("capiwasm",) and (file := files.extractfile(member)):
                    return file.read()
    except tarfile.TarError as error:
        raise InstallError(f"the archive cannot be unpacked: {error}") from error
    raise InstallError("the archive has no capiwasm in it; use one that `make dist` wrote")


def install() -> Path:
    """Returns the binary, which is outside the checkout."""
    url = os.environ["INPUT_ARCHIVE"] or release_url()
    archive = download(url)
    if download(f"{url}.sha256").split()[:1] != [hashlib.sha256(archive).hexdigest().encode()]:
        raise InstallError(f"{url} does not match its .sha256 file")
    binary = Path(tempfile.mkdtemp(dir=os.environ["RUNNER_TEMP"])) / "capiwasm"
    binary.write_bytes(binary_in(archive))
    binary.chmod(0o755)
    return binary
