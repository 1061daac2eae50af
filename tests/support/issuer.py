"""A hosted issuer of tokens, on loopback."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import jwt
from cryptography.hazmat.primitives.asymmetric import ec, rsa

ISSUER, AUDIENCE = "https://issuer.test/", "the-game"


class Issuer:
    """It publishes `keys`, or gives the `answer` that a test has set, and counts its `fetches`."""

    def __init__(self):
        self.keys = {}
        self.answer = None
        self.fetches = 0
        self.awake = threading.Event()
        self.awake.set()
        issuer = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                issuer.fetches += 1
                issuer.awake.wait()
                status, body = issuer.answer or (200, issuer._published())
                self.send_response(status)
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}/jwks.json"
        self.flags = ["--jwks-url", self.url, "--token-issuer", ISSUER, "--token-audience", AUDIENCE]

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.awake.set()
        self._server.shutdown()
        self._server.server_close()

    def add_key(self, kid, algorithm="ES256"):
        is_rsa = algorithm.startswith("RS")
        key = rsa.generate_private_key(65537, 2048) if is_rsa else ec.generate_private_key(ec.SECP256R1())
        self.keys[kid] = (key, algorithm)

    def token(self, key, kid=None, **claims):
        """A claim that is None is left out."""
        claims = {"iss": ISSUER, "aud": AUDIENCE, "sub": "auth0|7", "exp": time.time() + 600} | claims
        given = {name: value for name, value in claims.items() if value is not None}
        return jwt.encode(given, *self.keys[key], headers={"kid": kid or key})

    def _published(self):
        keys = [
            jwt.get_algorithm_by_name(alg).to_jwk(key.public_key(), as_dict=True) | {"kid": kid, "alg": alg}
            for kid, (key, alg) in self.keys.items()
        ]
        return json.dumps({"keys": keys}).encode()
