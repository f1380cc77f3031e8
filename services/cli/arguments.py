"""The command line's grammar. Imports nothing heavy, so that `--help` is instant.

The table in docs/reference/commands.md is generated from it.
"""

import argparse
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NoReturn

from services.runtime.command_name import command as typed_command


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}. See `{self.prog} --help`.\n")


_AddCommand = Callable[..., _Parser]


def _count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number")
    return int(text)


def _settings_flags() -> _Parser:
    """Accepted before or after a command's name. An absent flag is left out of the result."""
    parser = _Parser(add_help=False, argument_default=argparse.SUPPRESS)
    flag = parser.add_argument_group("settings").add_argument
    flag("--no-audio", dest="audio", action="store_false", help="type at you> instead of speaking")
    flag("--device", metavar="KIND", help="what hears and speaks: sound-card, browser or robot")
    flag("--input", metavar="MODE", help="when it listens: vad, push-to-talk or wake-word")
    flag("--resume", nargs="?", const="latest", metavar="ID", help="continue a conversation")
    flag("--no-cam", dest="cam", action="store_false", help="leave the camera off")
    flag("--cam-debug", action="store_true", help="show what the camera sees")
    flag("--camera", metavar="INDEX|FILE", help="which camera, or a video in its place")
    flag(
        "--llm-url", metavar="URL", help="an OpenAI-compatible server, in place of the embedded one"
    )
    flag("--llm-model", metavar="NAME", help="that server's model, or else a GGUF's name or path")
    flag("--port", metavar="N", help="the page's port; 0 picks one")
    flag("--log-level", metavar="LEVEL", help="debug, info, warning or error")
    return parser


# Each flag by its setting's name. It is passed on as the variable DESKMATE_<that name>.
SETTING_FLAGS = {flag.dest: flag.option_strings[0] for flag in _settings_flags()._actions}


def parse(argv: Sequence[str] | None) -> argparse.Namespace:
    return build_parser().parse_args(argv)


def build_parser() -> argparse.ArgumentParser:
    flags = _settings_flags()
    parser = _Parser(
        prog=typed_command(),
        description="A local voice and vision companion. With no command, it runs `up`.",
        parents=[flags],
    )
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", title="commands")
    parser.set_defaults(command="up")

    def command(name: str, does: str, *parents: _Parser) -> _Parser:
        return commands.add_parser(name, help=does, description=does, parents=parents)

    command("up", "run everything and show the conversation", flags)
    _add_demo(command, flags)
    _add_instance_commands(command)
    _add_debugging_commands(command, flags)
    _add_storage_commands(command, flags)
    _add_pairing_commands(command, flags)
    _add_diagnostic_commands(command, flags)
    return parser


def _add_demo(command: _AddCommand, flags: _Parser) -> None:
    add = command(
        "demo", "hold a scripted conversation, with no microphone or loudspeaker", flags
    ).add_argument
    add(
        "--wav",
        type=Path,
        default=Path("deskmate-demo.wav"),
        metavar="FILE",
        help="where to save it (default: %(default)s)",
    )
    add("--only", choices=("talk", "search"), help="one of its two scenes")
    add(
        "--translate", type=Path, metavar="RECORDING", help="interpret this instead, of up to 120 s"
    )
    add("--language", metavar="NAME", help="the recording's, such as Hindi (default: detected)")


def _add_instance_commands(command: _AddCommand) -> None:
    add = command("say", "type one turn to the running instance and print the reply").add_argument
    add("text", nargs="+", metavar="TEXT")
    add("--json", action="store_true", help="print the reply and the tools called")

    add = command(
        "status", "show the services, triggers and page link; exit 0 once ready"
    ).add_argument
    add("--json", action="store_true")

    add = command("tools", "list all that it can do").add_argument
    add("--json", action="store_true", help="with schemas, and the hosts that each sends to")

    command("restart", "restart one service and wait for it").add_argument(
        "service", metavar="SERVICE"
    )
    command("down", "stop the running instance")
    command("autostart", "start at login, or no longer").add_argument(
        "state", choices=("on", "off")
    )


def _add_debugging_commands(command: _AddCommand, flags: _Parser) -> None:
    add = command("logs", "show the logs, merged by time").add_argument
    add("services", nargs="*", metavar="SERVICE")
    add("-n", "--lines", type=_count, default=100, metavar="N", help="how many (default: 100)")
    add("-f", "--follow", action="store_true", help="keep showing new lines")

    add = command("tail", "show the live events").add_argument
    add(
        "events",
        nargs="*",
        metavar="EVENT",
        help="part of a name; '*' adds the frequent ones, and `traced` shows latency by stage",
    )
    add("--source", action="append", default=[], metavar="SERVICE", help="only what this one sends")
    add("--json", action="store_true", help="one JSON object a line")

    add = command("record", "record the events, speech included, until stopped").add_argument
    add("file", type=Path, metavar="FILE", help="a new one")

    add = command("replay", "feed a recording to one service and compare", flags).add_argument
    add("file", type=Path, metavar="FILE")
    add("--into", required=True, metavar="SERVICE")
    add("--paced", action="store_true", help="at the recorded pace instead of flat out")

    command("see", "print a video's vision events as JSON lines").add_argument(
        "video", type=Path, metavar="VIDEO"
    )


def _add_storage_commands(command: _AddCommand, flags: _Parser) -> None:
    add = command("models", "list, fetch or remove weights", flags).add_argument
    add("verb", nargs="?", choices=("list", "fetch", "remove"), default="list")
    add("names", nargs="*", metavar="NAME", help="for fetch, the default is all that are in use")

    add = command(
        "conversations", "list, show, search, export or delete conversations"
    ).add_argument
    verbs = ("list", "show", "search", "export", "delete")
    add("verb", nargs="?", choices=verbs, default="list")
    add("words", nargs="*", metavar="ID|TEXT", help="an id, its start or `latest`; what to find")


def _add_pairing_commands(command: _AddCommand, flags: _Parser) -> None:
    add = command("pair", "give services to another machine", flags).add_argument
    add("services", nargs="+", metavar="SERVICE", help="such as `asr tts`")
    add("--name", metavar="NAME", help="what to call that machine (default: its host name)")
    add("--address", metavar="HOST[:PORT]", help="this machine's, as the other reaches it")

    add = command("join", "run services for another machine", flags).add_argument
    add("invitation", nargs="?", metavar="INVITATION", help="from `pair`; asked for if left out")

    command("machines", "list the paired machines")
    add = command("unpair", "revoke a machine's key and run its services here").add_argument
    add("name", nargs="?", metavar="NAME", help="needed only if there are several")


def _add_diagnostic_commands(command: _AddCommand, flags: _Parser) -> None:
    command("doctor", "check devices, models and servers, with a fix for each problem", flags)

    add = command("bench", "measure how fast it answers, or what it costs", flags).add_argument
    add(
        "recordings",
        nargs="?",
        type=Path,
        metavar="FOLDER",
        help="one request a file (default: synthesised speech)",
    )
    add(
        "-n",
        "--turns",
        type=_count,
        metavar="N",
        help="how many turns (default: each recording once)",
    )
    add("--system", action="store_true", help="bus hop, start time, idle CPU and memory instead")
