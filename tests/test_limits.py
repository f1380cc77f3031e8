"""Keeps the numbers in docs/reference/limits.md equal to the constants that enforce them."""

import re
from pathlib import Path

from schemas import base, codec, facts, hearing
from services.asr import phrases
from services.audio import player
from services.audio.frames import frames
from services.broker import conversation
from services.broker.tables.jobs import MAX_DRAWINGS
from services.broker.turn_taking import typed_queue
from services.chat import stream
from services.foreground import clauses, writer
from services.runtime import bus
from services.text.times import parsing
from services.tools import jobs, limits
from services.tools.charts import evidence, table
from services.tools.search import endpoint
from services.web import server
from services.web.service import MAX_PAGES
from services.web.settings import proposal

PAGE = Path(__file__).parents[1] / "docs/reference/limits.md"
KIB, MIB = 2**10, 2**20

# Each row's numbers, in the page's order and units.
NUMBERS = {
    "A typed turn": [hearing.MAX_TYPED_CHARACTERS],
    "A turn searched for requests": [base.MAX_TEXT_LENGTH, clauses.MAX_CLAUSES],
    "Waiting turns from `say`": [typed_queue.MAX_WAITING],
    "Triggers, timers included": [limits.MAX_TRIGGERS],
    "A timer": [parsing.MIN_DURATION_S, parsing.MAX_DURATION_S / parsing.YEAR_S],
    "Facts": [facts.MAX_FACTS, facts.MAX_FACT_LENGTH],
    "Searches and charts in progress": [jobs.MAX_JOBS],
    "A search request": [
        endpoint.REPLY_TIMEOUT_S,
        endpoint.MAX_REPLY_BYTES / MIB,
        len(endpoint.RETRIES.waits_s) + 1,
    ],
    "Charts": [MAX_DRAWINGS, table.MAX_ROWS, evidence.MAX_EVIDENCE_LENGTH],
    "A chat server's reply": [stream.MAX_REPLY_LENGTH, writer.MAX_ROUNDS, writer.MAX_CALLS],
    "Speech waiting to be played": [player.MAX_WAITING / frames(60)],
    "Speech waiting to be interpreted": [phrases.MAX_BACKLOG / hearing.SPEECH_RATE / 60],
    "Open pages": [MAX_PAGES, conversation.HISTORY_TURNS, conversation.HISTORY_CHARACTERS],
    "A value in the page's settings": [proposal.MAX_CHARACTERS],
    "A message from the page": [server.MAX_MESSAGE_BYTES / KIB],
    "An event": [codec.MAX_MESSAGE_BYTES / MIB],
    "Events waiting for one subscriber": [bus.QUEUE_LIMIT],
}


def test_every_number_on_the_page_is_the_codes():
    _header, *rows = re.findall(r"(?m)^\| (.+?) \| (.+) \|$", PAGE.read_text())
    stated = {
        what: [int(it.replace(",", "")) for it in re.findall(r"\d[\d,]*", limit)]
        for what, limit in rows
    }
    assert stated == NUMBERS
