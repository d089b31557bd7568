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
        super().__init__()

    def listing(self, request, folder):
        if not (self.root / folder).is_dir():
            return 404, b""
        names = [quote(path.name) + "/" * path.is_dir() for path in (self.root / folder).iterdir()]
        links = "".join(f'<a href="{escape(name)}">x</a>' for name in ["../", "?C=M", *names])
        if not self.honours_ranges:  # A plainer server, with a folder's slash only in its text.
            links = "".join(f'<a href="{name.rstrip("/")}">{name}</a>' for name in names)
        return 200, links.encode(), {"Content-Type": "text/html"}

    def head(self, request, path):
        if not (self.root / path).is_file():
            return 404, b""
        return 200, b"", {"Content-Length": (self.root / path).stat().st_size}

    def file(self, request, path):
        if not (self.root / path).is_file():
            return 404, b""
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
