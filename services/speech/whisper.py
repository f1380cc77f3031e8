"""Whisper for speech that is still going on: each call reuses the work of the one before.

Sound that is old enough is not encoded again, and the earlier words are checked in one pass of the
decoder. So what is left to do after the last word does not grow with the length of the speech.
"""

import json
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, chain, pairwise
from pathlib import Path
from typing import Literal

import numpy as np
from tokenizers import Tokenizer

from models.inference import Cancellation
from models.store import Store
from schemas.hearing import SPEECH_RATE
from services.speech.alignment import first_positions
from services.speech.features import HOP, log_mel
from services.speech.pcm import Samples
from services.speech.whisper_network import WINDOW, Encoded, Network

POSITION = 2 * HOP  # samples
FULL_WINDOW_S = WINDOW * POSITION / SPEECH_RATE
MARGIN_S = 0.3  # of real padding after the speech
LOOKAHEAD_S = 1.3  # sound that was encoded with this much after it is final; 0.8 s loses words
MAX_TOKENS_PER_S = 9  # brisk English has 6
MAX_FOREIGN_TOKENS_PER_S = 24  # in many scripts each letter is a token or more
MAX_TOKENS = 447  # the decoder has 448 positions, the prompt included
LOOP_COMPRESSION = 2.4  # text that shrinks more than this is repeating itself
PEAK = 0.5  # quiet speech is raised to this

# A single word gives the model no context, and "stop" comes out as "start" or "duck". With these
# words as the prompt it recognises them, and still recognises other words correctly.
LONE_WORD_S = 1.6  # look-back included
LIKELY_WORDS = " Yes. No. Stop. Okay. Yeah. Uh-huh. Right. Wait."

# Real words score above -1.4, and what Whisper makes of sneezes and music mostly below -1.6.
MIN_LOG_PROBABILITY = -1.5
MIN_LOG_PROBABILITY_IF_HINTED = -1.0  # hinted words score above -0.5 when they were really said
# To miss a "stop" is worse than to stop for nothing. The faintest real one scored -1.85.
MIN_LOG_PROBABILITY_OF_STOP = -2.0
MAX_NO_SPEECH = 0.6

# An earlier token is kept unless another scores this much more, as log-odds. Otherwise a close call
# such as "12-ounce" or "12 ounce" keeps changing, and all after it is decoded and read again.
DRAFT_BIAS = 0.5  # at 1, real phone calls lose a word in a hundred
UNSETTLED_TOKENS = 2  # the last ones of a draft are of a word that was cut short

REPEATED_TOKENS = 4  # after a loop, no run of this many may come twice
ENGLISH_VOCABULARY = 51864  # tokens; multilingual models have more

Task = Literal["transcribe", "translate"]


@dataclass(frozen=True)
class Encoding:
    speech: Samples
    positions: Encoded


@dataclass(frozen=True)
class Decoding:
    text: str
    no_speech: float
    log_probability: float  # mean, per token
    looped: bool
    is_lone_word: bool
    tokens: tuple[int, ...]

    @property
    def words(self) -> str:
        """The text, or nothing if the model has low confidence in the speech or in the words."""
        # Noises that pass for speech are short, so the no-speech probability weighs more on short
        # audio, and most on a single word. Real words scored under 0.2, and sneezes over 0.3.
        weight = (2 if " " in self.text else 4) if self.is_lone_word else 0.7
        belief = self.log_probability - weight * self.no_speech
        suggested = self.is_lone_word and self.text in LIKELY_WORDS
        least = MIN_LOG_PROBABILITY_IF_HINTED if suggested else MIN_LOG_PROBABILITY
        least = MIN_LOG_PROBABILITY_OF_STOP if self.text == "Stop." else least
        is_speech = belief > least and any(character.isalnum() for character in self.text)
        return self.text if is_speech else ""


@dataclass(frozen=True)
class Aligned:
    start_s: float
    log_probability: float  # mean, per token


