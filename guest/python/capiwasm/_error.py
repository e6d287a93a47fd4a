"""The SDK's one exception."""

from collections.abc import Iterator
from contextlib import contextmanager


class Error(Exception):
    """Fails the hook, and then none of its edits apply. Unlike a `Rule`, no operator can silence it.

    The text ends up in the Cluster's conditions, so keep secrets out of it.
    """


@contextmanager
def about(subject: str) -> Iterator[None]:
    """Puts the subject in front of the text of an `Error`."""
    try:
        yield
    except Error as error:
        raise Error(f"{subject}: {error}") from None
