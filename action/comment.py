"""Keeps one comment on a pull request up to date."""

import itertools
import json
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote
from urllib.request import Request, urlopen

# GitHub refuses a comment of over 65,536 characters. No way of counting them gives more than the bytes.
MAX_BYTES = 65_536
PAGE_SIZE = 100
TIMEOUT_SECONDS = 30

CUT_NOTICE = "_This report is cut to fit a comment. The job's summary has all of it._\n\n"


def fit(marker: str, report: str) -> str:
    if len((marker + report).encode()) <= MAX_BYTES:
        return marker + report
    # The notice comes first, since the cut may leave a code block open. A split character is dropped.
    return (marker + CUT_NOTICE + report).encode()[:MAX_BYTES].decode(errors="ignore")


@dataclass
class PullRequest:
    repository_url: str
    number: int
    token: str = field(repr=False)

    def set_comment(self, name: str, author: str, report: str) -> None:
        marker = f"<!-- capiwasm: {quote(name)} -->\n"
        comment = {"body": fit(marker, report)}
        earlier = self.find_comment(marker, author)
        if earlier is None:
            self.call("POST", f"issues/{self.number}/comments", comment)
        else:
            self.call("PATCH", f"issues/comments/{earlier}", comment)

    def find_comment(self, marker: str, author: str) -> int | None:
        """Anyone can write the marker, and could later edit a verdict that we put into their comment."""
        for page in itertools.count(1):
            comments = self.call("GET", f"issues/{self.number}/comments?per_page={PAGE_SIZE}&page={page}")
            for comment in comments:
                # A deleted account's comment has no user. An edit in the browser turns line ends into CRLF.
                login = (comment["user"] or {}).get("login")
                if login == author and comment["body"].startswith(marker.rstrip()):
                    return int(comment["id"])
            if len(comments) < PAGE_SIZE:
                break
        return None

    def call(self, method: str, path: str, body: dict[str, str] | None = None) -> Any:
        request = Request(
            f"{self.repository_url}/{path}",
            method=method,
            data=None if body is None else json.dumps(body).encode(),
            headers={"Accept": "application/vnd.github+json", "Content-Type": "application/json"},
        )
        request.add_unredirected_header("Authorization", f"Bearer {self.token}")
        with urlopen(request, timeout=TIMEOUT_SECONDS) as response:
            return json.load(response)
