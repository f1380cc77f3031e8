"""Clients for Serper, SearXNG and Wikipedia. Each returns pages of raw text, best first."""

import asyncio
import logging
import re
from abc import ABC, abstractmethod
from urllib.parse import quote, urlencode, urlsplit

from pydantic import BaseModel, Field, OnErrorOmit, SecretStr

from schemas.conversation import Source
from schemas.usage import Usage, UsageReported
from services.runtime.service import Publish
from services.runtime.settings import Settings
from services.text.prose import keywords
from services.tools.jobs import JobError
from services.tools.search.endpoint import Endpoint, user_agent

log = logging.getLogger(__name__)

WEB_RESULTS = 8
ARTICLES = 3  # as many as Wikimedia lets a client fetch at once
MAX_KEYWORDS = 12  # Wikipedia refuses a query of over 300 characters
_LINK = re.compile(r"https?://\S{1,2000}")


def _first_link(*candidates: str | None) -> str | None:
    return next((it for it in candidates if it and _LINK.fullmatch(it)), None)


def _without_login(url: str) -> str:
    """Remove any user name and password, because links are shown and recorded."""
    return re.sub(r"(?<=://)[^/]*@", "", url)


class Engine(ABC):
    name: str

    def __init__(self, publish: Publish) -> None:
        self._publish = publish

    async def search(self, question: str) -> list[Source]:
        pages = await self._pages(question)
        self._publish(UsageReported(usage=Usage(name=self.name.lower(), searches=1)))
        return [page for page in pages if _LINK.fullmatch(page.url)]

    def credit(self, source: Source) -> str:
        """The site's name, to be spoken: "bbc" for www.bbc.co.uk."""
        try:
            *names, ending = (urlsplit(source.url).hostname or "").split(".")
        except ValueError:
            return "the web"
        if len(ending) == 2 and names[1:] and names[-1] in ("co", "com", "org", "ac", "gov"):
            names.pop()
        if not names or ending.isdigit():
            return "the web"
        return names[-1].upper() if len(names[-1]) <= 3 else names[-1].replace("-", " ").title()

    @abstractmethod
    async def _pages(self, question: str) -> list[Source]: ...


class _SerperItem(BaseModel):
    title: str | None = None
    link: str | None = None
    answer: str | None = Field(default=None, coerce_numbers_to_str=True)
    snippet: str | None = None
    description: str | None = None
    attributes: dict[str, object] | None = None

    def page(self, default_url: str) -> Source:
        facts = (f"{name}: {value}" for name, value in (self.attributes or {}).items())
        answer = self.answer and ": ".join(filter(None, (self.title, self.answer)))
        text = "\n".join(filter(None, (answer, self.snippet, self.description, *facts)))
        return Source(title=self.title or "", url=self.link or default_url, text=text)


class _SerperReply(BaseModel):
    answer_box: _SerperItem | None = Field(default=None, alias="answerBox")
    knowledge_graph: _SerperItem | None = Field(default=None, alias="knowledgeGraph")
    organic: list[_SerperItem] | None = None


class Serper(Engine):
    name = "Serper"

    def __init__(self, url: str, key: SecretStr, publish: Publish) -> None:
        super().__init__(publish)
        fixes = {400: "The account may be out of credits.", 403: "Check serper_api_key."}
        self._endpoint = Endpoint(self.name, f"{url}/search", "serper_url", fixes)
        self._headers = {b"X-API-KEY": key.get_secret_value().encode()}

    async def _pages(self, question: str) -> list[Source]:
        body = {"q": question, "num": WEB_RESULTS}
        reply = await self._endpoint.fetch(_SerperReply, "POST", json=body, headers=self._headers)
        items = (reply.answer_box, reply.knowledge_graph, *(reply.organic or [])[:WEB_RESULTS])
        google = f"https://www.google.com/search?{urlencode({'q': question})}"
        return [item.page(google) for item in items if item]


class _SearxngItem(BaseModel):
    title: str | None = None
    url: str | None = None
    content: str | None = None


class _Weather(BaseModel):
    summary: str


class _Translation(BaseModel):
    text: str


class _SearxngAnswer(BaseModel):
    url: str | None = None
    answer: str | None = Field(default=None, coerce_numbers_to_str=True)
    current: _Weather | None = None
    translations: list[_Translation] = []

    @property
    def text(self) -> str:
        parts = (self.answer, self.current.summary if self.current else None)
        return "\n".join(filter(None, (*parts, *(it.text for it in self.translations))))


class _Attribute(BaseModel):
    label: str
    value: str = Field(coerce_numbers_to_str=True)


class _Infobox(BaseModel):
    infobox: str  # its title
    id: str | None = None
    content: str | None = None
    attributes: list[OnErrorOmit[_Attribute]] | None = None
    urls: list[OnErrorOmit[_SearxngItem]] | None = None

    def page(self, default_url: str) -> Source:
        facts = (f"{it.label}: {it.value}" for it in self.attributes or ())
        text = "\n".join(filter(None, (self.content, *facts)))
        url = _first_link(self.id, *(it.url for it in self.urls or ())) or default_url
        return Source(title=self.infobox, url=url, text=text)


