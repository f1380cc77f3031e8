"""The real clients against a hub, a web server and a package index on loopback."""

import hashlib
import os
import shutil
import subprocess
import sys
import threading
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from huggingface_hub import constants

from models import atomic_cache
from models.catalogue import CATALOGUE, Model
from models.sources import Hub, Url, Wheel
from models.store import ModelError, Store

WEIGHTS = b"weights" * 1000
SHA256 = hashlib.sha256(WEIGHTS).hexdigest()


class Host(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.requests.append(self)
        found = not any(word in self.path for word in ("gone", "ljspeach"))
        self.send_response(200 if found else 404)
        self.send_header("Content-Length", str(len(WEIGHTS) if found else 0))
        self.send_header("ETag", f'"{SHA256}"')
        self.send_header("X-Repo-Commit", "0" * 40)
        self.end_headers()
        return found

    def do_GET(self):
        if self.do_HEAD():
            self.wfile.write(WEIGHTS[:100] if "cut" in self.path else WEIGHTS)

    def log_message(self, *_):
        pass


@pytest.fixture
def host(slow, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Host) as server:
        server.requests = []
        server.url = f"http://127.0.0.1:{server.server_port}"
        template = server.url + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.fixture
def root(tmp_path):
    return tmp_path / "models [mine]"


@pytest.fixture
def offer(monkeypatch, root):
    """A store whose catalogue has `toy`, from the given sources."""

    def offer(*sources):
        monkeypatch.setitem(CATALOGUE, "toy", Model("toy", "tests", "MIT", sources, "*.bin"))
        return Store(root)

    return offer


def hub(name, megabytes=1, **more):
    return Hub(f"maker/{name}", ("deep/toy.bin",), megabytes=megabytes, **more)


def stored(root):
    return [path.name for path in root.rglob("[!.]*") if path.is_file()]


def test_a_model_is_downloaded_once_and_then_needs_no_network(host, offer):
    store = offer(hub("toy", sha256=SHA256))
    assert store.get("toy").read_bytes() == WEIGHTS
    host.requests.clear()
    assert store.get(" Toy ") == store.get("toy")
    assert store.download_megabytes(["toy"]) == 0
    assert host.requests == []


def test_sources_are_tried_in_order_and_only_the_conversion_is_kept(host, offer, root):
    def convert(source, target):
        (target / "small.bin").write_bytes((source / "toy.bin").read_bytes()[:7])

    store = offer(hub("gone"), hub("altered", sha256="0"), hub("original", convert=convert))
    assert store.get("toy").read_bytes() == b"weights"
    assert stored(root) == ["small.bin"]
    assert sum("gone" in request.path for request in host.requests) == 1


def test_the_size_announced_is_that_of_the_source_that_answers(host, offer, tmp_path):
    store = offer(hub("gone", 10), hub("original", 30), hub("spare", 50))
    assert store.download_megabytes(["toy", "TOY", str(tmp_path)]) == 30


def test_a_source_that_does_not_load_or_convert_falls_back_to_the_next(host, offer, root):
    def convert(source, target):
        (target / "half.bin").touch()
        raise KeyError("model.encoder")

    unusable = (hub("junk", loader="whisper"), hub("odd", convert=convert))
    with pytest.raises(ModelError, match=r"does not load.*cannot be converted"):
        offer(*unusable).get("toy")
    offer(*unusable, hub("sound")).get("toy")
    assert "sound" in host.requests[-1].path
    assert stored(root) == ["toy.bin"]


def test_the_pinned_revision_is_asked_for_and_a_new_pin_fetches_nothing(host, offer):
    offer(hub("toy", revision="a" * 40, sha256=SHA256)).get("toy")
    assert all(f"/resolve/{'a' * 40}/" in request.path for request in host.requests)
    host.requests.clear()
    offer(hub("toy", revision="b" * 40, sha256=SHA256)).get("toy")
    assert host.requests == []


def test_the_latest_stands_in_for_a_lost_revision_only_with_the_same_weights(host, offer):
    for sha256, cause in ((None, "404"), ("0", "checksum")):
        with pytest.raises(ModelError, match=cause):
            offer(hub("toy", revision="gone", sha256=sha256)).get("toy")
    assert offer(hub("toy", revision="gone", sha256=SHA256)).get("toy").read_bytes() == WEIGHTS


def test_every_shard_is_checked(host, offer):
    def shards(second):
        files = ("one.bin", "two.bin", "config.json")
        return Hub("maker/toy", files, megabytes=1, sha256=SHA256, later_sha256=(second,))

    with pytest.raises(ModelError, match=r"two\.bin arrived with the wrong checksum"):
        offer(shards("0")).get("toy")
    assert offer(shards(SHA256)).get("toy").read_bytes() == WEIGHTS


def test_every_source_on_the_hub_is_pinned_or_tried_out_unless_it_is_the_last():
    for model in CATALOGUE.values():
        for source in (it for it in model.sources if isinstance(it, Hub)):
            assert bool(source.revision) == bool(source.sha256)
            assert source.revision or source.loader or source is model.sources[-1]


@pytest.mark.parametrize(
    ("path", "sha256", "cause"),
    [("gone", None, "404"), ("cut", None, "complete message"), ("altered", "0", "checksum")],
)
def test_a_failed_download_says_why_and_leaves_nothing(host, offer, root, path, sha256, cause):
    store = offer(Url(f"{host.url}/{path}/toy.bin", megabytes=1, sha256=sha256))
    with pytest.raises(ModelError, match=f"{cause}.*your own copy"):
        store.get("toy")
    assert stored(root) == []


def overwrite(path):
    before = path.stat()
    time.sleep(0.02)  # the file system's clock is coarse
    path.write_bytes(WEIGHTS.upper())
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.mark.parametrize("damage", [Path.unlink, lambda path: path.write_bytes(b"we"), overwrite])
def test_a_lost_cut_or_damaged_file_is_fetched_again(host, offer, damage):
    store = offer(Url(f"{host.url}/toy.bin", megabytes=1))
    damage(store.get("toy"))
    assert store.missing(["toy"]) == ["toy"]
    assert store.get("toy").read_bytes() == WEIGHTS


def test_a_file_is_taken_from_a_wheel_on_the_users_index(offer, root, tmp_path, monkeypatch):
    with zipfile.ZipFile(tmp_path / "toy-1.0-py3-none-any.whl", "w") as wheel:
        wheel.writestr("toy/data/toy.bin", WEIGHTS)
        wheel.writestr("toy-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\n")
        wheel.writestr(
            "toy-1.0.dist-info/METADATA",
            "Metadata-Version: 2.1\nName: toy\nVersion: 1.0\nRequires-Dist: torch\n",
        )
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path))
    with pytest.raises(ModelError, match="No matching distribution"):
        offer(Wheel("toy==2.0", "toy/data/toy.bin", megabytes=1)).get("toy")
    offer(Wheel("toy==1.0", "toy/data/toy.bin", megabytes=1, sha256=SHA256)).get("toy")
    assert stored(root) == ["toy.bin"]


