"""Answers for `ChatServer` that refuse and reason as real servers are reported to."""

from tests.chat_server import DONE, delta, saying

ANSWER = "Light scatters."
THOUGHT = ["Hm, "] * 400


def error(status, message):
    return status, {"error": {"message": message}}


def has_calls(request):
    return any(it["role"] == "tool" or "tool_calls" in it for it in request["messages"])


def capped(request, events):
    """Each event is a token."""
    cap = request.get("max_tokens") or request["max_completion_tokens"]
    return [*events[:cap], delta("length" if len(events) > cap else "stop"), DONE]


def gpt_5(request):
    for name in ("chat_template_kwargs", "max_tokens", "temperature"):
        if name in request:
            return error(400, f"Unsupported parameter: '{name}'.")
    if (effort := request.get("reasoning_effort")) == "none":
        return error(400, "Unsupported value: 'reasoning_effort' does not support 'none'.")
    if request["max_completion_tokens"] < (16 if effort else 500):
        return error(400, "max_tokens or model output limit was reached.")
    return capped(request, [*(delta() for _ in THOUGHT), delta(content=ANSWER)])


def gpt_oss(request):
    if request.get("reasoning_effort") in ("none", "minimal"):
        return error(400, "`reasoning_effort` must be one of `low`, `medium`, or `high`")
    return capped(request, [*(delta(reasoning=it) for it in THOUGHT), delta(content=ANSWER)])


def gemini(request):
    if request.get("reasoning_effort") == "none":
        return error(400, "Request contains an invalid argument.")
    return saying(ANSWER)


def qwen3_on_ollama(request):
    pieces = [*THOUGHT, "</", "think>", "\n\n", ANSWER]
    return capped(request, [delta(content=it) for it in pieces])


def without_tools(status, message):
    def answer(request):
        return (
            error(status, message) if "tools" in request or has_calls(request) else plain(request)
        )

    return answer


def refusing(*names):
    """It never says what is wrong."""
    return lambda request: error(400, "Bad request") if request.keys() & names else plain(request)


def plain(_):
    return saying(ANSWER)


DIALECTS = {
    "gpt-5": gpt_5,
    "gpt-oss": gpt_oss,
    "gemini": gemini,
    "qwen3 on ollama": qwen3_on_ollama,
    "openrouter": without_tools(404, "No endpoints found that support tool use."),
    "deepinfra": without_tools(405, "Method not allowed"),
    "llama-server without jinja": without_tools(500, "tools param requires --jinja flag"),
    "terse": refusing("stream_options", "temperature", "max_tokens"),
}
