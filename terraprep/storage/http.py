"""A source on a web server, which lists a folder as a page of links and may ignore ranges."""

import re
from dataclasses import dataclass
from functools import cached_property
from html import unescape
from typing import Any
from urllib.parse import quote, unquote, urljoin

import aiohttp
import fsspec

from terraprep.storage.remote import Entries, RemoteSource
from terraprep.storage.remote_files import Chunks

# The last group is the slash that some servers put only in a folder's text, and not in its link.
_LINK = re.compile(r"""<a\s[^>]*?href=(["'])(.*?)\1(?:[^<]*(/)</a>)?""", re.IGNORECASE)
_BUFFER_BYTES = 4 << 20
# A whole request has no time limit, since an archive takes hours.
_TIMEOUT = aiohttp.ClientTimeout(total=None, sock_connect=30, sock_read=120)
_UNCOMPRESSED = {"Accept-Encoding": "identity"}


@dataclass(frozen=True)
class HttpSource(RemoteSource):
    @cached_property
    def fs(self) -> Any:
        session = {
            "timeout": _TIMEOUT,
            "read_bufsize": _BUFFER_BYTES,
            "trust_env": True,
            "requote_redirect_url": False,  # Quoting a signed URL again breaks its signature.
        }
        return fsspec.filesystem("http", encoded=True, client_kwargs=session)

    def url(self, path: str) -> str:
        return self.root + quote(path) + self.query

    def entries(self, folder: str) -> Entries:
        url = self.root + quote(folder)
        # fsspec's own listing drops a name that starts with `http`.
        found = _LINK.findall(self.fs.cat_file(url).decode(errors="replace"))
        links = (
            urljoin(url, link.removesuffix(slash) + slash)
            for _, href, slash in found
            if not {"?", "#"} & set(link := unescape(href))
        )
        names = {unquote(link).removeprefix(unquote(url)) for link in links}
        return [
            {"name": folder + name, "type": "directory" if name.endswith("/") else "file"}
            for name in names
            if name.strip("/") and "/" not in name[:-1]  # Other links lead up, down or away.
        ]

    def chunks(self, path: str, start: int, stop: int) -> Chunks:
        headers = _UNCOMPRESSED | {"Range": f"bytes={start}-{stop - 1}"}
        # Any `size` saves a request for the real one, which a stream does not use.
        options = {"block_size": 0, "size": stop, "headers": headers, "auto_decompress": False}
        try:
            file = self.fs.open(self.url(path), **options)
        except aiohttp.ClientResponseError as error:
            if error.status == 416:  # The file ends before `start`.
                return
            raise
        with file:
            at = start if file.r.status == 206 else 0
            while at < stop and (chunk := file.read(min(stop - at, _BUFFER_BYTES))):
                if at + len(chunk) > start:
                    yield chunk[max(0, start - at) :]
                at += len(chunk)
