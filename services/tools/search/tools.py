"""Starts a search. It is the one tool that sends the user's words off the machine."""

from collections.abc import Callable

from schemas import jobs
from schemas.base import Value
from services.runtime.hosts import Route
from services.runtime.settings import Settings
from services.text.patterns import pattern
from services.tools.jobs import new_job
from services.tools.non_answers import is_non_answer, may_be_a_remark
from services.tools.search.queries import (
    Search,
    bare_question,
    is_empty,
    is_private,
    is_question,
    may_be_private,
)
from services.tools.search.reader import CUE, is_about_own_data, read
from services.tools.state import State
from services.tools.tool import Ask, Outcome, Reading, Request, Tool

_NO_QUERY = pattern(
    r"\W*(?:(?:no|not|nothing|don't|never|stop|forget|wait|sorry|later|I|it|that|we|(?:good)?bye|"
    r"good (?:night|morning|evening)|(?:can|could|would) you|"
    r"\w+ (?:me|it|that|the|my|on|off|not))\b)"
)


class Searching(Value):
    """The search has started. Its answer is announced when the job finishes."""

    searching_for: str


def run(search: Search, state: State) -> Outcome[Searching]:
    given = not is_empty(search.query)
    query = search.query.strip() if given else _previous_question(state)
    # Checked here and not by the reader, so that it holds for a model's call too.
    if may_be_private(query) and not state.confirmed:
        raise _offer(query)
    return Outcome(
        "I'll look that up." if given else f"I'll look that up: {query}.",
        Searching(searching_for=query),
        doing=_doing(query),
        save=[new_job(jobs.Search(query=query), state)],
    )


def _doing(query: str) -> str:
    return f"search the web for {query}"


def _offer(query: str) -> Ask:
    limit = "I can't see your own data. " if is_private(query) else ""
    return Ask(f"{limit}Should I {_doing(query)}?", options=[(_doing(query), Search(query=query))])


def _previous_question(state: State) -> str:
    """Return the question that "look it up" refers to. If that is unclear, ask the user."""
    is_latest = True
    for turns in state.recent:
        results = [result for turn in turns for result in turn.calls]
        if searches := [result for result in results if result.call.tool == "search"]:
            sent = (searches[-1].result or {}).get("searching_for")
            text = str(sent or searches[-1].call.arguments.get("query", ""))
            is_plain = bool(sent)
        elif turns[0].role != "user" or any(result.result for result in results):
            is_latest = False  # the turn was an order, or a tool has already answered it
            continue
        else:
            text = bare_question(turns[0].text)
            is_plain = is_question(text)
        if is_empty(text) or is_non_answer(text):
            continue
        if (is_plain and is_latest) or state.confirmed:
            return text
        raise _offer(text)
    raise Ask("What would you like me to look up?", field="query")


def answer(search: Search, field: str, reply: Request) -> Reading | None:
    """Read the reply to "What would you like me to look up?", which is a question or a topic.

    A refusal or another request is no answer. A reply that may be a remark is sent only on a yes.
    """
    query = bare_question(reply.text)
    is_other_talk = _NO_QUERY.match(query) or is_about_own_data(reply)
    if is_non_answer(reply.text) or is_empty(query) or (is_other_talk and not is_question(query)):
        return None
    return Reading([Search(query=query)], sure=is_question(query) or not may_be_a_remark(query))


def _route(setting: str, taken: Callable[[Settings], object]) -> Route:
    what = "Your search words, only when you ask for a search"
    return Route("background", setting, what, taken, only_for_a_search=True)


TOOLS = [
    Tool(
        name="search",
        arguments=Search,
        result=Searching,
        effect="sends",
        examples=("Look up the euro rate.", "How fast do cheetahs run? Could you search?"),
        cue=CUE,
        read=read,
        run=run,
        answer=answer,
        ability="search the web",
        routes=(
            _route("serper_url", lambda it: it.serper_api_key),
            _route("searxng_url", lambda it: not it.serper_api_key),
            _route("wikipedia_url", lambda it: not it.serper_api_key and not it.searxng_url),
        ),
        worker="services.tools.search.answer:SearchWorker",
    )
]
