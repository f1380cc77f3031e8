"""Does any parser's time grow faster than its input? Exits with 1 if so.

python -m tests.benchmarks.parsers

Each is given runs of every awkward piece, and of every pair of them, at two lengths.
"""

import itertools
import json
import sys
import time
from contextlib import suppress

import msgpack

from schemas.codec import decode
from schemas.conversation import Turn
from services.broker.turn_taking import words
from services.chat.errors import ChatError
from services.chat.reasoning import Answer
from services.chat.speakable import Speakable
from services.chat.stream import ChatStream
from services.link import wire
from services.link.invitation import Invitation
from services.omni import protocol
from services.storage.pairing import PairingError
from services.text.quantities import quantities
from services.text.times import find_mentions
from services.tts.normaliser import TextNormaliser
from services.web.connection import read_message

SHORT, LONG = 1000, 10_000  # characters
MAX_GROWTH = 30  # 10 is linear, and 100 quadratic
TOO_QUICK_TO_TELL_S = 0.002
PIECES = (*" a1.,{[<\n", "one ", "hour ", "<think>", "```", "startjoin", "no ")
REFUSALS = (ValueError, ChatError, PairingError, protocol.GatewayError)


def streamed(text, feed):
    for start in range(0, len(text), 4):
        feed(text[start : start + 4])


def reply_stream(text):
    stream, answer = ChatStream(), Answer("unknown")

    def feed(piece):
        answer.feed(stream.feed(json.dumps({"choices": [{"delta": {"content": piece}}]})))

    streamed(text, feed)
    answer.finish(is_whole=True)


def times(text):
    find_mentions.cache_clear()  # or only the first of several repeats would be timed
    find_mentions(text)


def fed_to(kind):
    def parse(text):
        parser = kind()
        streamed(text, parser.feed)
        parser.finish()

    return parse


PARSERS = {
    "events and recordings": lambda text: decode(msgpack.packb({"event": {"type": text}})),
    "conversation files": lambda text: Turn.model_validate_json(f'{{"text":{text}'),
    "link notes": lambda text: wire.parse_control(
        [f'{{"note":"orders","settings":{text}'.encode()]
    ),
    "omni": lambda text: protocol.read(json.dumps({"type": "", "audio": text})).samples,
    "page messages": lambda text: read_message(f'{{"type":{text}'.encode()),
    "invitations": Invitation.parse,
    "the reply stream": reply_stream,
    "reasoning and tool calls": fed_to(Speakable),
    "clauses": fed_to(TextNormaliser),
    "times": times,
    "quantities": quantities,
    "turn-taking words": lambda text: (words.dangles(text), words.is_stop(text)),
}


def seconds(parse, unit, length):
    text, began = unit * (length // len(unit)), time.process_time()
    with suppress(*REFUSALS):
        parse(text)
    return time.process_time() - began


def growth(parse, unit, repeats=1):
    short_s, long_s = (min(seconds(parse, unit, n) for _ in range(repeats)) for n in (SHORT, LONG))
    ratio = long_s / short_s if long_s > TOO_QUICK_TO_TELL_S else 0
    return growth(parse, unit, 3) if ratio > MAX_GROWTH and repeats == 1 else (ratio, long_s, unit)


def main():
    units = [*PIECES, *map("".join, itertools.combinations(PIECES, 2))]
    steepest = 0
    for name, parse in PARSERS.items():
        results = [growth(parse, unit) for unit in units]
        ratio, _, unit = max(results)
        slowest_ms = 1000 * max(long_s for _, long_s, _ in results)
        steep = f", at worst {ratio:.0f} times as long, on {unit!r}" if ratio else ""
        print(f"{name:26}{slowest_ms:7.1f} ms{steep}", flush=True)
        steepest = max(steepest, ratio)
    sys.exit(steepest > MAX_GROWTH)


if __name__ == "__main__":
    main()
