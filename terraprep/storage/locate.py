"""Turning a typed path or URL into a source."""

import os
import re
from collections.abc import Callable
from urllib.parse import quote, unquote, urlsplit

from terraprep.errors import TerraprepError
from terraprep.storage.local import LocalSource
from terraprep.storage.source import Source

_URL = re.compile(r"[a-z][a-z0-9+]+://[^/]", re.IGNORECASE)


def locate(
    typed: str, is_file_name: Callable[[str], bool], keeps_name: Callable[[str], bool]
) -> Source:
    """Returns the source at a path or URL. A missing local path raises `FileNotFoundError`.

    A URL names a file if `is_file_name` says so. Paths are relative to the source's folder, or to
    its parent if `keeps_name` says that the folder's name must stay in them.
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
        root, start = _root_and_start(path, is_file, keeps_name)
        return LocalSource(root or "/", start)
    from terraprep.storage.http import HttpSource  # aiohttp is slow to load.
    from terraprep.storage.remote import RemoteSource

    scheme, _, rest = typed.partition("://")
    if scheme.lower() in ("http", "https"):
        url = urlsplit(typed)
        path = unquote(url.path)
        is_file = is_file_name(path.rpartition("/")[2])
        root, start = _root_and_start(path.rstrip("/"), is_file, keeps_name)
        query = f"?{url.query}" if url.query else ""
        return HttpSource(f"{url.scheme}://{url.netloc}{quote(root)}/", start, query)
    is_file = is_file_name(rest.partition("/")[2])
    root, start = _root_and_start(rest.rstrip("/"), is_file, keeps_name)
    return RemoteSource(f"{scheme.lower()}://{root}/", start)


def _root_and_start(path: str, is_file: bool, keeps_name: Callable[[str], bool]) -> tuple[str, str]:
    folder, _, start = path.rpartition("/") if is_file else (path, "", "")
    above, _, name = folder.rpartition("/")
    return (above, f"{name}/{start}") if keeps_name(name) else (folder, start)
