"""A plain static server on this machine: it sends no special header and compresses nothing."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any


class Server(ThreadingHTTPServer):
    def __init__(self, folder: Path) -> None:
        super().__init__(("127.0.0.1", 0), partial(_Handler, directory=str(folder)))
        self.address = f"http://localhost:{self.server_port}"
        self.sent: list[tuple[str, int]] = []  # each file's path and size
        self.missing: list[str] = []

    def handle_error(self, *details: Any) -> None:
        """A page that is closed leaves its downloads unfinished."""


class _Handler(SimpleHTTPRequestHandler):
    server: Server

    def send_header(self, keyword: str, value: str) -> None:
        if keyword == "Content-Length":
            self.server.sent.append((self.path, int(value)))
        super().send_header(keyword, value)

    def send_error(self, *details: Any) -> None:
        self.server.missing.append(self.path)
        super().send_error(*details)

    def log_message(self, *details: Any) -> None:
        pass


@contextmanager
def served(folder: Path) -> Iterator[Server]:
    with Server(folder) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