def test_any_voice_is_fetched_listed_and_removed_by_name(host, root):
    store, name = Store(root), "de_DE-thorsten_emotional-medium"
    assert store.get(name).with_suffix(".onnx.json").exists()
    assert "/de/de_DE/thorsten_emotional/medium/" in host.requests[0].path
    assert [row.name for row in store.listing() if row.installed] == [name]
    assert store.remove(name)
    assert not store.remove(name)
    assert stored(root) == []


def test_a_users_own_file_is_used_as_it_is_and_never_removed(root, tmp_path, monkeypatch):
    own = tmp_path / "my model.gguf"
    own.touch()
    monkeypatch.setenv("HOME", str(tmp_path))
    assert Store(root).get("~/my model.gguf") == Store(root).get(own) == own
    with pytest.raises(ModelError, match="no model named"):
        Store(root).remove(str(own))
    assert own.exists()


@pytest.mark.parametrize(
    ("text", "nearest"),
    [
        ("wisper-base.en", "whisper-base.en"),
        ("/no/such/folder/yolo11n-pose.onnx", "yolo11n-pose"),
        ("en_US-ljspeach-medium", "en_US-ljspeech-medium"),
        ("", ""),
        ("~nobody-at-all/\0" + "x" * 5000, ""),
    ],
    ids=["name", "path", "voice", "empty", "nonsense"],
)
def test_a_mistake_is_answered_with_the_nearest_name(host, root, text, nearest):
    with pytest.raises(ModelError, match=f"nearest .* '{nearest}"):
        Store(root).get(text)


def test_a_cache_that_cannot_be_written_names_the_setting(root):
    root.touch()
    with pytest.raises(ModelError, match="DESKMATE_MODELS"):
        Store(root).get("minilm")


def python(code, *args):
    prelude = "import os, sys, time; from pathlib import Path; from models.store import Store\n"
    command = [sys.executable, "-c", prelude + code, *map(str, args)]
    return subprocess.run(command, capture_output=True, text=True, cwd=Path(__file__).parents[2])


def test_a_killed_build_is_never_taken_for_a_model(root):
    code = """
def build(folder):
    (folder / "half").touch()
    os._exit(9)
Store(Path(sys.argv[1])).derived("made", build)"""
    assert python(code, root).returncode == 9
    Store(root).derived("made", lambda folder: (folder / "whole").touch())
    assert stored(root) == ["whole"]


def test_processes_that_race_build_once_and_all_see_it_whole(root):
    code = """
def build(folder):
    print("built")
    time.sleep(0.5)
    (folder / "file").write_text("whole")
print((Store(Path(sys.argv[1])).derived("made", build) / "file").read_text())"""
    with ThreadPoolExecutor() as pool:
        outputs = pool.map(lambda _: python(code, root).stdout, range(3))
    assert sorted(outputs) == ["built\nwhole\n", "whole\n", "whole\n"]


def test_a_warm_start_imports_no_client_and_no_converter(store):
    root = store.get("silero-vad").parents[2]
    code = "Store(Path(sys.argv[1])).get('silero-vad'); print(*sys.modules)"
    modules = set(python(code, root).stdout.split())
    assert "models.store" in modules
    assert not modules & {"huggingface_hub", "httpx", "numpy", "ctranslate2", "gguf"}


def test_a_copied_cache_without_checksums_is_kept_and_then_guarded(host, offer, root, tmp_path):
    weights = offer(Url(f"{host.url}/toy.bin", megabytes=1)).get("toy")
    copy = Store(shutil.copytree(root, tmp_path / "copy"))
    (weights.parent / ".checksums.json").unlink()
    store = offer(Url(f"{host.url}/gone/toy.bin", megabytes=1))
    assert copy.get("toy").read_bytes() == store.get("toy").read_bytes() == WEIGHTS
    overwrite(weights)
    with pytest.raises(ModelError, match=r"toy is damaged.*Check the connection"):
        store.get("toy")


def test_silent_decay_is_found_by_an_examination(host, offer, monkeypatch):
    monkeypatch.setattr(atomic_cache, "_changed", lambda _: 1)  # simulates silent corruption
    monkeypatch.setattr(atomic_cache, "_ALWAYS_READ", 0)
    store = offer(Url(f"{host.url}/toy.bin", megabytes=1))
    overwrite(store.get("toy"))
    assert store.missing(["toy"]) == []
    store.verify(["toy"])
    assert store.get("toy").read_bytes() == WEIGHTS
