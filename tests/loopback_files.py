"""A web server for a folder, which counts what it sends."""

import re
from collections import Counter
from html import escape
from urllib.parse import quote

from loopback import Loopback


class FileServer(Loopback):
    routes = (
        (("GET", "HEAD"), "/(.*/|)", "listing"),
        (("HEAD",), "/(.*)", "head"),
        (("GET",), "/(.*)", "file"),
    )

    def __init__(self, root, honours_ranges=True):
        self.root, self.honours_ranges, self.sent = root, honours_ranges, Counter()
        self.breaks_off = iter(())  # How many bytes of each coming reply are sent.
        self.signature = ""  # A query, which files then need and are redirected to.
        super().__init__()

    def _refusal(self, request, path):
        query = request.path.partition("?")[2]
        if self.signature and not query:
            return 302, b"", {"Location": f"{self.url}/{quote(path)}{self.signature}"}
        if self.signature and query != self.signature[1:]:
            return 403, b""
        return None if (self.root / path).is_file() else (404, b"")

    def listing(self, request, folder):
        if not (self.root / folder).is_dir():
            return 404, b""
        names = [quote(path.name) + "/" * path.is_dir() for path in (self.root / folder).iterdir()]
        links = "".join(f'<a href="{escape(name)}">x</a>' for name in ["../", "?C=M", *names])
        if not self.honours_ranges:  # A plainer server, with a folder's slash only in its text.
            links = "".join(f'<a href="{name.rstrip("/")}">{name}</a>' for name in names)
        return 200, links.encode(), {"Content-Type": "text/html"}

    def head(self, request, path):
        if refusal := self._refusal(request, path):
            return refusal
        return 200, b"", {"Content-Length": (self.root / path).stat().st_size}

    def file(self, request, path):
        if refusal := self._refusal(request, path):
            return refusal
        size = (self.root / path).stat().st_size
        asked = self.honours_ranges and re.fullmatch(
            r"bytes=(\d+)-(\d+)", request.headers["Range"] or ""
        )
        start, stop = (int(asked[1]), min(size, int(asked[2]) + 1)) if asked else (0, size)
        if asked and start >= size:
            return 416, b""
        with open(self.root / path, "rb") as file:
            file.seek(start)
            data = file.read(min(stop - start, next(self.breaks_off, size)))
        self.sent[path] += len(data)
        headers = {"Content-Length": stop - start}
        if asked:
            headers["Content-Range"] = f"bytes {start}-{stop - 1}/{size}"
        return 206 if asked else 200, data, headers
