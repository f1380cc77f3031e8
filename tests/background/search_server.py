"""Serper, SearXNG and Wikipedia on one loopback port, as strict as their published contracts.

with SearchServer() as server:
    settings = Settings(**server.settings("serper"))
    server.fail_next(429, retry_after="1")
"""

import json
import re
import threading
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from email.message import Message
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

KEY = "test-serper-key"
USER_AGENT = re.compile(r"\S+/\S+ (\(.*(https?://|@).+\) )?\S+/\S+")
MAX_HOLD_S = 120


@dataclass(frozen=True)
class Page:
    title: str
    url: str
    snippet: str  # what a web search shows
    article: str = ""  # the whole text, for Wikipedia


_TIMES = (
    "Typical human reaction times are about 170 ms for auditory cues, 250 ms for visual cues "
    "and 150 ms for tactile cues."
)
PAGES = (
    Page(
        "Reaction time",
        "https://www.example.org/reaction-time",
        _TIMES,
        "Reaction time is the delay between a stimulus and the response to it. It has been studied "
        "since the 1860s.\n\n== History ==\nAstronomers noticed in 1796 that observers differ.\n"
        + "Early instruments were driven by falling weights. " * 40
        + f"\n\n== Senses ==\n{_TIMES} Practice shortens all of them.",
    ),
    Page(
        "Lisbon",
        "https://travel.example.com/lisbon",
        "Lisbon is the capital of Portugal. Its population was 545,796 in 2021.",
    ),
)


@dataclass
class Request:
    method: str
    path: str
    fields: dict
    headers: Message
    at: float = field(default_factory=time.monotonic)


class SearchServer:
    def __init__(self, pages=PAGES):
        self.pages = list(pages)
        self.requests = []
        self.credits = 2500  # Serper's
        self.json_enabled = True  # SearXNG's; off in a new instance
        self.unresponsive_engines = []  # SearXNG's
        self.open = threading.Event()  # clear it to hold every reply back
        self.open.set()
        self._scripted = deque()
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.answer = self._answer
        self.url = f"http://127.0.0.1:{self._http.server_port}"

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.open.set()
        self._http.shutdown()
        self._http.server_close()

    def settings(self, engine):
        return {
            "serper": {"serper_url": self.url, "serper_api_key": KEY},
            "searxng": {"searxng_url": self.url},
            "wikipedia": {"wikipedia_url": self.url},
        }[engine]

    def fail_next(self, status, body=None, retry_after=None, times=1):
        """`body` is JSON, or bytes to be sent as they are."""
        headers = {"Retry-After": retry_after} if retry_after else {}
        body = {"message": "Failed.", "statusCode": status} if body is None else body
        self._scripted += [(status, body, headers)] * times

    def _answer(self, request):
        self.requests.append(request)
        self.open.wait(MAX_HOLD_S)
        if self._scripted:
            return self._scripted.popleft()
        routes = {
            ("POST", "/search"): self._serper,
            ("GET", "/search"): self._searxng,
            ("GET", "/w/api.php"): self._wikipedia,
        }
        route = routes.get((request.method, request.path), lambda _: (404, b"Not found"))
        return *route(request), {}

    def _serper(self, request):
        def error(status, message):
            return status, {"message": message, "statusCode": status}

        if request.headers["X-API-KEY"] != KEY:
            return error(403, "Unauthorized.")
        if not request.fields.get("q"):
            return error(400, "Missing query parameter")
        if not self.credits:
            return error(400, "Not enough credits")
        self.credits -= 1
        pages = self._by_any_word(request.fields["q"])[: request.fields.get("num", 10)]
        organic = [{"title": p.title, "link": p.url, "snippet": p.snippet} for p in pages]
        return 200, {"organic": organic} if organic else {}

    def _searxng(self, request):
        if request.fields.get("format") != "json":
            return 200, b"<!DOCTYPE html><title>SearXNG</title>"
        if not self.json_enabled:
            return 403, b"<!DOCTYPE html><title>403 Forbidden</title>"
        if not (query := request.fields.get("q")):
            return 400, {"error": "No query"}
        pages = [] if self.unresponsive_engines else self._by_any_word(query)
        return 200, {
            "query": query,
            "results": [{"title": p.title, "url": p.url, "content": p.snippet} for p in pages],
            "unresponsive_engines": self.unresponsive_engines,
            **{name: [] for name in ("answers", "corrections", "infoboxes", "suggestions")},
        }

    def _wikipedia(self, request):
        fields = request.fields
        if not USER_AGENT.fullmatch(request.headers["User-Agent"] or ""):
            return 403, b"Please set a user-agent."
        if (fields.get("action"), fields.get("format")) != ("query", "json"):
            return 200, b"<!DOCTYPE html><title>MediaWiki API</title>"
        if fields.get("prop") == "extracts":
            return 200, {"query": {"pages": self._extracts(fields)}}
        if fields.get("list") != "search" or not 0 < len(fields.get("srsearch", "")) <= 300:
            return 200, {"error": {"code": "missingparam", "info": "Set srsearch."}}
        alternatives = [_words(part) for part in fields["srsearch"].split(" OR ")]
        hits = [
            {
                "title": page.title,
                "snippet": f'<span class="searchmatch">{escape(page.snippet)}</span>',
                "timestamp": "2026-01-01T00:00:00Z",
            }
            for page in self.pages
            if any(words <= _words(_whole(page)) for words in alternatives)
        ]
        return 200, {"query": {"search": hits[: int(fields.get("srlimit", 10))]}}

    def _extracts(self, fields):
        """Only the first of several titles gets a whole article."""
        title = fields.get("titles", "").split("|")[0]
        texts = [page.article or page.snippet for page in self.pages if page.title == title]
        page = {"title": title, "missing": True}
        if texts:
            text = texts[0] if "explaintext" in fields else f"<p>{escape(texts[0])}</p>"
            page = {"title": title, "extract": text.split("==")[0] if "exintro" in fields else text}
        return [page] if fields.get("formatversion") == "2" else {"1": page}

    def _by_any_word(self, query):
        asked = {word for word in _words(query) if len(word) > 3}
        return [page for page in self.pages if asked & _words(f"{page.title} {page.snippet}")]


def _whole(page):
    return f"{page.title} {page.snippet} {page.article}"


def _words(text):
    return set(re.findall(r"\w+", text.lower()))


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self._reply(dict(parse_qsl(urlsplit(self.path).query)))

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self._reply(json.loads(body) if self.headers["Content-Type"] == "application/json" else {})

    def _reply(self, fields):
        request = Request(self.command, urlsplit(self.path).path, fields, self.headers)
        status, body, headers = self.server.answer(request)
        kind = "text/html" if isinstance(body, bytes) else "application/json"
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        with suppress(ConnectionError):  # the client may have given up
            self.send_response(status)
            for name, value in {
                "Content-Type": kind,
                "Content-Length": len(data),
                **headers,
            }.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(data)

    def log_message(self, *_):
        pass
