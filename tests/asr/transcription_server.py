"""OpenAI's `/audio/transcriptions` on loopback. It refuses what the real one would."""

import email.policy
import io
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import soundfile

KEY = "sk-secret"
FIELDS = {"file", "model", "prompt", "temperature", "response_format"}
LANGUAGE_FIELDS = {b"whisper-1": "language", b"gpt-transcribe": "languages[]"}


class Route(BaseHTTPRequestHandler):
    def do_POST(self):
        head = f"Content-Type: {self.headers['Content-Type']}\r\n\r\n".encode()
        body = self.rfile.read(int(self.headers["Content-Length"]))
        parts = email.message_from_bytes(head + body, policy=email.policy.HTTP).iter_parts()
        form = {part.get_param("name", header="content-disposition"): part for part in parts}
        fault = self.server.faults.pop(0) if self.server.faults else None
        if fault == "hang":
            self.server.closing.wait()
        elif fault != "hang up":
            status, reply = fault or self.answer(form)
            self.send_response(status)
            self.end_headers()
            self.wfile.write(reply.encode())

    def answer(self, form):
        values = {name: part.get_payload(decode=True) for name, part in form.items()}
        if self.path != "/v1/audio/transcriptions":
            return refusal(404, "Unknown request URL")
        if self.headers["Authorization"] != f"Bearer {KEY}":
            return refusal(401, f"Incorrect API key provided: {self.headers['Authorization']}")
        if not (language := LANGUAGE_FIELDS.get(values.get("model"))):
            return refusal(404, "The model does not exist")
        if form.keys() - FIELDS - {language} or values.get("response_format", b"json") != b"json":
            return refusal(400, "Unknown parameter")
        if not form["file"].get_filename().endswith(".wav"):
            return refusal(400, "Invalid file format")
        speech, rate = soundfile.read(io.BytesIO(values["file"]), dtype="float32")
        if len(speech) < 0.1 * rate:
            return refusal(400, "Audio file is too short")
        self.server.billed_s.append(len(speech) / rate)
        text = self.server.transcribe(speech, values[language].decode())
        return 200, json.dumps({"text": f" {text}"})

    def log_message(self, *_):
        pass


def refusal(status, message):
    return status, json.dumps({"error": {"message": message}})


@contextmanager
def serving(transcribe):
    """Each of `faults` takes the place of one answer: "hang", "hang up", or a status and a body."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Route) as server:
        server.transcribe, server.faults, server.billed_s = transcribe, [], []
        server.closing = threading.Event()
        url = f"http://127.0.0.1:{server.server_port}/v1"
        server.settings = {"asr_url": url, "asr_api_key": KEY}
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()