class _SearxngReply(BaseModel):
    results: list[_SearxngItem]
    # Each engine shapes these its own way, and an odd one must not lose us the results.
    answers: list[OnErrorOmit[_SearxngAnswer | str]] = []  # older versions send bare text
    infoboxes: list[OnErrorOmit[_Infobox]] = []
    unresponsive_engines: list[object] = []


class Searxng(Engine):
    name = "SearXNG"

    def __init__(self, url: str, publish: Publish) -> None:
        super().__init__(publish)
        fixes = {
            403: "Add json to search.formats in its settings.yml.",
            429: "Its limiter allows few JSON requests: use an instance of your own without it.",
        }
        url = f"{url.removesuffix('/search')}/search"
        self._endpoint = Endpoint(self.name, url, "searxng_url", fixes)
        self._url = _without_login(url)

    async def _pages(self, question: str) -> list[Source]:
        query = {"q": question, "format": "json"}
        reply = await self._endpoint.fetch(_SearxngReply, "GET", params=query)
        here = f"{self._url}?{urlencode({'q': question})}"
        answers = (_SearxngAnswer(answer=it) if isinstance(it, str) else it for it in reply.answers)
        direct = [
            *(
                Source(title=question, url=_first_link(it.url) or here, text=it.text)
                for it in answers
            ),
            *(infobox.page(here) for infobox in reply.infoboxes),
        ]
        pages = [page for page in direct if page.text][:WEB_RESULTS] + [
            Source(title=item.title or "", url=item.url or "", text=item.content or "")
            for item in reply.results[:WEB_RESULTS]
        ]
        if not pages and reply.unresponsive_engines:
            cause = "got no answer from its engines. Its /stats page should say why."
            raise self._endpoint.failure("isn't working just now", cause)
        return pages


class _Article(BaseModel):
    title: str
    snippet: str = ""
    extract: str = ""


class _WikiQuery(BaseModel):
    search: list[_Article] = []
    pages: list[_Article] = []


class _WikiError(BaseModel):
    code: str


class _WikiReply(BaseModel):
    query: _WikiQuery = _WikiQuery()
    error: _WikiError | None = None


class Wikipedia(Engine):
    name = "Wikipedia"

    def __init__(self, url: str, contact: str | None, publish: Publish) -> None:
        super().__init__(publish)
        self._url = _without_login(url)
        self._headers = {b"User-Agent": user_agent(contact and contact.strip()).encode()}
        fixes = {403: "It may have blocked this address: set serper_api_key or searxng_url."}
        if not contact:
            fix = "Set wikipedia_contact to your email address or web page, and it allows more."
            fixes = {403: f"{fix} Or set serper_api_key or searxng_url.", 429: fix}
        self._endpoint = Endpoint(self.name, f"{url}/w/api.php", "wikipedia_url", fixes)

    def credit(self, source: Source) -> str:
        return self.name

    async def _pages(self, question: str) -> list[Source]:
        """Search for all the keywords first, and for any of them if no article has them all."""
        words = keywords(question)[:MAX_KEYWORDS] or [question]
        for query in dict.fromkeys((" ".join(words), " OR ".join(words))):
            found = await self._query(list="search", srsearch=query, srlimit=ARTICLES)
            if found.search:
                return await asyncio.gather(*map(self._read, found.search[:ARTICLES]))
        return []

    async def _read(self, hit: _Article) -> Source:
        """Fetch the whole article, because figures are seldom in its introduction.

        The API returns only one full article per request.
        """
        try:
            found = await self._query(prop="extracts", explaintext=1, titles=hit.title)
            text = "".join(page.extract for page in found.pages)
        except JobError as failure:
            log.warning("using the snippet instead of the article: %s", failure)
            text = ""
        url = f"{self._url}/wiki/{quote(hit.title.replace(' ', '_'))}"
        return Source(title=hit.title, url=url, text=text or hit.snippet)

    async def _query(self, **fields: str | int) -> _WikiQuery:
        query = {"action": "query", "format": "json", "formatversion": 2, **fields}
        reply = await self._endpoint.fetch(_WikiReply, "GET", params=query, headers=self._headers)
        if reply.error:
            cause = f"answered {reply.error.code[:60]!r}. Ask again later, or in fewer words."
            raise self._endpoint.failure("turned me away", cause)
        return reply.query


def choose_engine(settings: Settings, publish: Publish) -> Engine:
    if settings.serper_api_key:
        return Serper(settings.serper_url, settings.serper_api_key, publish)
    if settings.searxng_url:
        return Searxng(settings.searxng_url, publish)
    return Wikipedia(settings.wikipedia_url, settings.wikipedia_contact, publish)
