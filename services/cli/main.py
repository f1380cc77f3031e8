"""The entry point. Each command imports what it needs, and no more, so the short ones are quick."""

import errno
import gc
import os
import signal
import sys
from argparse import Namespace
from collections.abc import Sequence
from typing import TYPE_CHECKING

from services.cli.arguments import SETTING_FLAGS, parse
from services.cli.output import Failure, advice

if TYPE_CHECKING:
    from services.runtime.paths import Paths
    from services.runtime.settings import Settings

_INSTANCE_COMMANDS = (
    "say",
    "status",
    "restart",
    "down",
    "logs",
    "tail",
    "record",
    "machines",
    "unpair",
    "autostart",
)
# These may use the network, so they first say where the settings came from. `up` does so itself.
_NETWORK_COMMANDS = ("demo", "bench", "replay", "doctor")
# These run until they are stopped, so Ctrl-C counts as success.
_ENDLESS_COMMANDS = ("up", "tail", "record", "logs")


def main(argv: Sequence[str] | None = None) -> int:
    args = parse(argv)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if sys.stdout:
        sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    gc.disable()  # imports make no garbage, and collecting would slow `status` by a tenth
    from services.runtime.service import Unavailable

    gc.freeze()
    gc.enable()
    try:
        if args.command in _INSTANCE_COMMANDS:
            _run_instance_command(args, _find_home())
        else:
            _run(args, _settings(args))
    except KeyboardInterrupt:
        return 0 if args.command in _ENDLESS_COMMANDS else 128 + signal.SIGINT
    except BrokenPipeError:  # as in `deskmate tail | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    except (Failure, Unavailable, OSError) as error:
        print(f"deskmate: {advice(_explain(error))}", file=sys.stderr)
        return 1
    return 0


def _explain(error: Exception) -> str:
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        where = f" at {error.filename}" if error.filename else ""
        return f"The disk is full{where}. Free some space, or set DESKMATE_HOME to another disk."
    if isinstance(error, OSError) and error.filename:
        return f"Cannot use {error.filename}: {error.strerror}. Check the path and its permissions."
    return str(error)


def _settings(args: Namespace) -> "Settings":
    from services.runtime.settings import SettingsError
    from services.runtime.settings_loader import load_settings
    from services.runtime.settings_sources import overriding, variable

    given = {variable(name): name for name in SETTING_FLAGS if name in args}
    for name in given.values():
        flag = f"the flag `{SETTING_FLAGS[name]}`"
        os.environ.update(overriding(name, str(getattr(args, name)), flag))
    try:
        return load_settings()
    except SettingsError as error:
        setting, _, problem = str(error).partition(" ")
        raise Failure(f"{SETTING_FLAGS.get(given.get(setting, ''), setting)} {problem}") from None


def _find_home() -> "Paths":
    from services.runtime.settings import SettingsError
    from services.runtime.settings_loader import find_home

    try:
        return find_home()
    except SettingsError as error:
        raise Failure(str(error)) from None


def _run_instance_command(args: Namespace, paths: "Paths") -> None:
    """Commands for a running instance. They work even while its settings file is broken."""
    from services.cli.tasks import run

    match args.command:
        case "say":
            from services.cli.commands.say import say

            run(say(paths, " ".join(args.text), args.json))
        case "status":
            from services.cli.commands.manage import status

            run(status(paths, args.json))
        case "restart":
            from services.cli.commands.manage import restart

            run(restart(paths, args.service))
        case "down":
            from services.cli.commands.manage import down

            down(paths)
        case "machines":
            from services.cli.commands.machines import machines

            run(machines(paths))
        case "unpair":
            from services.cli.commands.machines import unpair

            unpair(paths, args.name)
        case "autostart":
            from services.cli.commands.autostart import turn_off, turn_on

            if args.state == "on":
                turn_on(_settings(args))
            else:
                turn_off(paths)
        case "logs":
            from services.cli.commands.logs import logs

            logs(paths, args.services, args.lines, args.follow)
        case "tail":
            from services.cli.commands.tail import tail

            run(tail(paths, args.events, args.source, args.json))
        case "record":
            from services.cli.harness.recording import record

            run(record(paths, args.file))


def _run(args: Namespace, settings: "Settings") -> None:
    from services.runtime.processes import limit_thread_pools
    from services.storage.pairing import read_pairing

    limit_thread_pools()
    if args.command in _NETWORK_COMMANDS:
        from services.cli.console.disclosure import describe_sources

        for line in describe_sources():
            print(line, file=sys.stderr)
    match args.command:
        case "up" if joined := read_pairing(settings.paths).joined:
            from services.cli.commands.up_joined import serve

            serve(settings, joined)
        case "pair":
            from services.cli.commands.machines import pair

            pair(settings, args.services, args.name, args.address)
        case "join":
            from services.cli.commands.machines import join

            join(settings, args.invitation)
        case "up":
            from services.cli.commands.up import up

            up(settings)
        case "see":
            from services.cli.commands.see import see

            see(args.video, settings)
        case "models":
            from services.cli.commands.models import manage

            manage(settings, args.verb, args.names)
        case "tools":
            from services.cli.commands.tools import list_tools

            list_tools(settings, args.json)
        case "doctor":
            from services.cli.commands.doctor.report import doctor
            from services.cli.tasks import run

            run(doctor(settings))
        case "conversations":
            from services.cli.commands.conversations import conversations

            conversations(settings, args.verb, args.words)
        case _:
            _run_harness_command(args, settings)


def _run_harness_command(args: Namespace, settings: "Settings") -> None:
    match args.command:
        case "demo":
            from services.cli.harness.demo import demo
            from services.cli.harness.scenes import chosen

            demo(settings, chosen(args.only, args.translate, args.language), args.wav)
        case "replay":
            from services.cli.harness.replay import replay

            replay(settings, args.file, args.into, args.paced)
        case "bench":
            from services.cli.harness.bench import bench

            bench(settings, args.recordings, args.turns, args.system)
