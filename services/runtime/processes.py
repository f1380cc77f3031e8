"""The one table of processes.

supervisord's configuration, the model downloads and the services that `deskmate pair` can move all
derive from it.
"""

import gc
import os
import pkgutil
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Literal

from services.runtime.lifetime import STOP_WAIT_S
from services.runtime.settings import Settings
from services.speech.engines import recogniser_models, voice_models
from services.storage.pairing import LINK, read_pairing

if TYPE_CHECKING:
    from services.runtime.service import Service

HUB_HOST = "broker"
CONTROL_SOCKET = ".control.sock"
SETTINGS_IN_USE = "settings.json"
LOCAL_TRANSLATOR = "whisper-small"  # base often gives no usable English
ONE_THREAD = {
    "OPENBLAS_NUM_THREADS": "1",
    "VECLIB_MAXIMUM_THREADS": "1",
    "OMP_WAIT_POLICY": "passive",
    "TOKENIZERS_PARALLELISM": "false",
}

# What a service does in a conversation. The broker reacts to roles, never to a service's name.
Role = Literal[
    "microphone",
    "recogniser",
    "writer",  # writes the text of replies
    "synthesiser",
    "loudspeaker",
    "reply_source",  # provides both the text and the audio of replies
    "job_worker",
    "camera",
]


@dataclass(frozen=True)
class Process:
    name: str
    entry_point: str  # `module:name` of a `Service`, unless `is_service` is False
    wanted: Callable[[Settings], bool] = lambda _: True  # whether the settings turn it on
    models: Callable[[Settings], list[str]] = lambda _: []  # needed to start
    later_models: Callable[[Settings], list[str]] = lambda _: []  # fetched during the conversation
    fetches_own_models: bool = False  # so that a failed download cannot hold up the start
    optional: bool = False  # the conversation continues while it is unavailable
    niceness: int = 0
    roles: tuple[Role, ...] = ()
    cannot_move_because: str = ""  # if set, `deskmate pair` refuses to move it to another machine
    # If False, the entry point is a coroutine function that takes the settings and needs no shell.
    is_service: bool = True

    def load(self) -> "type[Service]":
        """Imported objects are never garbage, so they are frozen to keep collections short."""
        # httpx would bring in rich, click and pygments for a command line of its own.
        sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
        gc.disable()
        try:
            kind: type[Service] = pkgutil.resolve_name(self.entry_point)
        finally:
            gc.freeze()
            gc.enable()
        return kind


@dataclass(frozen=True)
class MachineRole:
    """How this machine's processes reach the bus. The defaults describe the main machine."""

    name: str | None = None  # the `machine` field of this machine's heartbeats
    hub_host: str = HUB_HOST  # the process that binds the bus's sockets on this machine


MAIN_MACHINE = MachineRole()


def _wake_word_models(settings: Settings) -> list[str]:
    return [settings.wake_model] if settings.input == "wake-word" else []


def _translation_models(settings: Settings) -> list[str]:
    return [] if settings.translation_url else [settings.translation_model or LOCAL_TRANSLATOR]


