"""On a machine with no route, the kernel counts every attempt to leave it, and every lookup."""

import os
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import httpx
import pytest

from models.hardware import USUAL_CHAT_MODEL
from schemas.jobs import JobFinished
from services.cli.commands.models import needed_later
from services.cli.harness.outcomes import ANSWER
from services.cli.harness.scripted_session import Cue, converse, scripted_session
from services.cli.health import connect, survey
from services.runtime.processes import LOCAL_TRANSLATOR
from services.runtime.settings import Settings
from services.runtime.settings_loader import load_settings
from tests.harness import PATIENCE_S, Probe
from tests.network import OTHER, Network, NoNamespaces
from tests.vision.toy_pose import someone_walks_in, write_video

OTHER_V6 = "fd00:77::2"
# Any other resolver could be reached through a Unix socket, which no namespace counts.
OWN_RESOLVER = {"resolv.conf": "nameserver 127.0.0.1\n", "nsswitch.conf": "hosts: files dns\n"}
WITH_OWN_RESOLVER = (
    *("unshare", "--mount", "sh", "-ec"),
    f'for file in {" ".join(OWN_RESOLVER)}; do mount --bind $file /etc/$file; done; exec "$@"',
    "sh",
)
DEFAULT_MODELS = {
    "ASR_MODEL": Settings.model_fields["asr_model"].default,
    "LLM_MODEL": USUAL_CHAT_MODEL,
    "TRANSLATION_MODEL": LOCAL_TRANSLATOR,
}


@pytest.fixture
def unplug(slow, monkeypatch):
    """Call `unplug()` after all downloads. The test's other machine then has no route to it."""

    def unplug():
        for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
            monkeypatch.delenv(name)
        for name, text in OWN_RESOLVER.items():
            Path(name).write_text(text)
        try:
            network = stack.enter_context(Network().entered())
        except NoNamespaces as reason:
            pytest.skip(str(reason))
        subprocess.run(["ip", "link", "delete", "cable"], check=True)
        for address in (OTHER, OTHER_V6):
            keep = ("ip", "address", "add", address, "dev", "lo")
            subprocess.run([*network.on_other(""), *keep], check=True)
        assert attempts() == set()

    with ExitStack() as stack:
        yield unplug


def attempts():
    """The kinds of network attempt made so far. A DNS lookup shows as a closed UDP port."""
    tables = Path("/proc/thread-self/net")
    counts = dict(line.split() for line in (tables / "snmp6").read_text().splitlines())
    rows = [line.split() for line in (tables / "snmp").read_text().splitlines()]
    for (protocol, *names), (_, *values) in zip(rows[::2], rows[1::2], strict=True):
        counts |= {protocol + name: value for name, value in zip(names, values, strict=True)}
    kinds = {"IPv4": "Ip:OutNoRoutes", "IPv6": "Ip6OutNoRoutes", "lookup": "Udp:NoPorts"}
    return {kind for kind, counter in kinds.items() if int(counts[counter])}


@pytest.mark.parametrize(
    ("kind", "attempt"),
    [
        ("IPv4", f"create_connection(('{OTHER}', 80))"),
        ("IPv4", f"socket(type=SOCK_DGRAM).sendto(b'', ('{OTHER}', 80))"),
        ("IPv6", f"create_connection(('{OTHER_V6}', 80))"),
        ("lookup", "getaddrinfo('other.test', 80)"),
    ],
)
def test_an_attempt_that_fails_in_silence_is_noticed(unplug, kind, attempt):
    unplug()
    program = f"from socket import *\ntry: {attempt}\nexcept OSError: pass"
    subprocess.run([*WITH_OWN_RESOLVER, sys.executable, "-c", program], check=True)
    assert attempts() == {kind}


async def test_a_whole_conversation_attempts_nothing_beyond_loopback(
    unplug, terminal, store, tmp_path, monkeypatch
):
    for name, model in DEFAULT_MODELS.items():
        if not store.missing([model]):  # otherwise the smallest model of its kind is used
            monkeypatch.delenv(f"DESKMATE_{name}")
    monkeypatch.delenv("DESKMATE_CAM")
    video = write_video(tmp_path / "film.avi", someone_walks_in())
    monkeypatch.setenv("DESKMATE_CAMERA", str(video))
    for model in (Settings().chart_js, *needed_later(load_settings())):
        store.get(model)
    with scripted_session(load_settings(), [Cue("Tell me a joke.", leads_to=[ANSWER])]) as session:
        paths = session.settings.paths
        for name in ("home", "microphone_script", "audio_capture"):
            monkeypatch.setenv(f"DESKMATE_{name.upper()}", str(getattr(session.settings, name)))
        unplug()
        up = await terminal.start(*WITH_OWN_RESOLVER, "deskmate")
        await terminal.read_until(up.stdout, "#token=")
        await converse(session, [], print)
        with connect(paths, "probe") as bus:
            await bus.join([JobFinished])
            chart = "Make a bar chart of apples 3 and pears 5."
            await terminal.run(*WITH_OWN_RESOLVER, "deskmate", "say", chart)
            assert (await Probe(bus).expect(JobFinished)).drawing
        page = (await survey(paths)).page.partition("#")[0]
        async with httpx.AsyncClient(base_url=page, timeout=PATIENCE_S) as browser:
            for path in ("/", "/vendor/chart.js"):
                (await browser.get(path)).raise_for_status()
        await terminal.run(*WITH_OWN_RESOLVER, "deskmate", "down")
        await terminal.finish(up)
    assert attempts() == set()


def test_onnx_runtime_keeps_no_telemetry_to_send_later(store, tmp_path):
    program = "import services.audio.silero as it, sys; it.Silero(sys.argv[1])"
    fresh = {"HOME": str(tmp_path), "PATH": os.environ["PATH"]}
    subprocess.run([sys.executable, "-c", program, store.get("silero-vad")], env=fresh, check=True)
    assert list(tmp_path.rglob("*")) == []
