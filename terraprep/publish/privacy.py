"""Keeping secrets and this machine's paths out of messages, which end up in logs."""

import getpass
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from terraprep.errors import TerraprepError

_SIGNED_URL = re.compile(r"\?\S*=\S*")
_ABSOLUTE_PATH = re.compile(r"(?<![\w:/.~-])/(?:[^\s/'\"]+/)+")


def shown(path: Path) -> str:
    """Returns a path relative to the current folder, or only its name if it lies elsewhere."""
    path, here = path.absolute(), Path.cwd()
    return str(path.relative_to(here)) if path.is_relative_to(here) else f".../{path.name}"


def without_secrets(text: str, secrets: Iterable[str | None]) -> str:
    """Removes tokens, and the signatures of URLs, from a text."""
    for secret in filter(None, secrets):
        text = text.replace(secret, "<token>")
    return _SIGNED_URL.sub("", text)


@contextmanager
def errors_without_paths(*paths: Path | None) -> Iterator[None]:
    """Shortens absolute paths in errors. `paths` are the user's own, which may hold spaces."""
    try:
        yield
    except TerraprepError as error:
        text = str(error)
        for path in filter(None, paths):
            if len(path.absolute().parts) > 2:
                text = text.replace(os.path.abspath(path), shown(path))
        text = _ABSOLUTE_PATH.sub(".../", text)
        with suppress(KeyError, OSError):
            text = re.sub(rf"(?<=\.\.\./){re.escape(getpass.getuser())}\b", "~", text)
        # The cause is dropped as well, since a traceback would print it.
        raise TerraprepError(text) from None