_TABLE = (
    Process(
        HUB_HOST,
        "services.broker.service:Broker",
        cannot_move_because="it is what makes this the main machine",
    ),
    Process(
        "llm",
        "services.llm.service:Llm",
        wanted=lambda settings: not settings.llm_url,
        models=lambda settings: [settings.embedded_model],
    ),
    Process(
        "foreground",
        "services.foreground.service:Foreground",
        roles=("writer",),
        models=lambda _: ["minilm"],
    ),
    Process("background", "services.background.service:Background", roles=("job_worker",)),
    Process(
        "asr",
        "services.asr.service:Asr",
        roles=("recogniser",),
        wanted=lambda settings: settings.audio,
        models=lambda settings: [*recogniser_models(settings), "smart-turn"],
        later_models=_translation_models,
    ),
    Process(
        "tts",
        "services.tts.service:Tts",
        roles=("synthesiser",),
        wanted=lambda settings: settings.audio,
        models=voice_models,
    ),
    Process(
        "audio",
        "services.audio.service:Audio",
        roles=("microphone", "loudspeaker"),
        wanted=lambda settings: settings.audio,
        models=lambda settings: ["silero-vad", *_wake_word_models(settings)],
        optional=True,
    ),
    Process(
        "vision",
        "services.vision.service:Vision",
        roles=("camera",),
        wanted=lambda settings: settings.cam,
        models=lambda settings: [settings.pose_model],
        fetches_own_models=True,
        optional=True,
        niceness=10,
    ),
    Process(
        "web",
        "services.web.service:Web",
        models=lambda settings: [settings.chart_js],
        fetches_own_models=True,
        optional=True,
        niceness=5,
        cannot_move_because=(
            "it edits this machine's settings. To open the page elsewhere, set page_address"
        ),
    ),
    Process(
        "watchers",
        "services.watchers.service:Watchers",
        wanted=lambda settings: any(settings.paths.watchers.glob("*.py")),
    ),
    Process(
        "omni",
        "services.omni.service:Omni",
        roles=("reply_source",),
        wanted=lambda settings: settings.audio and settings.omni_url is not None,
        optional=True,
    ),
    Process(
        "robot",
        "services.robot.service:Robot",
        wanted=lambda settings: settings.robot_url is not None,
        optional=True,
    ),
    Process(LINK, "services.link.service:Link", cannot_move_because="each machine has its own"),
)
PROCESSES = {process.name: process for process in _TABLE}
# On a machine that has joined another, `link` takes the place of the hub, so it is not on the bus.
_ON_A_JOINED_MACHINE = PROCESSES | {
    LINK: Process(LINK, "services.link.client:run_client", is_service=False)
}


def machine_role(settings: Settings) -> MachineRole:
    joined = read_pairing(settings.paths).joined
    return MachineRole(joined.name, hub_host=LINK) if joined else MAIN_MACHINE


@cache
def with_role(*roles: Role) -> tuple[str, ...]:
    """The names of the services that have any of these roles."""
    return tuple(name for name in PROCESSES if roles_of(name).intersection(roles))


def roles_of(name: str) -> frozenset[Role]:
    return frozenset(PROCESSES[name].roles if name in PROCESSES else ())


def wanted(settings: Settings) -> list[Process]:
    """The processes that the settings turn on and that run on this machine."""
    pairing = read_pairing(settings.paths)
    table = _ON_A_JOINED_MACHINE if pairing.joined else PROCESSES
    return [it for it in table.values() if it.wanted(settings) and pairing.runs_here(it.name)]


def limit_thread_pools() -> None:
    """Call before numpy is imported: by default each process spins a thread on every core."""
    os.environ.update(ONE_THREAD | os.environ)


_SUPERVISORD = f"""\
; Derived from the process table. To refresh it:
;   python -m scripts.reference

[supervisord]
nodaemon=true
pidfile={{folder}}/.supervisord.pid
logfile=/dev/null
logfile_maxbytes=0
; At this level it shows what a service prints before it has opened its own log.
loglevel=debug
environment={{environment}}

[unix_http_server]
file={{folder}}/{CONTROL_SOCKET}
chmod=0700

[supervisorctl]
serverurl=unix://{{folder}}/{CONTROL_SOCKET}

[rpcinterface:supervisor]
supervisor.rpcinterface_factory=supervisor.rpcinterface:make_main_rpcinterface

; A service that the settings turn off exits at once with status 0, hence `startsecs=0`.
"""

_PROGRAM = f"""
[program:{{name}}]
command={{python}} -P -m services {{name}}
startsecs=0
stopwaitsecs={STOP_WAIT_S}
killasgroup=true
redirect_stderr=true
stdout_logfile=NONE
"""


def supervisord_conf(
    processes: Iterable[Process], folder: str, python: str, environment: str = ""
) -> str:
    programs = (_PROGRAM.format(name=process.name, python=python) for process in processes)
    return _SUPERVISORD.format(folder=folder, environment=environment) + "".join(programs)


def checkout_conf() -> str:
    path = 'PATH="%(here)s/.venv/bin:%(ENV_PATH)s"'
    return supervisord_conf(PROCESSES.values(), "%(here)s", "python", path)
