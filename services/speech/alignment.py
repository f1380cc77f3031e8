"""Finds when each token was spoken, from where Whisper's decoder attends as it reads them."""

import numpy as np

from services.speech.pcm import Samples

SMOOTHING = 7  # positions, in a median filter


def first_positions(attention: Samples) -> list[int]:
    """For each token. `attention` is shaped [heads, tokens, positions]."""
    attention = attention / np.maximum(attention.sum(axis=2, keepdims=True), 1e-30)
    scores = attention - attention.mean(axis=1, keepdims=True)
    scores /= scores.std(axis=1, keepdims=True) + 1e-10
    padded = np.pad(scores, ((0, 0), (0, 0), (SMOOTHING // 2,) * 2), mode="edge")
    windows = np.lib.stride_tricks.sliding_window_view(padded, SMOOTHING, axis=2)
    return best_path(np.median(windows, axis=3).mean(axis=0))


def best_path(scores: Samples) -> list[int]:
    """Dynamic time warping: where each row starts, on the monotonic path with the highest sum."""
    running = np.cumsum(scores, axis=1)
    totals, entries = running[0], []
    for row, sums in zip(scores[1:], running[1:], strict=True):
        # A row is entered from the position above or the one before that, and then runs along.
        entering = np.maximum(totals, np.pad(totals[:-1], (1, 0), constant_values=-np.inf))
        gains = entering + row - sums
        entries.append((totals, gains))
        totals = np.maximum.accumulate(gains) + sums
    starts, last = [], scores.shape[1] - 1
    for above, gains in reversed(entries):
        start = int(gains[: last + 1].argmax())
        starts.append(start)
        last = start - 1 if start and above[start - 1] > above[start] else start
    return [0, *reversed(starts)]
