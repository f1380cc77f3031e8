"""Jobs and conversations, written briefly."""

from datetime import UTC, datetime

from schemas.conversation import Source, Turn
from schemas.jobs import Chart, Job, JobRequested, Search
from schemas.tool_calls import Call, CallResult

NOW = datetime(2026, 1, 1, tzinfo=UTC)


def user(text, id="earlier"):
    return Turn(id=id, at=NOW, role="user", text=text)


def assistant(text, **more):
    return Turn(id="reply", at=NOW, role="assistant", text=text, **more)


def confirmed(tool, text):
    return assistant(text, calls=(CallResult(call=Call(tool=tool), said=text, result={}),))


def found(*texts, title="Result"):
    sources = tuple(Source(title=title, url="https://example.org/", text=text) for text in texts)
    return assistant("Here is what I found.", sources=sources)


def job(action, words, turns, id="t1", time_left_s=180, **more):
    return JobRequested(
        job=Job(id=f"{id}-{action.kind}", action=action),
        time_left_s=time_left_s,
        turns=(*turns, user(words, id)),
        **more,
    )


def search_job(query, *turns, **more):
    return job(Search(query=query), "Could you search?", turns, **more)


def chart_job(words, *turns, **more):
    return job(Chart(request=words), words, turns, **more)


def plotted(drawing):
    """Each label's value, or its values if there are several series."""
    rows = zip(drawing.labels, *(series.values for series in drawing.series), strict=True)
    return {label: values[0] if len(values) == 1 else tuple(values) for label, *values in rows}
