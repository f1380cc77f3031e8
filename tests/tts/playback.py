"""Plays a streamed reply through the real voice on a simulated clock."""

import re
from collections import deque
from dataclasses import dataclass, field

from schemas.replies import PlaybackProgress
from services.tts.pauses import Pauses
from services.tts.reply import SpokenReply

STEP_S = 0.002


@dataclass
class Playback:
    phrases: list = field(default_factory=list)
    sounds: list = field(default_factory=list)
    starved_s: float = 0
    first_sound_s: float | None = None


def play(voice, text, tokens_per_s, slowdown=1):
    """A token is at most six letters. Work takes `slowdown` times its cost on an idle core."""
    reply, pauses, result = (
        SpokenReply("r", voice.sample_rate),
        Pauses(voice.sample_rate),
        Playback(),
    )
    tokens = deque(enumerate(re.findall(r" ?\w{1,6}| ?\W", text)))
    now = buffered = played = ready_at = report_at = 0

    def work():
        while not reply.all_said:
            if not (reply.wants_sound and (phrase := reply.next_phrase())):
                yield None, 0
                continue
            result.phrases.append(phrase)
            yield None, 0.01 + 0.0007 * sum(len(w.text) for w in phrase.before + phrase.words)
            for sound in voice.say(phrase):
                seconds = len(sound.samples) / voice.sample_rate
                yield pauses.trim(sound), 0.03 * (seconds + 0.2) if seconds else 0
            if phrase.words[-1].ends_sentence and not reply.all_said:
                yield pauses.between_sentences(), 0

    steps, sound = work(), None
    while now < 120:
        while tokens and tokens[0][0] / tokens_per_s <= now:
            reply.add_text(tokens.popleft()[1], now)
            if not tokens:
                reply.finish_text()
        if now >= ready_at:
            if sound:
                reply.add_sound(sound)
                result.sounds.append(sound)
                buffered += len(sound.samples) / voice.sample_rate
            if (step := next(steps, None)) is None:
                return result
            sound, ready_at = step[0], now + slowdown * step[1]
        if buffered:
            result.first_sound_s = result.first_sound_s or now
            result.starved_s += max(0, played + STEP_S - buffered)
            played = min(buffered, played + STEP_S)
            if now >= report_at:
                reply.progress(PlaybackProgress(reply_id="r", played_s=played))
                report_at = now + 0.1
        now += STEP_S
    raise AssertionError("the reply stalled")
