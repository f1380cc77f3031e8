"""Debounces a per-frame detection, because any single frame may be wrong."""

from dataclasses import dataclass


@dataclass
class Debounced:
    """A flag that changes once `frames` consecutive frames agree. Its value starts as None."""

    frames: int
    value: bool | None = None
    streak: int = 0
    _previous: bool | None = None

    def update(self, seen: bool) -> bool:
        """Return whether this frame changed the flag."""
        self.streak = 0 if seen == self.value else 1 + self.streak * (seen == self._previous)
        self._previous = seen
        if self.streak < self.frames:
            return False
        self.value, self.streak = seen, 0
        return True
