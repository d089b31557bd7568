"""An HTTP server on the loopback address, with faults to order."""

import json
import re
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

TOKEN = "secret-token-0123456789"
DROP = "drop"


class Loopback:
    """Subclasses list `routes` as (method, path pattern, name of the method that replies)."""

    routes = ()

    def __init__(self):
        self.requests = []
        self._faults = []
        service = self

        class Handler(BaseHTTPRequestHandler):
            def handle_any(self):
                with suppress(ConnectionError):  # A client may take only what it needs.
                    service._serve(self)

            do_GET = do_HEAD = do_POST = do_PUT = handle_any

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def fail(self, route, outcome, times=1000, after=0):
        """Gives `outcome`, a status or DROP, to requests for the named route."""
        self._faults.append((route, iter([None] * after + [outcome] * times)))

    def mend(self):
        self._faults.clear()

    def _serve(self, request):
        path = unquote(urlsplit(request.path).path)
        route, match = next(
            (
                (name, match)
                for methods, pattern, name in self.routes
                if request.command in methods and (match := re.fullmatch(pattern, path))
            ),
            (None, None),
        )
        self.requests.append(route or path)
        fault = next((next(each, None) for name, each in self._faults if name == route), None)
        size = int(request.headers.get("Content-Length", 0))
        request.body = request.rfile.read(size // 2 if fault == DROP else size)
        if fault == DROP:
            self.dropped(request, *match.groups())
            request.close_connection = True
            return
        if fault or route is None:
            # Careless servers echo what they were sent.
            reply = fault or 404, {"error": f"failed: {request.headers['Authorization']}"}
        else:
            reply = getattr(self, route)(request, *match.groups())
        self._send(request, *reply)

    def dropped(self, request, *groups):
        pass

    def _send(self, request, status, body, headers=None):
        headers = dict(headers or {})
        if not isinstance(body, bytes):
            body, headers["Content-Type"] = json.dumps(body).encode(), "application/json"
        request.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            request.send_header(name, str(value))
        request.end_headers()
        if request.command != "HEAD":
            request.wfile.write(body)
