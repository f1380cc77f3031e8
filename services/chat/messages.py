"""The messages of a prompt: their size, and the forms that every chat template takes."""

from collections.abc import Iterable, Sequence
from typing import Any, Literal, NotRequired, TypedDict

BYTES_PER_TOKEN = 3.6  # English runs at about 4.3, so budgets err on the safe side
TOKENS_PER_MESSAGE = 5


class Message(TypedDict):
    role: Literal["system", "user", "assistant", "tool"]
    content: str
    tool_calls: NotRequired[Sequence[dict[str, Any]]]
    tool_call_id: NotRequired[str]


def estimate_tokens(messages: Sequence[Message]) -> int:
    size = sum(len(f"{it['content']}{it.get('tool_calls', '')}".encode()) for it in messages)
    return round(size / BYTES_PER_TOKEN) + TOKENS_PER_MESSAGE * len(messages)


def alternating(messages: Iterable[Message]) -> list[Message]:
    """Some templates refuse two messages in a row from one side."""
    joined: list[Message] = []
    for message in messages:
        if joined and joined[-1]["role"] == message["role"] != "tool":
            content = f"{joined[-1]['content']} {message['content']}"
            joined[-1] = joined[-1] | message | {"content": content}
        else:
            joined.append(message)
    return joined


def without_calls(messages: Iterable[Message]) -> list[Message]:
    """Rewrites tool calls for a server that does not accept them.

    Each result becomes a note in a user message, where the model will not imitate its form.
    """
    plain: list[Message] = []
    names: dict[str, str] = {}
    for message in messages:
        names |= {call["id"]: call["function"]["name"] for call in message.get("tool_calls", ())}
        if message["role"] == "tool":
            note = f"(Result of {names[message['tool_call_id']]}: {message['content']})"
            plain.append(Message(role="user", content=note))
        elif message["content"] or "tool_calls" not in message:
            plain.append(Message(role=message["role"], content=message["content"]))
    return alternating(plain)
