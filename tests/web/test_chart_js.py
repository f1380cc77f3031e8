"""A user with no npm gets Chart.js as a plain download, here from a loopback server."""

import dataclasses
import tarfile
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from models.catalogue import CATALOGUE
from models.store import ModelError, Store


@pytest.fixture
def script(store):
    return store.get("chart.js")


@pytest.fixture
def archive(script, tmp_path, monkeypatch):
    """Where the release is served from."""
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        model = CATALOGUE["chart.js"]
        npm, release = model.sources
        local = dataclasses.replace(release, url=f"http://127.0.0.1:{server.server_port}/chart.tgz")
        monkeypatch.setitem(CATALOGUE, "chart.js", dataclasses.replace(model, sources=(npm, local)))
        monkeypatch.setenv("PATH", "")
        yield tmp_path / "chart.tgz"
        server.shutdown()


def pack(archive, file):
    with tarfile.open(archive, "w:gz") as package:
        package.add(file, "package/dist/chart.umd.min.js")


def test_the_release_serves_when_there_is_no_npm(script, archive, tmp_path):
    pack(archive, script)
    assert Store(tmp_path / "models").get("chart.js").read_bytes() == script.read_bytes()


def test_another_script_is_refused(archive, tmp_path):
    pack(archive, __file__)
    with pytest.raises(ModelError, match=r"npm is not installed.*wrong checksum"):
        Store(tmp_path / "models").get("chart.js")


def test_a_sign_in_page_in_its_place_is_refused(archive, tmp_path):
    archive.write_text("<h1>Sign in to this network</h1>")
    with pytest.raises(ModelError, match="not a package"):
        Store(tmp_path / "models").get("chart.js")
