"""Is this turn a command? Decided locally, before any chat model hears of it.

The classifier proposes a label, a cue word must bear it out, and code fills the slots.
"""

from collections.abc import Callable
from datetime import datetime
from typing import Any
from zipfile import BadZipFile

from models.store import MENDING, ModelError, Store
from schemas.actions import (
    LONGEST_TEXT,
    Action,
    Cancel,
    Chart,
    Forget,
    ListTriggers,
    Remember,
    Report,
    ResetPosture,
    Timer,
    Watch,
)
from services.foreground.commands.cancels import fill_cancel
from services.foreground.commands.classifier import Classifier
from services.foreground.commands.corpus import TALK
from services.foreground.commands.cues import borne_out
from services.foreground.commands.facts import (
    TOO_LONG,
    fill_forget,
    fill_recall,
    fill_remember,
    plainly_asked,
    takes_back,
)
from services.foreground.commands.languages import fill_translate
from services.foreground.commands.searches import fill_search
from services.foreground.commands.timers import fill_timer
from services.foreground.commands.watches import fill_watch
from services.foreground.commands.wording import (
    NO,
    SENTENCE_END,
    Clarification,
    fluent,
    mended,
    pattern,
    tidy,
)

__all__ = ["Clarification", "Understanding"]

SURE = 0.65  # probability from which a command is carried out
DOUBTFUL = 0.6  # and from which it is asked about
SURE_OUT_OF_CONTEXT = 0.9
STORY_CHARACTERS = 60  # the training examples have about this much before a request
KEPT_CLASSIFIERS = 3  # an upgrade may leave 25 MB behind, but two installs may share the cache
MOST_CHARACTERS = 260  # of a turn that are read: about the 64 tokens that are embedded

_YES = pattern(r"\W*(?:yes|yeah|yep|yup|sure|ok|okay|please|correct|right|do it|go ahead|I do)\b")
_DRAWING = pattern(r"\b(?:chart|graph|plot|as a pie)\b")
_ASKS_ABILITIES = pattern(
    r"\W*(?:(?:hey|hi|so|ok|okay|deskmate)\W+)*(?:help|what (?:else )?(?:can you|are you able to) "
    r"(?:do|help(?: me)? with)(?: for me)?|how can you help(?: me)?)\W*$"
)
_ABILITIES = (  # a small model does not know, and makes things up
    "I can talk, set timers, and tell you when you slouch, someone comes in, or you say a word. "
    "I can also remember facts, count squats, interpret into English, search the web and draw "
    "charts."
)
_OFFERS = {
    "watch": "Do you want me to watch for that?",
    "timer": "Do you want me to set a timer?",
    "cancel": "Do you want me to cancel that?",
    "translate": "Do you want me to start interpreting into English?",
    "search": "Do you want me to search the web for that?",
    "chart": "Do you want me to draw a chart?",
    "remember": "Do you want me to remember that?",
}
_APOLOGIES = {
    "watch": "I can't notice that. I can see people come and go, slouching, a raised hand and "
    "exercise repetitions, listen for a phrase, or set a timer.",
    "pause": "I can't pause or extend a timer, but I can cancel it and set a new one.",
}


