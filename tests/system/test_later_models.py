"""The models that come after the start, from a hub on loopback that holds a download part-way."""

import signal
import sys
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from subprocess import PIPE

import pytest

from models.store import LAYOUT, Store
from schemas.translation import NOT_DOWNLOADED, STILL_DOWNLOADING
from services.asr.translators import TranslationError, load_translator
from services.cli.commands.models import needed
from services.cli.harness.scripted_session import scripted_session
from services.runtime.settings_loader import load_settings

LATER = "kroko-en"  # it has no checksum and no trial load, so any bytes will do
PART = bytes(25_000_000)  # over a quarter of it
PROGRESS = " of 71 MB"
FETCH_AND_WAIT = """
import signal
from services.cli.commands.later_models import fetching_later_models
from services.runtime.settings import Settings
with fetching_later_models(Settings()):
    signal.pause()
"""


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.send_response(self.server.status)
        self.send_header("Content-Length", str(len(PART) + 1 if "encoder" in self.path else 1))
        self.send_header("ETag", '"1"')
        self.send_header("X-Repo-Commit", "0" * 40)
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        with suppress(ConnectionError):
            if "encoder" in self.path:
                self.server.downloads += 1
                self.wfile.write(PART)
                self.server.released.wait()
            self.wfile.write(b"0")

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.status, server.downloads, server.released = 200, 0, threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.released.set()
        server.shutdown()


@pytest.fixture
def lack_the_model(hub, tmp_path, monkeypatch):
    """Call it after any real download. It returns the settings, with an empty models folder."""

    def lack_the_model():
        monkeypatch.setenv("HF_ENDPOINT", hub.url)
        monkeypatch.setenv("HF_HUB_DISABLE_IMPLICIT_TOKEN", "1")
        monkeypatch.setenv("HF_HUB_DOWNLOAD_TIMEOUT", "600")
        monkeypatch.setenv("DESKMATE_MODELS", str(tmp_path / "models"))
        monkeypatch.setenv("DESKMATE_TRANSLATION_MODEL", LATER)
        (tmp_path / "models" / LAYOUT).mkdir(parents=True)
        return load_settings()

    return lack_the_model


async def test_it_converses_while_the_interpreters_model_arrives(
    terminal, hub, lack_the_model, store, chat_server, monkeypatch
):
    monkeypatch.setenv("DESKMATE_LLM_URL", chat_server.url)
    usual = load_settings()
    store.get(usual.chart_js)
    with scripted_session(usual, []) as session:
        models = lack_the_model().models
        (usual.models / LAYOUT / "derived").mkdir(exist_ok=True)
        for name in (*needed(usual, to_start=True), usual.chart_js, "derived"):
            (models / LAYOUT / name).symlink_to(usual.models / LAYOUT / name)
        for name in ("home", "microphone_script"):
            monkeypatch.setenv(f"DESKMATE_{name.upper()}", str(getattr(session.settings, name)))
        up = await terminal.start("deskmate", stdin=PIPE)
        up.stdin.write(b"Be my interpreter.\n")
        await terminal.read_until(up.stdout, f"deskmate> {STILL_DOWNLOADING}")
        hub.released.set()
        await terminal.read_until(up.stdout, f"{LATER} is installed.")
        up.terminate()
        await up.wait()
    assert (hub.downloads, Store(models).missing([LATER])) == (1, [])


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
async def test_the_download_gives_way_and_ends_with_its_parent(terminal, lack_the_model, stop):
    settings = lack_the_model()
    parent = await terminal.start(sys.executable, "-uc", FETCH_AND_WAIT)
    await terminal.read_until(parent.stdout, PROGRESS)
    (child,) = terminal.descendants(parent)
    assert child.nice() == 19
    parent.send_signal(stop)
    await terminal.gone([child])
    assert await parent.stdout.read() == b"\n"
    with pytest.raises(TranslationError, match=f"{NOT_DOWNLOADED} .*`deskmate models fetch`"):
        load_translator(settings, None)


async def test_a_failure_is_one_line_that_says_how_to_retry(terminal, hub, lack_the_model):
    lack_the_model()
    hub.status = 404
    parent = await terminal.start(sys.executable, "-uc", FETCH_AND_WAIT)
    line = await terminal.read_until(parent.stdout, "\n")
    assert f"Cannot download {LATER}" in line and "404" in line and "models fetch" in line
    parent.send_signal(signal.SIGINT)
    assert await parent.stdout.read() == b""
