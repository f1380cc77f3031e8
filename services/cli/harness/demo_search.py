"""A fake web search for the demo: every search finds the same page, served on loopback."""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from pydantic import SecretStr

from services.runtime.settings import Settings

TITLE = "Reaction times (the demo's own page)"
TEXT = (
    "Typical human reaction times are about 160 ms for auditory cues, 200 ms for visual cues "
    "and 155 ms for tactile cues. Hearing beats sight because the ear turns a sound into nerve "
    "signals sooner than the eye does light."
)


class _OnePage(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        """Answer a search request in Serper's format."""
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        link = f"http://demo.localhost:{self.connection.getsockname()[1]}/"
        found = {"organic": [{"title": TITLE, "link": link, "snippet": TEXT}]}
        self._send("application/json", json.dumps(found))

    def do_GET(self) -> None:
        self._send("text/plain", f"{TITLE}\n\n{TEXT}\n")

    def log_message(self, *_: object, **__: object) -> None:
        """Suppress request logging, because the terminal shows the conversation."""

    def _send(self, kind: str, body: str) -> None:
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.end_headers()
        self.wfile.write(body.encode())


@contextmanager
def searching_offline(settings: Settings) -> Iterator[Settings]:
    """Serve a fake Serper API, because Serper takes priority over any other configured engine."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _OnePage) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        try:
            yield settings.model_copy(update={"serper_url": url, "serper_api_key": SecretStr("-")})
        finally:
            server.shutdown()