class Understanding:
    def __init__(self, store: Store, now: Callable[[], datetime] = datetime.now) -> None:
        try:
            store.prune("commands", KEPT_CLASSIFIERS)
            self._classifier = Classifier(store)
        except (ValueError, BadZipFile) as error:
            raise ModelError(f"The model of commands cannot be read. {MENDING}") from error
        self.embedder = self._classifier.embedder
        self._now = now  # tells which "five o'clock" comes next

    def understand(
        self,
        text: str,
        previous: str | None = None,
        last_action: Action | None = None,
        just_acted: bool = False,
    ) -> Action | Clarification | None:
        """None is plain talk. `previous` is the turn that a clarification asked about.

        `just_acted` says that `last_action` came from the turn just before this one.
        """
        if just_acted and isinstance(last_action, Remember) and takes_back(text):
            return Forget(about=last_action.fact)
        meant = self._meaning(_gist(text), previous, last_action, just_acted)
        was_abridged = len(tidy(text)) > MOST_CHARACTERS
        return TOO_LONG if isinstance(meant, Remember) and was_abridged else meant

    def _meaning(
        self, text: str, previous: str | None, last_action: Action | None, just_acted: bool
    ) -> Action | Clarification | None:
        if _ASKS_ABILITIES.match(text):
            return Clarification(_ABILITIES)
        if previous is not None and NO.match(text):
            return None
        label, probability = self._label(text, last_action)
        if label == "cancel.retract" and not just_acted:
            return None
        meant = self._fill(label, text, last_action) if probability >= DOUBTFUL else None
        if probability < SURE:
            meant = _offer(meant)
        if previous is not None and (meant is None or isinstance(meant, Clarification)):
            return self._complete(_gist(previous), text, last_action) or meant
        return meant

    def _label(self, text: str, last_action: Action | None) -> tuple[str, float]:
        """A story drowns out the request that ends it, so that sentence gets a hearing alone."""
        whole = self._likeliest(text, last_action)
        if whole[1] < SURE and (label := plainly_asked(text)):
            return label, 1
        *story, last = SENTENCE_END.split(text)
        if whole[1] < SURE and sum(map(len, story)) > STORY_CHARACTERS:
            alone = self._likeliest(last, last_action)
            return alone if alone[1] >= SURE_OUT_OF_CONTEXT else (TALK, 0)
        return whole

    def _likeliest(self, text: str, last_action: Action | None) -> tuple[str, float]:
        """The likeliest command that the words and the context allow."""
        allowed = borne_out(text)
        if not isinstance(last_action, Chart) and not _DRAWING.search(text):
            allowed.discard("chart.edit")
        if not isinstance(last_action, Timer):
            allowed.discard("timer.edit")
        if not isinstance(last_action, Timer | Watch):
            allowed.discard("cancel.retract")
        if not allowed:
            return TALK, 0
        scores = self._classifier.probabilities(text)
        label = max(sorted(allowed), key=scores.__getitem__)
        # Doubt between two labels of one kind is no doubt about the kind.
        kind = label.partition(".")[0]
        return label, sum(scores[other] for other in allowed if other.partition(".")[0] == kind)

    def _complete(self, previous: str, answer: str, last_action: Action | None) -> Action | None:
        label, probability = self._label(previous, last_action)
        if probability < DOUBTFUL or (probability < SURE and not _YES.match(answer)):
            return None
        meant = self._fill(label, previous, last_action, answer if probability >= SURE else "")
        return None if isinstance(meant, Clarification) else meant

    def _fill(
        self, label: str, text: str, last_action: Action | None, answer: str = ""
    ) -> Action | Clarification | None:
        detail: Any
        kind, _, detail = label.partition(".")
        if detail != "phrase":  # "tell me when I say um"
            text = fluent(text)
        match kind:
            case "watch":
                return fill_watch(detail, text, answer)
            case "timer":
                timer = fill_timer(text, self._now(), fluent(answer))
                if detail and isinstance(timer, Timer) and isinstance(last_action, Timer):
                    due = {"seconds": timer.seconds, "at": timer.at}
                    return last_action.model_copy(update=due | {"replaces_last": True})
                return timer
            case "cancel":
                return Cancel(target="latest") if detail else fill_cancel(text)
            case "list":
                return ListTriggers()
            case "reset_posture":
                return ResetPosture()
            case "report":
                return Report(about=detail)
            case "translate":
                return fill_translate(text)
            case "search":
                return fill_search(text)
            case "chart":
                return Chart(request=text[:LONGEST_TEXT])
            case "remember":
                return fill_remember(text, fluent(answer))
            case "forget":
                return fill_forget(text)
            case "recall":
                return fill_recall(text)
            case "unable":
                return Clarification(_APOLOGIES[detail])
        return None


def _offer(meant: Action | Clarification | None) -> Clarification | None:
    """A doubtful command is worth a question only if a yes would be enough to carry it out."""
    if meant is None or isinstance(meant, Clarification) or meant.kind not in _OFFERS:
        return None
    return Clarification(_OFFERS[meant.kind])


def _gist(text: str) -> str:
    """A long turn has its request at one end, so the middle is left out."""
    text = tidy(text)
    if len(text) <= MOST_CHARACTERS:
        return mended(text)
    opening = SENTENCE_END.split(text[: MOST_CHARACTERS // 2])[0]
    ending = text[len(opening) - MOST_CHARACTERS :]
    return mended(f"{opening} {SENTENCE_END.split(ending, maxsplit=1)[-1]}")
