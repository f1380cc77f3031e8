"""Classifies a few words for turn-taking: an ending, a backchannel, an echo or a stop request."""

import re
from difflib import SequenceMatcher

from services.text.sentences import split_sentences
from services.text.words import normalise
from services.text.yes_no import YES

# No English sentence ends on these words, except a question that strands its preposition.
_PREPOSITION = re.compile("with|of|for|to|from|at|into|about|without|by")
_NEVER_LAST = re.compile(
    "and|or|but|a|an|the|my|your|our|their|because|if|than|whether|although|unless|"
    "um|uh|er|erm|i'd|i'm|i'll|i've|it's|very|plus"
)
_ASKS_WHICH = re.compile(r"\b(what|who|whom|which|where|how much|how many|how long)\b")
_OPENER = re.compile("what|who|which|where|when|why|how|so|well|now|actually|can|could|please")

_BACKCHANNEL = re.compile(
    rf"(({YES}|yea|yah?|ok(ay)?|k|(all ?|al|w)?ri(ght|te)|sure|true|cool|nice|good|great|"
    r"wow|really|exactly|indeed|interesting|fine|of course|i (see|sea|know)|ic[ey]|got ?(it|cha)|"
    r"(that )?makes sense|that's (right|true)|go on|[aeou]+h*|h+[aeu]+h*|[au]h+[au]+h*|[hm]+|"
    r"u+m+) ?){1,4}"
)
_NOISE = re.compile(r"((u+g+h+|a+r+g+h+|ahem|a+h? ?choo+|oo+f|pf+t*|phew) ?)+")
_STOP = re.compile(
    r"((ok|okay|no|please|just|oh|hey) )*"
    r"((stop( it| that| talking)?|wait|hold on|hang on|(be )?quiet|shut up|(that's )?enough|"
    r"hush|sh+|never ?mind|pause) ?){1,4}(please|now|thanks|thank you|a (second|moment|minute))?"
)
_GO_ON = re.compile(
    r"((ok|okay|sorry|please|yes|yeah|right|now|you can|can you|could you) )*"
    r"(go on|go ahead|continue|carry on|keep (going|talking)|resume|you were saying|"
    r"what were you saying)( please| then| now)?"
)
_STOPS = ".?!\u3002\uff1f\uff01\u0964\u061f"  # also those of Chinese, Hindi and Arabic
ECHO_SHARE = 0.75  # of the letters heard that were also just played, in order


def same(one: str, other: str) -> bool:
    return normalise(one) == normalise(other)


def continued(earlier: str, later: str) -> str:
    """Join two halves of a turn. A question mark that was only a pause becomes a comma."""
    if later and earlier.endswith("?"):
        earlier = f"{earlier[:-1]},"
    return f"{earlier} {later}".strip()


def reads_finished(text: str) -> bool:
    return text.endswith(tuple(_STOPS)) and not text.endswith("...")


def dangles(text: str) -> bool:
    last = normalise(text).rpartition(" ")[2]
    if _PREPOSITION.fullmatch(last):
        sentence = split_sentences(text)[-1]
        return not _ASKS_WHICH.search(normalise(sentence))
    return bool(_NEVER_LAST.fullmatch(last))


def is_opener(text: str) -> bool:
    """One word that more often starts a sentence than is one."""
    return bool(_OPENER.fullmatch(normalise(text)))


def is_noise(text: str) -> bool:
    """A sneeze or a cough, as Whisper spells it."""
    return len(text) < 40 and bool(_NOISE.fullmatch(normalise(text)))


def is_backchannel(text: str) -> bool:
    return len(text) < 40 and bool(_BACKCHANNEL.fullmatch(normalise(text)))


def is_stop(text: str) -> bool:
    return bool(_STOP.fullmatch(normalise(text)))


def is_never_mind(text: str) -> bool:
    return "nevermind" in normalise(text).replace(" ", "")


def is_go_on(text: str) -> bool:
    return bool(_GO_ON.fullmatch(normalise(text)))


def is_echo(text: str, played: str) -> bool:
    heard, played = normalise(text), normalise(played)
    if " " not in heard:
        return heard in played.split()
    runs = SequenceMatcher(None, heard, played, autojunk=False).get_matching_blocks()
    return sum(run.size for run in runs if run.size > 3) >= ECHO_SHARE * len(heard)
