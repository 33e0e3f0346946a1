"""A proxy on loopback that misbehaves on request."""

import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPException
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

_NOT_PASSED_ON = {"connection", "content-length", "transfer-encoding"}


@dataclass(frozen=True)
class Reply:
    status: int
    headers: tuple = ()
    body: bytes = b""


@dataclass(frozen=True)
class Call:
    port: int
    method: str
    path: str
    headers: dict
    body: bytes

    @property
    def writes_labels(self):
        touches = "prediction" in self.path.partition("?")[0] or "delete_tasks_pred" in self.path
        return self.method != "GET" and touches

    def forward(self):
        """None when the server is down."""
        connection = HTTPConnection("127.0.0.1", self.port, timeout=120)
        try:
            connection.request(self.method, self.path, self.body, self.headers)
            answer = connection.getresponse()
            return Reply(answer.status, tuple(_passed_on(answer.getheaders())), answer.read())
        except (OSError, HTTPException):
            return None
        finally:
            connection.close()


class Proxy(ThreadingHTTPServer):
    """A behaviour takes a `Call` and gives a `Reply`, or None to hang up without one."""

    request_queue_size = 128

    def __init__(self, port):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.target = port
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.behaviour = Call.forward

    def __enter__(self):
        threading.Thread(target=self.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    @contextmanager
    def behaving(self, behaviour):
        self.behaviour = behaviour
        try:
            yield
        finally:
            self.behaviour = Call.forward


class _Handler(BaseHTTPRequestHandler):
    def relay(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        headers = dict(_passed_on(self.headers.items()))
        reply = self.server.behaviour(
            Call(self.server.target, self.command, self.path, headers, body)
        )
        if reply is not None:
            with suppress(OSError):  # the caller may have been killed
                self._send(reply)

    do_GET = do_POST = do_PATCH = do_PUT = do_DELETE = relay

    def _send(self, reply):
        self.send_response_only(reply.status)
        for header in (*reply.headers, ("Content-Length", len(reply.body))):
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(reply.body)


def _passed_on(headers):
    return [(name, value) for name, value in headers if name.lower() not in _NOT_PASSED_ON]
