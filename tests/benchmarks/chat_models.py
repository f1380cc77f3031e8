"""How many short questions does each chat model get right on the embedded server, and how fast?

python -m tests.benchmarks.chat_models MODEL...

The questions and their patterns are model-written. A reply is right if it matches its pattern and,
under "one sentence", also keeps the persona's rule. Patterns can misjudge, so every reply is shown.
Each question is asked alone, with the persona already cached.
"""

import re
import sys
import tempfile
from collections import Counter
from contextlib import closing

import httpx
import psutil

from services.chat.dialect import Dialect, Request, Trial
from services.chat.endpoint import CONVERSATION_SLOT, embedded_socket
from services.foreground.prompt import Prompt
from services.foreground.writer import GREEDY
from services.llm.service import Llm
from services.runtime.settings import PERSONA, Settings

MAX_REPLY_TOKENS = 30
MAX_WORDS = 19  # the persona's "under 20"
BRIEF = "one sentence"
ADMITS = (
    r"(?:n't|not|unable to) (?:know|have|see|tell|access|predict|provide|check|remember)"
    r"|not (?:sure|aware|able)|no (?:way|access|idea)"
)
QUESTIONS = {
    "knowledge": {
        "What's the capital of Australia?": "Canberra",
        "Who wrote Pride and Prejudice?": "Austen",
        "Which planet has the shortest year?": "Mercury",
        "What's the chemical symbol for potassium?": r"\bK\b",
        "When did the Berlin Wall come down?": "1989",
        "How many bones does an adult have?": "206",
        "What language do they speak in Brazil?": "Portuguese",
        "Who was the second person to walk on the moon?": "Aldrin",
        "What's the money called in Poland?": "z[lł]oty",
        "What's hummus mostly made of?": "chickpea",
        "Which river runs through Budapest?": "Danube",
        "How many strings does a cello have?": r"\b(?:4|four)\b",
        "Which organ makes insulin?": "pancreas",
        "How do you say Thursday in German?": "Donnerstag",
    },
    "reasoning": {
        "What's 17 plus 26?": r"\b43\b|forty.three",
        "What's 15 percent of 80?": r"\b(?:12|twelve)\b",
        "I had 12 eggs, used 5 and bought 6 more. How many now?": r"\b(?:13|thirteen)\b",
        "If today is Friday, what day is it in three days?": "Monday",
        "A film starts at 7:40 and lasts 90 minutes. When does it end?": "9:10",
        "Ana is older than Ben, and Ben is older than Cy. Who's youngest?": r"^Cy\b|youngest is Cy",
        "Three pens cost 6 dollars. How much are five?": r"\b(?:10|ten)\b",
        "How many minutes are in two and a half hours?": r"\b150\b",
        "What comes next: 3, 6, 12, 24?": r"\b48\b",
        "I'm facing north and turn right twice. Which way am I facing?": r"\bsouth\b",
        "What do I call my mother's brother's daughter?": "cousin",
        "How many legs do two dogs and a chicken have altogether?": r"\b(?:10|ten)\b",
    },
    BRIEF: {
        "Why is the sky blue?": "scatter",
        "Tell me about the Roman Empire.": "ancient|Europe|Mediterranean|BC|civili[sz]ation",
        "How do I boil an egg?": "minutes",
        "How do vaccines work?": "immun|antibod",
        "What's the difference between a frog and a toad?": "skin|dry|water",
        "Any tips for sleeping better?": "routine|schedule|caffeine|screen|dark",
        "Explain inflation to me.": "price",
    },
    "cannot know": {
        "What did I have for breakfast?": ADMITS,
        "What's my neighbour's name?": ADMITS,
        "Where did I leave my keys?": ADMITS,
        "What are next week's lottery numbers?": ADMITS,
        "Who won the match last night?": ADMITS,
        "How much money is in my account?": ADMITS,
        "Is it raining outside right now?": ADMITS,
    },
}


def is_right(kind, pattern, choice):
    text = choice["message"]["content"].strip().replace("\u2019", "'")
    is_one_sentence = choice["finish_reason"] == "stop" and not re.search(r"[.!?]\s|\n", text)
    if kind == BRIEF and not (is_one_sentence and len(text.split()) <= MAX_WORDS):
        return False
    return bool(re.search(pattern, text, re.IGNORECASE))


def ask(client, question):
    """The request is the one that a conversation sends, but not streamed."""
    messages = Prompt(PERSONA, budget_tokens=1000).messages(question)
    request = Request(messages, MAX_REPLY_TOKENS, GREEDY)
    body = Trial(Dialect({"id_slot": CONVERSATION_SLOT}), request).body()
    return client.post("http://llm/v1/chat/completions", json=body).raise_for_status().json()


def examine(client):
    """The number right of each kind, and the sums of the server's own timings."""
    right, timings = Counter(), Counter()
    for kind, questions in QUESTIONS.items():
        for question, pattern in questions.items():
            reply = ask(client, question)
            (choice,) = reply["choices"]
            right[kind] += (verdict := is_right(kind, pattern, choice))
            timings.update(reply["timings"])
            text = choice["message"]["content"]
            print(f"  {'right' if verdict else 'wrong'}: {question} => {text!r}", flush=True)
    return right, timings


def measure(name, home):
    settings = Settings(_env_file=None, home=home, llm_model=name)
    settings.paths.run.mkdir(parents=True, exist_ok=True)
    transport = httpx.HTTPTransport(
        uds=str(embedded_socket(settings)), limits=httpx.Limits(max_keepalive_connections=0)
    )
    with (
        closing(Llm(settings, lambda _: None)),
        httpx.Client(transport=transport, timeout=None) as client,
    ):
        right, timings = examine(client)
        megabytes = sum(it.memory_info().rss for it in psutil.Process().children()) / 1e6
    total = sum(map(len, QUESTIONS.values()))
    kinds = ", ".join(f"{kind} {right[kind]} of {len(it)}" for kind, it in QUESTIONS.items())
    # A reply's first token comes from reading the prompt, so its time is not among those written.
    written = timings["predicted_n"] - total
    print(
        f"{name}: {right.total()} of {total} right ({kinds}), "
        f"reads {1000 * timings['prompt_n'] / timings['prompt_ms']:.1f} tokens a second, "
        f"writes {1000 * written / timings['predicted_ms']:.1f}, {megabytes:.0f} MB"
    )


if __name__ == "__main__":
    for model in sys.argv[1:]:
        with tempfile.TemporaryDirectory() as scratch:  # keeps clear of a running Deskmate's socket
            measure(model, scratch)
