import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

from schemas.hearing import SPEECH_RATE
from services.asr.translators import RemoteTranslator, Translation


class PlainRoutes(BaseHTTPRequestHandler):
    def do_POST(self):
        is_verbose = b"verbose_json" in self.rfile.read(int(self.headers["Content-Length"]))
        self.server.refused += is_verbose
        self.send_response(400 if is_verbose else 200)
        self.end_headers()
        heard = {"text": "Good day."} if "translations" in self.path else self.server.heard
        self.wfile.write(json.dumps(heard).encode())


@pytest.mark.parametrize(
    ("heard", "language"),
    [
        ({"text": "Guten Tag.", "languages": [{"code": "de"}]}, "de"),
        ({"text": "Guten Tag.", "languages": []}, ""),
        ({"text": "Good day."}, "en"),
    ],
)
async def test_a_server_that_refuses_the_verbose_format_still_interprets(settings, heard, language):
    with ThreadingHTTPServer(("127.0.0.1", 0), PlainRoutes) as server:
        server.heard, server.refused = heard, 0
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        translator = RemoteTranslator(settings, f"http://127.0.0.1:{server.server_port}/v1")
        try:
            phrases = [await translator.translate(np.zeros(SPEECH_RATE)) for _ in range(2)]
        finally:
            server.shutdown()
    assert (phrases, server.refused) == ([Translation(language, "Good day.")] * 2, 1)