@dataclass(frozen=True)
class _Search:
    prompt: list[int]
    max_tokens: int
    is_lone_word: bool
    cancellation: Cancellation | None


class Whisper:
    """Any number of calls may run at once, each on `threads` threads."""

    def __init__(self, folder: Path, threads: int = 1, cache: Store | None = None) -> None:
        self._network = Network(folder, threads, cache)
        self.is_multilingual = self._network.vocabulary_size > ENGLISH_VOCABULARY
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json")).compile()
        self._end = self._special("endoftext")
        config = json.loads((folder / "config.json").read_bytes())
        self._never = [it for it in config.get("suppress_ids") or () if it < self._end]
        self._never_first = [*self._tokens(" "), self._end]

    def knows(self, language: str) -> bool:
        if not self.is_multilingual:
            return language == "en"
        return self._tokenizer.token_to_id(f"<|{language}|>") is not None

    def transcribe(self, speech: Samples, language: str = "en") -> str:
        """The words, or nothing if it was not speech."""
        return self.decode(self.encode(speech), language).words

    def encode(
        self,
        speech: Samples,
        earlier: Encoding | None = None,
        cancellation: Cancellation | None = None,
    ) -> Encoding:
        """Reuses `earlier` as far as it is of the same sound."""
        known = None
        if earlier and (shared := shared_length(speech, earlier.speech)):
            known = earlier.positions.first(max(0, _positions(shared, -LOOKAHEAD_S)))
        return Encoding(
            speech, self._network.encode(self._mel(speech, MARGIN_S), known, cancellation)
        )

    def languages(self, encoding: Encoding) -> dict[str, float]:
        """The probability of each language, by its code."""
        start = self._special("startoftranscript")
        (logits,) = self._network.decoder(encoding.positions).read([start])
        tokens = range(start + 1, self._special("translate"))
        names = (str(self._tokenizer.id_to_token(it)).strip("<|>") for it in tokens)
        return dict(zip(names, np.exp(_log_softmax(logits[tokens])).tolist(), strict=True))

    def decode(
        self,
        encoding: Encoding,
        language: str = "en",
        task: Task = "transcribe",
        hint: str = "",
        draft: Sequence[int] = (),
        cancellation: Cancellation | None = None,
        is_provisional: bool = False,
    ) -> Decoding:
        """`hint` is given as what was said before, which makes its words likelier.

        `draft` is an earlier result for the start of this speech. A provisional call is not
        repeated after a loop.
        """
        prompt = self._opening(language, task)
        speech_s = len(encoding.speech) / SPEECH_RATE
        if hint or (speech_s < LONE_WORD_S and language == "en"):
            prompt = [self._special("startofprev"), *self._tokens(hint or LIKELY_WORDS), *prompt]
        writes_english = language == "en" or task == "translate"
        per_s = MAX_TOKENS_PER_S if writes_english else MAX_FOREIGN_TOKENS_PER_S
        max_tokens = min(8 + round(per_s * speech_s), MAX_TOKENS - len(prompt))
        search = _Search(prompt, max_tokens, speech_s < LONE_WORD_S, cancellation)
        decoding = self._generate(encoding.positions, search, draft[:max_tokens])
        if decoding.looped and decoding.no_speech < MAX_NO_SPEECH and not is_provisional:
            full = self._network.encode(
                self._mel(encoding.speech, FULL_WINDOW_S), None, cancellation
            )
            return self._generate(full, search, (), may_repeat=False)
        return decoding

    def align(self, encoding: Encoding, pieces: Sequence[str]) -> list[Aligned]:
        """Force-aligns these pieces of English text with the audio, without a hint."""
        prompt, tokens = self._opening("en", "transcribe"), [self._tokens(it) for it in pieces]
        text = list(chain(*tokens))
        decoder = self._network.decoder(encoding.positions)
        rows = range(len(prompt) - 1, len(prompt) + len(text))  # each is followed by the next token
        logits = decoder.read([*prompt, *text], rows)
        odds = _log_softmax(logits[:, : self._end])[range(len(text)), text]
        heard = decoder.attention[:, rows, -len(encoding.positions) :]
        starts = first_positions(heard[:, :, : max(1, _positions(len(encoding.speech)))])
        return [
            Aligned(starts[first] * POSITION / SPEECH_RATE, float(odds[first:end].mean()))
            for first, end in pairwise(accumulate(map(len, tokens), initial=0))
        ]

    def _generate(
        self, sound: Encoded, search: _Search, draft: Sequence[int], may_repeat: bool = True
    ) -> Decoding:
        """Greedy decoding, which follows the draft for as long as the model agrees with it."""
        decoder, prompt = self._network.decoder(sound, search.cancellation), search.prompt
        start = prompt.index(self._special("startoftranscript"))
        wanted = [start, *range(len(prompt) - 1, len(prompt) + len(draft))]
        opening, *ahead = decoder.read([*prompt, *draft], wanted)
        tokens: list[int] = []
        total = 0.0
        while len(tokens) < search.max_tokens:
            if ahead:
                logits = ahead.pop(0)
            else:
                decoder.rewind(len(prompt) + len(tokens) - 1)
                (logits,) = decoder.read(tokens[-1:])
            logits = logits[: self._end + 1]
            logits[self._never if tokens else self._never + self._never_first] = -np.inf
            logits[[] if may_repeat else _repeats(tokens)] = -np.inf
            token = int(logits.argmax())
            if len(ahead) > UNSETTLED_TOKENS:
                drafted = draft[len(tokens)]
                token = drafted if logits[drafted] > logits[token] - DRAFT_BIAS else token
            total += float(_log_softmax(logits)[token])
            if token == self._end:
                break
            if ahead and token != draft[len(tokens)]:
                ahead = []
            tokens.append(token)
        text = self._tokenizer.decode(tokens).strip()
        is_repetitive = len(text) > LOOP_COMPRESSION * len(zlib.compress(text.encode()))
        return Decoding(
            text=text,
            # Its token comes just before this one, and has different names in different models.
            no_speech=float(np.exp(_log_softmax(opening)[self._special("notimestamps") - 1])),
            log_probability=total / max(len(tokens), 1),
            looped=is_repetitive or len(tokens) >= search.max_tokens,
            is_lone_word=search.is_lone_word,
            tokens=tuple(tokens),
        )

    def _opening(self, language: str, task: Task) -> list[int]:
        asked = [language, task] if self.is_multilingual else []
        return [self._special(name) for name in ("startoftranscript", *asked, "notimestamps")]

    def _special(self, name: str) -> int:
        if (token := self._tokenizer.token_to_id(f"<|{name}|>")) is None:
            raise ValueError(f"its tokenizer has no <|{name}|>")
        return int(token)

    def _tokens(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False).ids)

    def _mel(self, speech: Samples, margin_s: float) -> Samples:
        window = np.zeros(min(_positions(len(speech), margin_s), WINDOW) * POSITION, np.float32)
        window[: len(speech)] = speech[: len(window)]
        window *= PEAK / max(np.abs(window).max(), 1e-3)
        return log_mel(window, self._network.bands)


def shared_length(speech: Samples, other: Samples) -> int:
    """The length of the shorter if the longer begins with it, and otherwise 0."""
    length = min(len(speech), len(other))
    return length if np.array_equal(speech[:length], other[:length]) else 0


def _positions(samples: int, plus_s: float = 0) -> int:
    return round((samples + plus_s * SPEECH_RATE) / POSITION)


def _log_softmax(logits: Samples) -> Samples:
    shifted = logits - logits.max(axis=-1, keepdims=True)
    return np.asarray(shifted - np.log(np.exp(shifted).sum(axis=-1, keepdims=True)))


def _repeats(tokens: list[int]) -> list[int]:
    """The tokens that would complete a run which has already been written."""
    lead = REPEATED_TOKENS - 1
    places = range(lead, len(tokens))
    return [tokens[at] for at in places if tokens[at - lead : at] == tokens[-lead:]]
