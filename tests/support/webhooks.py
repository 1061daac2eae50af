"""A receiver of webhooks on loopback, which checks each signature as a backend would."""

import base64
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from standardwebhooks import Webhook

SECRET = "whsec_" + base64.b64encode(b"a secret for the tests' webhooks").decode()


class Receiver(ThreadingHTTPServer):
    """`status(event)` decides each answer. `tries` has every event that came, and `events` those it took."""

    request_queue_size = 256

    def __init__(self, status=lambda event: 204):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/hook"
        self.status = status
        self.tries, self.events, self.delays = [], [], []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """Nodes are killed while they send."""

    def types(self, room):
        return [event["type"] for event in self.events if event["room"] == room]


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        event = Webhook(SECRET).verify(
            self.rfile.read(int(self.headers["Content-Length"])), dict(self.headers)
        )
        assert self.headers["webhook-id"] == event["id"]
        self.server.tries.append(event)
        status = self.server.status(event)
        if status < 300:
            self.server.events.append(event)
            self.server.delays.append(time.time() - event["at"])
        self.send_response(status)
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, *_):
        pass
