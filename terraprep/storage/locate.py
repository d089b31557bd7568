"""From what a user types to a source."""

import os
import re
from collections.abc import Callable
from urllib.parse import quote, unquote, urlsplit

from terraprep.errors import TerraprepError
from terraprep.storage.local import LocalSource
from terraprep.storage.source import Source

_URL = re.compile(r"[a-z][a-z0-9+]+://[^/]", re.IGNORECASE)


def locate(
    typed: str, is_file_name: Callable[[str], bool], names_itself: Callable[[str], bool]
) -> Source:
    """Raises `FileNotFoundError` for a local path that is not there.

    A URL is a file's if `is_file_name` says so. Paths start at the source's folder, or above it if
    its name is one that `names_itself` wants kept.
    """
    if not _URL.match(typed):
        path = os.path.abspath(os.path.expanduser(typed.removeprefix("file://")))
        os.stat(path)
        is_file = not os.path.isdir(path)
        if is_file and not is_file_name(os.path.basename(path)):
            raise TerraprepError(
                f"{typed} is a file, and not an archive or an image that this recipe can crop. "
                "Give --source the folder that holds the imagery."
            )
        root, start = _split(path, is_file, names_itself)
        return LocalSource(root or "/", start)
    from terraprep.storage.http import HttpSource  # aiohttp is slow to load.
    from terraprep.storage.remote import RemoteSource

    scheme, _, rest = typed.partition("://")
    if scheme.lower() in ("http", "https"):
        url = urlsplit(typed)
        path = unquote(url.path)
        is_file = is_file_name(path.rpartition("/")[2])
        root, start = _split(path.rstrip("/"), is_file, names_itself)
        query = f"?{url.query}" if url.query else ""
        return HttpSource(f"{url.scheme}://{url.netloc}{quote(root)}/", start, query)
    root, start = _split(rest.rstrip("/"), is_file_name(rest.partition("/")[2]), names_itself)
    return RemoteSource(f"{scheme.lower()}://{root}/", start)


def _split(path: str, is_file: bool, names_itself: Callable[[str], bool]) -> tuple[str, str]:
    folder, _, start = path.rpartition("/") if is_file else (path, "", "")
    above, _, name = folder.rpartition("/")
    return (above, f"{name}/{start}") if names_itself(name) else (folder, start)
